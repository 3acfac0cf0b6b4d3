"""The tracker on real frames, with a model that has seen neither a blink nor an open mouth."""

import cv2
import numpy as np
import pytest

from lidwatch.mask import lid_gaps, load_rig, mouth_ratio
from lidwatch.observation import Sight
from lidwatch.sources.video import Frame
from lidwatch.tracking.aam.shape import EYE_CORNERS, Pose
from lidwatch.tracking.aam.tracker import AamTracker
from lidwatch.training.expressions import with_jaw_dropped
from lidwatch.training.placing import MaskPlacer
from tests.aam.support import OPEN, SHUT, aperture, fitted, track


def moved(gray, angle_deg=0.0, zoom=1.0, shift_px=(0, 0), size=None):
    matrix = cv2.getRotationMatrix2D((180, 144), -angle_deg, zoom)
    matrix[:, 2] += shift_px
    return cv2.warpAffine(gray, matrix, size or gray.shape[::-1], borderValue=90)


def covered(gray, points_px, look):
    """A box around the points, of skin, dark glass, or fingers with creases between them."""
    (left, top), (right, bottom) = (
        (points_px.min(0) - 9).astype(int),
        (points_px.max(0) + 12).astype(int),
    )
    gray, skin = gray.copy(), np.percentile(gray[top : bottom + 20, left:right], 70)
    gray[top - 3 : bottom, left:right] = 20 if look == "dark" else skin
    if look == "fingers":
        gray[top + 1 : bottom : 10, left:right] = 0.4 * skin
    return gray


@pytest.fixture(scope="module")
def points(model, face):
    return fitted(model, face[OPEN])[1]


@pytest.fixture(scope="module")
def open_aperture(model, face):
    return aperture(track(model, [face[OPEN]]))[0]


def test_the_three_real_blinks_are_read(model, face, open_aperture):
    seen = track(model, face[100:])
    assert np.isfinite(seen["yaw_deg"]).all()
    shut = np.flatnonzero(aperture(seen) < 0.3 * open_aperture) + 100
    blinks = [range(168, 177), range(225, 233), range(274, 281)]
    assert all(set(blink) & set(shut) for blink in blinks)
    glance_down = range(233, 274)
    assert set(shut) <= {*glance_down, *(number for blink in blinks for number in blink)}


def test_eyes_held_shut_stay_seen_and_shut(model, face, open_aperture):
    seen = track(model, [face[OPEN]] * 3 + [face[SHUT]] * 60)
    assert (aperture(seen)[3:] <= 0.2 * open_aperture).all()


@pytest.mark.parametrize("look", ["skin", "dark", "fingers"])
def test_hidden_eyes_are_unseen_and_the_pose_goes_on(model, face, points, look):
    hidden = covered(face[OPEN], points[EYE_CORNERS.ravel()], look)
    seen = track(model, [face[OPEN]] * 2 + [hidden] * 40 + [face[OPEN]] * 2)
    assert (seen["sight_left"][2:-2] == Sight.COVERED).all()
    assert np.isnan(aperture(seen)[2:-2]).all()
    assert np.isnan(seen["lid_gap_right"][2:-2]).all()
    assert np.abs(seen["yaw_deg"] - seen["yaw_deg"][0]).max() < 6
    assert np.isfinite(aperture(seen)[-2:]).all()


def test_one_hidden_eye_leaves_the_other(model, face, points, open_aperture):
    seen = track(model, [face[OPEN]] + [covered(face[OPEN], points[EYE_CORNERS[1]], "skin")] * 5)[
        -1
    ]
    assert seen["sight_left"] == Sight.COVERED
    assert seen["aperture_right"] > 0.8 * open_aperture


def test_a_hidden_mouth_is_unknown_and_the_eyes_go_on(model, face, points):
    seen = track(model, [face[OPEN]] + [covered(face[OPEN], points[[31, 64, 7, 9]], "dark")] * 9)[
        -1
    ]
    assert seen["sight_mouth"] == Sight.COVERED
    assert np.isnan([seen["mouth_gap"], seen["mouth_ratio"]]).all()
    assert seen["sight_left"] == seen["sight_right"] == Sight.SEEN


def test_a_drawn_yawn_is_followed(model, face):
    (fit, points), rig = fitted(model, face[OPEN]), load_rig()
    pose = Pose(fit.rotation, fit.scale_px, fit.origin_px)
    example = MaskPlacer(rig).example(face[OPEN], points, pose).cut_out()
    gaps = np.linspace(0, 0.8, 12)
    yawn = [with_jaw_dropped(example, gap, rig, np.random.default_rng(7)).picture for gap in gaps]
    seen = track(model, yawn)
    assert np.abs(seen["mouth_gap"] - gaps - example.mouth_gap).mean() < 0.12
    assert seen["mouth_gap"][0] < 0.1 < 0.5 < seen["mouth_gap"][-3:].min()
    assert seen["mouth_ratio"][-1] > seen["mouth_ratio"][0] + 0.5


@pytest.mark.parametrize(
    "light",
    [
        lambda gray: gray // 5,
        lambda gray: cv2.addWeighted(gray, 0.4, gray, 0, 130),
        lambda gray: (gray * np.linspace(-0.2, 1.3, gray.shape[1]).clip(0.2, 1)).astype(np.uint8),
    ],
    ids=["dim", "washed out", "from the side"],
)
def test_other_light_reads_the_same(model, face, open_aperture, light):
    opened, shut = aperture(track(model, [light(face[OPEN])] * 3 + [light(face[SHUT])] * 3))[[2, 5]]
    assert opened == pytest.approx(open_aperture, rel=0.15)
    assert shut < 0.25 * open_aperture


def test_shift_roll_and_zoom_are_followed(model, face):
    shares = np.linspace(0, 1, 12)
    seen = track(
        model, [moved(face[OPEN], 25 * own, 1 - 0.2 * own, (50 * own, 0)) for own in shares]
    )
    assert seen["roll_deg"] - seen["roll_deg"][0] == pytest.approx(25 * shares, abs=1.5)
    assert seen["eye_width_px"] / seen["eye_width_px"][0] == pytest.approx(
        1 - 0.2 * shares, abs=0.03
    )
    assert np.isfinite(aperture(seen)).all()


def test_a_large_face_reads_as_a_small_one(model, face):
    small, large = (
        track(model, [cv2.resize(face[OPEN], None, fx=zoom, fy=zoom)])[0] for zoom in (1, 4)
    )
    assert large["face_x_px"] == pytest.approx(4 * small["face_x_px"] + 1.5, abs=2)
    assert large["aperture_left"] == pytest.approx(small["aperture_left"], abs=0.02)


def test_it_knows_when_it_is_lost_and_starts_again_elsewhere(model, face):
    upside_down, black = face[OPEN][::-1].copy(), np.zeros_like(face[OPEN])
    elsewhere = moved(face[OPEN], zoom=0.8, shift_px=(-55, 10))
    seen = track(model, [face[OPEN]] * 2 + [upside_down] * 15 + [black] * 15 + [elsewhere] * 15)
    assert np.isnan(seen["yaw_deg"][2:32]).all()
    assert (seen["sight_left"][[10, 30]] == (Sight.NO_FACE, Sight.DARK)).all()
    assert np.isfinite(aperture(seen)[-3:]).all()
    assert seen["face_x_px"][-1] < seen["face_x_px"][0] - 40


@pytest.mark.parametrize(("seat", "is_left"), [("left", True), ("right", False)])
def test_the_seat_chooses_between_two_faces(model, face, seat, is_left):
    (seen,) = track(model, [np.hstack([face[OPEN]] * 2)], seat)
    assert (seen["face_x_px"] < 360, seen["face_x_px"] > 360) == (is_left, not is_left)


def test_unlit_frames_of_a_strobing_lamp_are_passed_over(model, face):
    seen = track(model, [face[OPEN], face[OPEN] // 12] * 4)
    assert list(seen["sight_left"]) == [Sight.SEEN, Sight.DARK] * 4


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (40, 30)])
def test_a_tiny_picture_has_no_face(model, face, shape):
    noise = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert np.isnan(track(model, [face[OPEN], noise, noise])["yaw_deg"][1:]).all()


@pytest.mark.parametrize("number", [OPEN, SHUT])
def test_eq_2_to_4_are_those_of_the_fitted_vertices(model, face, number):
    tracker = AamTracker(model, "test")
    seen, fit = tracker.observe(Frame(0.0, face[number])), tracker.mask_fit()
    vertices = tracker.rig.deform(fit.shape, fit.actions)
    assert (seen.lid_gap_right, seen.lid_gap_left) == pytest.approx(lid_gaps(vertices))
    assert seen.mouth_ratio == pytest.approx(mouth_ratio(vertices))
    assert (seen.lid_gap_right > 0.1) == (number == OPEN)
    assert tracker.observe(Frame(0.1, face[number], Sight.FROZEN)).sight_left == Sight.FROZEN
    assert tracker.mask_fit() is None


def test_a_steady_face_is_fitted_ten_times_a_second_and_a_change_at_once(model, face):
    pictures = [face[OPEN]] * 31 + [face[SHUT]] * 3 + [moved(face[SHUT], shift_px=(5, 3))]
    is_fitted = track(model, pictures)["fit_age_s"] == 0
    assert is_fitted[:30].sum() == 10
    assert is_fitted[31:].tolist() == [True, False, False, True]
    seen = track(model, [face[OPEN]] * 4 + [moved(face[OPEN], shift_px=(5, 3))])
    assert seen["face_x_px"][-1] - seen["face_x_px"][0] == pytest.approx(5, abs=1)
