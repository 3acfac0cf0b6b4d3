"""Where a live run's frames come from: a camera that is kept connected, or a replayed file."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from lidwatch.errors import LidwatchError
from lidwatch.live.workers import Problems
from lidwatch.pipeline.recordings import TABLE_SUFFIXES, display_name
from lidwatch.results.naming import folder_names
from lidwatch.sources.video import Frame, Video, VideoFacts, open_video
from lidwatch.sources.video.camera import Camera, CameraAwayError
from lidwatch.sources.video.live_clock import MAX_LAG_S

_POLL_S = 0.1
_STALE_S = 0.1  # a frame that has waited this long gives way to newer ones
_MAX_WAITING = 16
_SILENCE_S = 2 * MAX_LAG_S
_FIRST_FRAME_S = 4.0
_RETRY_FIRST_S, _RETRY_LONGEST_S = 0.2, 1.5


class Arrival(NamedTuple):
    """A frame or, with `None`, word that there was none at `time_s`."""

    time_s: float
    frame: Frame | None
    arrived_s: float
    """By `time.monotonic`."""


class Source(Protocol):
    """Frames as they come."""

    name: str
    """Safe to show."""
    video: Video | None
    """The file, if it is one."""
    dropped_frames: int

    @property
    def facts(self) -> VideoFacts:
        """What is known so far."""
        ...

    def folder_name(self) -> str:
        """The name for a result folder that starts now."""
        ...

    def arrivals(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        """Rising times from 0, until the source ends or `should_stop`."""
        ...


def open_source(
    source: str,
    problems: Problems,
    *,
    fps: float | None = None,
    pace: float = 1.0,
    camera_options: Iterable[str] = (),
    unattended: bool = False,
) -> Source:
    """What SOURCE names. A bare number is a camera, even if a file has that name."""
    path = Path(source)
    if not source.strip():
        raise LidwatchError("The source is empty. Give a camera's number, an address or a video.")
    if "://" not in source and not source.isdecimal() and (path.is_file() or path.is_dir()):
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise LidwatchError(f"{path}: a table has no pictures. Use `lidwatch analyze`.")
        return Replay(path, fps, pace)
    options = [option.partition("=") for option in camera_options]
    if not all(equals for _, equals, _ in options):
        raise LidwatchError("--camera-option: write it as NAME=VALUE, such as framerate=60.")
    camera = Camera(source, {name.strip(): value.strip() for name, _, value in options})
    if not unattended:
        camera.locate()  # fail now, if at all
    return Feed(camera, problems, unattended)


class Replay:
    """A file at `pace` times its own speed, or at 0 as fast as it goes. It drops no frame."""

    dropped_frames = 0

    def __init__(self, path: Path, fps: float | None, pace: float) -> None:
        self._path, self._pace, self.name = path, pace, display_name(path)
        self._video = open_video(path, fps)
        self.video: Video | None = self._video

    @property
    def facts(self) -> VideoFacts:
        """What is known so far."""
        return self._video.facts

    def folder_name(self) -> str:
        """The name that `analyze` gives."""
        return folder_names([self._path])[0]

    def arrivals(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        """Each frame when it is due."""
        started_s = time.monotonic()
        for frame in self._video.frames():
            due_s = started_s + frame.time_s / self._pace if self._pace else started_s
            while not should_stop() and (early_s := due_s - time.monotonic()) > 0:
                time.sleep(min(early_s, _POLL_S))
            if should_stop():
                return
            yield Arrival(frame.time_s, frame, time.monotonic())


class Feed:
    """A camera, read and reconnected on a thread of its own.

    The caller's thread is the watchdog: however the reader hangs, time goes on there, as
    arrivals without a frame.
    """

    video: Video | None = None

    def __init__(self, camera: Camera, problems: Problems, unattended: bool) -> None:
        self._camera, self._problems, self.name = camera, problems, camera.name
        self._is_patient = unattended
        self._waiting: deque[tuple[Frame, float]] = deque(maxlen=_MAX_WAITING)
        self._has_come, self._closing = threading.Event(), threading.Event()
        self._refusal: LidwatchError | None = None
        self._read_frames = self._used_frames = self.dropped_frames = 0

    @property
    def facts(self) -> VideoFacts:
        """What is known so far."""
        return self._camera.facts

    def folder_name(self) -> str:
        """The camera's name and the time."""
        name = re.sub(r"\W+", "-", self.name).strip("-")[:60]
        return f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"

    def arrivals(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        """The newest frames. Time 0 is the first, or the start if that is long in coming."""
        reader = threading.Thread(target=self._read, name="camera", daemon=True)
        reader.start()
        try:
            yield from self._watch(should_stop)
        finally:
            self._closing.set()
            reader.join(timeout=0.5)

    def _watch(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        started_s = time.monotonic()
        zero_s: float | None = None
        last_s = started_s
        while not should_stop():
            if self._refusal:
                raise self._refusal
            newest, now_s = self._newest(), time.monotonic()
            if newest:
                frame, arrived_s = newest
                if zero_s is not None and frame.time_s <= last_s:
                    continue
                last_s = frame.time_s
                zero_s = last_s if zero_s is None else zero_s
                frame.time_s -= zero_s
                self._used_frames += 1
                self.dropped_frames = self._read_frames - self._used_frames - len(self._waiting)
                yield Arrival(frame.time_s, frame, arrived_s)
            elif zero_s is None:
                if now_s - started_s >= _FIRST_FRAME_S:
                    zero_s = started_s
                    yield Arrival(0.0, None, now_s)
            # Only time for which no frame can come any more is given up.
            elif now_s - _SILENCE_S > last_s + _POLL_S / 2:
                last_s = now_s - _SILENCE_S
                yield Arrival(last_s - zero_s, None, now_s)

    def _newest(self) -> tuple[Frame, float] | None:
        self._has_come.clear()
        if not self._waiting:
            self._has_come.wait(_POLL_S)
        while self._waiting:
            frame, arrived_s = self._waiting.popleft()
            if not self._waiting or time.monotonic() - arrived_s < _STALE_S:
                return frame, arrived_s
            self._waiting[0][0].after_break |= frame.after_break
        return None

    def _read(self) -> None:
        delay_s = _RETRY_FIRST_S
        while not self._closing.is_set():
            try:
                with closing(self._camera.frames()) as frames:
                    first = next(frames)
                    self._problems.clear("camera")
                    self._is_patient, delay_s = True, _RETRY_FIRST_S
                    for frame in chain([first], frames):
                        if self._closing.is_set():
                            return
                        self._read_frames += 1
                        self._waiting.append((frame, self._camera.arrived_s))
                        self._has_come.set()
            except Exception as error:
                is_mistake = isinstance(error, LidwatchError) and not self._is_patient
                if is_mistake and not isinstance(error, CameraAwayError):
                    self._refusal = LidwatchError(str(error))
                    return
                self._problems.report("camera", error)
            self._closing.wait(delay_s)
            delay_s = min(2 * delay_s, _RETRY_LONGEST_S)
