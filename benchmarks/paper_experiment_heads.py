"""Real frames of a head, rendered at another yaw."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lidwatch.models import weights_folder
from lidwatch.observation import Floats, Gray
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.neural.detector import FaceDetector
from lidwatch.tracking.neural.mesh import FaceMesh, locate_in_still
from lidwatch.tracking.neural.network import cut_patch, placement

SIZE = (320, 340)
_SOURCE_SIZE = (640, 340)  # wider, as the turn draws the background in
_EYE_SPAN_PX, _EYES_ABOVE_MIDDLE_PX = 100.0, 35.0
_OUTER_EYE_CORNERS, _EARS = [33, 263], [234, 454]
_ROWS = np.indices(SIZE[::-1], np.float32)[0]


@dataclass
class Head:
    gray: Gray
    nearness_px: Floats
    """Each pixel's distance in front of the ears."""
    axis_px: float
    yaw: float

    def at(self, yaw_deg: float) -> Gray:
        """Each row is turned about the neck; what comes to lie behind something is dropped."""
        turn, columns = np.radians(yaw_deg) - self.yaw, np.arange(_SOURCE_SIZE[0])
        turned_px = (columns - self.axis_px) * np.cos(turn) + self.nearness_px * np.sin(turn)
        if turn > 0:
            turned_px = np.maximum.accumulate(turned_px, axis=1)
        else:
            turned_px = np.minimum.accumulate(turned_px[:, ::-1], axis=1)[:, ::-1]
        wanted_px = np.arange(SIZE[0]) - SIZE[0] / 2
        sources = np.array([np.interp(wanted_px, row, columns) for row in turned_px], np.float32)
        return cv2.remap(self.gray, sources, _ROWS, cv2.INTER_LINEAR)


def heads_of(path: Path, numbers: Collection[int]) -> dict[int, Head]:
    """The heads in some frames of a video, upright and at one size."""
    detector, locator = FaceDetector(weights_folder()), FaceMesh(weights_folder())
    mesh, heads, steady = None, {}, None
    for number, frame in zip(range(max(numbers) + 1), VideoFile(path).frames(), strict=False):
        mesh = mesh and locator.locate(frame.gray, mesh.region)
        mesh = mesh or locate_in_still(frame.gray, detector, locator)
        # The mesh's jitter must not shake the picture.
        steady = mesh.points if steady is None else 0.7 * steady + 0.3 * mesh.points
        if number in numbers:
            heads[number] = _head(frame.gray, steady)
    return heads


def _head(gray: Gray, points: Floats) -> Head:
    right, left = points[_OUTER_EYE_CORNERS]
    run, rise, depth = left - right
    scale, (x_px, y_px, _) = np.linalg.norm(left - right) / _EYE_SPAN_PX, (left + right) / 2
    y_px += scale * _EYES_ABOVE_MIDDLE_PX
    to_frame = placement(x_px, y_px, scale, np.arctan2(rise, run), _SOURCE_SIZE)
    points_px = cv2.transform(points[None, :, :2], cv2.invertAffineTransform(to_frame))[0]
    nearness_px = (points[_EARS, 2].mean() - points[:, 2]) / scale
    sums = np.zeros((*_SOURCE_SIZE[::-1], 2), np.float32)
    columns, rows = np.clip(points_px.round().astype(int), 0, np.subtract(_SOURCE_SIZE, 1)).T
    np.add.at(sums, (rows, columns), np.column_stack([nearness_px, np.ones(len(rows))]))
    # Fine where the mesh has points, and beyond them falling smoothly to the depth of the ears.
    sums = cv2.GaussianBlur(sums, (0, 0), 6) + 0.05 * cv2.blur(cv2.blur(sums, (61, 61)), (61, 61))
    return Head(
        cut_patch(gray, to_frame, _SOURCE_SIZE),
        sums[..., 0] / (sums[..., 1] + 2e-5),
        points_px[_EARS, 0].mean(),
        np.arctan2(depth, np.hypot(run, rise)),
    )
