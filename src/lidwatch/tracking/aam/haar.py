"""The paper's third step, first half: finding faces with OpenCV's Haar cascades."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import Gray
from lidwatch.tracking.aam.morphology import enhance
from lidwatch.tracking.seat import Region

REGION_PER_BOX = 1.5
"""A region is this much wider than the cascade's box."""
_PICTURE_SIDE_PX = 288  # the geometric mean of the sides that a picture is searched at
_SMALLEST_BOX_PX = 28


class HaarDetector:
    """Finds faces from a tenth of the picture's side upward."""

    def __init__(self, improve: Callable[[Gray], Gray] = enhance) -> None:
        self._improve = improve

    def prepare(self, gray: Gray) -> tuple[Gray, float]:
        """The picture to search, and the frame's pixels in one of its own."""
        scale = max(1.0, gray.size**0.5 / _PICTURE_SIDE_PX)
        size = [max(1, round(side / scale)) for side in gray.shape[::-1]]
        small = np.asarray(cv2.resize(gray, size, interpolation=cv2.INTER_AREA), np.uint8)
        return self._improve(small), scale

    def find(self, picture: Gray, near_side_px: float | None = None) -> list[Region]:
        """Faces that look roughly at the camera, the largest first. A size speeds the search."""
        box_px = (near_side_px or 0) / REGION_PER_BOX
        smallest, largest = max(_SMALLEST_BOX_PX, round(0.65 * box_px)), round(1.5 * box_px)
        boxes = self._cascade.detectMultiScale(
            picture, 1.15, 2, minSize=(smallest, smallest), maxSize=(largest, largest)
        )
        faces = [
            Region(float(x + side / 2), float(y + side / 2), float(REGION_PER_BOX * side))
            for x, y, side, _ in boxes
        ]
        return sorted(faces, key=lambda face: (-face.side_px, face))

    @cached_property
    def _cascade(self) -> cv2.CascadeClassifier:
        folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
        path = Path(folder) / "haarcascade_frontalface_alt2.xml"
        if not (path.is_file() and hasattr(cv2, "CascadeClassifier")):
            raise LidwatchError(
                "This OpenCV has no Haar cascades. Uninstall other OpenCV packages and reinstall "
                "'opencv-python-headless<5'."
            )
        return cv2.CascadeClassifier(str(path))
