"""One run of one task, whatever wrote it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import nan
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lidwatch.errors import LidwatchError
from lidwatch.observation import Flags, Floats
from lidwatch.sources.tables import Table, column_key

Task = Literal["pvt", "pvt_b", "srt", "stroop", "gonogo", "kss", "drive"]
TASK_NAMES: dict[Task, str] = {
    "pvt": "PVT",
    "pvt_b": "brief PVT",
    "srt": "simple reaction test",
    "stroop": "Stroop test",
    "gonogo": "go/no-go test",
    "kss": "sleepiness rating",
    "drive": "drive",
}
EARLY_MS = -1.0
"""The reaction time of a response that came before its stimulus."""
TIME_OUT_MS = 30_000
ANTICIPATION_MS = 150
"""A choice made sooner than this was not made on the stimulus."""
_YES, _NO = ("1", "1.0", "y", "yes", "true", "correct"), ("0", "0.0", "n", "no", "false")
# A PVT waits 10 s, and again after a false start. A slower task is judged by its own pace.
_BREAK_S, _BREAK_IN_USUAL_WAITS = 20.0, 2.5


class NothingToScoreError(LidwatchError):
    """A log is sound, but none of its trials count."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: there is nothing to score, as {cause}. Run the task again.")
        self.cause = cause


@dataclass(frozen=True)
class TaskLog:
    """A row for each trial, rating or sample. NaN is unknown, or no response.

    Every task has `onset_s`, on the log's own clock. Timed tasks have `rt_ms`. The Stroop adds
    `condition` and `is_correct`; the go/no-go `is_target`, `is_early` and `half`; the scale has
    `rating`; and a drive `step_s`, `lane_m`, `lane`, `reversals` and `fine_reversals`.
    """

    task: Task
    layout: str
    rows: pl.DataFrame
    start_s: float | None = None
    """When the task began, if the log says. Otherwise it is the first onset."""
    left_out: int = 0
    """Trials during which the page was not in focus."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what is amiss with this run. They name the task, but not the file."""
    done_share: float | None = None
    """How much of the planned task was done, if the log says."""
    is_cut: bool = False
    """So much is missing that its counts cannot be compared with a whole task's."""
    is_too_short: bool = False
    """The whole log, of which this may be a part, is too little to stand for the task."""

    @property
    def span_s(self) -> tuple[float, float] | None:
        """From the start to the last stimulus, if every row has a time."""
        onsets_s = self.rows["onset_s"].to_numpy()
        if np.isnan(onsets_s).any():
            return None
        return float(onsets_s.min()) if self.start_s is None else self.start_s, onsets_s.max()

    @property
    def stretches_s(self) -> list[tuple[float, float]]:
        """`span_s` without the breaks, each of which runs from a response to the next stimulus."""
        if self.rows.is_empty() or (span_s := self.span_s) is None:
            return []
        rows = self.rows.sort("onset_s")
        onsets_s = ends_s = rows["onset_s"].to_numpy()
        if "rt_ms" in rows.columns:
            # In a PVT, a trial with no time may be one that was slept through.
            unanswered_ms = TIME_OUT_MS if self.task in ("pvt", "pvt_b") else 0
            rt_ms = np.nan_to_num(rows["rt_ms"].to_numpy(), nan=unanswered_ms)
            ends_s = onsets_s + np.maximum(rt_ms, 0) / 1000
        waits_s = onsets_s[1:] - ends_s[:-1]
        usual_s = float(np.median(waits_s)) if len(waits_s) else 0.0
        breaks = np.flatnonzero(waits_s > max(_BREAK_S, _BREAK_IN_USUAL_WAITS * usual_s))
        starts_s = [span_s[0], *onsets_s[breaks + 1].tolist()]
        return list(zip(starts_s, [*ends_s[breaks].tolist(), float(span_s[1])], strict=True))

    @property
    def time_on_task_s(self) -> float:
        """The length of `stretches_s`, or NaN if the log has no times."""
        stretches_s = self.stretches_s
        return sum(end_s - start_s for start_s, end_s in stretches_s) if stretches_s else nan

    def between(self, start_s: float, end_s: float) -> Self:
        """The rows whose onset is from `start_s` and before `end_s`."""
        onsets_s = self.rows["onset_s"].to_numpy()
        rows = self.rows.filter((onsets_s >= start_s) & (onsets_s < end_s))
        return replace(self, rows=rows, is_cut=False)


class LogLayout(NamedTuple):
    """A way of writing a log: the columns that tell it from the others, and its reader."""

    name: str
    keys: frozenset[str]
    read: Callable[[Table], tuple[Task, pl.DataFrame]]


def trial_rows(onset_s: ArrayLike, **columns: ArrayLike) -> pl.DataFrame:
    """A log's rows. One value stands for a whole column."""
    arrays = np.broadcast_arrays(*map(np.asarray, (onset_s, *columns.values())))
    return pl.DataFrame(dict(zip(("onset_s", *columns), map(np.array, arrays), strict=True)))


def flags(table: Table, name: str) -> Flags:
    """A column of yes and no, in any usual spelling. An empty cell is no."""
    words = table.texts(name).str.to_lowercase()
    if (wrong := (~words.is_in([*_YES, *_NO, "incorrect", "n/a", ""])).arg_true()).len():
        raise table.error(wrong[0], f"{name} is {words[wrong[0]][:40]!r}", "Write 1 or 0.")
    return words.is_in(_YES).to_numpy()


def milliseconds(table: Table, name: str) -> Floats:
    """A column of whole milliseconds, in which a mark as in `1.250` can only be of thousands."""
    values = table.numbers(name)
    is_grouped = table.texts(name).str.contains(r"^-?[1-9]\d{0,2}[.,]\d{3}$").to_numpy()
    is_grouped = is_grouped & (np.abs(values) < 1000)  # and not read as thousands already
    is_whole = not (values[~is_grouped] % 1 > 0).any()
    return np.where(is_grouped & is_whole, np.round(values * 1000), values)


def ratings(table: Table, name: str) -> Floats:
    """A column of Karolinska ratings."""
    values = table.numbers(name)
    if (is_wrong := (values < 1) | (values > 9)).any():
        cause = f"{name} is {values[is_wrong][0]:g}"
        raise table.error(is_wrong.argmax(), cause, "The Karolinska scale runs from 1 to 9.")
    return values


def task_named(name: str) -> Task:
    """The task that a user means by `name`, such as `PVT-B` or `go/no-go`."""
    for task in get_args(Task):
        if column_key(name).replace("_", "") == task.replace("_", ""):
            return task  # type: ignore[no-any-return]
    names = ", ".join(task.replace("_", "-") for task in get_args(Task))
    raise LidwatchError(f"There is no task {name!r}. Choose from: {names}.")
