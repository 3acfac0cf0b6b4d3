"""Noticing a picture that has stopped: a hung camera, or dropped frames padded with repeats."""

import cv2

from lidwatch.observation import Gray, Sight
from lidwatch.sources.video.frame import Frame

# Shorter repeats are only a frame rate being converted.
FROZEN_AFTER_S = 0.25
# An encoder refreshes a frozen picture now and then; that moves no 4×4 block this far.
_REFRESH_LEVELS = 10


class FreezeDetector:
    """Marks frames as frozen once the picture has repeated exactly for a while."""

    def __init__(self) -> None:
        self._previous: Gray | None = None
        self._sample = b""
        self._changed_s = self._repeated_s = 0.0
        self._frozen: Gray | None = None

    def check(self, frame: Frame) -> None:
        """Set `frame.sight` to `FROZEN` if it shows nothing new."""
        gray, sample = frame.gray, frame.gray[::23, ::23].tobytes()
        previous, self._previous = self._previous, gray
        if previous is None or previous.shape != gray.shape:
            self._frozen, self._changed_s = None, frame.time_s
        elif sample == self._sample and cv2.norm(gray, previous, cv2.NORM_INF) == 0:
            self._repeated_s = frame.time_s
            if frame.time_s - self._changed_s >= FROZEN_AFTER_S:
                self._frozen = gray
        else:
            self._changed_s = frame.time_s
            if self._frozen is not None and self._has_thawed(frame, self._frozen):
                self._frozen, frame.after_break = None, True
        self._sample = sample
        if self._frozen is not None and frame.sight == Sight.SEEN:
            frame.sight = Sight.FROZEN

    def _has_thawed(self, frame: Frame, frozen: Gray) -> bool:
        if frame.time_s - self._repeated_s >= FROZEN_AFTER_S:
            return True
        change = cv2.absdiff(cv2.blur(frame.gray, (4, 4)), cv2.blur(frozen, (4, 4)))
        return bool(change.max() > _REFRESH_LEVELS)
