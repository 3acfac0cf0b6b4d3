"""Any video that lidwatch reads, handed to the browser a second at a time."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import Gray
from lidwatch.sources.video import Frame, Video

_TIME_DECIMALS = 6
_TICK_S = 10**-_TIME_DECIMALS
_MAX_SIDE_PX, _THUMBNAIL_PX = 1920, 256
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
_CACHED_SECONDS, _CACHED_THUMBNAILS = 12, 512


def rounded_s(time_s: float) -> float:
    """The time by which the studio knows a frame."""
    return round(float(time_s), _TIME_DECIMALS)


class Cursor:
    """Reads whole seconds. The second after the last one read costs no seek."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._frames: Iterator[Frame] = iter(())
        self._ahead: Frame | None = None
        self.next_second: int | None = None

    def read(self, second: int) -> Iterator[Frame]:
        """The frames from `second` up to the next, which may be none."""
        if second != self.next_second:
            self._frames = self._video.frames(max(0.0, second - _TICK_S / 2))
            self._ahead = next(self._frames, None)
        self.next_second = None
        while self._ahead and rounded_s(self._ahead.time_s) < second + 1:
            yield self._ahead
            self._ahead = next(self._frames, None)
        self.next_second = second + 1


class Picture(NamedTuple):
    """A frame as the browser gets it. The size is the frame's, even if the JPEG is smaller."""

    time_s: float
    width_px: int
    height_px: int
    jpeg: bytes


class FrameCache:
    """The grey frames that the trackers see."""

    def __init__(self, video: Video, path: Path) -> None:
        self._video, self._cursor, self._lock = video, Cursor(video), threading.Lock()
        self._path, self._stamp = path, _stamp(path)
        self.second = lru_cache(_CACHED_SECONDS)(self._second)
        self.thumbnail = lru_cache(_CACHED_THUMBNAILS)(self._thumbnail)

    def gray_at(self, time_s: float) -> Gray:
        """The frame at `time_s`, from its JPEG, which spares a seek."""
        picture = next((own for own in self.second(int(time_s)) if own.time_s == time_s), None)
        if picture is None:
            raise LidwatchError(f"The video has no frame at {time_s} s. Reload the page.")
        gray = cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
        size = (picture.width_px, picture.height_px)
        return np.asarray(cv2.resize(np.asarray(gray), size), np.uint8)

    def _check_is_unchanged(self) -> None:
        """Each seek opens the path anew, and would show whichever video is there by then."""
        if _stamp(self._path) != self._stamp:
            raise LidwatchError(f"{self._path}: it was moved or changed just now. Start again.")

    def _second(self, second: int) -> list[Picture]:
        self._check_is_unchanged()
        with self._lock:
            return [
                Picture(
                    rounded_s(frame.time_s),
                    frame.gray.shape[1],
                    frame.gray.shape[0],
                    _jpeg(frame.gray, _MAX_SIDE_PX),
                )
                for frame in self._cursor.read(second)
            ]

    def _thumbnail(self, time_s: float, x_px: int, y_px: int, side_px: int) -> bytes:
        """The square around a point of a frame, or all of the frame if the side is 0."""
        self._check_is_unchanged()
        frame = next(self._video.frames(max(0.0, time_s - _TICK_S)), None)
        if frame is None:
            raise LidwatchError(f"The video ends before {time_s} s.")
        top, left = max(0, y_px - side_px // 2), max(0, x_px - side_px // 2)
        face = frame.gray[top : top + side_px, left : left + side_px]
        shown = np.array(face if face.size else frame.gray)
        cv2.normalize(shown, shown, 0, 255, cv2.NORM_MINMAX)
        return _jpeg(shown, _THUMBNAIL_PX)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _jpeg(gray: Gray, max_side_px: int) -> bytes:
    times = ceil(max(gray.shape) / max_side_px)  # whole factors are many times faster
    size = [ceil(side / times) for side in gray.shape[::-1]]
    shown = cv2.resize(gray, size, interpolation=cv2.INTER_AREA) if times > 1 else gray
    return cv2.imencode(".jpg", shown, _JPEG)[1].tobytes()
