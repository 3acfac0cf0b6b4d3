"""Simple stories, told as other trackers' tables at each usual frame rate.

A result's alerts come from the online pass and its events from the offline one.
"""

import numpy as np
import pytest

import lidwatch
from tests.scoring.stories import during, times
from tests.support import lid_signal, write_table

pytestmark = pytest.mark.parametrize("rate_hz", [12, 15, 30, 60])


class Story:
    """A person who blinks every four seconds, with an eye that reads 10 open and 0.5 shut."""

    def __init__(self, folder, rate_hz, duration_s):
        self.path, self.time_s = folder / "story.csv", times(duration_s, rate_hz)
        blinks = [(start_s, 0.08, 0.08, 0.15) for start_s in np.arange(1.2, duration_s, 4)]
        noise = np.random.default_rng(0).normal(0, 0.008, len(self.time_s))
        self.openness = lid_signal(self.time_s, blinks) + noise

    def during(self, *spans):
        return during(self.time_s, *spans)

    def lids(self, share, *spans):
        self.openness *= np.where(self.during(*spans), share, 1)
        return self

    def told(self, eye=None, profile=None, **columns):
        eye = 0.5 + 9.5 * self.openness if eye is None else eye
        table = write_table(self.path, **{"time_s": self.time_s, "eye": eye} | columns)
        return lidwatch.analyze(table, profile=profile)

    def with_head(self, yaw_deg=0.0, pitch_deg=0.0):
        ones = np.ones(len(self.time_s))
        write_table(
            self.path,
            frame=ones.cumsum(),
            timestamp=self.time_s,
            confidence=ones,
            success=ones,
            pose_Rx=-np.radians(pitch_deg) * ones,
            pose_Ry=-np.radians(yaw_deg) * ones,
            pose_Rz=0 * ones,
            AU45_r=3 * (1 - self.openness),
        )
        return lidwatch.analyze(self.path)


@pytest.fixture
def story(tmp_path, rate_hz):
    return lambda duration_s: Story(tmp_path, rate_hz, duration_s)


def alerts(result, *kinds):
    rows = result.alerts["kind", "time_s"].rows()
    return [(kind, time_s) for kind, time_s in rows if kind in kinds or not kinds]


def closure_alarms(result):
    return alerts(result, "microsleep", "sleep", "unresponsive")


def spans(result, kind):
    return result.events.filter(kind=kind)["start_s", "end_s"].rows()


def near(*values, within_s=0.2):
    return pytest.approx(values, abs=within_s)


def at(kind, time_s):
    return (kind, pytest.approx(time_s, abs=0.2))


def test_lids_that_sink_to_a_third_are_drowsy(story):
    (first, *_) = alerts(story(300).lids(0.35, (180, 300)).told())
    assert first[0] == "drowsy"
    assert 180 < first[1] <= 270


def test_a_recording_that_starts_asleep_is_one_closure(story):
    assert spans(story(190).lids(0, (0, 150)).told(), "long_closure") == [near(0, 150)]


def test_a_long_sleep_never_becomes_the_open_level(story):
    result = story(200).lids(0, (15, 195)).told()
    assert closure_alarms(result)[0] == at("microsleep", 16)
    assert closure_alarms(result)[-1] == at("unresponsive", 191)
    assert spans(result, "long_closure") == [near(15, 195)]


def test_a_sleep_that_is_seen_in_snatches_sounds(story):
    own = story(50).lids(0, (40, 50))
    own.openness[(own.time_s > 40) & (own.time_s % 1 > 0.5)] = np.nan
    assert 41 < closure_alarms(own.told())[0][1] <= 43


def test_blinks_of_heavy_lids_after_a_microsleep_are_no_sleep(story):
    result = story(200).lids(0, (62, 63.5)).lids(0.45, (63.5, 200)).told()
    assert closure_alarms(result) == [at("microsleep", 63)]


def test_a_second_microsleep_of_heavy_lids_sounds_again(story):
    result = story(80).lids(0, (62, 63.5), (66, 67.5)).lids(0.45, (63.5, 80)).told()
    assert closure_alarms(result) == [at("microsleep", 63), at("microsleep", 67)]


def test_eyes_that_are_only_glimpsed_are_one_standing_fault(story):
    own = story(100)
    own.openness[(own.time_s > 30) & (own.time_s % 6 > 1.3)] = np.nan
    assert [kind for kind, _ in alerts(own.told())] == ["fault"]


def test_eyes_shut_in_a_yawn_are_no_sleep_until_it_ends(story):
    own = story(60).lids(0, (20.5, 24), (41, 46))
    result = own.told(mouth_openness=0.6 * own.during((20, 24.5), (40, 44)))
    assert len(spans(result, "yawn")) == 2
    assert closure_alarms(result) == [at("microsleep", 45.3)]


@pytest.mark.parametrize("code", [9999, -1, 0])
def test_a_code_for_a_lost_eye_is_unseen(story, code):
    own = story(60)
    eye = np.where(own.during((10, 12)), code, 0.5 + 9.5 * own.openness)
    eye[-2] = -0.01 if code == -1 else eye[-2]
    result = own.told(eye)
    assert (alerts(result), spans(result, "unseen")) == ([], [near(10, 12)])


def test_an_eye_that_truly_reads_zero_is_shut(story):
    own = story(30).lids(0, (10, 12))
    assert closure_alarms(own.told(own.openness.round(1).clip(0))) == [at("microsleep", 11)]


def test_a_signal_of_closure_is_refused_by_name(story):
    own = story(60)
    with pytest.raises(lidwatch.LidwatchError, match="eye rests low and rises in each blink"):
        own.told(1 - own.openness)


def test_times_with_too_few_digits_lose_no_closure(story, rate_hz):
    own = story(30).lids(0, (10, 10.8), (18, 18.8))
    result = own.told(time_s=own.time_s.round(1))
    assert spans(result, "long_closure") == [near(10, 10.8), near(18, 18.8)]


def test_a_shut_eye_that_reads_three_fifths_of_open_is_shut(story):
    own = story(60).lids(0, (42, 44))
    assert closure_alarms(own.told(6 + 4 * own.openness)) == [at("microsleep", 43)]


@pytest.mark.parametrize("scale", [0.03, 30])
def test_a_profile_in_another_unit_is_refused(story, scale):
    own = story(40)
    own.told()
    profile = lidwatch.calibrate(own.path)
    with pytest.raises(lidwatch.LidwatchError, match="different units"):
        own.told(scale * (0.5 + 9.5 * own.openness), profile)


def test_five_samples_a_second_do_not_make_a_rested_person_drowsy(tmp_path, rate_hz):
    own = Story(tmp_path, 5 + rate_hz / 100, 400)
    assert own.told().windows["drowsiness"].max() < 0.15


def test_parking_at_the_end_is_the_only_look_away(story):
    own = story(250)
    assert spans(own.with_head(40 * own.during((200, 250))), "look_away") == [near(200, 250)]


def test_a_driver_who_starts_on_the_phone_is_warned(story):
    own = story(90)
    result = own.with_head(pitch_deg=-30 * (own.time_s % 15 < 6))
    assert alerts(result) == [at("distracted", start_s + 3.5) for start_s in range(15, 90, 15)]


def test_a_head_that_stays_down_is_never_taken_for_the_road(story):
    own = story(200)
    found = alerts(own.with_head(pitch_deg=-32 * own.during((30, 200))))
    assert found[:2] == [at("distracted", 33.5), at("unresponsive", 36.5)]
    assert found[-1][0] == "unresponsive"
    assert found[-1][1] > 194


def test_a_start_over_the_shoulder_sounds_nothing(story):
    own = story(40)
    result = own.with_head(45 * own.during((0, 3)))
    assert (alerts(result), spans(result, "look_away")) == ([], [near(0, 3)])
