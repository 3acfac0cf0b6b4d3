"""Any input, a video, a table or an earlier result, as a stream of observations."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from lidwatch.errors import LidwatchError, hide_addresses
from lidwatch.observation import FaceObservation, Observations, SignalSource, stack
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources.video import Video, VideoFacts, open_video
from lidwatch.store.folder import InputFacts, StoredResult, is_result_folder
from lidwatch.store.freshness import content_sample, input_fingerprint
from lidwatch.store.naming import storable

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
SMALL_EYE_PX = 14
BLOCK_ROWS = 8192
_BLOCK_FRAMES = 300


class Recording(Protocol):
    """Something to score."""

    source: SignalSource
    duration_s: float | None
    """The stated length, for showing progress."""

    @property
    def video(self) -> Video | None:
        """The pictures, if there are any."""
        ...

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order. They can be read once."""
        ...

    def facts(self) -> tuple[InputFacts, list[str]]:
        """Once the blocks have been read: what the input is, and notes on what limits it."""
        ...


class VideoRecord:
    """Keeps account of one video's observations, wherever they were made."""

    def __init__(self, path: Path, settings: Settings, codec: str) -> None:
        self._facts = _facts_of(path, settings, codec)
        self._faces = self._small_faces = self._shared_frames = 0

    def count(self, block: Observations) -> Observations:
        """Note the faces in `block`, and hand it on."""
        self._faces += int(np.isfinite(block["eye_width_px"]).sum())
        self._small_faces += int((block["eye_width_px"] < SMALL_EYE_PX).sum())
        self._shared_frames += int((block["faces"] > 1).sum())
        return block

    def facts(self, video: VideoFacts, tracker_notes: list[str]) -> tuple[InputFacts, list[str]]:
        """What the input is, and notes on what limits it."""
        notes = video.notes + tracker_notes
        if not self._faces:
            notes.append("No face was found. Check that the camera shows the driver.")
        elif self._small_faces > self._faces / 2:
            notes.append(
                f"Warning: the eyes are under {SMALL_EYE_PX} pixels wide, too few to read the lids "
                "well. Move the camera closer or record at a higher resolution."
            )
        if self._shared_frames:
            notes.append(
                "Several faces were in view, and the largest that stayed was taken for the "
                "driver's. If that is wrong, say where the driver sits with --seat."
            )
        size = {"width_px": video.width_px, "height_px": video.height_px}
        return self._facts.model_copy(update=size), notes


class VideoRecording:
    """A video file or an image folder, tracked as it is decoded."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.video = open_video(path, settings.input.fps)
        self._record = VideoRecord(path, settings, self.video.facts.codec)
        self._tracker = make_tracker(settings.tracking, self.video)
        self.source, self.duration_s = self._tracker.source, self.video.facts.stated_duration_s

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order."""
        return map(self._record.count, in_blocks(map(self._tracker.observe, self.video.frames())))

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the input is, and notes on what limits it."""
        return self._record.facts(self.video.facts, getattr(self._tracker, "notes", []))


class TableRecording:
    """Another tracker's table."""

    video = None

    def __init__(self, path: Path, settings: Settings) -> None:
        from lidwatch.sources.signal_table import read_signal_table

        self._facts = _facts_of(path, settings, "table")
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
    """What an earlier result observed. `video` is needed only to draw an overlay."""

    def __init__(self, result: StoredResult, video: Video | None = None) -> None:
        self._observations, self._summary, self.video = result.observations, result.summary, video
        if not result.has_all_observations():
            raise LidwatchError(
                f"{result.folder}: its observations are cut short. Analyse the recording again."
            )
        self.source = self._observations.source
        self.duration_s: float | None = result.summary.totals.duration_s

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order."""
        return self._observations.blocks()

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the earlier result said of its input."""
        return self._summary.input, self._summary.notes


def open_recording(path: Path, settings: Settings) -> Recording:
    """The input at `path`, which is checked at once."""
    check_input(path)
    return TableRecording(path, settings) if is_table(path) else VideoRecording(path, settings)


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


def _facts_of(path: Path, settings: Settings, codec: str) -> InputFacts:
    """Taken before the input is read, so that one that grows meanwhile counts as changed."""
    try:
        sample, fingerprint = content_sample(path), input_fingerprint(path, settings)
    except OSError as error:
        raise LidwatchError(f"{path}: {error.strerror}. Check its permissions.") from error
    return InputFacts(
        name=display_name(path),
        codec=codec,
        path=storable(path.resolve()),
        content_sample=sample,
        fingerprint=fingerprint,
    )
