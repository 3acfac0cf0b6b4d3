import numpy as np
import pytest

from lidwatch.analysis.alerts import Vehicle
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.observation import Sight
from lidwatch.settings import Settings, load_settings
from tests.scoring.stories import SOURCE, alerts_of, during, observed, score, times

TIME_S = times(30, 100)


def shut(*spans):
    return 1.0 - during(TIME_S, *spans)


def test_shut_eyes_escalate_and_repeat_until_they_open():
    scorer = OnlineAnalyser(Settings(), SOURCE)
    update = score(observed(TIME_S, shut((5, 18))), scorer=scorer)
    assert alerts_of(update) == [
        ("microsleep", 6),
        ("sleep", 8),
        ("unresponsive", 11),
        ("unresponsive", 16),
    ]
    assert "unresponsive" not in [alert.kind for alert in scorer.policy.standing]


def test_closures_under_a_second_sound_nothing():
    assert alerts_of(score(observed(TIME_S, shut((5, 5.9), (6.2, 7.1), (7.4, 8.3))))) == []


def test_eyes_shut_from_the_first_frame_sound_with_no_profile():
    assert alerts_of(score(observed(TIME_S, shut((0, 4)))))[:2] == [("microsleep", 1), ("sleep", 3)]


def test_hiding_the_face_never_clears_an_alarm():
    block = observed(TIME_S, shut((5, 6.5)), hidden=during(TIME_S, (6.5, 12)))
    assert alerts_of(score(block)) == [
        ("microsleep", 6),
        ("sleep", 8),
        ("unresponsive", 11),
        ("fault", 11.5),
    ]


@pytest.mark.parametrize(("pitch_deg", "first"), [(-25, ("microsleep", 6)), (0, ("fault", 10.6))])
def test_a_face_lost_with_shut_eyes_is_asleep_only_if_the_head_was_dropping(pitch_deg, first):
    block = observed(
        TIME_S,
        shut((5, 9)),
        during(TIME_S, (5.6, 12)),
        pitch_deg=pitch_deg * during(TIME_S, (5.3, 9)),
    )
    assert alerts_of(score(block))[0] == first


def test_lids_that_only_half_open_do_not_clear_it():
    scorer = OnlineAnalyser(Settings(), SOURCE)
    scorer.push(observed(TIME_S, np.where(TIME_S > 6.5, 0.4, shut((5, 7))))[:1000])
    assert [alert.kind for alert in scorer.policy.standing] == ["microsleep"]


@pytest.mark.parametrize(
    ("shut_until_s", "yawn_until_s", "alerts"),
    [
        (9.5, 10, []),
        (11.5, 10, [("microsleep", 11.3)]),
        (12.5, 14, [("unresponsive", 12)]),
    ],
)
def test_eyes_shut_in_a_yawn_raise_nothing_until_it_ends_or_six_seconds_pass(
    shut_until_s, yawn_until_s, alerts
):
    gap = 0.7 * during(TIME_S, (5.5, yawn_until_s))
    assert alerts_of(score(observed(TIME_S, shut((6, shut_until_s)), mouth_gap=gap))) == alerts


@pytest.mark.parametrize("hanging_gap", [0.25, 0.5])
def test_a_jaw_that_drops_and_stays_down_soon_excuses_nothing(hanging_gap):
    gap = np.interp(TIME_S, [2, 2.5, 4, 4.5], [0, 0.5, 0.5, hanging_gap])
    update = score(observed(TIME_S, shut((20, 22)), mouth_gap=gap))
    assert alerts_of(update) == [("microsleep", 21)]
    assert "yawn" not in [event.kind for event in update.events]


def test_a_mouth_that_hangs_open_from_the_start_excuses_nothing():
    assert alerts_of(score(observed(TIME_S, shut((0, 2)), mouth_gap=0.6))) == [("microsleep", 1)]


def test_glimpses_do_not_put_off_a_fault():
    block = observed(TIME_S, hidden=during(TIME_S, (5, 8), (8.5, 12)))
    assert alerts_of(score(block)) == [("fault", 10.5)]


def test_a_fault_in_a_hole_has_the_time_at_which_it_would_have_sounded():
    assert alerts_of(score(observed(TIME_S)[~during(TIME_S, (5, 25))])) == [("fault", 10)]


def test_one_long_look_away_distracts():
    assert alerts_of(score(observed(TIME_S, yaw_deg=45 * during(TIME_S, (10, 15))))) == [
        ("distracted", 13.5)
    ]


@pytest.mark.parametrize(("every_s", "alerts"), [(4, [("distracted", 23.1)]), (5.5, [])])
def test_short_looks_add_up_unless_the_road_gets_two_seconds(every_s, alerts):
    looks = [(10 + number * every_s, 13 + number * every_s) for number in range(4)]
    assert alerts_of(score(observed(TIME_S, pitch_deg=-30 * during(TIME_S, *looks)))) == alerts


@pytest.mark.parametrize(
    ("why", "alerts"), [(Sight.NO_FACE, [("distracted", 13.5)]), (Sight.DARK, [])]
)
def test_a_face_that_turns_out_of_sight_is_still_looking_away_but_a_black_picture_is_not(
    why, alerts
):
    yaw_deg = 60 * during(TIME_S, (10, 14))
    block = observed(TIME_S, hidden=during(TIME_S, (10.5, 14)), why=why, yaw_deg=yaw_deg)
    assert alerts_of(score(block)) == alerts


def test_at_a_standstill_distraction_rests_and_sleep_does_not():
    scorer = OnlineAnalyser(Settings(), SOURCE)
    scorer.vehicle = Vehicle(speed_kmh=0)
    block = observed(TIME_S, shut((20, 22)), yaw_deg=45 * during(TIME_S, (10, 17)))
    assert alerts_of(score(block, scorer=scorer)) == [("microsleep", 21)]


@pytest.mark.parametrize(("frames", "alerts"), [(4, []), (5, [("sleep", 5.1)])])
def test_the_papers_rule_is_five_shut_frames(frames, alerts):
    time_s = times(10)
    block = observed(time_s, 1.0 - 0.81 * during(np.arange(300), (150, 150 + frames)))
    assert alerts_of(score(block, load_settings(preset="paper"))) == alerts
    assert alerts_of(score(block)) == []
