import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch.analysis.measures.drowsiness import load_model
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.errors import LidwatchError
from lidwatch.pipeline.analysis import calibrate
from lidwatch.settings import AlertSettings, Settings, load_settings
from tests.scoring.stories import SOURCE, during, observed, score, times
from tests.support import lid_signal, write_table

DROWSY, AWAKE = AlertSettings().drowsy_level, AlertSettings().awake_level
QUICK, SLOWER, HEAVY = (0.08, 0.04, 0.16), (0.13, 0.1, 0.3), (0.25, 0.6, 0.45)


def blinking(time_s, *stretches):
    """A closure every four seconds; each stretch is a start, an end and the three phases."""
    closures = [
        (start_s, *phases)
        for first_s, last_s, phases in stretches
        for start_s in np.arange(first_s + 1, last_s, 4)
    ]
    return lid_signal(time_s, closures)


def drive(*stretches, **fields):
    time_s = times(stretches[-1][1])
    return observed(time_s, blinking(time_s, *stretches), **fields)


def scores(update):
    return [window.drowsiness for window in update.windows]


def warnings_s(update):
    return [alert.time_s for alert in update.alerts if alert.kind == "drowsy"]


def test_a_driver_who_tires_is_warned_within_a_minute_and_told_why():
    update = score(drive((0, 180, QUICK), (180, 300, HEAVY)))
    assert max(scores(update)[:3]) < 0.1
    assert min(scores(update)[3:]) > 0.8
    assert [window.drowsiness_cues for window in update.windows[:3]] == ["", "", ""]
    assert "long closures" in update.windows[-1].drowsiness_cues
    (warned_s,) = warnings_s(update)
    assert 180 < warned_s <= 240


def test_someone_drowsy_from_the_start_never_becomes_their_own_baseline():
    update = score(drive((0, 900, HEAVY)))
    assert min(scores(update)) > 0.9
    assert warnings_s(update)[0] <= 40


def test_the_score_falls_again_after_a_rest():
    assert scores(score(drive((0, 120, HEAVY), (120, 480, QUICK))))[-1] < AWAKE


@pytest.mark.parametrize(("phases", "low", "high"), [(QUICK, 0, 0.1), (HEAVY, DROWSY, 1)])
def test_a_short_clip_is_scored(phases, low, high):
    (drowsiness,) = scores(score(drive((0, 20, phases))))
    assert low < drowsiness < high


def test_two_blinks_in_two_seconds_are_not_drowsiness():
    time_s = times(2)
    openness = lid_signal(time_s, [(0.5, 0.1, 0.15, 0.2), (1.2, 0.1, 0.15, 0.2)])
    assert scores(score(observed(time_s, openness)))[0] < 0.1


def test_eyes_that_stay_shut_are_drowsy_without_any_blink():
    time_s = times(120)
    assert scores(score(observed(time_s, 1.0 * (time_s < 60))))[1] > DROWSY


def test_what_was_not_seen_has_no_score_and_raises_no_warning():
    block = drive((0, 180, QUICK), hidden=during(times(180), (65, 115)))
    update = score(block)
    assert np.isnan(scores(update)).tolist() == [False, True, False]
    assert not warnings_s(update)


def test_the_same_blinks_count_for_more_in_someone_who_is_quick_when_rested(tmp_path):
    def table(name, phases):
        time_s = times(180)
        return write_table(
            tmp_path / name, time_s=time_s, eye=9 * blinking(time_s, (0, 180, phases))
        )

    tested = table("tested.csv", SLOWER)
    quick, slow = (calibrate(table("rested.csv", phases)) for phases in (QUICK, SLOWER))
    assert quick.baseline["blink_duration_s"] == pytest.approx(0.16, abs=0.01)
    by_quick, by_slow = (lidwatch.analyze(tested, profile=own) for own in (quick, slow))
    assert by_quick.windows["drowsiness"][-1] > 1.5 * by_slow.windows["drowsiness"][-1]
    assert by_quick.summary.profile[0].profile.baseline == quick.baseline


def test_yawns_raise_the_score_for_minutes_but_do_not_warn_alone():
    is_yawning = during(times(300), (130, 135), (150, 155), (170, 175))
    plain, yawning = (score(drive((0, 300, QUICK), mouth_gap=gap * is_yawning)) for gap in (0, 0.7))
    assert scores(yawning)[-1] > 2 * scores(plain)[-1]
    assert yawning.windows[-1].drowsiness_cues == "yawns"
    assert not warnings_s(yawning)


def test_a_face_that_goes_still_raises_the_score():
    time_s = times(720)
    movement = 0.05 * np.sin(3 * time_s) * np.where(time_s < 400, 1, 0.2)
    update = score(drive((0, 720, QUICK), brow_lowering=movement, lip_stretch=movement))
    assert update.windows[-1].drowsiness_cues == "still face"


def test_a_fresh_driver_does_not_inherit_the_last_ones_trend():
    update = score(drive((0, 240, HEAVY), (240, 360, QUICK), track_id=times(360) >= 240))
    assert scores(update)[3] > 0.9
    assert scores(update)[-1] < 0.1


TIRING = drive((0, 70, QUICK), (70, 150, HEAVY))


@given(st.sets(st.integers(1, len(TIRING) - 1), max_size=5))
def test_cutting_the_stream_changes_nothing(cuts):
    whole, cut = (OnlineAnalyser(Settings(), SOURCE) for _ in range(2))
    first, second = score(TIRING, scorer=whole), score(TIRING, cuts=cuts, scorer=cut)
    assert scores(second) == pytest.approx(scores(first))
    assert warnings_s(second) == warnings_s(first)
    assert cut.drivers.profile.baseline == pytest.approx(whole.drivers.profile.baseline, abs=1e-4)


def test_the_warning_does_not_depend_on_what_follows():
    (warned_s,) = warnings_s(score(TIRING))
    assert warnings_s(score(TIRING[TIRING["time_s"] < warned_s + 0.1])) == [warned_s]


def test_a_sites_model_replaces_the_shipped_one(tmp_path):
    path = tmp_path / "site.json"
    path.write_text(json.dumps({"bias": 2.0, "weights": {"perclos:minute": 0.0}}))
    settings = load_settings(overrides={"windows.drowsiness_model": str(path)})
    assert scores(score(drive((0, 60, QUICK)), settings)) == pytest.approx([0.8808], abs=1e-4)


@pytest.mark.parametrize(
    "content",
    [
        '{"bias": 0, "weights": {"snoring:now": 1}}',
        '{"format_version": 2, "bias": 0, "weights": {}}',
    ],
)
def test_a_wrong_model_is_refused(content, tmp_path):
    (tmp_path / "site.json").write_text(content)
    with pytest.raises(LidwatchError, match="not a drowsiness model"):
        load_model(tmp_path / "site.json")
