"""PEBL's logs, present and 2010. Their times are milliseconds from the program's start."""

from dataclasses import replace

import numpy as np
import polars as pl

from lidwatch.observation import Flags
from lidwatch.sources.tables import Table
from lidwatch.study.logs.log import (
    EARLY_MS,
    LogLayout,
    Task,
    flags,
    milliseconds,
    ratings,
    trial_rows,
)

_FIXATION_MS = 400
_TOAV_HALF = 320
_COLOURS = ("red", "green", "blue", "yellow", "black")
_SRT_2010 = ("subnum", "block", "trial", "time0", "delay", "delay2", "rt", "resp1", "resp2")
_STROOP_2010 = (
    *("sub", "block", "trial", "type", "colorresp", "cond", "cond2", "shade", "word", "resp"),
    *("corr", "respnum", "start", "rt"),
)
_RUN_CLOCKS = ("abstime", "time0", "time", "start")


def columns_without_header(keys: list[str]) -> tuple[str, ...] | None:
    """The columns' names, if `keys` are the cells of a row that PEBL wrote with no header."""
    if len(keys) == len(_SRT_2010) and all(key.isdigit() for key in keys[1:7]):
        return _SRT_2010 if not keys[7].isdigit() else None
    if len(keys) == len(_STROOP_2010) and keys[7] in _COLOURS and keys[-1].isdigit():
        return _STROOP_2010
    return None


def run_numbers(table: Table) -> np.ndarray:
    """Each row's run, from 1. PEBL appends to a log when a subject code is used again."""
    clock = next((name for name in _RUN_CLOCKS if name in table), None)
    if clock is None:
        return np.ones(len(table), int)
    times_ms = milliseconds(table, clock)
    if np.isnan(times_ms).any():
        raise table.error(np.isnan(times_ms).argmax(), f"{clock} is empty", "Delete the row.")
    codes = table.texts("sub" if "sub" in table else "subnum").to_numpy()
    starts = (np.diff(times_ms) < 0) | (codes[1:] != codes[:-1])
    return np.cumsum([True, *starts])


def _pvt(table: Table) -> tuple[Task, pl.DataFrame]:
    onset_ms = milliseconds(table, "abstime") + _FIXATION_MS + table.numbers("isi")
    return "pvt", trial_rows(onset_ms / 1000, rt_ms=milliseconds(table, "rt"))


def _srt(table: Table) -> tuple[Task, pl.DataFrame]:
    has_waited = table.texts("resp1").str.contains("(?i)no.?response|timeout|^$").to_numpy()
    onset_ms = milliseconds(table, "time0") + milliseconds(table, "delay")
    rt_ms = np.where(has_waited, milliseconds(table, "rt"), EARLY_MS)
    return "srt", trial_rows(onset_ms / 1000, rt_ms=rt_ms)


def _toav(table: Table) -> tuple[Task, pl.DataFrame]:
    # A run that was broken off after the change of pace still has that change at trial 320.
    second_half = _TOAV_HALF if _TOAV_HALF < len(table) < 2 * _TOAV_HALF else len(table) / 2
    return "gonogo", trial_rows(
        milliseconds(table, "time") / 1000,
        rt_ms=np.where(flags(table, "responded"), milliseconds(table, "rt"), np.nan),
        is_target=flags(table, "targ"),
        is_early=flags(table, "toofast"),
        half=1 + (np.arange(len(table)) >= second_half),
    )


def _stroop_rows(
    table: Table, clock: str, rt_ms: np.ndarray, condition: pl.Series, is_correct: Flags
) -> pl.DataFrame:
    rows = trial_rows(milliseconds(table, clock) / 1000, rt_ms=rt_ms, is_correct=is_correct)
    return rows.with_columns(condition=condition)


def _conditions(table: Table, name: str, meanings: dict[str, str]) -> pl.Series:
    codes = table.texts(name).str.to_lowercase()
    if (wrong := (~codes.is_in(list(meanings))).arg_true()).len():
        cause = f"{name} is {codes[wrong[0]][:40]!r}"
        raise table.error(wrong[0], cause, f"PEBL writes one of: {', '.join(meanings)}.")
    return codes.replace(meanings)


def _after_practice(table: Table) -> Table:
    """The Victoria Stroop names its practice in `part`, the others in `block`."""
    is_practice = table.texts("part" if "part" in table else "block").str.contains(
        "(?i)^(practice|0$)"
    )
    return replace(table, cells=table.cells.filter(~is_practice))


def _stroop(table: Table) -> tuple[Task, pl.DataFrame]:
    table = _after_practice(table)
    condition = _conditions(table, "cond", {"c": "congruent", "i": "incongruent", "n": "neutral"})
    # A time-out keeps a reaction time.
    rt_ms = np.where(flags(table, "responded"), milliseconds(table, "rt"), np.nan)
    rows = _stroop_rows(table, "abstime", rt_ms, condition, flags(table, "correct"))
    return "stroop", rows.filter(table.numbers("trial") >= 0)


def _stroop_2010(table: Table) -> tuple[Task, pl.DataFrame]:
    condition = _conditions(table, "cond2", {"1": "congruent", "2": "incongruent", "3": "neutral"})
    rows = _stroop_rows(table, "start", milliseconds(table, "rt"), condition, flags(table, "corr"))
    # Type 1 is practice or reading the word; a wrong answer is followed by further tries.
    return "stroop", rows.filter((table.numbers("type") == 2) & (table.numbers("respnum") == 1))


def _victoria(table: Table) -> tuple[Task, pl.DataFrame]:
    table = _after_practice(table)
    condition = _conditions(table, "part", {"d": "dots", "w": "neutral", "c": "incongruent"})
    rt_ms = milliseconds(table, "trialtime")
    rows = _stroop_rows(table, "time0", rt_ms, condition, flags(table, "correct"))
    return "stroop", rows.unique("onset_s", keep="first", maintain_order=True)


def _tiredness(table: Table) -> tuple[Task, pl.DataFrame]:
    return "kss", trial_rows(np.nan, rating=ratings(table, "kss"))


LAYOUTS = (
    LogLayout("PEBL ppvt", frozenset({"sub", "isi", "abstime", "rt"}), _pvt),
    LogLayout("PEBL srt", frozenset({"subnum", "time0", "delay", "rt", "resp1"}), _srt),
    LogLayout("PEBL toav", frozenset({"sub", "targ", "responded", "time", "rt"}), _toav),
    LogLayout("PEBL Stroop", frozenset({"subnum", "cond", "responded", "abstime", "rt"}), _stroop),
    LogLayout("PEBL 2010 Stroop", frozenset({"sub", "cond2", "respnum", "rt"}), _stroop_2010),
    LogLayout("PEBL Victoria Stroop", frozenset({"subnum", "part", "trialtime"}), _victoria),
    LogLayout("PEBL tiredness", frozenset({"subnum", "kss", "ksstime"}), _tiredness),
)
