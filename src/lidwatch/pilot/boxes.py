"""Finding the folders that monitors wrote, and opening each stretch of time once."""

import os
import shutil
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from pathlib import Path

from lidwatch.analysis.alerts import Episode
from lidwatch.analysis.corrections import Spans
from lidwatch.analysis.vehicle import VehicleChange
from lidwatch.errors import LidwatchError
from lidwatch.observation import Span
from lidwatch.pipeline.analysis import Progress, complete_draft
from lidwatch.pipeline.shifts import runs_of
from lidwatch.store import folder as files
from lidwatch.store.clips import CLIPS
from lidwatch.store.log import copy_sound_log
from lidwatch.store.pruned import PrunedFolder, read_pruned
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import MonitorRecord, read_record
from lidwatch.store.swap import complete_swap
from lidwatch.store.tables import read_columns, read_episodes, read_vehicle
from lidwatch.store.vehicle import parked_spans
from lidwatch.wording import natural_key

DAMAGE = (ArithmeticError, LookupError, ValueError)
"""What the analysis raises on a log whose bytes were scrambled."""
_RESULT_FILES = {files.OBSERVATIONS, files.ALERTS, files.SUMMARY}
_SEAM_S = 2.0  # folders that follow each other meet within this
_ROUNDING_SHARE = 0.01


@dataclass(eq=False)
class Shift:
    """What one monitor's folder holds."""

    copies: list[Path]
    """Each place where it was found, the fullest first."""
    result: StoredResult
    """For an unfinished folder, a finished copy in a scratch folder."""
    device: str
    started_at: datetime
    run_time_s: float
    episodes: list[Episode]
    unseen: list[Span]
    parked: list[Span]
    fixes: list[VehicleChange]
    """The vehicle's states that have a position."""

    @property
    def is_finished(self) -> bool:
        """Whether the monitor got to finish the folder."""
        return self.result.folder == self.copies[0]

    @property
    def run_id(self) -> str | None:
        """Folders of 0.1.0 have none."""
        return self.result.summary.input.run_id

    @property
    def duration_s(self) -> float:
        """Parked and lost time included."""
        return self.result.summary.totals.duration_s


@dataclass
class Fleet:
    """The shifts of all boxes."""

    runs: list[list[Shift]]
    """Each start of a monitor, with its shifts in order."""
    left_out: list[str]
    """What could not be used, and why."""

    @property
    def shifts(self) -> list[Shift]:
        """By box, and then by time."""
        return [shift for run in self.runs for shift in run]

    def missing_s(self) -> dict[str, float]:
        """By box, the time before or between a run's folders that none of them holds."""
        missing_s = defaultdict[str, float](float)
        for run in self.runs:
            ends_s = [0.0, *(shift.run_time_s + shift.duration_s for shift in run)]
            for shift, end_s in zip(run, ends_s, strict=False):
                if shift.run_time_s - end_s >= _SEAM_S:
                    missing_s[shift.device] += shift.run_time_s - end_s
        return missing_s

    def pruned(self) -> list[PrunedFolder]:
        """The folders that a box's quota deleted before they were collected."""
        held = {(shift.device, shift.started_at) for shift in self.shifts}
        outs = {copy.parent for shift in self.shifts for copy in shift.copies}
        deleted = {folder for out in outs for folder in read_pruned(out)}
        return [own for own in deleted if (own.device, own.started_utc) not in held]


def find_shifts(paths: Iterable[Path]) -> list[Path]:
    """The monitors' folders that `paths` are or hold, at any depth."""
    return [folder for folder in find_recorded(paths) if _is_shift(folder)]


def is_pilot(paths: Sequence[Path]) -> bool:
    """Whether `paths` hold monitors' folders, and neither are nor directly hold other results."""
    summaries = (
        own for path in paths for at in (".", "*") for own in path.glob(f"{at}/{files.SUMMARY}")
    )
    return all(_is_shift(own.parent) for own in summaries) and bool(find_shifts(paths))


def find_recorded(paths: Iterable[Path]) -> list[Path]:
    """Each folder in `paths` that has a result's files, or that cannot be looked into."""
    found, visited = list[Path](), set[Path]()
    for path in filter(Path.is_dir, paths):
        walk = os.walk(path, onerror=lambda bar: found.append(Path(bar.filename)), followlinks=True)
        for name, folders, names in walk:
            if (place := Path(name).resolve()) in visited:
                folders.clear()
                continue
            visited.add(place)
            folders[:] = sorted((own for own in folders if own[0] != "."), key=natural_key)
            if _RESULT_FILES.intersection(names):
                found.append(Path(name))
    return found


def open_fleet(paths: Iterable[Path], progress: Progress | None = None) -> Fleet:
    """Read the monitors' folders in `paths`. One that cannot be read is named and stops nothing."""
    folders, left_out = _recorded_in(list(paths)), list[str]()
    alike: dict[tuple[str, datetime, float], list[Shift]] = {}
    for done, folder in enumerate(folders):
        if progress:
            progress(done, len(folders))
        try:
            shift = _open_shift(folder)
        except LidwatchError as error:
            left_out.append(str(error))
        except OSError as error:
            left_out.append(f"{error.filename or folder}: {error.strerror}.")
        except DAMAGE:
            left_out.append(
                f"{folder}: its log holds values that no monitor writes. Copy it again."
            )
        else:
            alike.setdefault((shift.device, shift.started_at, shift.run_time_s), []).append(shift)
    if not alike:
        raise LidwatchError(f"No monitor's folder could be read. {left_out[0]}")
    shifts = {shift.result: shift for shift in map(_fullest, alike.values())}
    runs = [[shifts[result] for result in run] for run in runs_of(list(shifts))]
    runs.sort(key=lambda run: (natural_key(run[0].device), run[0].started_at))
    return Fleet(_with_unnamed_joined(runs), left_out)


def _with_unnamed_joined(runs: list[list[Shift]]) -> list[list[Shift]]:
    """0.1.0 gave runs no id, so its folder is of the run whose time it takes up."""
    joined = runs[:1]
    for run in runs[1:]:
        last, first = joined[-1][-1], run[0]
        gap_s = first.run_time_s - last.run_time_s - last.duration_s
        is_next = first.device == last.device and first.run_time_s and abs(gap_s) < _SEAM_S
        if is_next and not (first.run_id or last.run_id):
            joined[-1] += run
        else:
            joined.append(run)
    return joined


def _recorded_in(paths: list[Path]) -> list[Path]:
    for path in paths:
        if not path.is_dir():
            raise LidwatchError(f"{path}: there is no such folder. Check the path.")
    if not (folders := find_recorded(paths)):
        raise LidwatchError(
            f"{paths[0]}: it holds no monitor's folder. Give what `lidwatch monitor --out` wrote."
        )
    return folders


def _is_shift(folder: Path) -> bool:
    return os.path.isfile(folder / files.MONITOR_RECORD)  # noqa: PTH113 - Path's raises if barred


def _open_shift(folder: Path) -> Shift:
    if files.MONITOR_RECORD not in (path.name for path in folder.iterdir()):
        raise LidwatchError(f"{folder}: it lacks the {files.MONITOR_RECORD} of a monitor's folder.")
    complete_swap(folder)
    result = StoredResult(folder) if (folder / files.SUMMARY).exists() else _finished_copy(folder)
    facts, summary = result.summary.input, result.summary
    if facts.device is None or facts.started_at is None:
        raise LidwatchError(f"{folder / files.MONITOR_RECORD}: damaged. Copy it again.")
    columns = {"kind": str, "start_s": float, "end_s": float}
    events, vehicle = (
        read_columns(result.folder / files.EVENTS, columns),
        read_vehicle(result.folder),
    )
    shift = Shift(
        copies=[folder],
        result=result,
        device=facts.device,
        started_at=facts.started_at,
        run_time_s=facts.run_time_s,
        episodes=read_episodes(result.folder),
        unseen=[(start_s, end_s) for kind, start_s, end_s in events if kind == "unseen"],
        parked=parked_spans(vehicle, summary.settings.alerts, summary.totals.duration_s),
        fixes=[own for own in vehicle if isfinite(own.latitude_deg + own.longitude_deg)],
    )
    if shift.run_id and (name := _changed_table(shift)):
        raise LidwatchError(
            f"{folder / name}: it no longer holds all that the monitor recorded. Copy it again."
        )
    return shift


def _changed_table(shift: Shift) -> str | None:
    """One that lost rows would change the rates, or give a decision to another episode."""
    totals, parked = shift.result.summary.totals, Spans(shift.parked)
    counts = {(cause, kind): n for cause, own in totals.episodes.items() for kind, n in own.items()}
    is_counted = Counter((own.cause, own.kind) for own in shift.episodes) == counts
    if not (is_counted and (shift.copies[0] / files.EPISODES).exists()):
        return files.EPISODES
    if any(own.start_s > totals.duration_s + _SEAM_S for own in shift.episodes):
        return files.OBSERVATIONS
    if not shift.is_finished:  # its totals came from these same tables
        alerts = read_columns(shift.result.folder / files.ALERTS, {"episode": int})
        if {number for (number,) in alerts} - {own.episode for own in shift.episodes}:
            return files.EPISODES
    slack_s = _SEAM_S + _ROUNDING_SHARE * totals.duration_s
    if abs(parked.overlap_s(0, totals.duration_s) - totals.parked_s) > slack_s:
        return files.VEHICLE
    unseen_s = sum(end - start - parked.overlap_s(start, end) for start, end in shift.unseen)
    return None if abs(unseen_s - sum(totals.unseen_s.values())) <= slack_s else files.EVENTS


def _finished_copy(folder: Path) -> StoredResult:
    """The folder itself is left alone, as it may be read-only or still being written."""
    record = read_record(folder / files.MONITOR_RECORD, MonitorRecord)
    placed = record.model_copy(update={"input": record.placed(record.input)})
    with ExitStack() as cleanup:
        out = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lidwatch-")))
        scratch = out / "shift"
        try:
            copy_sound_log(folder, scratch)
            complete_draft(scratch, placed, report=False)
        except LidwatchError as error:
            raise LidwatchError(str(error).replace(str(scratch), str(folder))) from error
        # Laid out as on the box, since half a line in the original's tables hides its clips.
        shutil.copyfile(folder / files.MONITOR_RECORD, scratch / files.MONITOR_RECORD)
        with suppress(OSError):  # Windows lets few users make links
            (out / CLIPS).symlink_to(folder.resolve().parent / CLIPS, target_is_directory=True)
        result = StoredResult(scratch)
        weakref.finalize(result, cleanup.pop_all().close)
    return result


def _fullest(alike: list[Shift]) -> Shift:
    """A folder that was collected while it was being written is shorter than its later copy."""
    alike.sort(key=lambda shift: (-shift.duration_s, not shift.is_finished))
    alike[0].copies = [shift.copies[0] for shift in alike]
    return alike[0]
