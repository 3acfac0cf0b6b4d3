"""What the page sends, kept in the session's logs. Each row is on the disk before it is told so."""

import csv
import io
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from lidwatch.errors import LidwatchError
from lidwatch.study.logs.own import FORMAT_VERSION
from lidwatch.study.session.journal import log_name
from lidwatch.study.session.plan import Step

FOCUS, SET_ASIDE = "focus.csv", "set-aside.csv"
_DIGITS = 4
Place = Annotated[int, Field(ge=0)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Answer(_Message):
    """What the page reports of one trial."""

    step: Place
    trial: Place
    onset_s: float
    """When the stimulus reached the screen, or would have; for a rating, when it was given."""
    rt_ms: float | None
    response: (
        Literal["", "space", "red", "green", "blue", "yellow"] | Annotated[int, Field(ge=1, le=9)]
    )
    frame_ms: float | None
    """The time between the two display frames around the onset."""
    elapsed_ms: float
    """The time on this task so far, without pauses."""
    focus_lost: bool


class FocusChange(_Message):
    """The page gained or lost the keyboard or the screen."""

    time_s: float
    has_focus: bool


class Progress(BaseModel):
    """Where a step goes on, if the page is opened again."""

    trial: int = 0
    elapsed_ms: float = 0


class AnswerLogs:
    """Appends to a session's logs, from any thread. A message sent twice is kept once."""

    def __init__(self, folder: Path, plan: list[Step]) -> None:
        self.folder, self.plan = folder, plan
        self.progress = [Progress() for _ in plan]
        self._onsets_s: dict[tuple[int, int], float] = {}
        self._lock = threading.Lock()
        for place, step in enumerate(plan):
            rows = self._recover(log_name(place, step.task), "trial", "onset_s", "elapsed_ms")
            for trial, onset_s, elapsed_ms in rows:
                self._note(place, int(trial) - 1, onset_s, elapsed_ms)
        self._set_aside = set(self._recover(SET_ASIDE, "step", "trial", "onset_s"))
        self._focus_changes = set(self._recover(FOCUS, "time_s", "has_focus"))

    @property
    def last_time_s(self) -> float:
        """The latest time in any log, or 0."""
        return max([0, *self._onsets_s.values(), *(time_s for time_s, _ in self._focus_changes)])

    @property
    def unfinished_place(self) -> int | None:
        """The first step that is not done."""
        steps = enumerate(zip(self.plan, self.progress, strict=True))
        return next(
            (at for at, (step, own) in steps if step.done_share(own.trial, own.elapsed_ms) < 1),
            None,
        )

    def add_answer(self, answer: Answer) -> bool:
        """Save a trial, and tell whether it counts. If it has another answer, this is set aside.

        Raises `IndexError` for a trial that the plan does not have.
        """
        step, onset_s = self.plan[answer.step], round(answer.onset_s, _DIGITS)
        row = {
            "task": step.task,
            "trial": answer.trial + 1,
            **step.trials[answer.trial].model_dump(),
            **answer.model_dump(exclude={"step", "trial", "focus_lost"}),
            "done_share": step.done_share(answer.trial + 1, answer.elapsed_ms),
            "focus_lost": answer.focus_lost,
        }
        with self._lock:
            if (answer.step, answer.trial) not in self._onsets_s:
                self._append(log_name(answer.step, step.task), row)
                self._note(answer.step, answer.trial, onset_s, answer.elapsed_ms)
            if self._onsets_s[answer.step, answer.trial] == onset_s:
                return True
            if (key := (answer.step + 1, answer.trial + 1, onset_s)) not in self._set_aside:
                self._append(SET_ASIDE, {"step": answer.step + 1} | row)
                self._set_aside.add(key)
            return False

    def add_focus_change(self, change: FocusChange) -> None:
        """Save a change of focus."""
        key = (round(change.time_s, _DIGITS), change.has_focus)
        with self._lock:
            if key not in self._focus_changes:
                self._append(FOCUS, change.model_dump())
                self._focus_changes.add(key)

    def _note(self, place: int, trial: int, onset_s: float, elapsed_ms: float) -> None:
        self._onsets_s[place, trial] = onset_s
        if trial >= self.progress[place].trial:
            self.progress[place] = Progress(trial=trial + 1, elapsed_ms=elapsed_ms)

    def _append(self, name: str, row: Mapping[str, object]) -> None:
        """Write the whole row or, as on a full disk, none of it."""
        cells = {"format_version": FORMAT_VERSION} | {
            column: round(cell, _DIGITS) if isinstance(cell, float | bool) else cell
            for column, cell in row.items()
        }
        path, text = self.folder / name, io.StringIO()
        size = path.stat().st_size if path.exists() else 0
        csv.writer(text, lineterminator="\n").writerows([cells, cells.values()][bool(size) :])
        file = path.open("ab")
        try:
            with file:
                file.write(text.getvalue().encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            _cut(path, size)
            raise

    def _recover(self, name: str, *columns: str) -> list[tuple[float, ...]]:
        """These columns of an earlier command's log, less a row that a power cut tore."""
        path = self.folder / name
        if not path.exists():
            return []
        content = path.read_bytes()
        whole, _, tail = content.rpartition(b"\n")
        # The last column is one digit, so a row that has it lacks only its line end.
        if tail.endswith((b",0", b",1")) and tail.count(b",") == whole.split(b"\n")[0].count(b","):
            with path.open("ab") as file:
                file.write(b"\n")
            whole = content
        elif tail:
            _cut(path, len(content) - len(tail))
        try:
            rows = csv.DictReader(whole.decode().splitlines())
            return [tuple(float(row[column]) for column in columns) for row in rows]
        except (KeyError, TypeError, ValueError) as error:
            raise LidwatchError(
                f"{path}: it was changed after lidwatch wrote it, so the session cannot go on. "
                "Put the original back, or give another --session."
            ) from error


def _cut(path: Path, size: int) -> None:
    if size:
        os.truncate(path, size)
    else:
        path.unlink()
