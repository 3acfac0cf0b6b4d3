"""The steps that start the AAM, and the minimisation of Eq. 1."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lidwatch.mask import load_rig, rotation_from_deg
from lidwatch.tracking.aam.fitting import Fitter
from lidwatch.tracking.aam.gabor import find_eyes
from lidwatch.tracking.aam.haar import HaarDetector
from lidwatch.tracking.aam.morphology import enhance
from lidwatch.tracking.aam.shape import EYE_CORNERS, POSE_PARAMETERS, Face, Pose
from lidwatch.tracking.aam.view import FaceView
from lidwatch.training.appearances import lay_texels
from tests.aam.support import OPEN, fitted

degrees, shifts_px = st.floats(-45, 45), st.floats(-7, 7)


@pytest.fixture(scope="module")
def points(model, face):
    return fitted(model, face[OPEN])[1]


@pytest.mark.parametrize("divisor", [1, 6])
def test_haar_and_gabor_find_the_eyes(face, points, divisor):
    detector, eyes_px = HaarDetector(), points[EYE_CORNERS].mean(axis=1)
    picture, scale = detector.prepare(face[OPEN] // divisor)
    errors_px = np.linalg.norm(
        find_eyes(picture, detector.find(picture)[0]) * scale - eyes_px, axis=1
    )
    assert errors_px.max() < 0.15 * np.linalg.norm(eyes_px[1] - eyes_px[0])


def test_morphology_weakens_a_speck_and_deepens_an_eye():
    gray = np.full((240, 240), 40, np.uint8)
    gray[:, :60], gray[:, -60:] = 10, 70
    gray[100:108, 110:126], gray[180, 120] = 25, 55
    better = enhance(gray).astype(float)
    step = (better[20, 220] - better[20, 20]) / 60
    assert (better[20, 120] - better[104, 118]) / step > 18
    assert (better[180, 120] - better[20, 120]) / step < 11


@given(degrees, degrees, degrees)
def test_the_mask_is_placed_with_its_eyes_on_the_eyes(model, yaw_deg, pitch_deg, roll_deg):
    eyes_px = np.array([[100, 100], 100 + 50 * rotation_from_deg(0, 0, -roll_deg)[:2, 0]])
    placed_px = model.shape.points_px(model.shape.place(eyes_px, yaw_deg, pitch_deg))
    assert placed_px[EYE_CORNERS].mean(axis=1) == pytest.approx(eyes_px, abs=0.5)


@given(degrees, degrees, degrees)
def test_the_jacobian_is_the_derivative_of_the_projection(model, yaw_deg, pitch_deg, roll_deg):
    shape, pose = (
        model.shape,
        Pose(rotation_from_deg(yaw_deg, pitch_deg, roll_deg), 90.0, np.ones(2)),
    )
    step = np.random.default_rng(0).normal(0, 1e-6, POSE_PARAMETERS + len(shape.modes))
    change_px = shape.points_px(Face(pose.stepped(step), step[POSE_PARAMETERS:])) - pose.project(
        shape.mean
    )
    expected_px = np.tensordot(step, pose.motions(shape.mean, shape.basis), 1)
    assert change_px == pytest.approx(expected_px, abs=1e-8)


@given(shifts_px, shifts_px, shifts_px, shifts_px)
def test_rough_starts_end_in_the_same_fit(model, face, points, a, b, c, d):
    start = model.shape.place(points[EYE_CORNERS].mean(axis=1) + np.array([[a, b], [c, d]]))
    fit = Fitter(model.shape, model.levels).fit(face[OPEN], start)
    assert np.linalg.norm(model.shape.points_px(fit.face) - points, axis=1).mean() < 1
    assert fit.match > 0.9 > 0.5 > model.chance_match


@given(st.floats(30, 500), degrees)
def test_a_view_shows_each_point_where_it_says(scale_px, roll_deg):
    pose = Pose(rotation_from_deg(0, 0, roll_deg), scale_px, np.array([400.0, 300.0]))
    spot_px = pose.origin_px + 0.3 * scale_px
    apart_px = np.hypot(*(np.indices((600, 800))[::-1] - spot_px[:, None, None]))
    view = FaceView((255 * np.exp(-((apart_px / (0.06 * scale_px)) ** 2))).astype(np.uint8), pose)
    middle_px = (np.indices(view.picture.shape)[::-1] * view.picture).sum(
        axis=(1, 2)
    ) / view.picture.sum()
    assert middle_px == pytest.approx(view.locate(spot_px), abs=0.15)


def test_texels_lie_inside_the_mouth_and_the_eyes():
    rig = load_rig()
    texels = lay_texels(rig, 1)
    lips = [{87, 81, 82}, {40, 83, 84}]
    assert sum(all(lip & set(corners) for lip in lips) for corners in texels.corners.tolist()) > 10
    places = texels.warp.T @ rig.mask.vertices[texels.vertex_ids, :2]
    for eye in rig.mask.vertices[[[54, 55], [21, 22]], :2].mean(axis=1):
        assert np.linalg.norm(places - eye, axis=1).min() < 0.03
