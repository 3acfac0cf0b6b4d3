"""Any input, a video, a table or an earlier result, as a stream of observations."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError, hide_addresses
from lidwatch.models.bundled import measurement_id
from lidwatch.observation import FaceObservation, Observations, Sight, SignalSource, stack
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.sources.video import Video, open_video
from lidwatch.store.folder import is_result_folder
from lidwatch.store.freshness import input_fingerprint
from lidwatch.store.identity import RecordingId, identify, recording_of
from lidwatch.store.naming import storable
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import InputFacts
from lidwatch.store.tables import read_vehicle
from lidwatch.store.vehicle import VehicleChange

BLOCK_ROWS = 8192
_BLOCK_FRAMES = 300


class Recording(Protocol):
    """Something to score."""

    id: RecordingId
    source: SignalSource
    duration_s: float | None
    """The stated length, for showing progress."""

    @property
    def video(self) -> Video | None:
        """The pictures, if there are any."""
        ...

    @property
    def vehicle(self) -> Sequence[VehicleChange]:
        """What is known of the vehicle."""
        ...

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order. They can be read once."""
        ...

    def facts(self) -> tuple[InputFacts, list[str]]:
        """Once the blocks have been read: what the input is, and notes on what limits it."""
        ...


class VideoRecording(ABC):
    """A video file or an image folder, wherever its observations are made."""

    source: SignalSource
    vehicle = ()

    def __init__(self, path: Path, settings: Settings) -> None:
        self.video = open_video(path, settings.input.fps)
        self.id, self._facts = _facts_of(path, settings, self.video.facts.codec)
        self.duration_s = self.video.facts.stated_duration_s

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order. An end that the file has lost is an unseen one."""
        track_id = 0
        for block in self._tracked_blocks():
            yield block
            track_id = int(block["track_id"][-1]) if len(block) else track_id
        if end_s := self.video.facts.lost_until_s:
            yield stack([FaceObservation.unseen(end_s, Sight.NO_FRAMES, track_id)])

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the input is, and notes on what limits it."""
        video = self.video.facts
        size = {"width_px": video.width_px, "height_px": video.height_px}
        return self._facts.model_copy(update=size), video.notes + self._tracker_notes()

    @abstractmethod
    def _tracked_blocks(self) -> Iterator[Observations]: ...

    @abstractmethod
    def _tracker_notes(self) -> list[str]: ...


class TrackedRecording(VideoRecording):
    """A video that is tracked as it is decoded."""

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(path, settings)
        self._tracker = make_tracker(settings.tracking, self.video)
        self.source = self._tracker.source

    def _tracked_blocks(self) -> Iterator[Observations]:
        return in_blocks(map(self._tracker.observe, self.video.frames()))

    def _tracker_notes(self) -> list[str]:
        return getattr(self._tracker, "notes", [])


class TableRecording:
    """Another tracker's table."""

    video, vehicle = None, ()

    def __init__(self, path: Path, settings: Settings) -> None:
        from lidwatch.sources.signal_table import read_signal_table

        self.id, self._facts = _facts_of(path, settings, "table")
        self._observations, self.source = read_signal_table(path, settings.input)
        self.duration_s: float | None = float(self._observations["time_s"][-1])

    def blocks(self) -> Iterator[Observations]:
        """The rows, in time order."""
        for start in range(0, len(self._observations), BLOCK_ROWS):
            yield self._observations[start : start + BLOCK_ROWS]

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the input is. A table that could be read has lost nothing."""
        return self._facts, []


class StoredRecording:
    """What an earlier result observed."""

    video = None

    def __init__(self, result: StoredResult) -> None:
        self._observations, self._summary = result.observations, result.summary
        if not result.has_all_observations():
            raise LidwatchError(
                f"{result.folder}: its observations are cut short. Analyse the recording again."
            )
        self.folder, self.id = result.folder, recording_of(result)
        self.source, self.vehicle = self._observations.source, read_vehicle(result.folder)
        self.duration_s: float | None = result.summary.totals.duration_s

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order."""
        return self._observations.blocks()

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the earlier result said of its input."""
        return self._summary.input.model_copy(update=self.id._asdict()), self._summary.notes

    def rescoring_with(
        self, settings: Settings | None, profile: Profile | None
    ) -> tuple[Settings, Profile | None]:
        """The settings and the profile to score it with: its own, unless others are given."""
        own = self._summary.settings
        settings, fixed = settings or own, {"input": own.input, "tracking": own.tracking}
        for name, section in fixed.items():
            if getattr(settings, name) not in (section, type(section)()):
                raise LidwatchError(
                    f"{self.folder}: other {name} settings need the recording. Analyse it again."
                )
        return settings.model_copy(update=fixed), profile or self._summary.given_profile


def open_recording(path: Path, settings: Settings) -> Recording:
    """The input at `path`, which is checked at once."""
    check_input(path)
    return TableRecording(path, settings) if is_table(path) else TrackedRecording(path, settings)


def refuse_address(path: Path) -> None:
    """Refuse a stream's address before its password can reach a folder's name or a table."""
    if hide_addresses(str(path)) != str(path) and not path.exists():
        raise LidwatchError(
            f"{path}: that is an address, not a file. Watch a camera with `lidwatch monitor`."
        )


def check_input(path: Path) -> None:
    """Refuse what cannot be a recording, without opening it."""
    refuse_address(path)
    if not path.exists():
        raise LidwatchError(f"{path}: no such file or folder. Check the path.")
    if not (path.is_file() or path.is_dir()):
        raise LidwatchError(
            f"{path}: it is a device or a pipe. Give a file, or use `lidwatch monitor`."
        )
    if is_result_folder(path):
        raise LidwatchError(f"{path}: it is a result. Score it again with `lidwatch rescore`.")


def is_table(path: Path) -> bool:
    """Whether `path` would be read as a table."""
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def in_blocks(observations: Iterable[FaceObservation]) -> Iterator[Observations]:
    """Single observations, some seconds' worth at a time."""
    remaining = iter(observations)
    while len(block := stack(list(islice(remaining, _BLOCK_FRAMES)))):
        yield block


def display_name(path: Path) -> str:
    """The last part of `path`, as text that can be stored even if the file system's is not."""
    return storable(path.absolute().name)


def _facts_of(path: Path, settings: Settings, codec: str) -> tuple[RecordingId, InputFacts]:
    """Taken before the input is read, so that one that grows meanwhile counts as changed."""
    try:
        recording = identify(path)
        fingerprint = input_fingerprint(path, recording, settings)
    except OSError as error:
        raise LidwatchError(f"{path}: {error.strerror}. Check its permissions.") from error
    return recording, InputFacts(
        name=display_name(path),
        codec=codec,
        path=storable(path.resolve()),
        content_id=recording.content_id,
        content_sample=recording.content_sample,
        measurement_id=measurement_id(),
        fingerprint=fingerprint,
    )
