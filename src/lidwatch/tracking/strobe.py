"""Telling the unlit frames of a strobing infrared lamp from a cab that has gone dark."""

from math import inf

import cv2

from lidwatch.sources.video import Frame

_UNLIT_SHARE = 0.6
_LONGEST_FLASH_GAP_S = 0.11


class StrobeFilter:
    """A frame is unlit if it is much darker than one just before it."""

    def __init__(self) -> None:
        self._level, self._lit_s = 0.0, -inf
        self.has_come_on = False
        """Whether the newest lit frame was much brighter than the one before."""
        self._area = (slice(None, None, 32), slice(None, None, 32))

    def watch(self, x_px: float, y_px: float, reach_px: float) -> None:
        """Judge by the face from now on, as a lamp hardly lights the rest."""
        reach, step = round(reach_px), max(1, round(reach_px / 5))
        rows, columns = (
            slice(max(0, round(at) - reach), max(1, round(at) + reach), step) for at in (y_px, x_px)
        )
        self._area = (rows, columns)

    def is_off(self, frame: Frame) -> bool:
        """Whether to pass over this frame."""
        sample = frame.gray[self._area]
        level = cv2.mean(sample)[0] if sample.size else 0.0
        if (
            level < _UNLIT_SHARE * self._level
            and frame.time_s - self._lit_s <= _LONGEST_FLASH_GAP_S
        ):
            return True
        self.has_come_on = _UNLIT_SHARE * level > self._level
        self._level, self._lit_s = level, frame.time_s
        return False
