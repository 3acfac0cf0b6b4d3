"""The eyes and the mouth, seen closer than the whole face is.

A shutting lid does not move texture, it covers it, and it does so within two frames, so no
gradient leads from the open eye to the shut one. A part therefore keeps its appearance at many
openings, and Eq. 1 is minimised over them by search.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.view import SAMPLE_LINEARLY, Singles

_SLACK_PX = 1  # how far a part may lie from where the whole face puts it
_NEIGHBOURS = 10
_RIDGES = 0.05 * np.eye(_NEIGHBOURS, dtype=np.float32)
_SKETCH_AXES = 64


class Layout(NamedTuple):
    """A patch that is fixed to the mask."""

    size: tuple[int, int]
    anchor_px: tuple[float, float]
    px_per_unit: float

    def cut(self, picture: Gray, place: Floats, slack_px: int = 0) -> Gray:
        """`place` has the anchor in the view, then the view's pixels per mask unit along the
        patch's x and y."""
        axes = place[1:].T / self.px_per_unit
        to_view = np.column_stack([axes, place[0] - axes @ np.add(self.anchor_px, slack_px)])
        size = (self.size[0] + 2 * slack_px, self.size[1] + 2 * slack_px)
        patch = cv2.warpAffine(picture, to_view, size, None, SAMPLE_LINEARLY, cv2.BORDER_REPLICATE)
        return np.asarray(patch, np.uint8)


EYE = Layout((24, 18), (11.5, 8.5), 60.0)
MOUTH = Layout((22, 26), (10.5, 6.0), 28.0)


def eye_place(points_px: Floats, camera: Floats, eye: int) -> Floats:
    """The left eye is mirrored, so that both share one model."""
    outer, inner, inward = (53, 56, 1) if eye == 0 else (20, 23, -1)
    across = inward * camera[0] + 0.25 * camera[2]  # the outer corner lies further back
    return np.array([(points_px[outer] + points_px[inner]) / 2, across, -camera[1]])


def mouth_place(points_px: Floats, camera: Floats) -> Floats:
    """It hangs from the upper lip, which a yawn hardly moves."""
    return np.array([(points_px[7] + points_px[87]) / 2, camera[0], -camera[1] - 0.2 * camera[2]])


def describe(patch: Gray, layout: Layout) -> tuple[Singles, Singles]:
    """Each window of the layout's size as a unit vector of local contrast; their lengths."""
    levels = patch.astype(np.float32)
    shade = cv2.blur(levels, (9, 9))
    detail = (cv2.GaussianBlur(levels, (3, 3), 0.6) - shade) / (
        shade + (0.3 * cv2.mean(shade)[0] + 4)
    )
    pixels, taper = _windows(patch.shape, layout.size)
    rows = detail.take(pixels) * taper
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) + np.float32(1e-6)
    return rows / lengths[:, None], lengths


@cache
def _windows(shape: tuple[int, int], size: tuple[int, int]) -> tuple[NDArray[np.intp], Singles]:
    """The pixels of each window in a patch, and weights that fade toward a window's edge."""
    pixels = sliding_window_view(np.arange(shape[0] * shape[1]).reshape(shape), size[::-1])
    across, down = (np.hanning(side + 2)[1:-1] ** 0.7 for side in size)
    return pixels.reshape(-1, size[0] * size[1]), np.outer(down, across).astype(np.float32).ravel()


class Reading(NamedTuple):
    """What a part shows."""

    opening: float
    """Over the eye's width, or the mouth's. NaN if it looks as it did when hidden."""
    match: float
    """The correlation with the nearest blend of learnt looks."""
    contrast: float
    """Over the contrast of that blend."""
    traits: tuple[float, float]
    """An eye's gaze yaw and pitch in degrees, or a mouth's probability of a grin, and NaN."""


@dataclass(frozen=True)
class Part:
    """Looks of an eye or a mouth, each with its labels."""

    layout: Layout
    looks: Singles
    labels: Singles
    """Opening, contrast and the two traits, with gaze as for the right eye. Hidden: no opening."""

    @cached_property
    def _sketches(self) -> tuple[Singles, Singles]:
        """The looks' main axes, and each look along them: enough to find the nearest ones."""
        axes = np.ascontiguousarray(np.linalg.eigh(self.looks.T @ self.looks)[1][:, -_SKETCH_AXES:])
        return axes, axes.T @ self.looks.T

    @cached_property
    def _known_labels(self) -> Floats:
        """The labels with 0 for unknown, then whether each is known."""
        return np.hstack([np.nan_to_num(self.labels), np.isfinite(self.labels)], dtype=float)

    def read(self, picture: Gray, place: Floats) -> Reading:
        """Compare the part at `place` in a view with every learnt look."""
        windows, lengths = describe(self.layout.cut(picture, place, _SLACK_PX), self.layout)
        axes, sketches = self._sketches
        likeness = windows @ axes @ sketches
        best = int(likeness.argmax()) // len(self.looks)
        nearest = likeness[best].argsort()[-_NEIGHBOURS:]
        looks = self.looks.take(nearest, axis=0)
        gram, alike = looks @ looks.T, looks @ windows[best]
        damped = gram + _RIDGES[: len(gram), : len(gram)]
        solved = cv2.solve(damped, alike[:, None], flags=cv2.DECOMP_CHOLESKY)[1]
        shares = np.maximum(solved.ravel(), 1e-9)
        shares /= shares.sum()
        totals, known = (shares @ self._known_labels.take(nearest, axis=0)).reshape(2, -1).tolist()
        opening, contrast, first, second = (
            total / part if part > 0.5 else np.nan
            for total, part in zip(totals, known, strict=True)
        )
        match = float(shares @ alike) / float(shares @ gram @ shares + 1e-12) ** 0.5
        return Reading(opening, match, lengths[best] / contrast, (first, second))
