"""A picture in the encoder's own layout, NV12, so that drawing it needs no change of colours."""

from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.observation import Gray

SUBPIXEL_BITS = 3
_TEXT_PX, _TEXT_SCALE = 18, 0.48
Points = NDArray[np.int32]
"""Rows of x and y, in units of 2**-SUBPIXEL_BITS pixels."""


class Colour(NamedTuple):
    """In studio range."""

    y: int
    u: int
    v: int

    @classmethod
    @cache
    def of(cls, red: int, green: int, blue: int) -> "Colour":
        """From 0 to 255 each."""
        planes = cv2.cvtColor(
            np.full((2, 2, 3), (red, green, blue), np.uint8), cv2.COLOR_RGB2YUV_I420
        )
        return cls(*planes.ravel()[3:].tolist())


BLACK, WHITE = Colour.of(0, 0, 0), Colour.of(255, 255, 255)


class Canvas:
    """Brightness, above colour at half the resolution. All places and sizes are even."""

    def __init__(self, width_px: int, height_px: int) -> None:
        self.planes = np.empty((height_px * 3 // 2, width_px), np.uint8)
        self.luma = self.planes[:height_px]
        self._chroma = self.planes[height_px:].reshape(height_px // 2, width_px // 2, 2)

    def fill(self, x_px: int, y_px: int, width_px: int, height_px: int, colour: Colour) -> None:
        """Paint a rectangle."""
        self.luma[y_px : y_px + height_px, x_px : x_px + width_px] = colour.y
        self.tint(x_px, y_px, width_px, height_px, colour)

    def tint(self, x_px: int, y_px: int, width_px: int, height_px: int, colour: Colour) -> None:
        """Give a rectangle a hue, and leave its brightness."""
        area = self._chroma[y_px // 2 : (y_px + height_px) // 2, x_px // 2 : (x_px + width_px) // 2]
        area.view("<u2")[:] = colour.u | colour.v << 8

    def lines(self, lines: list[Points], colour: Colour) -> None:
        """Draw each run of points."""
        cv2.polylines(self.luma, lines, False, colour.y, 1, cv2.LINE_8, SUBPIXEL_BITS)
        cv2.polylines(self._chroma, lines, False, colour[1:], 1, cv2.LINE_8, SUBPIXEL_BITS + 1)

    def write(self, text: str, x_px: int, y_px: int, colour: Colour, on: Colour = BLACK) -> None:
        """Put a line of text, with its top left corner there, on a ground of one colour."""
        area = self.luma[y_px : y_px + _TEXT_PX, x_px:]
        letters = _letters(text, colour.y, on.y)[: len(area), : area.shape[1]]
        area[:, : letters.shape[1]] = letters
        if on == BLACK:
            self.tint(x_px, y_px, letters.shape[1], _TEXT_PX, colour)


@lru_cache(1024)
def _letters(text: str, level: int, ground: int) -> Gray:
    (width_px, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, _TEXT_SCALE, 1)
    letters = np.full((_TEXT_PX, width_px + 2), ground, np.uint8)
    cv2.putText(
        letters, text, (0, 13), cv2.FONT_HERSHEY_SIMPLEX, _TEXT_SCALE, level, 1, cv2.LINE_AA
    )
    return letters
