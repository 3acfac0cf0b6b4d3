import numpy as np
import pytest

from lidwatch.observation import Sight
from tests.scoring.stories import during, events_of, observed, score, times
from tests.support import lid_signal

TIME_S = times(20)


def lids(*corners):
    return np.interp(TIME_S, *np.array([(0, 1), *corners]).T)


def kinds(block):
    return [event.kind for event in score(block).events]


def test_a_partial_blink_is_found_and_stays_partial():
    (blink,) = score(observed(TIME_S, lids((5, 1), (5.1, 0.5), (5.3, 1)))).events
    assert (blink.kind, blink.closed_s) == ("blink", 0)
    assert blink.amplitude == pytest.approx(0.5)
    assert np.isnan(blink.closing_s)


def test_lids_that_follow_a_glance_down_make_no_blink():
    assert kinds(observed(TIME_S, lids((5, 1), (5.1, 0.45), (6, 0.45), (6.1, 1)))) == []


def test_blinks_on_either_side_of_a_glance_stay_separate():
    openness = lids((5, 1), (5.1, 0), (5.25, 0.35), (7, 0.35), (7.1, 0), (7.3, 1))
    assert kinds(observed(TIME_S, openness)) == ["blink", "blink"]


def test_a_double_blink_is_two():
    openness = lids((5, 1), (5.1, 0), (5.25, 0.7), (5.35, 0), (5.6, 1))
    assert kinds(observed(TIME_S, openness)) == ["blink", "blink"]


def test_one_misread_frame_does_not_split_a_closure():
    openness = lid_signal(TIME_S, [(5, 0.1, 2, 0.2)])
    openness[180] = 0.9
    assert kinds(observed(TIME_S, openness)) == ["long_closure"]


def test_the_visible_eye_decides():
    block = observed(TIME_S, lid_signal(TIME_S, [(5, 0.1, 1, 0.2)]), aperture_left=np.nan)
    assert kinds(block) == ["long_closure"]


def test_unseen_spans_have_their_reason():
    block = observed(TIME_S, hidden=during(TIME_S, (3, 5)), why=Sight.COVERED)[
        ~during(TIME_S, (10, 14))
    ]
    found = [
        (round(event.start_s), round(event.end_s), event.reason) for event in score(block).events
    ]
    assert found == [(3, 5, "covered"), (10, 14, "no_frames")]


def test_a_gap_between_two_closures_does_not_join_them():
    openness = lid_signal(TIME_S, [(5, 0.1, 3.5, 0.2)])
    update = score(observed(TIME_S, openness, hidden=during(TIME_S, (5.4, 8.3))))
    assert not events_of(update, "long_closure")
    assert not update.alerts


@pytest.mark.parametrize(
    ("gap", "count"),
    [
        (0.7 * during(TIME_S, (5, 9)), 1),
        (0.35 * during(TIME_S, (5, 8)), 1),
        (0.7 * during(TIME_S, (5, 8), (8.3, 11)), 1),
        (0.9 * during(TIME_S, (5, 6.8)), 0),
        (0.25 * during(TIME_S, (5, 11)), 0),
        (0.5 * np.abs(np.sin(5 * TIME_S)), 0),
        ((0.42 + 0.1 * np.sin(25 * TIME_S)) * during(TIME_S, (5, 9)), 0),
    ],
    ids=[
        "wide",
        "small-mouthed",
        "wavering",
        "under two seconds",
        "grin",
        "singing",
        "full lips talking",
    ],
)
def test_a_yawn_is_one_sustained_opening(gap, count):
    assert len(events_of(score(observed(TIME_S, mouth_gap=gap)), "yawn")) == count


@pytest.mark.parametrize("covered", [(6, 8), (5.7, 9.5)], ids=["for a while", "to its end"])
def test_a_yawn_behind_a_hand_is_one_yawn(covered):
    is_covered = during(TIME_S, covered)
    gap = np.where(is_covered, np.nan, 0.7 * during(TIME_S, (5, 9)))
    block = observed(TIME_S, mouth_gap=gap, sight_mouth=is_covered * Sight.COVERED)
    (yawn,) = events_of(score(block), "yawn")
    assert (yawn.start_s, yawn.end_s) == pytest.approx((5, 9), abs=0.6)


def test_a_short_yawn_is_known_by_its_slow_rise_and_fall():
    gap = np.interp(TIME_S, [5, 5.6, 6, 6.8], [0, 0.55, 0.55, 0])
    assert kinds(observed(TIME_S, mouth_gap=gap)) == ["yawn"]


def test_a_laugh_is_no_yawn_and_its_shut_eyes_are_no_microsleep():
    is_laughing = during(TIME_S, (5, 9))
    block = observed(TIME_S, lids((6, 1), (6.1, 0), (8, 0), (8.1, 1)), mouth_gap=0.45 * is_laughing)
    block["grin_probability"] = 0.95 * is_laughing
    update = score(block)
    assert (events_of(update, "yawn"), update.alerts) == ([], [])


def test_a_yawn_that_a_hand_covers_at_once_is_known_by_the_eyes():
    is_covered = during(TIME_S, (5.4, 9))
    gap = np.where(is_covered, np.nan, np.interp(TIME_S, [5, 5.4, 9, 9.1], [0, 0.27, 0.1, 0]))
    openness = lids((5.5, 1), (5.7, 0), (9, 0), (9.2, 1))
    update = score(
        observed(TIME_S, openness, mouth_gap=gap, sight_mouth=is_covered * Sight.COVERED)
    )
    assert (len(events_of(update, "yawn")), update.alerts) == (1, [])


def test_eyes_shut_in_a_yawn_are_marked_and_can_be_left_out_of_perclos():
    openness = lids((6, 1), (6.1, 0), (8, 0), (8.1, 1))
    update = score(observed(TIME_S, openness, mouth_gap=0.7 * during(TIME_S, (5, 9))))
    (closure,), (window,) = events_of(update, "long_closure"), update.windows
    assert closure.reason == "yawn"
    assert window.perclos == pytest.approx(1.94 / 20, abs=0.002)
    assert (window.perclos_without_yawns, window.long_closures_per_min) == (0, 0)


def test_a_plainer_event_has_more_confidence():
    openness = lids((5, 1), (5.1, 0.6), (5.3, 1), (9, 1), (9.1, 0), (9.3, 1))
    slight, full = (event.confidence for event in score(observed(TIME_S, openness)).events)
    assert 0.5 < slight < 0.8 < full <= 1


def test_a_sip_from_a_cup_is_no_yawn():
    is_covered = during(TIME_S, (5.5, 8))
    gap = np.where(is_covered, np.nan, 0.22 * during(TIME_S, (5, 8.3)))
    assert kinds(observed(TIME_S, mouth_gap=gap, sight_mouth=is_covered * Sight.COVERED)) == []


def test_looks_are_judged_against_the_learnt_ahead():
    yaw_deg = 35 - 40 * during(TIME_S, (8, 10))
    gaze_deg = 12 - 25 * during(TIME_S, (14, 15))
    block = observed(
        TIME_S, yaw_deg=yaw_deg, pitch_deg=-20, gaze_pitch_deg=gaze_deg, gaze_yaw_deg=0
    )
    found = [(event.reason, round(event.start_s), event.amplitude) for event in score(block).events]
    assert found == [("image_left", 8, 40), ("down", 14, 25)]


def test_a_nod_comes_back_and_a_lowered_head_does_not():
    pitch_deg = np.interp(TIME_S, [5, 5.6, 6, 10, 10.5], [0, -14, 0, 0, -14])
    (nod,) = score(observed(TIME_S, pitch_deg=pitch_deg)).events
    assert (nod.kind, nod.amplitude) == ("nod", pytest.approx(14))
