"""Writing a live run to result folders: one for each hour, and never over an earlier one."""

import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import count, groupby
from math import inf, isnan
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from lidwatch.analysis.alerts import Episode, Vehicle
from lidwatch.analysis.analyser import Update
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.analysis.signals import ProfileSegment
from lidwatch.analysis.vehicle import VehicleChange
from lidwatch.errors import LidwatchError
from lidwatch.live import finishing
from lidwatch.live.messages import Message, utc_of
from lidwatch.live.monitor import Monitor
from lidwatch.live.tick import Tick
from lidwatch.live.workers import Worker
from lidwatch.models.bundled import measurement_id
from lidwatch.pipeline.versions import measured_with
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.log import LogWriter
from lidwatch.store.summary import InputFacts, MonitorRecord

SYNC_S = 2.0
"""The most that a power cut loses. An alert goes to the disk at once."""
_RETRY_S = 30.0
_SAVING_WAIT_S, _FINISHING_WAIT_S = 30.0, 15.0
_OTHER_TABLES = (files.VEHICLE, files.FRAMES, files.EVENTS, files.WINDOWS)
_ALERT_COLUMNS = ("id", "utc")


class _Logged(NamedTuple):
    """A tick without its picture."""

    time_s: float
    arrived_s: float
    update: Update
    alerts: list[Message]
    saved: threading.Event | None
    vehicle: Vehicle
    segments: list[ProfileSegment]
    owned: list[int]
    """The indices of the segments that a given profile holds for."""


class _ShiftFolder:
    """One folder while it is written. Its times count from its own first frame."""

    def __init__(
        self, out: Path, monitor: Monitor, run_id: str, first: _Logged, standing: list[Episode]
    ) -> None:
        self._monitor, self._run_id, self._zero_s = monitor, run_id, first.time_s
        self._started_utc, self._first_segment = utc_of(first.arrived_s), len(first.segments) - 1
        self._latest, self._vehicle = first, Vehicle()
        self._dropped_before = monitor.source.dropped_frames
        self.folder, self._stack = _new_folder(out, monitor.source.folder_name()), ExitStack()
        try:
            self._stack.enter_context(finishing.recording_lock(self.folder))
            writer = LogWriter(
                self.folder, monitor.tracker.source, None, _OTHER_TABLES, _ALERT_COLUMNS
            )
            self._writer = self._stack.enter_context(writer)
            writer.add_rows(files.EPISODES, self._own_rows(standing))
            self._append([first])
            self._write_record(first, [finishing.CUT_SHORT])
        except OSError:
            self.abandon()
            shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def add(self, entries: list[_Logged]) -> None:
        """Put `entries` on the disk."""
        # The record first: observations of a driver whom it lacks could not be scored.
        if entries and entries[-1].segments != self._latest.segments:
            self._write_record(entries[-1], [finishing.CUT_SHORT])
        self._append(entries)

    def close(self) -> None:
        """End the folder in good order."""
        source = self._monitor.source
        notes = list(source.facts.notes)
        if dropped := source.dropped_frames - self._dropped_before:
            notes.append(f"Frames passed over to keep up with the camera: {dropped}.")
        self._write_record(self._latest, notes)
        self._stack.close()

    def abandon(self) -> None:
        """Let go of a folder that cannot be written any more."""
        with suppress(OSError):
            self._stack.close()

    def _append(self, entries: list[_Logged]) -> None:
        writer = self._writer
        for entry in entries:
            update = entry.update
            if entry.vehicle != self._vehicle:
                self._vehicle = entry.vehicle
                change = VehicleChange.to(entry.vehicle, self._own(entry.time_s))
                writer.add_rows(files.VEHICLE, [change])
            if update.episodes:
                writer.add_rows(files.EPISODES, self._own_rows(update.episodes))
            if entry.alerts and entry.saved:
                entry.saved.wait(_SAVING_WAIT_S)
            for alert, message in zip(update.alerts, entry.alerts, strict=True):
                own = alert._replace(time_s=self._own(alert.time_s))
                writer.add_rows(files.ALERTS, [(*own, *map(message.get, _ALERT_COLUMNS))])
            for name, rows in ((files.EVENTS, update.events), (files.WINDOWS, update.windows)):
                if rows:
                    writer.add_rows(
                        name, self._own_rows(row for row in rows if row.end_s > self._zero_s)
                    )
        signals = [each for entry in entries for each in entry.update.signals]
        writer.add_observations((each.observations for each in signals), self._zero_s)
        writer.add_frames(signals, self._zero_s)
        writer.sync()

    def _own(self, run_time_s: float) -> float:
        return max(run_time_s - self._zero_s, 0.0)  # NaN stays NaN

    def _own_rows(self, rows: Iterable[Event | Window | Episode]) -> list[tuple[object, ...]]:
        return [
            row._replace(start_s=self._own(row.start_s), end_s=self._own(row.end_s)) for row in rows
        ]

    def _write_record(self, latest: _Logged, notes: list[str]) -> None:
        source, facts = self._monitor.source, self._monitor.source.facts
        has_owner = latest.owned[-1] >= self._first_segment
        record = MonitorRecord(
            device=self._monitor.device,
            started_utc=self._started_utc,
            run_time_s=self._zero_s,
            run_id=self._run_id,
            input=InputFacts(
                name=source.name,
                codec=facts.codec,
                width_px=self._monitor.size_px[0] or None,
                height_px=self._monitor.size_px[1] or None,
                measurement_id=measurement_id(),
                measured_with=measured_with(self._monitor.tracker.source),
            ),
            notes=notes,
            settings=self._monitor.settings,
            profile=[
                segment.model_copy(update={"start_s": self._own(segment.start_s)})
                for segment in latest.segments[self._first_segment :]
            ],
            given_profile=self._monitor.given_profile if has_owner else None,
        )
        write_atomically(self.folder / files.MONITOR_RECORD, record.model_dump_json(indent=2))
        self._latest = latest


class ResultRecorder:
    """The sink that writes. If the disk fails, it starts a new folder when that works again."""

    def __init__(self, out: Path, monitor: Monitor, rollover_s: float) -> None:
        self._out, self._monitor, self._rollover_s = out.absolute(), monitor, rollover_s
        self._segments, self._segment_count = monitor.analyser.drivers.offline_segments(), 0
        self._standing: dict[int, Episode] = {}
        self._part: _ShiftFolder | None = None
        self._part_number, self._run_id = 0, uuid4().hex
        self._failure, self._failed_s = OSError(), -inf
        self._finishers: list[subprocess.Popen[bytes]] = []
        self.finished: Path | None = None
        """The last folder, once `close` has finished it."""
        self._worker = Worker("results", self._write, monitor.problems, 6000, gather_s=SYNC_S)

    def take(self, tick: Tick) -> None:
        """Queue the tick."""
        is_new_person = self._monitor.analyser.segment_count != self._segment_count
        if tick.messages or is_new_person:
            self._segments = self._monitor.analyser.drivers.offline_segments()
            self._segment_count = self._monitor.analyser.segment_count
        alerts, vehicle = tick.of_type("alert"), self._monitor.analyser.vehicle
        entry = _Logged(
            tick.time_s, tick.arrived_s, tick.update, alerts, tick.saved, vehicle, *self._segments
        )
        self._worker.put(entry, is_urgent=bool(alerts) or is_new_person)

    def close(self) -> None:
        """Finish the last folder. One that cannot be finished now is left for the next run."""
        if self._worker.close(timeout_s=_FINISHING_WAIT_S) and self._part:
            try:
                self._part.close()
                finishing.finish(self._part.folder, _FINISHING_WAIT_S)
            except (OSError, LidwatchError) as error:
                self._part.abandon()
                self._monitor.problems.report("results", error)
            else:
                if (self._part.folder / files.SUMMARY).exists():
                    self.finished = self._part.folder
        self._wait_for_finishers()

    def _write(self, entries: list[_Logged]) -> None:
        if entries[-1].arrived_s - self._failed_s < _RETRY_S:
            self._follow_episodes(entries)
            raise self._failure.with_traceback(None)
        try:
            for number, group in groupby(entries, self._part_number_of):
                self._add(number, list(group))
        except OSError as error:
            self._follow_episodes(entries)
            if self._part:
                self._part.abandon()
            self._part, self._failed_s = None, entries[-1].arrived_s
            self._failure = OSError(f"{self._out}: {error.strerror}. Nothing is being recorded.")
            raise self._failure from None

    def _part_number_of(self, entry: _Logged) -> int:
        # The run's last tick has no frame, and must not start a folder.
        return int(entry.time_s // self._rollover_s) if entry.update.signals else -1

    def _add(self, number: int, entries: list[_Logged]) -> None:
        if number >= 0 and (self._part is None or number != self._part_number):
            if self._part:
                self._part.close()
            self._part = _ShiftFolder(
                self._out, self._monitor, self._run_id, entries[0], [*self._standing.values()]
            )
            self._part_number = number
            self._finish_others()
            self._part.add(entries[1:])
        elif self._part:
            self._part.add(entries)
        self._follow_episodes(entries)

    def _follow_episodes(self, entries: list[_Logged]) -> None:
        """A new folder begins with the episodes that go on from the one before."""
        for episode in (episode for entry in entries for episode in entry.update.episodes):
            self._standing[episode.episode] = episode
            if not isnan(episode.end_s):
                del self._standing[episode.episode]

    def _finish_others(self) -> None:
        """In a process of its own, since a thread would hold Python's lock against the alarm."""
        self._finishers = [each for each in self._finishers if each.poll() is None]
        if finishing.abandoned_folders(self._out):
            command = [sys.executable, "-P", "-m", finishing.__name__, str(self._out)]
            # In a session of its own, so that Ctrl-C does not reach it.
            finisher = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
            self._finishers.append(finisher)

    def _wait_for_finishers(self) -> None:
        for finisher in self._finishers:
            try:
                finisher.wait(timeout=_FINISHING_WAIT_S)
            except subprocess.TimeoutExpired:
                finisher.kill()


def _new_folder(out: Path, name: str) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    while True:
        with suppress(FileExistsError):
            (folder := out / next(names)).mkdir()
            return folder
