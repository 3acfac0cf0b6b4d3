"""Any input, a video, a table or an earlier result, as a stream of observations."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import isnan
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from lidwatch.analysis.vehicle import VehicleChange
from lidwatch.errors import LidwatchError
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.models.bundled import measurement_id
from lidwatch.observation import FaceObservation, Floats, Observations, Sight, SignalSource, stack
from lidwatch.pipeline.inputs import is_table
from lidwatch.pipeline.trackers import make_tracker, observe_in_part
from lidwatch.pipeline.versions import measured_with
from lidwatch.settings import Settings
from lidwatch.sources.video import Frame
from lidwatch.sources.video.ahead import in_background, read_ahead
from lidwatch.store.freshness import Request, input_fingerprint
from lidwatch.store.identity import RecordingId, identify, recording_of
from lidwatch.store.naming import storable
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import ChunkFacts, InputFacts
from lidwatch.store.tables import read_vehicle
from lidwatch.tracking.footage import open_footage

_BLOCK_ROWS = 8192
_BLOCK_FRAMES = 300
_NO_MASK = np.full((VERTEX_COUNT, 2), np.nan, np.float32)


class Recording(Protocol):
    """Something to score."""

    id: RecordingId
    source: SignalSource
    start_s: float
    end_s: float | None
    """The stated end, for showing progress."""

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

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        self.video = open_footage(paths, settings)
        self.id, self._facts = _facts_of(paths, settings, self.video.facts.codec)
        self.start_s, self.end_s = self.video.facts.start_s, self.video.facts.stated_end_s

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
        known = {"width_px": video.width_px, "height_px": video.height_px, "stream": video.stream}
        facts = self._facts.model_copy(update=known | {"measured_with": measured_with(self.source)})
        return facts, video.notes + self._tracker_notes()

    @abstractmethod
    def _tracked_blocks(self) -> Iterator[Observations]: ...

    @abstractmethod
    def _tracker_notes(self) -> list[str]: ...


class TrackedRecording(VideoRecording):
    """A video that is tracked as it is decoded."""

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        super().__init__(paths, settings)
        self._tracker = make_tracker(settings.tracking, self.video)
        self.source, self.rig = self._tracker.source, self._tracker.rig
        self._masks: IO[bytes] | None = None

    def keep_masks_in(self, file: IO[bytes]) -> None:
        """Have the tracking to come note where the mask lies, for `masked_frames`."""
        self._masks = file

    def masked_frames(self) -> Iterator[tuple[Frame, Floats | None]]:
        """Once the blocks have been read: the frames again, each with the mask's vertices."""
        assert self._masks
        self._masks.seek(0)
        for frame in self.video.frames():
            if not (stored := self._masks.read(_NO_MASK.nbytes)):
                return  # the file has grown since
            vertices_px = np.frombuffer(stored, np.float32).reshape(-1, 2).astype(float)
            yield frame, None if isnan(vertices_px[0, 0]) else vertices_px

    def _tracked_blocks(self) -> Iterator[Observations]:
        # An overlay's encoder takes a second core anyway. Otherwise that is for --jobs to give.
        frames = (in_background if self._masks else read_ahead)(self.video.frames())
        return in_blocks(map(self._observe, frames))

    def _observe(self, frame: Frame) -> FaceObservation:
        observation = observe_in_part(self._tracker, self.start_s, frame)
        if self._masks:
            fit = None if isnan(observation.yaw_deg) else self._tracker.mask_fit()
            self._masks.write(
                (self.rig.project(fit).astype(np.float32) if fit else _NO_MASK).tobytes()
            )
        return observation

    def _tracker_notes(self) -> list[str]:
        return getattr(self._tracker, "notes", [])


class TableRecording:
    """Another tracker's table."""

    vehicle = ()

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        from lidwatch.sources.signal_chunks import read_signal_chunks

        self.id, facts = _facts_of(paths, settings, "table")
        self._blocks, self.source, _, started_at, self.end_s = read_signal_chunks(
            paths, settings.input
        )
        known = {"started_at": started_at, "measured_with": measured_with(self.source)}
        self._facts, self.start_s = facts.model_copy(update=known), settings.input.start_s

    def blocks(self) -> Iterator[Observations]:
        """The rows, in time order."""
        return in_slices(self._blocks)

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the input is. A table that could be read has lost nothing."""
        return self._facts, []


class StoredRecording:
    """What an earlier result observed."""

    def __init__(self, result: StoredResult) -> None:
        self._observations, self._summary = result.observations, result.summary
        if not result.has_all_observations():
            raise LidwatchError(
                f"{result.folder}: its observations are cut short. Analyse the recording again."
            )
        self.folder, self.id = result.folder, recording_of(result)
        self.source, self.vehicle = self._observations.source, read_vehicle(result.folder)
        self.start_s = self._summary.input.start_s
        self.end_s: float | None = self._summary.totals.end_s

    def blocks(self) -> Iterator[Observations]:
        """The observations, in time order."""
        return self._observations.blocks()

    def facts(self) -> tuple[InputFacts, list[str]]:
        """What the earlier result said of its input."""
        return self._summary.input.model_copy(update=self.id._asdict()), self._summary.notes

    def rescoring_with(self, request: Request) -> Request:
        """`request` with the result's own profile, markers, clocks and labels where it has none."""
        own, settings = self._summary.settings, request.settings
        fixed = {"input": own.input, "tracking": own.tracking}
        for name, section in fixed.items():
            if getattr(settings, name) not in (section, type(section)()):
                raise LidwatchError(
                    f"{self.folder}: other {name} settings need the recording. Analyse it again."
                )
        return replace(
            request,
            settings=settings.model_copy(update=fixed),
            profile=request.profile or self._summary.given_profile,
            study=self._summary.study.updated(request.study),
        )


def open_recording(paths: Sequence[Path], settings: Settings) -> Recording:
    """The input that has these chunks."""
    return (TableRecording if is_table(paths[0]) else TrackedRecording)(paths, settings)


def in_blocks(observations: Iterable[FaceObservation]) -> Iterator[Observations]:
    """Single observations, some seconds' worth at a time."""
    remaining = iter(observations)
    while len(block := stack(list(islice(remaining, _BLOCK_FRAMES)))):
        yield block


def in_slices(blocks: Iterable[Observations]) -> Iterator[Observations]:
    """Copies of long blocks' rows, few enough at a time for the analyser's arrays to stay small."""
    for rows in blocks:
        for start in range(0, len(rows), _BLOCK_ROWS):
            yield np.array(rows[start : start + _BLOCK_ROWS])


def display_name(path: Path) -> str:
    """The last part of `path`, as text that can be stored even if the file system's is not."""
    return storable(path.absolute().name)


def _facts_of(
    paths: Sequence[Path], settings: Settings, codec: str
) -> tuple[RecordingId, InputFacts]:
    """Taken before the input is read, so that one that grows meanwhile counts as changed."""
    try:
        ids = [identify(path) for path in paths]
        fingerprint = input_fingerprint(paths, settings, ids)
    except OSError as error:
        raise LidwatchError(
            f"{error.filename}: {error.strerror}. Check its permissions."
        ) from error
    first, *later = (
        ChunkFacts(
            name=display_name(path), path=storable(path.resolve()), content_id=own.content_id
        )
        for path, own in zip(paths, ids, strict=True)
    )
    return ids[0], InputFacts(
        **first.model_dump(),
        codec=codec,
        content_sample=ids[0].content_sample,
        measurement_id=measurement_id(),
        fingerprint=fingerprint,
        later_chunks=later,
        start_s=settings.input.start_s,
    )
