"""Finding faces with MediaPipe's two BlazeFace networks."""

from collections.abc import Iterator
from functools import cached_property
from math import atan2
from pathlib import Path

import cv2
import numpy as np

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.neural.network import Network, as_input, cut_patch, placement
from lidwatch.tracking.seat import Region

_MIN_LOGIT = -0.4  # a score of 0.4: generous, since the mesh confirms every face
_FROM_AFAR = 1.7  # a face that fills the picture, or is cut by its edge, needs room around it


class _BlazeFace:
    def __init__(self, model: Path, side: int, grids: list[tuple[int, int]]) -> None:
        """`grids` gives each layer's cells along a side, and its anchors in a cell."""
        self._network, self._side = Network(model), side
        self._anchors = np.concatenate(
            [
                ((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) * side / cells).repeat(
                    per_cell, axis=0
                )
                for cells, per_cell in grids
            ]
        )

    def find(self, gray: Gray, within: Region) -> list[Region]:
        size, scale = (self._side, self._side), within.side_px / self._side
        to_frame = placement(within.x_px, within.y_px, scale, within.angle, size)
        # These networks learnt on black margins, and miss a face that is smeared past the edge.
        patch = cut_patch(gray, to_frame, size, border=cv2.BORDER_CONSTANT)
        # Stretching the levels finds the faces of dim and washed-out cabs.
        levels = np.sort(cut_patch(gray, to_frame * (4, 4, 1), (self._side // 4,) * 2), axis=None)
        darkest, brightest = float(levels[len(levels) // 100]), float(levels[-len(levels) // 100])
        gain = 2 / max(brightest - darkest, 8)
        boxes, logits = self._network(as_input(patch, gain, -1 - gain * darkest).clip(-1, 1))
        likely = np.flatnonzero(logits.ravel() > _MIN_LOGIT)
        likely = likely[np.argsort(-logits.ravel()[likely])]
        boxes, centres = boxes[0, likely], boxes[0, likely, :2] + self._anchors[likely]
        faces, unclaimed = [], np.ones(len(likely), bool)
        while unclaimed.any():
            best = unclaimed.argmax()
            same = unclaimed & (np.hypot(*(centres - centres[best]).T) <= abs(boxes[best, 2]) / 2)
            unclaimed &= ~same
            faces.append(
                _region(centres[same].mean(0), boxes[same].mean(0), to_frame, within, scale)
            )
        return faces


def _region(centre: Floats, box: Floats, to_frame: Floats, within: Region, scale: float) -> Region:
    x_px, y_px = cv2.transform(centre[None, None] - 0.5, to_frame).ravel()
    angle = within.angle + atan2(box[7] - box[5], box[6] - box[4])  # from eye to eye
    return Region(float(x_px), float(y_px), 1.5 * scale * float(max(box[2:4])), angle)


class FaceDetector:
    """Regions to hand to the mesh, the likeliest first."""

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    def find_large(self, gray: Gray, within: Region) -> list[Region]:
        """Faces that fill a fifth of `within` or more."""
        return self._near.find(gray, within)

    def find_small(self, gray: Gray, within: Region) -> list[Region]:
        """Faces down to a twentieth of `within`, at three times the cost."""
        return self._far.find(gray, within)

    def sweep(self, gray: Gray, angle: float = 0.0) -> Iterator[list[Region]]:
        """The faces of the whole picture, and then those that take a closer or a wider look."""
        whole = whole_frame(gray)._replace(angle=angle)
        yield self.find_small(gray, whole) + self.find_large(gray, whole)
        yield [
            face
            for half in _halves(gray)
            for face in self.find_small(gray, half._replace(angle=angle))
        ]
        from_afar = whole._replace(side_px=_FROM_AFAR * whole.side_px)
        yield self.find_large(gray, from_afar) + self.find_small(gray, from_afar)

    @cached_property
    def _near(self) -> _BlazeFace:
        return _BlazeFace(self._weights / "detector_near.tflite", 128, [(16, 2), (8, 6)])

    @cached_property
    def _far(self) -> _BlazeFace:
        return _BlazeFace(self._weights / "detector_far.tflite", 192, [(48, 1)])


def whole_frame(gray: Gray) -> Region:
    """The smallest square that holds the frame."""
    height, width = gray.shape
    return Region((width - 1) / 2, (height - 1) / 2, max(width, height))


def _halves(gray: Gray) -> list[Region]:
    """The two ends of a large wide or tall picture, in which a small face looks larger."""
    height, width = gray.shape
    side_px = min(width, height)
    if side_px < 480 or max(width, height) < 1.5 * side_px:
        return []
    return [
        Region(side_px / 2, side_px / 2, side_px),
        Region(width - side_px / 2, height - side_px / 2, side_px),
    ]
