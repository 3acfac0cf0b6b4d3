"""The reader's odds, through the filter and the shut clock."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scoring.stories import alerts_of, during, events_of, observed, score, times

RATES_HZ = [12, 15, 30, 60]


def read(time_s, openness, shut=0.0, lowered=0.0, covered=0.0):
    odds = {
        "shut_probability": shut,
        "lowered_probability": lowered,
        "covered_probability": covered,
    }
    return observed(time_s, openness, **odds)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
@pytest.mark.parametrize(
    ("openness", "shut", "lowered", "alerts"),
    [
        (0.24, 0.95, 0.03, [("microsleep", 6)]),
        (0.18, 0.02, 0.95, []),
        (0.7, 0.6, 0.0, []),
    ],
    ids=["shut under a glint", "a slit of a look down", "narrow for anyone else"],
)
def test_the_odds_and_the_persons_own_openness_decide_together(
    rate_hz, openness, shut, lowered, alerts
):
    time_s = times(10, rate_hz)
    is_low = during(time_s, (5, 7))
    update = score(read(time_s, np.where(is_low, openness, 1), shut * is_low, lowered * is_low))
    assert alerts_of(update) == [(kind, pytest.approx(at_s, abs=0.11)) for kind, at_s in alerts]
    assert len(events_of(update, "long_closure")) == len(alerts)
    assert update.windows[0].perclos == pytest.approx(0.2 * len(alerts), abs=0.012)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_sunglasses_stay_unseen_through_frames_that_seem_to_show_an_eye(rate_hz):
    time_s = times(10, rate_hz)
    slips = np.arange(len(time_s)) % 4 == 3
    block = read(time_s, 0.1, np.where(slips, 0.55, 0.01), covered=np.where(slips, 0.4, 0.99))
    update = score(block)
    assert [(event.kind, event.reason) for event in update.events] == [("unseen", "covered")]
    assert [kind for kind, _ in alerts_of(update)] == ["fault"]


def test_confidence_is_lower_where_the_reader_hedges():
    time_s = times(10)
    shut = 0.99 * during(time_s, (2, 3)) + 0.4 * during(time_s, (6, 7))
    update = score(read(time_s, np.where(shut > 0, 0.19, 1), shut))
    sure, hedged = (event.confidence for event in events_of(update, "long_closure"))
    assert 0.5 < hedged < sure <= 1


@given(
    st.sampled_from(RATES_HZ), st.floats(0, 0.999), st.sampled_from([0, 1, np.nan]), st.booleans()
)
def test_one_bad_frame_changes_no_alarm(rate_hz, place, misread, has_odds):
    time_s = times(14, rate_hz)
    openness = 1.0 - during(time_s, (2, 2.6), (4, 5.6), (8, 12))

    def alerts(values):
        shut = np.abs(1 - values - 0.01) if has_odds else np.nan
        return score(read(time_s, values, shut)).alerts

    expected = alerts(openness)
    openness[int(place * len(time_s))] = misread
    found = alerts(openness)
    assert [alert.kind for alert in found] == ["microsleep", "microsleep", "sleep"]
    assert [alert.time_s for alert in found] == pytest.approx(
        [alert.time_s for alert in expected], abs=2.01 / rate_hz
    )


@given(st.integers(0, 2**32 - 1), st.sets(st.integers(1, 599), max_size=40))
def test_the_filter_does_not_depend_on_the_blocks(seed, cuts):
    rng, time_s = np.random.default_rng(seed), times(20)
    _, shut, lowered, covered = rng.dirichlet([0.3] * 4, 60).repeat(10, axis=0).T
    block = read(time_s, 1 - shut, shut, lowered, covered)
    whole, split = (
        np.concatenate([signals.eye.value for signals in score(block, cuts=own).signals])
        for own in ((), cuts)
    )
    np.testing.assert_array_equal(whole, split)
