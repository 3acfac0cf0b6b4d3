"""Minimising Eq. 1 by Gauss-Newton steps over pose, shape and appearance at once."""

from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.mask.equations import INNER_LIPS
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.appearance import Appearance, Texels
from lidwatch.tracking.aam.shape import EYE_CORNERS, POSE_PARAMETERS, Face, ShapeModel
from lidwatch.tracking.aam.view import FaceView, Singles, edge_directions, sample

# Neighbouring texels err together, so each is worth less against the priors than its variance says.
_SHAPE_PRIOR, _APPEARANCE_PRIOR = 10.0, 4.0
_USUAL_VARIANCE, _MIN_VARIANCE = 0.05, 0.004
_POSE_DAMPING = np.array([1, 1, 100, 100, 100, 30.0])
_OUTLIER = 2.0  # times the median cell's error
_EDGE_ON, _FACING = 0.1, 0.5  # a triangle's share of its frontal area: it fades between these
_PART_REACHES = np.array([[0.2, 0.2], [0.2, 0.2], [0.3, 0.25]])  # in mask units
_TELLING_MODES = 20  # with many more, a model can imitate anything
_LEAST_VISIBLE = 0.4
_STEPS, _FRAMES_A_LINEARISATION = 3, 5
_SETTLED_PX, _NEARLY_SETTLED_PX = 0.12, 0.15
_LONGEST_STEP_PX = 2.0


class Fit(NamedTuple):
    """A face, and how well the model explains it."""

    face: Face
    match: float
    """The correlation of picture and model over the visible texels."""
    part_matches: list[float]
    """The same around the right eye, the left eye and the mouth."""
    moved: float
    """How far the fit took the typical vertex, in mask units."""
    looks: Singles
    """The weight of each appearance mode."""
    view: FaceView


class LevelFitter:
    """Fits at one resolution."""

    def __init__(self, shape: ShapeModel, appearance: Appearance) -> None:
        self._appearance, self._texels = appearance, appearance.texels
        ids = self._texels.vertex_ids
        self._mean, self._basis = shape.mean[ids], np.ascontiguousarray(shape.basis[:, ids])
        self._flat_basis = self._basis.reshape(len(self._basis), -1)
        self._moving = moving = POSE_PARAMETERS + len(self._basis)
        modes = appearance.modes
        self._jacobian = np.vstack([np.zeros((moving, modes.shape[1]), np.float32), modes])
        self._weighted = np.empty_like(self._jacobian)
        self._priors = np.concatenate(
            [
                np.zeros(POSE_PARAMETERS),
                np.full(len(self._basis), _SHAPE_PRIOR),
                np.full(len(modes), _APPEARANCE_PRIOR),
            ]
        )
        self._damping = np.zeros(len(self._priors))
        self._damping[:POSE_PARAMETERS] = _POSE_DAMPING
        # The modes are orthogonal, so this gives the likeliest looks of a face that is all seen.
        self._energies = np.square(modes).sum(axis=1) + _APPEARANCE_PRIOR * _USUAL_VARIANCE
        self._last_looks, self._frames_served = np.zeros(0, np.float32), 0
        self._regions, self._normals = _regions(shape, self._texels), _normals(shape, self._texels)

    def fit(self, gray: Gray, face: Face, rounds: int, looks: Singles | None = None) -> Fit:
        """Improve `face`. Each of up to `rounds` rounds weighs the texels and linearises anew."""
        view, appearance, moving = FaceView(gray, face.pose), self._appearance, self._moving
        features = edge_directions(view.picture, self._texels.halvings)
        vertices, start_px = self._vertices(face)
        points_px = start_px
        seen = self._sample(features, view, points_px)
        # A face changes so little from frame to frame that one linearisation serves a few.
        is_fresh = looks is self._last_looks and self._frames_served < _FRAMES_A_LINEARISATION
        if looks is None:
            looks = appearance.modes @ (seen - appearance.mean) / self._energies
        residual = seen - appearance.mean - looks @ appearance.modes
        for _ in range(rounds):
            if not is_fresh:
                self._linearise(face, vertices, looks, view)
                self._visible = self._visibility(face, points_px, view)
                self._weigh(residual)
                self._frames_served = 0
            is_fresh = False
            for _ in range(_STEPS):
                values = np.concatenate([np.zeros(POSE_PARAMETERS), face.weights, looks])
                step = self._inverse @ (self._weighted @ residual - self._pulls * values)
                reach_px = float(np.abs(step[:POSE_PARAMETERS]).max()) * self._texels.px_per_unit
                step[:moving] *= min(1.0, _LONGEST_STEP_PX / (reach_px + 1e-9))
                face = Face(face.pose.stepped(step), face.weights + step[POSE_PARAMETERS:moving])
                looks = looks + step[moving:].astype(np.float32)
                before_px, (vertices, points_px) = points_px, self._vertices(face)
                seen = self._sample(features, view, points_px)
                residual = seen - appearance.mean - looks @ appearance.modes
                step_px = _distance(points_px, before_px, face) * self._texels.px_per_unit
                if step_px < _SETTLED_PX:
                    break
            if step_px < _NEARLY_SETTLED_PX:
                break
        self._last_looks, self._frames_served = looks, self._frames_served + 1
        match, *part_matches = self._matches(seen, looks, self._visible)
        return Fit(face, match, part_matches, _distance(points_px, start_px, face), looks, view)

    def _weigh(self, residual: Singles) -> None:
        """Set up the weighted normal equations of the present linearisation."""
        trust, variance = self._trust(residual, self._visible)
        np.multiply(self._jacobian, trust, out=self._weighted)
        self._pulls = variance * self._priors
        hessian = (self._weighted @ self._jacobian.T).astype(float)
        hessian.flat[:: len(hessian) + 1] += self._pulls + variance * self._damping
        self._inverse = np.asarray(cv2.invert(hessian, flags=cv2.DECOMP_CHOLESKY)[1])

    def _matches(self, seen: Singles, looks: Singles, visible: Singles) -> list[float]:
        """Correlations over the whole face, then around each part."""
        appearance = self._appearance
        expected = appearance.mean + looks[:_TELLING_MODES] @ appearance.modes[:_TELLING_MODES]
        products = np.array([seen * expected, seen * seen, expected * expected]).reshape(3, 2, -1)
        products = products[:, 0] + products[:, 1]
        common, seen_energy, energy = (products * visible) @ self._regions
        # A mask that has slid out of sight must not match well by the little that is left.
        energy[0] = max(energy[0], _LEAST_VISIBLE * products[2].sum())
        return list((common / np.sqrt(seen_energy * energy + 1e-9)).tolist())

    def _vertices(self, face: Face) -> tuple[Floats, Floats]:
        vertices = self._mean + (face.weights @ self._flat_basis).reshape(-1, 3)
        return vertices, face.pose.project(vertices)

    def _sample(self, features: Singles, view: FaceView, points_px: Floats) -> Singles:
        """I(x) of Eq. 1."""
        at_px = (view.locate(points_px).T / 2**self._texels.halvings).astype(np.float32)
        return sample(features, at_px @ self._texels.warp).ravel()

    def _visibility(self, face: Face, points_px: Floats, view: FaceView) -> Singles:
        """0 for the texels of triangles that face away, and for those beyond the picture."""
        facing = self._normals @ face.pose.rotation[2].astype(np.float32)
        visible = ((facing - _EDGE_ON) / (_FACING - _EDGE_ON)).clip(0, 1)
        height, width = view.frame_shape
        if points_px.min() < 0 or (points_px >= (width, height)).any():
            x_px, y_px = points_px.T.astype(np.float32) @ self._texels.warp
            visible *= (x_px >= 0) & (x_px < width) & (y_px >= 0) & (y_px < height)
        return np.asarray(visible, np.float32)

    def _trust(self, residual: Singles, visible: Singles) -> tuple[Singles, float]:
        """Each residual's weight, which is low in cells that something hides; their variance."""
        texels, squares = self._texels, np.square(residual).reshape(2, -1)
        errors = np.bincount(texels.cells, squares[0] + squares[1]) / (2 * texels.cell_sizes)
        variance = max(float(np.sort(errors)[len(errors) // 2]), _MIN_VARIANCE)
        trust = np.square(_OUTLIER * variance / np.maximum(errors, _OUTLIER * variance))
        weights = trust.astype(np.float32)[texels.cells] * visible
        return np.concatenate([weights, weights]), variance

    def _linearise(self, face: Face, vertices: Floats, looks: Singles, view: FaceView) -> None:
        """How each residual falls with each parameter of pose and shape."""
        slopes, moving = self._appearance.slopes, self._moving
        along_x, along_y = -(slopes[0] + looks @ slopes[1:]).reshape(2, 2, -1)
        motions = face.pose.motions(vertices, self._basis).reshape(-1, 2)
        motions = (view.linear.T / 2**self._texels.halvings @ motions.T).astype(np.float32)
        in_x, in_y = (motions.reshape(2 * moving, -1) @ self._texels.warp).reshape(2, moving, 1, -1)
        rows = self._jacobian[:moving].reshape(moving, 2, -1)
        np.multiply(in_x, along_x, out=rows)
        rows += in_y * along_y


def _regions(shape: ShapeModel, texels: Texels) -> Singles:
    """Each texel's weight in the whole face, and around each eye and the mouth."""
    places = texels.warp.T @ shape.mean[texels.vertex_ids, :2]
    parts = shape.mean[[*EYE_CORNERS, INNER_LIPS], :2].mean(axis=1)
    nearness = np.exp(-np.square((places[:, None] - parts) / _PART_REACHES).sum(axis=2))
    return np.asarray(np.insert(nearness, 0, 1, axis=1), np.float32)


def _normals(shape: ShapeModel, texels: Texels) -> Singles:
    """Scaled so that their part toward the camera is a triangle's share of its frontal area."""
    first, second, third = shape.mean[texels.corners.T]
    normals = np.cross(second - first, third - first)
    # Steep triangles would swing from hidden to whole within a few degrees.
    frontal = np.maximum(np.abs(normals[:, 2:]), 0.5 * np.linalg.norm(normals, axis=1)[:, None])
    return np.asarray(normals * np.sign(normals[:, 2:]) / (frontal + 1e-12), np.float32)


def _distance(points_px: Floats, before_px: Floats, face: Face) -> float:
    return float(cv2.norm(points_px, before_px) / len(points_px) ** 0.5 / face.pose.scale_px)


class Fitter:
    """Fits from the coarsest resolution to the finest."""

    def __init__(self, shape: ShapeModel, levels: tuple[Appearance, ...]) -> None:
        self._levels = [LevelFitter(shape, appearance) for appearance in levels]

    def fit(self, gray: Gray, start: Face) -> Fit:
        """The best fit near a rough `start`."""
        for level in self._levels:
            fit = level.fit(gray, start, rounds=3)
            start = fit.face
        return fit

    def refine(self, gray: Gray, before: Fit) -> Fit:
        """The fit to the next frame, if the face has hardly moved."""
        return self._levels[-1].fit(gray, before.face, 2, before.looks)
