"""A face cut out upright at one size, and the features that the AAM compares."""

from math import atan2, ceil, cos, sin
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.shape import Pose

Singles: TypeAlias = NDArray[np.float32]

VIEW_PX_PER_UNIT = 80.0
VIEW_SIZE = (176, 200)
VIEW_ORIGIN_PX = np.array([88.0, 72.0])
SAMPLE_LINEARLY = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_ALIASING_SCALE = 2.2
_FAINT_EDGE = 0.7  # of the face's mean edge strength: such an edge counts half


class FaceView:
    """Every face is shown the same way up and at `VIEW_PX_PER_UNIT`, whatever its yaw and pitch."""

    def __init__(self, gray: Gray, pose: Pose) -> None:
        (_, up_x, _), (_, up_y, _), _ = pose.rotation.tolist()
        angle, scale = atan2(up_x, up_y), pose.scale_px / VIEW_PX_PER_UNIT
        turn = np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])
        self.frame_shape = gray.shape
        self.linear = turn / scale
        """A direction in the frame, as a row, times this is the direction in the view."""
        self._shift_px = VIEW_ORIGIN_PX - pose.origin_px @ self.linear
        self._to_frame = np.column_stack(
            [scale * turn, pose.origin_px - scale * turn @ VIEW_ORIGIN_PX]
        )
        self._reduction = ceil(scale / _ALIASING_SCALE)
        self.picture = self.cut(gray, VIEW_SIZE[1])

    def cut(self, gray: Gray, rows: int) -> Gray:
        """The view's first `rows` in a frame."""
        to_frame, size = self._to_frame, (VIEW_SIZE[0], rows)
        if self._reduction > 1:
            gray, to_frame = _reduced(gray, to_frame, self._reduction)
        return np.asarray(
            cv2.warpAffine(gray, to_frame, size, None, SAMPLE_LINEARLY, cv2.BORDER_REPLICATE),
            np.uint8,
        )

    def locate(self, points_px: Floats) -> Floats:
        """Where points of the frame lie in the view."""
        return np.asarray(points_px @ self.linear + self._shift_px)


def edge_directions(picture: Gray, halvings: int) -> Singles:
    """Gradients, each divided by about its own length, so that they hardly change with light."""
    levels: cv2.typing.MatLike = picture.astype(np.float32)
    for _ in range(halvings):
        levels = cv2.pyrDown(levels)
    across, down = (cv2.Sobel(levels, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    strength = np.sqrt(across * across + down * down)  # OpenCV's rounds by where memory lies
    height, width = strength.shape
    on_face = strength[height // 4 : 2 * height // 3, width // 3 : 2 * width // 3]
    strength += _FAINT_EDGE * cv2.mean(on_face)[0] + 0.5
    return np.asarray(cv2.merge([across / strength, down / strength]), np.float32)


def sample(channels: Singles, points_px: Singles) -> Singles:
    """The channels at points given as (axis, point), as (channel, point). Outside they are 0."""
    return np.ascontiguousarray(
        cv2.remap(channels, points_px[:1], points_px[1:], cv2.INTER_LINEAR)[0].T, np.float32
    )


def _reduced(gray: Gray, to_frame: Floats, factor: int) -> tuple[Gray, Floats]:
    """The part of the frame under the view, averaged over squares of `factor` pixels."""
    width, height = VIEW_SIZE
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ to_frame.T
    size = np.array(gray.shape[::-1])
    if size.min() < factor:
        return gray, to_frame
    first = np.clip(corners.min(axis=0), 0, size - factor).astype(int)
    cells = np.maximum((np.minimum(corners.max(axis=0) + factor, size) - first) // factor, 1)
    (left, top), (right, bottom) = first, (first + cells * factor).astype(int)
    small = cv2.resize(
        gray[top:bottom, left:right], cells.astype(int).tolist(), interpolation=cv2.INTER_AREA
    )
    moved = np.column_stack([to_frame[:, :2], to_frame[:, 2] - first - (factor - 1) / 2])
    return np.asarray(small, np.uint8), moved / factor
