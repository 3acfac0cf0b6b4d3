"""Telling a log's layout from its content."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.sources.tables import NoHeaderError, Table, column_key, read_table
from lidwatch.storage import read_table_text
from lidwatch.study.logs import driving, liege, own, pebl, plain
from lidwatch.study.logs.completeness import with_shortfalls
from lidwatch.study.logs.driving import DriveOptions
from lidwatch.study.logs.log import LogLayout, NothingToScoreError, Task, TaskLog

_MAX_TRIAL_LOG_BYTES = 20_000_000  # anything larger can only be a drive
_ONE_KEY_TASKS = {"pvt", "pvt_b", "srt"}
_WANTED = (
    "the columns of a lidwatch, PEBL or BIDS log (see docs/study.md); name a simulator's with "
    "--time-column, --lane-column and --steering-column"
)


def read_log(
    path: Path, task: Task | None = None, run: int | None = None, drive: DriveOptions | None = None
) -> TaskLog:
    """The log at `path`. `task` says what its content cannot; `run` picks one of several."""
    if not path.is_file():
        raise LidwatchError(f"{path}: no such file. Check the path.")
    log = _read(path, task, run, drive or DriveOptions())
    if log.rows.is_empty():
        raise NothingToScoreError(path, "it has no trials, or only those for practice")
    if task and task != log.task and not {task, log.task} <= _ONE_KEY_TASKS:
        raise LidwatchError(f"{path}: it is a log of {log.task}, not {task}. Leave the task out.")
    return with_shortfalls(replace(log, task=task or log.task))


def _read(path: Path, task: Task | None, run: int | None, drive: DriveOptions) -> TaskLog:
    is_text = path.suffix.lower() != ".xlsx" and path.stat().st_size <= _MAX_TRIAL_LOG_BYTES
    text = read_table_text(path, _MAX_TRIAL_LOG_BYTES) if is_text else ""
    if liege.is_liege(text):
        return liege.read(path, text)
    table = _without_repeated_headers(_table(path, text, drive)).without_units_row()
    if not len(table):
        raise NothingToScoreError(path, "it has a header but no trials")
    if own.KEYS.issubset(table.keys):
        return own.read(table)
    if layout := _pebl_layout(table.keys):
        found, rows = layout.read(_one_run(table, run))
        return TaskLog(found, layout.name, rows)
    if drive.is_header(table.keys):
        return driving.read(table, drive)
    found, rows = plain.read(table, task)
    return TaskLog(found, "BIDS", rows)


def _table(path: Path, text: str, drive: DriveOptions) -> Table:
    def is_header(keys: list[str]) -> bool:
        return bool(
            own.KEYS.issubset(keys)
            or _pebl_layout(keys)
            or drive.is_header(keys)
            or plain.is_header(keys)
        )

    try:
        return read_table(path, is_header, _WANTED)
    except NoHeaderError:
        for line in text[:5000].splitlines():
            cells = line.replace(",", " ").replace(";", " ").split()
            if names := pebl.columns_without_header(list(map(column_key, cells))):
                return read_table(
                    path, lambda keys: bool(pebl.columns_without_header(keys)), _WANTED, names=names
                )
        raise


def _pebl_layout(keys: list[str]) -> LogLayout | None:
    return next((layout for layout in pebl.LAYOUTS if layout.keys.issubset(keys)), None)


def _without_repeated_headers(table: Table) -> Table:
    is_header = pl.all_horizontal(
        pl.nth(at).str.strip_chars().str.to_lowercase().eq_missing(key)
        for at, key in enumerate(table.keys[:3])
    )
    return replace(table, cells=table.cells.filter(~is_header))


def _one_run(table: Table, run: int | None) -> Table:
    numbers = pebl.run_numbers(table)
    if run is None and numbers[-1] > 1:
        raise table.error(
            (numbers == 2).argmax(),
            f"another run starts here, and the file holds {numbers[-1]}",
            "Choose one with --run, or in a sheet with the column run.",
        )
    if not 1 <= (run or 1) <= numbers[-1]:
        raise LidwatchError(f"{table.path}: it has no run {run}. Choose from 1 to {numbers[-1]}.")
    return replace(table, cells=table.cells.filter(numbers == (run or 1)))
