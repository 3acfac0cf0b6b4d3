"""How the user wants a picture turned, and which part of it they want looked at."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.errors import LidwatchError
from lidwatch.settings import MIN_REGION_PX, InputSettings

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class View(NamedTuple):
    """A clockwise turn, and then a rectangle of the turned picture."""

    rotate_deg: int = 0
    region: tuple[int, int, int, int] | None = None

    @classmethod
    def of(cls, settings: InputSettings) -> Self:
        """The view that the settings ask for."""
        return cls(settings.rotate_deg, settings.region)

    def apply(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """What is in view. A region that reaches past the picture ends with it."""
        if self.rotate_deg:
            picture = np.asarray(cv2.rotate(picture, _TURNS[self.rotate_deg]), np.uint8)
        if self.region is None:
            return picture
        x_px, y_px, width_px, height_px = self.region
        part = picture[y_px : y_px + height_px, x_px : x_px + width_px]
        if min(part.shape[:2]) < MIN_REGION_PX:
            raise LidwatchError(
                f"The region {','.join(map(str, self.region))} lies outside the upright picture of "
                f"{picture.shape[1]}×{picture.shape[0]} pixels. Give left, top, width and height."
            )
        return part


WHOLE_PICTURE = View()
