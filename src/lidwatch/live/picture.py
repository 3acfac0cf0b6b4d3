"""Noticing a camera that still sends frames, but shows nothing."""

from math import inf

import cv2
import numpy as np

from lidwatch.observation import Gray, Sight
from lidwatch.sources.video import Frame
from lidwatch.tracking.sight import is_dark

_LASTING_S = 2.0  # longer than a hand that passes, or the dark frames of a strobe
# In 555 pictures of real cabs, by day and by night, at least 0.15 of the places had an edge.
_EDGE_LEVELS, _LEAST_EDGE_SHARE = 4, 0.08


class PictureWatch:
    """Says why the picture is useless, once it has been for a while."""

    def __init__(self) -> None:
        self._useless_since_s = inf

    def follow(self, frame: Frame | None, shows_eyes: bool) -> str | None:
        """Take a frame, and give the problem if there is one."""
        if frame is None or shows_eyes or (problem := _what_blinds(frame)) is None:
            self._useless_since_s = inf
            return None
        self._useless_since_s = min(self._useless_since_s, frame.time_s)
        return problem if frame.time_s - self._useless_since_s >= _LASTING_S else None


def _what_blinds(frame: Frame) -> str | None:
    if is_dark(frame.gray):
        return "it is black. The lens is covered, or the infrared lamp is off."
    if _edge_share(frame.gray) < _LEAST_EDGE_SHARE:
        return "it is blank. The lens is covered, fogged or dazzled."
    if frame.sight == Sight.FROZEN:
        return "it has frozen. Restart the camera."
    return None


def _edge_share(gray: Gray) -> float:
    """On a copy so small that the sensor's noise averages out."""
    step = max(1, max(gray.shape) // 256)
    small = cv2.resize(gray[::step, ::step], (64, 48), interpolation=cv2.INTER_AREA)
    return float(np.mean(cv2.absdiff(small, cv2.blur(small, (5, 5)))[2:-2, 2:-2] > _EDGE_LEVELS))
