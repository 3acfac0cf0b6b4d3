import numpy as np
import pytest

import lidwatch
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.settings import Settings
from tests.scoring.stories import SOURCE, during, observed, score, times
from tests.support import lid_signal, run_lidwatch, write_table

TIME_S = times(60)
BLINKS = [(start_s, 0.1, 0.1, 0.2) for start_s in range(2, 58, 4)]


@pytest.mark.parametrize(
    ("open_level", "closed_level"), [(0.3, 0.03), (0.18, 0.1), (11, 0), (90, 40)]
)
def test_levels_are_learnt_in_any_unit(open_level, closed_level, tmp_path):
    openness = lid_signal(TIME_S, sorted([*BLINKS, (31, 0.1, 1.5, 0.2)]))
    table = write_table(
        tmp_path / "eye.csv",
        time_s=TIME_S,
        eye=closed_level + (open_level - closed_level) * openness,
    )
    result = lidwatch.analyze(table)
    assert result.frames["eye_openness"].to_numpy() == pytest.approx(openness, abs=0.01)
    assert result.alerts.filter(kind="microsleep")["time_s"].to_list() == pytest.approx(
        [32.1], abs=0.05
    )


def test_a_table_that_is_mostly_shut_does_not_make_shut_the_baseline(tmp_path):
    table = write_table(tmp_path / "eye.csv", time_s=TIME_S, eye=np.where(TIME_S < 52, 0.08, 0.3))
    assert lidwatch.analyze(table).summary.totals.perclos == pytest.approx(52 / 60, abs=0.01)


def test_half_shut_eyes_do_not_become_the_closed_level(tmp_path):
    table = write_table(tmp_path / "eye.csv", time_s=TIME_S, eye=1 - 0.5 * during(TIME_S, (20, 35)))
    assert lidwatch.analyze(table).summary.totals.perclos == 0


def test_the_baseline_does_not_follow_an_hours_droop():
    time_s = times(3600, 10)
    update = score(observed(time_s, np.interp(time_s, [0, 3600], [1, 0.5])))
    assert update.signals[-1].eye.value[-1] == pytest.approx(0.5, abs=0.02)


def test_a_new_driver_is_learnt_and_the_first_is_remembered():
    is_other = during(TIME_S, (20, 40))
    openness = np.where(is_other, 0.6, np.where(TIME_S < 20, 1, 0.7))
    scorer = OnlineAnalyser(Settings(), SOURCE)
    update = score(observed(TIME_S, openness, track_id=is_other), scorer=scorer)
    read = np.concatenate([signals.eye.value for signals in update.signals])
    assert [segment.start_s for segment in scorer.drivers.offline_segments()[0]] == [0, 20, 40]
    assert read[[300, 900, 1500]] == pytest.approx([1, 1, 0.7], abs=0.01)


def test_a_saved_profile_shows_a_droop_that_is_there_from_the_start(tmp_path):
    rested, tired = (
        write_table(
            tmp_path / f"{level}.csv", time_s=TIME_S, eye=level * lid_signal(TIME_S, BLINKS)
        )
        for level in (10, 6)
    )
    assert run_lidwatch("calibrate", rested, "--out", tmp_path / "me.json").returncode == 0
    frames = lidwatch.analyze(tired, profile=tmp_path / "me.json").frames
    assert frames["eye_openness"].median() == pytest.approx(0.6)


def test_a_profile_is_refused_for_another_tracker(tmp_path, sleep_clip):
    profile = lidwatch.calibrate(
        write_table(tmp_path / "eye.csv", time_s=TIME_S, eye=lid_signal(TIME_S, BLINKS))
    )
    with pytest.raises(lidwatch.LidwatchError, match="made with table"):
        lidwatch.analyze(sleep_clip, profile=profile)


def test_an_eye_that_reads_ajar_when_the_other_is_shut_gets_its_own_closed_level():
    openness = lid_signal(TIME_S, sorted([*BLINKS, (31, 0.1, 1.5, 0.2)]))
    update = score(observed(TIME_S, openness, aperture_left=0.14 + 0.16 * openness))
    assert update.alerts[0].kind == "microsleep"


def test_from_video_partial_blinks_alone_do_not_set_the_closed_level():
    update = score(observed(TIME_S, 0.4 + 0.6 * lid_signal(TIME_S, BLINKS)))
    assert update.signals[-1].eye.value.min() == pytest.approx(0.4)
