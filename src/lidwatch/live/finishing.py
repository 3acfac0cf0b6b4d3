"""Turning the folder that a monitor wrote into a finished result, even after a power cut.

As `python -m lidwatch.live.finishing DIR`, it finishes every folder in DIR that no monitor has.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.scorer import Scorer
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.errors import LidwatchError
from lidwatch.observation import Observations
from lidwatch.pipeline.analysis import summarise, write_measures
from lidwatch.settings import Settings, explain
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.log import StoredObservations
from lidwatch.store.publishing import publishing
from lidwatch.store.writer import ResultWriter

RUN_RECORD = "monitor.json"
_LOCK = ".recording"
CUT_SHORT = "The monitor was cut off without warning, so the last seconds may be missing."


class RunRecord(BaseModel):
    """monitor.json: where a folder lies in its run, and all that finishing it needs."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    device: str
    started_utc: str
    """The wall clock at this folder's time 0."""
    run_time_s: float
    """The run's `time_s`, which messages carry, at this folder's time 0."""
    input: files.InputFacts
    notes: list[str]
    settings: Settings
    profile: list[ProfileSegment]
    given_profile: Profile | None


def recording_lock(folder: Path, wait_s: float = 0) -> BaseFileLock:
    """Held by whoever writes or finishes `folder`. A process that dies lets go of it."""
    return FileLock(folder / _LOCK, timeout=wait_s, thread_local=False)


def abandoned_folders(out: Path) -> list[Path]:
    """The monitors' folders in `out` that have no summary, and nobody at work on them."""
    abandoned = []
    for record in sorted(out.glob(f"*/{RUN_RECORD}")):
        if not (record.parent / files.SUMMARY).exists():
            with suppress(OSError), recording_lock(record.parent):  # Timeout is an OSError
                abandoned.append(record.parent)
    return abandoned


def finish(folder: Path, wait_s: float = 0) -> None:
    """Score the observations with hindsight, as `analyze` does, and keep the alerts as they
    sounded. A folder that someone else still has after `wait_s` is left alone."""
    with suppress(Timeout), recording_lock(folder, wait_s):
        if not (folder / files.SUMMARY).exists():
            _rescore(folder, _read_record(folder))
        with suppress(OSError):  # Windows will not remove an open file
            (folder / _LOCK).unlink()


def _read_record(folder: Path) -> RunRecord:
    try:
        return RunRecord.model_validate_json((folder / RUN_RECORD).read_bytes())
    except ValidationError as error:
        raise LidwatchError(
            f"{folder / RUN_RECORD}: damaged, or from a newer lidwatch ({explain(error)})."
        ) from error


def _rescore(folder: Path, record: RunRecord) -> None:
    from lidwatch.output.report import write_report

    stored = StoredObservations(folder / files.OBSERVATIONS)
    scorer = Scorer(record.settings, stored.source, hindsight=record.profile)
    alerts = (folder / files.ALERTS).read_bytes()
    whole_lines = alerts[: alerts.rfind(b"\n") + 1]
    with publishing(folder) as draft:
        with ResultWriter(draft, stored.source) as writer:
            for block in _sound_blocks(stored):
                writer.add_observations(block)
            writer.sync()
            write_measures(StoredObservations(draft / files.OBSERVATIONS), scorer, writer)
            writer.sync()
        write_atomically(draft / files.ALERTS, whole_lines)
        writer.count_alerts(files.read_rows(draft / files.ALERTS, Alert))
        summary = summarise(writer, scorer, record.settings, record.input, record.notes)
        summary = summary.model_copy(update={"given_profile": record.given_profile})
        write_report(draft, summary)
        write_atomically(draft / files.SUMMARY, summary.model_dump_json(indent=2) + "\n")


def _sound_blocks(stored: StoredObservations) -> Iterator[Observations]:
    """A power cut can leave zeros at a file's end, which would read as shut eyes."""
    last_s = -1.0
    for block in stored.blocks():
        is_rising = np.diff(block["time_s"], prepend=last_s) > 0
        if not is_rising.all():
            yield block[: is_rising.argmin()]
            return
        last_s = block["time_s"][-1]
        yield block


def _finish_all(out: Path) -> None:
    if sys.platform != "win32":
        os.nice(19)
    for folder in abandoned_folders(out):
        try:
            finish(folder, wait_s=1)
        except (LidwatchError, OSError) as error:
            print(f"lidwatch: {folder} stays unfinished: {error}", file=sys.stderr)


if __name__ == "__main__":
    _finish_all(Path(sys.argv[1]))
