"""What a batch is asked to do for one recording, and how that went."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from lidwatch.pipeline.shifts import Replayed
from lidwatch.store.freshness import Request

Status = Literal["analysed", "rescored", "kept", "failed", "passed_over"]


@dataclass(frozen=True, eq=False)
class Job:
    """One input and its result folder. An input that is itself a result is scored again."""

    paths: tuple[Path, ...]
    """Its chunks, in order."""
    folder: Path
    request: Request
    is_rescoring: bool = False
    replayed: Replayed | None = None
    """For a monitor's folder, which can only be judged along with the rest of its run."""
    is_guess: bool = False
    """It was found in a folder and may be something else, such as a table of labels."""
    may_go_beside: bool = True
    """Otherwise the folder's name says whose result it holds, and another's is moved out of it."""

    @property
    def path(self) -> Path:
        """What it is known by."""
        return self.paths[0]


class Outcome(NamedTuple):
    """What became of one input."""

    path: Path
    folder: Path
    status: Status
    problem: str = ""
    """Why it failed or was passed over, in one line."""

    @property
    def has_result(self) -> bool:
        """Whether `folder` holds an up-to-date result."""
        return self.status not in ("failed", "passed_over")
