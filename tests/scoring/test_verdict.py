"""Episodes, and a verdict that agrees with them, with the events and with the coverage."""

from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch.analysis.alerts import Vehicle
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.pipeline.analysis import write_result
from lidwatch.settings import Settings
from lidwatch.store.freshness import Request
from lidwatch.store.identity import RecordingId
from lidwatch.store.summary import InputFacts
from tests.scoring.stories import SOURCE, during, observed, score, times
from tests.support import lid_signal, write_table

TIME_S = times(100, 15)


def blinking(time_s=TIME_S):
    starts_s = np.arange(1.2, time_s[-1], 4)
    return lid_signal(time_s, [(start_s, 0.08, 0.08, 0.15) for start_s in starts_s])


def shut(*spans):
    return blinking() * ~during(TIME_S, *spans)


class Observed:
    """Made-up observations, as a recording."""

    id, source, vehicle = RecordingId("made up"), SOURCE, ()
    start_s, end_s = 0.0, None

    def __init__(self, block):
        self._block = block

    def blocks(self):
        return iter([self._block])

    def facts(self):
        return InputFacts(name="made up", codec="h264"), []


@pytest.fixture
def judged(tmp_path):
    def analyse(*arguments, profile=None, **fields):
        recording = Observed(observed(TIME_S, *arguments, **fields))
        return lidwatch.Result(
            write_result(recording, tmp_path / "out", Request(Settings(), profile))
        )

    return analyse


def test_a_rested_driver_is_clear(judged):
    result = judged(blinking())
    assert (result.verdict.level, result.episodes.height) == ("clear", 0)


def test_a_sleep_is_one_episode_with_its_true_length_and_worst_kind(judged):
    result = judged(shut((20, 45), (80, 81.5)))
    closures = result.episodes.filter(cause="closure")
    assert closures["kind"].to_list() == ["unresponsive", "microsleep"]
    assert np.array(closures["start_s", "end_s"].rows()) == pytest.approx(
        np.array([(20, 45), (80, 81.5)]), abs=0.2
    )
    assert result.summary.totals.episodes["closure"] == {"unresponsive": 1, "microsleep": 1}
    first = result.alerts.filter(episode=closures["episode"][0])["kind"].to_list()
    assert first == ["microsleep", "sleep", *["unresponsive"] * 4]


def test_an_unheeded_warning_is_danger_without_a_word_of_shut_eyes(judged):
    result = judged(blinking(), yaw_deg=50 * during(TIME_S, (60, 72)))
    assert result.episodes["kind", "cause"].rows() == [("unresponsive", "distraction")]
    assert result.episodes["start_s", "end_s"].row(0) == pytest.approx((60, 72), abs=0.3)
    assert result.verdict[:2] == (
        "danger",
        "The driver went on looking away from the road after the warning.",
    )


def test_a_head_that_drops_out_of_sight_is_danger_without_a_word_of_shut_eyes(judged):
    pitch_deg = np.interp(TIME_S, [59.5, 60], [0, -40])
    result = judged(blinking(), hidden=TIME_S > 60, pitch_deg=pitch_deg)
    assert result.episodes.filter(cause="collapse")["end_s"].to_list() == [None]
    assert result.verdict.level == "danger"
    assert "head dropped out of sight" in result.verdict.headline


@pytest.mark.parametrize(
    ("spans", "level"),
    [
        ([(40, 48)], "clear"),
        ([(92, 100)], "unknown"),
        ([(20, 28), (60, 68)], "unknown"),
        ([(start_s, start_s + 4) for start_s in range(5, 95, 11)], "unknown"),
    ],
)
def test_a_standing_or_repeated_fault_or_poor_coverage_is_not_clear(judged, spans, level):
    assert judged(blinking(), hidden=during(TIME_S, *spans)).verdict.level == level


@pytest.mark.parametrize(("shut_until_s", "is_danger"), [(43.8, False), (46, True)])
def test_only_the_part_of_a_closure_that_outlasts_a_yawn_counts(judged, shut_until_s, is_danger):
    mouth_gap = np.interp(TIME_S, [39, 40, 44, 44.5], [0, 0.7, 0.7, 0])
    result = judged(shut((40.3, shut_until_s)), mouth_gap=mouth_gap)
    totals = result.summary.totals
    assert result.events.filter(kind="long_closure")["reason"].to_list() == ["yawn"]
    assert (result.verdict.level == "danger") == is_danger == (totals.longest_closure_s > 1)
    assert totals.perclos_without_yawns < totals.perclos - 0.02


def test_a_closure_that_drew_no_alert_still_decides_the_verdict(tmp_path):
    eye = np.where(TIME_S < 6, 0.5, 0.5 + 9.5 * blinking())
    result = lidwatch.analyze(write_table(tmp_path / "eye.csv", time_s=TIME_S, eye=eye))
    assert result.episodes.filter(cause="closure").is_empty()
    assert result.verdict.level == "danger"
    assert "though no sleep alarm was given" in result.verdict.headline


@pytest.mark.parametrize("seconds", [10, 100])
@pytest.mark.parametrize("value", [0, 0.05, 10])
def test_a_constant_table_is_not_clear(tmp_path, value, seconds):
    time_s = times(seconds, 15)
    table = write_table(tmp_path / "eye.csv", time_s=time_s, eye=np.full(len(time_s), value))
    assert lidwatch.analyze(table).verdict.level != "clear"


def test_a_high_score_in_a_short_recording_is_not_clear(tmp_path):
    time_s = times(20)
    eye = lid_signal(time_s, [(start_s, 0.4, 0.6, 0.5) for start_s in range(3, 18, 2)])
    result = lidwatch.analyze(write_table(tmp_path / "eye.csv", time_s=time_s, eye=eye))
    assert result.alerts.is_empty()
    assert result.verdict[:2] == (
        "unknown",
        "The drowsiness score is high, but the recording is too short to judge.",
    )


spans_s = st.lists(st.tuples(st.floats(0, 60), st.floats(0.3, 20)), max_size=5).map(
    lambda spans: [(-2, -1), *((start_s, start_s + length_s) for start_s, length_s in spans)]
)


def verdict_on(time_s, eye, **columns):
    with TemporaryDirectory() as folder:
        table = write_table(Path(folder) / "eye.csv", time_s=time_s, eye=eye, **columns)
        return lidwatch.analyze(table).verdict.level


@given(
    st.sampled_from([12, 15, 30, 60]),
    st.floats(0, 57),
    st.floats(3, 70),
    spans_s,
    spans_s,
    st.sampled_from([0.3, 10, 90]),
)
def test_no_recording_with_a_closure_of_3_s_outside_a_yawn_is_clear(
    rate_hz, start_s, length_s, hidden, yawns, open_level
):
    time_s = times(60, rate_hz)
    is_plain = during(time_s, (start_s, start_s + 3))
    eye = open_level * (0.05 + blinking(time_s) * ~during(time_s, (start_s, start_s + length_s)))
    eye[during(time_s, *hidden) & ~is_plain] = np.nan
    mouth = 0.7 * (during(time_s, *yawns) & ~is_plain)
    assert verdict_on(time_s, eye, mouth_openness=mouth) != "clear"


@given(st.sampled_from([12, 15, 30, 60]), st.floats(2, 60), st.floats(0.31, 1), st.booleans())
def test_no_recording_that_was_under_70_percent_seen_is_clear(rate_hz, period_s, share, has_rows):
    time_s = times(period_s * (60 // period_s), rate_hz)
    is_hidden = time_s % period_s < share * period_s
    eye, is_kept = np.where(is_hidden, np.nan, blinking(time_s)), ~is_hidden | has_rows
    is_kept[:20] = is_kept[-20:] = True
    assert np.isfinite(eye).mean() < 0.7
    assert verdict_on(time_s[is_kept], eye[is_kept]) != "clear"


@given(spans_s, spans_s, spans_s, st.sets(st.integers(1, 899), max_size=6))
def test_each_alert_lies_in_its_episode_however_the_stream_is_cut(closed, hidden, away, cuts):
    time_s = times(60, 15)
    block = observed(
        time_s,
        blinking(time_s) * ~during(time_s, *closed),
        during(time_s, *hidden),
        yaw_deg=50 * during(time_s, *away),
    )
    whole, cut = score(block), score(block, cuts=cuts)
    episodes, same = ({own.episode: own for own in each.episodes} for each in (whole, cut))
    assert [own[:1] + own[3:] for own in episodes.values()] == [
        own[:1] + own[3:] for own in same.values()
    ]
    assert [own[1:3] for own in episodes.values()] == [
        pytest.approx(own[1:3], nan_ok=True) for own in same.values()
    ]
    assert {alert.episode for alert in whole.alerts} == set(episodes)
    for alert in whole.alerts:
        episode = episodes[alert.episode]
        assert episode.start_s <= alert.time_s
        assert isnan(episode.end_s) or alert.time_s <= episode.end_s


def test_switching_the_ignition_off_ends_an_episode():
    analyser, block = OnlineAnalyser(Settings(), SOURCE), observed(TIME_S, shut((10, 30)))
    assert isnan(analyser.push(block[:225]).episodes[-1].end_s)
    analyser.vehicle = Vehicle(ignition=False)
    assert [episode.end_s for episode in analyser.push(block[225:]).episodes] == [15]
    assert not analyser.policy.standing


def owners_profile():
    analyser = OnlineAnalyser(Settings(), SOURCE)
    score(observed(TIME_S, blinking()), scorer=analyser)
    return analyser.drivers.profile.model_copy(update={"learnt_from_s": 600.0})


@pytest.mark.parametrize("helpers_eye", [0.6, 1.5])
def test_a_given_profile_goes_with_its_person_and_not_with_the_first(judged, helpers_eye):
    is_owner, profile = TIME_S >= 30, owners_profile()
    openness = blinking() * np.where(is_owner, 0.85, helpers_eye)
    analyser = OnlineAnalyser(Settings(), SOURCE, profile)
    online = score(observed(TIME_S, openness, track_id=is_owner), scorer=analyser)
    eye = np.concatenate([signals.eye.value for signals in online.signals])
    assert np.median(eye[(TIME_S > 34) & (TIME_S < 40)]) == pytest.approx(0.85, abs=0.01)
    assert analyser.drivers.profile == profile

    result = judged(openness, profile=profile, track_id=is_owner)
    assert [own.profile == profile for own in result.summary.profile] == [False, True]
    offline = result.frames["eye_openness"].to_numpy()
    assert [np.median(offline[own]) for own in (~is_owner, is_owner)] == pytest.approx([1, 0.85])


def test_a_visitor_does_not_take_the_profile_from_its_person():
    is_visitor, profile = during(TIME_S, (40, 60)), owners_profile()
    block = observed(TIME_S, blinking() * np.where(is_visitor, 0.6, 1), track_id=is_visitor)
    analyser = OnlineAnalyser(Settings(), SOURCE, profile)
    analyser.push(block[TIME_S < 59])
    assert analyser.drivers.profile.left.open == pytest.approx(0.18)
    analyser.push(block[TIME_S >= 59])
    assert analyser.drivers.profile == profile


def test_a_person_who_comes_back_has_one_profile_throughout(judged):
    is_other = during(TIME_S, (5, 30))
    openness = blinking() * np.where(is_other, 1.4, np.where(TIME_S < 5, 0.6, 1))
    result = judged(openness, track_id=is_other)
    first, other, again = (segment.profile for segment in result.summary.profile)
    assert first == again != other
    assert result.frames["eye_openness"][:75].median() == pytest.approx(0.6)


def test_calibrating_takes_whoever_stayed_longest_and_says_that_there_were_two(monkeypatch, caplog):
    is_owner = TIME_S >= 30
    block = observed(TIME_S, blinking() * np.where(is_owner, 1, 1.5), track_id=is_owner, faces=2)
    monkeypatch.setattr("lidwatch.pipeline.analysis.open_recording", lambda *_: Observed(block))
    monkeypatch.setattr("lidwatch.pipeline.inputs.check_input", lambda _: None)
    assert lidwatch.calibrate("two.mp4").left.open == pytest.approx(0.3)
    assert "There were 2 people" in caplog.text
    assert "first seen at 30.0 s" in caplog.text
    assert "Several faces" in caplog.text
