"""A camera that is kept connected, through unplugging, stalls and outages."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera.camera import Camera
from lidwatch.sources.camera.connection import CameraAwayError, LoginRefusedError
from lidwatch.sources.camera.live_clock import MAX_LAG_S
from lidwatch.sources.video.frame import Frame

_POLL_S = 0.1
_SILENCE_S = 2 * MAX_LAG_S
_FIRST_FRAME_S = 4.0
_HIGHEST_FPS = 160
# The first wait and the longest. Cameras lock an account after some five refusals in a row.
_RETRY_S, _LOGIN_RETRY_S = (0.2, 1.5), (60.0, 900.0)
HUNG_S = 15.0
"""Longer than any timeout: a connection that is silent and has not failed is stuck in a driver."""
_MAX_HUNG = 8


class Arrival(NamedTuple):
    """A frame or, with `None`, word that there was none at `time_s`."""

    time_s: float
    frame: Frame | None
    arrived_s: float
    """By `time.monotonic`."""


class CameraFeed:
    """Reads and reconnects on threads of its own. The caller's thread is the watchdog: however a
    reader hangs, time goes on there, as arrivals without a frame.

    Until the first frame, an error ends the feed unless its type is in `waits_out`. Every other
    error is told to `report`, and so is the camera's return, as `None`. A frame that has waited
    `stale_s` gives way to newer ones.
    """

    def __init__(
        self,
        camera: Camera,
        report: Callable[[Exception | None], None],
        waits_out: tuple[type[Exception], ...] = (),
        stale_s: float = 0.1,
    ) -> None:
        if not issubclass(LidwatchError, waits_out):
            camera.check()
        self.camera, self._report, self._waits_out = camera, report, waits_out
        self._stale_s = stale_s
        self._waiting: deque[tuple[Frame, float]] = deque(maxlen=round(_HIGHEST_FPS * stale_s))
        self._has_come, self._closing = threading.Event(), threading.Event()
        self._refusal: Exception | None = None
        self._hung: list[threading.Thread] = []
        self._read_frames = self._used_frames = self.dropped_frames = 0
        self.zero_s: float | None = None
        """Time 0, by `time.monotonic`: the first frame, or the start if that is long in coming."""

    def arrivals(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        """The newest frames, with rising times, until `should_stop`."""
        keeper = threading.Thread(target=self._keep_connected, name="camera keeper", daemon=True)
        keeper.start()
        try:
            yield from self._watch(should_stop)
        finally:
            self._closing.set()
            keeper.join(timeout=0.5)

    def _watch(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        started_s = last_s = time.monotonic()
        while not should_stop():
            if self._refusal:
                raise self._refusal
            newest, now_s = self._newest(), time.monotonic()
            if newest:
                frame, arrived_s = newest
                if self.zero_s is None:
                    self.zero_s = frame.time_s
                elif frame.time_s <= last_s:
                    continue
                last_s, frame.time_s = frame.time_s, frame.time_s - self.zero_s
                self._used_frames += 1
                self.dropped_frames = self._read_frames - self._used_frames - len(self._waiting)
                yield Arrival(frame.time_s, frame, arrived_s)
            elif self.zero_s is None:
                if now_s - started_s >= _FIRST_FRAME_S:
                    self.zero_s = started_s
                    yield Arrival(0.0, None, now_s)
            # Only time for which no frame can come any more is given up.
            elif now_s - _SILENCE_S > last_s + _POLL_S / 2:
                last_s = now_s - _SILENCE_S
                yield Arrival(last_s - self.zero_s, None, now_s)

    def _newest(self) -> tuple[Frame, float] | None:
        self._has_come.clear()
        if not self._waiting:
            self._has_come.wait(_POLL_S)
        while self._waiting:
            frame, arrived_s = self._waiting.popleft()
            if not self._waiting or time.monotonic() - arrived_s < self._stale_s:
                return frame, arrived_s
            self._waiting[0][0].after_break |= frame.after_break
        return None

    def _keep_connected(self) -> None:
        delay_s = 0.0
        while not self._closing.is_set():
            frames_before, started_s = self._read_frames, time.monotonic()
            error = self._connect_once()
            if self._closing.is_set():
                return
            if not (self._read_frames or isinstance(error, self._waits_out)):
                self._refusal = error
                return
            self._report(error)
            first_s, longest_s = (
                _LOGIN_RETRY_S if isinstance(error, LoginRefusedError) else _RETRY_S
            )
            has_worked = self._read_frames > frames_before
            delay_s = first_s if has_worked else min(max(2 * delay_s, first_s), longest_s)
            # Time spent waiting for an answer counts as waiting.
            self._closing.wait(max(_RETRY_S[0], started_s + delay_s - time.monotonic()))

    def _connect_once(self) -> Exception | None:
        """Read on a thread that can be left behind, and give what ended the connection."""
        self._hung = [reader for reader in self._hung if reader.is_alive()]
        if len(self._hung) < _MAX_HUNG:
            endings, started_s = list[Exception](), time.monotonic()
            reader = threading.Thread(
                target=self._read, args=(endings,), name="camera", daemon=True
            )
            reader.start()
            while time.monotonic() - max(started_s, self.camera.arrived_s) < HUNG_S:
                reader.join(_POLL_S)
                if not reader.is_alive():
                    return next(iter(endings), None)
            self._hung.append(reader)
        return CameraAwayError(f"{self.camera.name}: its driver hangs. Plug it in again.")

    def _read(self, endings: list[Exception]) -> None:
        try:
            with closing(self.camera.frames()) as frames:
                for number, frame in enumerate(frames):
                    if self._closing.is_set() or threading.current_thread() in self._hung:
                        return
                    if number == 0:
                        self._report(None)
                    self._read_frames += 1
                    self._waiting.append((frame, self.camera.arrived_s))
                    self._has_come.set()
        except Exception as error:
            endings.append(error)
