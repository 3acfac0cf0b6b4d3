"""Tracking one long video in parts, and joining them into what a single run observes.

Each part first tracks the start of the video, to learn the seat and the face as a single run
does, and then jumps to its own start. It runs on into the next part until both have followed the
face for long enough to fall into step. The join checks that they did. A part in which the driver
or their glasses change has learnt what no later part knows, so it runs to the end of the video.
"""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from math import inf, isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from lidwatch.observation import (
    OBSERVATION_DTYPE,
    ROUNDING_S,
    FaceObservation,
    Observations,
    SignalSource,
)
from lidwatch.pipeline.recordings import VideoRecording, in_blocks, in_slices
from lidwatch.pipeline.trackers import make_tracker, observe_in_part
from lidwatch.settings import Settings
from lidwatch.sources.video import Video, VideoFacts
from lidwatch.sources.video.ahead import read_ahead
from lidwatch.sources.video.losses import ending
from lidwatch.storage import replacing, write_atomically
from lidwatch.tracking import Tracker
from lidwatch.tracking.footage import open_footage

_STEADY_S, _COMPARED_S = 20.0, 1.0  # on real drives, two trackers take up to 9 s to agree
_LONGEST_STEADY_STEP_S = 0.21  # 5 frames a second, or the lit frames of a strobing lamp
_TOLERANCE = 1e-3  # processors of different makes round differently


class _PartFacts(NamedTuple):
    source: SignalSource
    video: VideoFacts
    tracker_notes: list[str]


class OutOfStepError(Exception):
    """Two parts disagree where they overlap, so the video must be tracked whole."""


def track_part(
    paths: Sequence[Path],
    settings: Settings,
    span_s: tuple[float, float],
    file: Path,
    progress: Callable[[float], None],
) -> None:
    """Store the observations of `span_s`, and a little more, in `file`, unless they are there."""
    if _facts_file(file).is_file():
        return
    video = open_footage(paths, settings)
    tracker = make_tracker(settings.tracking, video)
    with (
        replacing(file) as scratch,
        scratch.open("wb") as stored,
        closing(_observe(video, tracker, span_s[0], progress)) as observations,
    ):
        for block in in_blocks(_until_steady(observations, span_s[1], video.facts)):
            stored.write(block.tobytes())
            progress(float(block["time_s"][-1]))
    facts = _PartFacts(tracker.source, video.facts, getattr(tracker, "notes", []))
    write_atomically(_facts_file(file), TypeAdapter(_PartFacts).dump_json(facts))


class MergedRecording(VideoRecording):
    """The parts of one video, end to end."""

    def __init__(self, paths: Sequence[Path], settings: Settings, files: Sequence[Path]) -> None:
        super().__init__(paths, settings)
        self._stretches: list[Observations] = []
        self._notes: dict[str, None] = {}
        joined, before = self.video.facts, None
        for file in files:
            facts = TypeAdapter(_PartFacts).validate_json(_facts_file(file).read_bytes())
            rows, seam_s = _mapped(file), -inf
            if before is not None:
                seam_s = float(before["time_s"][-1])
                _check_in_step(before, rows)
            self._stretches.append(rows[_count_until(rows, seam_s) :])
            self.source, before = facts.source, rows
            self._notes |= dict.fromkeys(facts.tracker_notes)
            joined.width_px, joined.height_px = facts.video.width_px, facts.video.height_px
            joined.stated_duration_s = facts.video.stated_duration_s
            is_last = file == files[-1] or bool(ending(facts.video.losses))
            until_s = inf if is_last else float(rows["time_s"][-1])
            joined.losses += [
                loss for loss in facts.video.losses if seam_s < loss.time_s <= until_s
            ]
            if is_last:
                break

    def _tracked_blocks(self) -> Iterator[Observations]:
        return in_slices(self._stretches)

    def _tracker_notes(self) -> list[str]:
        return list(self._notes)


def _observe(
    video: Video, tracker: Tracker, start_s: float, progress: Callable[[float], None]
) -> Generator[FaceObservation, None, None]:
    observe = partial(observe_in_part, tracker, video.facts.start_s)
    with closing(video.frames()) as frames:
        for frame in read_ahead(frames):
            observation = observe(frame)
            if frame.time_s >= start_s - ROUNDING_S:
                yield observation
            elif getattr(tracker, "is_settled", False):
                break
            else:
                progress(start_s)
        else:
            return
    with closing(video.frames(start_s - ROUNDING_S)) as frames:
        yield from map(observe, read_ahead(frames))


def _until_steady(
    observations: Iterator[FaceObservation], end_s: float, facts: VideoFacts
) -> Iterator[FaceObservation]:
    """Up to where the face has been followed without a break for a while after `end_s`.

    A part whose decoder has reached the end of the video is the last, and takes all the rest.
    """
    since_s, seen_s = end_s, -inf
    for observation in observations:
        yield observation
        if observation.track_id:
            since_s = inf
        elif isfinite(observation.eye_width_px):
            if observation.time_s - seen_s > _LONGEST_STEADY_STEP_S:
                since_s = max(since_s, observation.time_s)
            seen_s = observation.time_s
            if seen_s - since_s >= _STEADY_S and not ending(facts.losses):
                return


def _check_in_step(before: Observations, after: Observations) -> None:
    seam_s = float(before["time_s"][-1])
    earlier, later = (
        rows[_count_until(rows, seam_s - _COMPARED_S) : _count_until(rows, seam_s)]
        for rows in (before, after)
    )
    is_in_step = np.array_equal(earlier["time_s"], later["time_s"]) and all(
        np.allclose(earlier[name], later[name], _TOLERANCE, _TOLERANCE, equal_nan=True)
        for name in FaceObservation._fields
    )
    if not is_in_step:
        raise OutOfStepError


def _count_until(rows: Observations, time_s: float) -> int:
    return bisect_right(rows["time_s"], time_s)  # NumPy's own would copy the column


def _mapped(file: Path) -> Observations:
    is_empty = not file.stat().st_size
    return np.empty(0, OBSERVATION_DTYPE) if is_empty else np.memmap(file, OBSERVATION_DTYPE, "r")


def _facts_file(file: Path) -> Path:
    """Written after the observations, so it marks a finished part."""
    return file.with_suffix(".json")
