"""A run's episodes, each once, however many folders it went on through."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import isnan
from typing import NamedTuple

from lidwatch.analysis.alerts import Alert, AlertKind, Cause, Episode, urgency
from lidwatch.observation import Span
from lidwatch.pilot.boxes import Shift
from lidwatch.store import folder as files
from lidwatch.store.tables import read_rows


class EpisodePart(NamedTuple):
    """An episode as one folder has it."""

    shift: Shift
    row: Episode


@dataclass(eq=False)
class RunEpisode:
    """One sleep, look away, drowsy spell or outage."""

    parts: list[EpisodePart]

    @property
    def key(self) -> str:
        """Names it wherever its folders are moved, and names no other."""
        shift, row = self.parts[0]
        run = shift.run_id or f"{shift.device} {shift.started_at.isoformat()}"
        return hashlib.sha256(f"{run} {row.episode}".encode()).hexdigest()[:24]

    @property
    def kind(self) -> AlertKind:
        """The worst that it came to."""
        return max((row.kind for _, row in self.parts), key=urgency)

    @property
    def cause(self) -> Cause:
        """Which alarm gave it."""
        return self.parts[0].row.cause

    @property
    def started_at(self) -> datetime:
        """By the box's clock."""
        shift, row = self.parts[0]
        return shift.started_at + timedelta(seconds=row.start_s)

    @property
    def span_s(self) -> Span:
        """In the run's time. One that had not ended lasts as long as its last folder."""
        (first, begun), (last, ended) = self.parts[0], self.parts[-1]
        end_s = last.duration_s if isnan(ended.end_s) else ended.end_s
        return first.run_time_s + begun.start_s, last.run_time_s + end_s


def join_parts(run: Sequence[Shift], rows: Iterable[Iterable[Episode]]) -> list[RunEpisode]:
    """The episodes of a run that numbers them throughout, from each of its folders' rows."""
    joined: dict[tuple[int, Cause], RunEpisode] = {}
    for shift, own in zip(run, rows, strict=True):
        for row in own:
            episode = joined.setdefault((row.episode, row.cause), RunEpisode([]))
            episode.parts.append(EpisodePart(shift, row))
    return list(joined.values())


def recorded_episodes(run: Sequence[Shift]) -> list[RunEpisode]:
    """The episodes that a run recorded, in order."""
    if run[0].run_id:
        return join_parts(run, (shift.episodes for shift in run))
    return _join_by_alerts(run)


def _join_by_alerts(run: Sequence[Shift]) -> list[RunEpisode]:
    """0.1.0 stored no episodes, so each of its folders numbers its own from 1."""
    episodes, latest = list[RunEpisode](), dict[Cause, RunEpisode]()
    for shift in run:
        for row in shift.episodes:
            before = latest.get(row.cause)
            if before and _goes_on(before, EpisodePart(shift, row)):
                before.parts.append(EpisodePart(shift, row))
            else:
                episodes.append(RunEpisode([EpisodePart(shift, row)]))
                latest[row.cause] = episodes[-1]
    return episodes


def _goes_on(before: RunEpisode, part: EpisodePart) -> bool:
    """Whether the first alert of `part` repeats or escalates one of an earlier folder."""
    shift, row = part
    if before.parts[-1].shift is shift:
        return False
    alerts = read_rows(shift.result.folder / files.ALERTS, Alert)
    first = next((alert for alert in alerts if alert.time_s == row.start_s), None)
    return first is not None and (first.repeat > 0 or urgency(first.kind) > urgency(before.kind))
