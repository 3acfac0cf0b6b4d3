"""BIDS tables, and others with a row for each trial and plainly named columns."""

import re
from collections.abc import Container, Sequence

import numpy as np
import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.observation import Floats
from lidwatch.sources.tables import Table, column_key
from lidwatch.study.logs.log import ANTICIPATION_MS, Task, flags, milliseconds, ratings, trial_rows

_RT_STEMS = ("response_time", "responsetime", "reaction_time", "reactiontime", "rt")
_RT = tuple(stem + unit for stem in _RT_STEMS for unit in ("", "_ms", "_s"))
_ONSET = ("onset", "onset_s", "time_s")
_CONDITION = ("condition", "trial_type", "congruency")
_CORRECT = ("correct", "accuracy", "acc", "is_correct")
_STROOP = {"congruent", "incongruent", "neutral"}
_IS_TARGET = {"go": True, "target": True, "nogo": False, "nontarget": False}
_SECONDS_UNDER = 31.0  # no median reaction is this long in seconds, or this short in milliseconds
_SLOWEST_PVT_MEDIAN_MS = 1000
_ANSWER_COLUMN = re.compile(r"(resp(onse)?|key|button|choice)_?(num|cat|keys?|press(ed)?)?")
_CHOICE_SHARE = 0.2  # in a one-key task, hardly an answer differs from the usual one


def is_header(keys: list[str]) -> bool:
    """Whether these columns hold reaction times or ratings."""
    is_bare = "response" in keys and ("trial" in keys or "trail" in keys)
    # One word of a title is no header.
    is_title = len(keys) > 1 and not any(key in keys for key in (*_ONSET, "trial", "trail"))
    named = _first_of(keys, (*_RT, "kss"))
    return is_bare or (named is not None and not (is_title and named in ("rt", "kss")))


def read(table: Table, task: Task | None) -> tuple[Task, pl.DataFrame]:
    """The rows, and the task that their conditions point to unless `task` says."""
    onset = _first_of(table.keys, _ONSET)
    onset_s = table.numbers(onset) if onset else np.full(len(table), np.nan)
    if task == "kss" or (_first_of(table.keys, _RT) is None and "kss" in table):
        return "kss", trial_rows(onset_s, rating=ratings(table, "kss")).drop_nans("rating")
    rows = trial_rows(onset_s, rt_ms=_reaction_times_ms(table))
    column = _first_of(table.keys, _CONDITION)
    kinds = table.texts(column).str.to_lowercase().str.replace_all(r"[\W_]", "") if column else None
    task = task or _task_of(table, kinds, rows)
    if task not in ("stroop", "gonogo"):
        return task, rows
    if kinds is None:
        raise LidwatchError(f"{table.path}: it has no column trial_type or condition. Add one.")
    # These tasks' programs write 0 for no response.
    rt_ms = np.where(rows["rt_ms"].to_numpy() > 0, rows["rt_ms"].to_numpy(), np.nan)
    if task == "stroop":
        correct = _first_of(table.keys, _CORRECT)
        if correct is None:
            raise LidwatchError(f"{table.path}: it has no column correct. Add one, of 1 and 0.")
        rows = trial_rows(onset_s, rt_ms=rt_ms, is_correct=flags(table, correct))
        return task, rows.with_columns(condition=kinds).filter(kinds.is_in(_STROOP))
    rows = trial_rows(onset_s, rt_ms=rt_ms, is_early=rt_ms < ANTICIPATION_MS)
    rows = rows.with_columns(
        is_target=kinds.replace_strict(_IS_TARGET, default=None, return_dtype=pl.Boolean)
    ).drop_nulls("is_target")
    return task, rows.with_columns(half=1 + (pl.int_range(pl.len()) >= pl.len() / 2))


def _first_of(keys: Container[str], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in keys), None)


def _reaction_times_ms(table: Table) -> Floats:
    name = _first_of(table.keys, _RT) or "response"
    values = table.numbers(name)
    given = values[values > 0]
    if not len(given):
        raise LidwatchError(f"{table.path}: {name} has no reaction times. Check the export.")
    # BIDS asks for seconds, but published tables have milliseconds under the same name.
    is_seconds = name.endswith("_s") or (
        not name.endswith("_ms") and np.median(given) < _SECONDS_UNDER
    )
    if is_seconds and name == "response":
        raise LidwatchError(f"{table.path}: it has no column response_time. Add or rename one.")
    if is_seconds:
        return np.round(values * 1000, 6)
    return milliseconds(table, name) if np.median(given % 1) == 0 else values


def _task_of(table: Table, kinds: pl.Series | None, rows: pl.DataFrame) -> Task:
    present = set() if kinds is None else set(kinds)
    if "incongruent" in present:
        return "stroop"
    if present & {"nogo", "nontarget"}:
        return "gonogo"
    name = column_key(table.path.stem)
    if re.search(r"(^|_)pvt_?b(_|$)", name):
        return "pvt_b"
    if re.search(r"(^|_)task_srt(_|$)", name):
        return "srt"
    if not re.search("pvt|vigilance", name) and (sign := _sign_of_another_task(table, kinds, rows)):
        raise LidwatchError(
            f"{table.path}: it is of no task that lidwatch knows, as {sign}. "
            "If it is one after all, name it with --task."
        )
    return "pvt"


def _sign_of_another_task(table: Table, kinds: pl.Series | None, rows: pl.DataFrame) -> str | None:
    """Why a table of reaction times is not a PVT, which has one stimulus and one quick answer."""
    is_answered = rows["rt_ms"].fill_nan(0) > 0
    if named := re.search(r"_task-([^\W_]+)", table.path.name):
        return f"its name says that the task is {named[1]!r}"
    if "subnum" in table:
        return "it has the columns of another of PEBL's tests"
    if kinds is not None and kinds.filter(is_answered).n_unique() > 1:
        return "its trials are of several kinds"
    for key in filter(_ANSWER_COLUMN.fullmatch, table.keys if _first_of(table.keys, _RT) else ()):
        counts = table.texts(key).filter(is_answered).unique_counts().to_numpy()
        if counts.max() < (1 - _CHOICE_SHARE) * counts.sum():
            return f"{key} holds a choice between answers"
    median_ms = np.median(rows["rt_ms"].filter(is_answered).to_numpy())
    if median_ms > _SLOWEST_PVT_MEDIAN_MS:
        return f"its median reaction of {median_ms:.0f} ms is too slow for a PVT"
    return None
