"""The logs of `lidwatch study run`: a CSV file for each task, with a row for each trial."""

from dataclasses import replace

import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.sources.tables import Table
from lidwatch.study.logs.log import (
    ANTICIPATION_MS,
    NothingToScoreError,
    TaskLog,
    flags,
    ratings,
    task_named,
    trial_rows,
)
from lidwatch.wording import counted

FORMAT_VERSION = 1
KEYS = frozenset({"format_version", "task", "onset_s", "focus_lost"})


def read(table: Table) -> TaskLog:
    """The trials that count: not practice, and not while the page was out of focus."""
    if not table.texts("focus_lost")[-1]:  # the power failed while this row was written
        table = replace(table, cells=table.cells[:-1])
    if not len(table):
        raise NothingToScoreError(table.path, "it stopped in its first trial")
    if (table.numbers("format_version") > FORMAT_VERSION).any():
        raise LidwatchError(f"{table.path}: written by a newer lidwatch. Upgrade to read it.")
    try:
        task = task_named(table.texts("task")[0])
    except LidwatchError as error:
        raise LidwatchError(f"{table.path}: {error}") from error
    onset_s = table.numbers("onset_s")
    if task == "kss":
        return TaskLog(task, "lidwatch", trial_rows(onset_s, rating=ratings(table, "response")))
    rows = trial_rows(onset_s, rt_ms=table.numbers("rt_ms"))
    if task == "stroop":
        is_correct = table.texts("response") == table.texts("answer")
        rows = rows.with_columns(condition=table.texts("condition"), is_correct=is_correct)
    elif task == "gonogo":
        rows = rows.with_columns(
            is_target=table.texts("condition") == "go",
            is_early=pl.col("rt_ms") < ANTICIPATION_MS,
            half=pl.Series(table.numbers("block")),
        )
    is_test, is_lost = table.numbers("block") > 0, flags(table, "focus_lost")
    kept = rows.filter(is_test & ~is_lost).sort("onset_s")
    if not is_test.any():
        raise NothingToScoreError(
            table.path, f"it stopped in practice, after {counted(len(table), 'trial')}"
        )
    if kept.is_empty():
        raise NothingToScoreError(table.path, "the page was out of focus in every trial")
    return TaskLog(
        task,
        "lidwatch",
        kept,
        left_out=int((is_test & is_lost).sum()),
        done_share=float(table.numbers("done_share").max()) if "done_share" in table else None,
    )
