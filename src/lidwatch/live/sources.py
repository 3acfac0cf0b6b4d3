"""Where a live run's frames come from: a camera that is kept connected, or a replayed file."""

import re
import time
from collections.abc import Callable, Generator
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from lidwatch.errors import LidwatchError
from lidwatch.pipeline.recordings import display_name
from lidwatch.settings import InputSettings, Settings
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.sources.camera import Arrival, Camera, CameraFeed, CameraSettings
from lidwatch.sources.video import Video, VideoFacts, View
from lidwatch.store.naming import folder_names
from lidwatch.tracking.footage import open_footage

_POLL_S = 0.1


class Source(Protocol):
    """Frames as they come."""

    video: Video | None
    """The file, if it is one."""
    dropped_frames: int

    @property
    def name(self) -> str:
        """Safe to show."""
        ...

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
    source: str | None,
    settings: Settings | None = None,
    *,
    pace: float = 1.0,
    report: Callable[[Exception | None], None] = lambda _: None,
    waits_out: tuple[type[Exception], ...] = (),
) -> Source:
    """What SOURCE names. A bare number is a camera, even if a file has that name.

    `report` and `waits_out` are those of `CameraFeed`.
    """
    if source is None:
        raise LidwatchError("No source was given. Name a camera or a video, or set monitor.source.")
    path, settings = Path(source), settings or Settings()
    may_be_file = source.strip() and "://" not in source and not source.isdecimal()
    if may_be_file and (path.is_file() or path.is_dir()):
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise LidwatchError(f"{path}: a table has no pictures. Use `lidwatch analyze`.")
        return Replay(path, settings, pace)
    live, view = settings.monitor, View.of(settings.input)
    camera = CameraSettings(live.camera_options, live.ca_file, live.allow_plaintext, view)
    return CameraSource(Camera(source, camera), report, waits_out)


def check_applies(wanted: InputSettings, source: Source) -> None:
    """Refuse what only a file can give, if the source is a camera."""
    if source.video is None and (wanted.stream or wanted.start_s):
        raise LidwatchError(
            f"{source.name}: --stream and --start choose from a file, and do not apply to a camera."
        )


class Replay:
    """A file at `pace` times its own speed, or at 0 as fast as it goes. It drops no frame."""

    dropped_frames = 0

    def __init__(self, path: Path, settings: Settings | None, pace: float) -> None:
        self._path, self._pace, self.name = path, pace, display_name(path)
        self._video = open_footage([path], settings or Settings())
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
        if end_s := self.facts.lost_until_s:
            yield Arrival(end_s, None, time.monotonic())


class CameraSource(CameraFeed):
    """A camera, as a source."""

    video: Video | None = None

    @property
    def name(self) -> str:
        """Safe to show."""
        return self.camera.name

    @property
    def facts(self) -> VideoFacts:
        """What is known so far."""
        return self.camera.facts

    def folder_name(self) -> str:
        """The camera's name and the time."""
        return _stamped(self.name)


class NoSource:
    """Stands for a source that cannot be opened. Time passes with no frame, so `fault` sounds."""

    name, dropped_frames = "no camera", 0
    video: Video | None = None

    def __init__(self) -> None:
        self.facts = VideoFacts("unknown")

    def folder_name(self) -> str:
        """Its name and the time."""
        return _stamped(self.name)

    def arrivals(self, should_stop: Callable[[], bool]) -> Generator[Arrival, None, None]:
        """Ten a second."""
        started_s = now_s = time.monotonic()
        while not should_stop():
            yield Arrival(now_s - started_s, None, now_s)
            time.sleep(_POLL_S)
            now_s = time.monotonic()


def _stamped(name: str) -> str:
    name = re.sub(r"\W+", "-", name).strip("-")[:60]
    return f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
