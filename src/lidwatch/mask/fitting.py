"""Fitting the mask's pose, shape units and animation units to landmarks in three dimensions."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.mask.rig import Action, MaskFit, Rig, angles_deg
from lidwatch.observation import Floats

# Ridge weights, in squared mask units: they hold back units that the landmarks hardly show.
_SHAPE_RIDGE, _ACTION_RIDGE = 2e-3, 2e-4
_DEPTH_WEIGHT = 0.3  # a landmark's depth is a guess beside its place in the picture
_SHAPE_FITS = 20
_FRONTAL_DEG, _CLOSED_JAW = 25.0, 0.3
_TO_MASK_AXES = np.array([1.0, -1.0, -1.0])


class MaskFitter:
    """Follows one person. The shape is averaged over their first fits and then stays fixed."""

    def __init__(self, rig: Rig, vertex_ids: NDArray[np.intp]) -> None:
        """Landmark `i` will be fitted by vertex `vertex_ids[i]`."""
        self.rig = rig
        self._mean = rig.mask.vertices[vertex_ids]
        self._shapes = rig.shape_basis[:, vertex_ids].reshape(-1, self._mean.size)
        self._actions = rig.action_basis[:, vertex_ids].reshape(-1, self._mean.size)
        # Expression must not turn the head, so the pose rests on the points that it moves least.
        mobility = np.abs(rig.action_basis[:, vertex_ids]).sum(axis=(0, 2))
        steadiness = 1 / (1 + (mobility / 0.05) ** 2)
        self._pose_weights = steadiness / steadiness.sum()
        weights = np.tile([1, 1, _DEPTH_WEIGHT], len(vertex_ids))
        ridges = [_SHAPE_RIDGE] * len(self._shapes) + [_ACTION_RIDGE] * len(Action)
        self._solve_all = _solver(np.vstack([self._shapes, self._actions]), weights, ridges)
        self._solve_actions = _solver(self._actions, weights, ridges[len(self._shapes) :])
        self.forget_person()

    @property
    def is_settled(self) -> bool:
        """Whether the shape is fixed."""
        return self._shape_weight >= _SHAPE_FITS

    def forget_person(self) -> None:
        """Learn the shape again."""
        self._shape_weight = 0.0
        self._set_shape(np.zeros(len(self._shapes)))

    def fit(self, landmarks_px: Floats) -> MaskFit:
        """The fit to landmarks whose x and y are pixels and whose z grows away from the camera."""
        points = landmarks_px * _TO_MASK_AXES
        rotation, scale_px, origin = _similarity(self.resting_points, points, self._pose_weights)
        local = ((points - origin) @ rotation / scale_px).ravel()
        if not self.is_settled:
            self._learn_shape(local, rotation)
        actions = self._solve_actions @ (local - self.resting_points.ravel())
        return MaskFit(rotation, scale_px, origin[:2] * (1, -1), self._shape, actions)

    def _learn_shape(self, local: Floats, rotation: Floats) -> None:
        shape, actions = np.split(
            self._solve_all @ (local - self._mean.ravel()), [len(self._shape)]
        )
        yaw_deg, pitch_deg, _ = angles_deg(rotation)
        is_plain_view = max(abs(yaw_deg), abs(pitch_deg)) < _FRONTAL_DEG
        weight = 1.0 if is_plain_view and actions[Action.JAW_DROP] < _CLOSED_JAW else 0.25
        self._shape_weight += weight
        self._set_shape(self._shape + weight / self._shape_weight * (shape - self._shape))

    def _set_shape(self, shape: Floats) -> None:
        self._shape = shape
        self.resting_points = self._mean + (shape @ self._shapes).reshape(-1, 3)


def _solver(basis: Floats, weights: Floats, ridges: list[float]) -> Floats:
    """The matrix that takes vertex offsets to their ridge least-squares unit values."""
    weighted = basis * weights**2
    return np.asarray(np.linalg.solve(weighted @ basis.T + np.diag(ridges), weighted), np.float64)


def _similarity(model: Floats, points: Floats, weights: Floats) -> tuple[Floats, float, Floats]:
    """Rotation, scale and origin that take `model` nearest to `points` (Umeyama's method)."""
    model_middle, middle = weights @ model, weights @ points
    centred = model - model_middle
    weighted = centred * weights[:, None]
    spreads, left, right = (
        np.asarray(part) for part in cv2.SVDecomp((points - middle).T @ weighted)
    )
    if cv2.determinant(left @ right) < 0:
        left[:, 2] *= -1
    rotation = np.asarray(left @ right, np.float64)
    scale = float(spreads.sum() / np.vdot(weighted, centred))
    return rotation, scale, middle - scale * rotation @ model_middle
