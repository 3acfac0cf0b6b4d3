"""A session's folder. Each trial is on the disk before the page is told so."""

import csv
import os
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lidwatch import __version__
from lidwatch.errors import LidwatchError
from lidwatch.settings import Section, explain
from lidwatch.storage import read_text, write_atomically
from lidwatch.store.naming import folder_names
from lidwatch.study.logs.own import FORMAT_VERSION
from lidwatch.study.session.plan import Step

MANIFEST, FOCUS, CAMERA = "session.json", "focus.csv", "camera.mkv"
LOG_PATTERN = "task-*.csv"
Place = Annotated[int, Field(ge=0)]


class Manifest(Section):
    """session.json."""

    format_version: Literal[1] = 1
    person: str
    session: str
    seed: int
    tasks: list[str]
    started_utc: str
    lidwatch: str = __version__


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
    focus_lost: bool


class FocusChange(_Message):
    """The page gained or lost the keyboard or the screen."""

    time_s: float
    has_focus: bool


class Progress(BaseModel):
    """Where a step goes on, if the page is opened again."""

    trial: int = 0
    elapsed_ms: float = 0


def session_names(sessions: Sequence[tuple[str, str]]) -> list[str]:
    """`PERSON-SESSION` for each pair, distinct and as a file system allows."""
    stems = (f"{person}-{session}".replace("/", "_") for person, session in sessions)
    return folder_names([Path(f"/{at}/{stem}.session") for at, stem in enumerate(stems)])


def log_name(place: int, task: str) -> str:
    """The file of the task at `place` in the plan, from 0."""
    return LOG_PATTERN.replace("*", f"{place + 1:02}-{task}")


def camera_files(folder: Path) -> list[Path]:
    """The session's pieces of video, in order. Their timestamps are the session's clock."""
    pieces = [folder / CAMERA, *sorted(folder.glob("camera-[0-9][0-9][0-9].mkv"))]
    return [piece for piece in pieces if piece.is_file()]


def read_manifest(folder: Path) -> Manifest:
    """Whose session `folder` holds."""
    try:
        return Manifest.model_validate_json(read_text(folder / MANIFEST, max_bytes=1_000_000))
    except ValidationError as error:
        raise LidwatchError(
            f"{folder / MANIFEST}: damaged, or from a newer lidwatch ({explain(error)})."
        ) from error


class Journal:
    """Appends to a session's logs, from any thread. A trial sent twice is kept once."""

    def __init__(self, folder: Path, plan: list[Step]) -> None:
        self.folder, self.plan = folder, plan
        self.progress = [Progress() for _ in plan]
        self.is_finished = threading.Event()
        self._saved: set[tuple[int, int]] = set()
        self._lock = threading.Lock()

    def begin(self, person: str, session: str, seed: int) -> None:
        """Write the manifest."""
        manifest = Manifest(
            person=person,
            session=session,
            seed=seed,
            tasks=[step.task for step in self.plan],
            started_utc=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        write_atomically(self.folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")

    def add_answer(self, answer: Answer) -> None:
        """Save a trial. Raises `IndexError` for one that the plan does not have."""
        step = self.plan[answer.step]
        row = {
            "task": step.task,
            "trial": answer.trial + 1,
            **step.trials[answer.trial].model_dump(),
            **answer.model_dump(exclude={"step", "trial", "elapsed_ms"}),
        }
        with self._lock:
            if (answer.step, answer.trial) in self._saved:
                return
            self._append(LOG_PATTERN.replace("*", f"{answer.step + 1:02}-{step.task}"), row)
            self._saved.add((answer.step, answer.trial))
            if answer.trial >= self.progress[answer.step].trial:
                progress = Progress(trial=answer.trial + 1, elapsed_ms=answer.elapsed_ms)
                self.progress[answer.step] = progress

    def add_focus_change(self, change: FocusChange) -> None:
        """Save a change of focus."""
        with self._lock:
            self._append(FOCUS, change.model_dump())

    def _append(self, name: str, row: Mapping[str, object]) -> None:
        cells = {"format_version": FORMAT_VERSION} | {
            column: round(cell, 4) if isinstance(cell, float | bool) else cell
            for column, cell in row.items()
        }
        with (self.folder / name).open("a", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(cells), lineterminator="\n")
            if not file.tell():
                writer.writeheader()
            writer.writerow(cells)
            file.flush()
            os.fsync(file.fileno())
