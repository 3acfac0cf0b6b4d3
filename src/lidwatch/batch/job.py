"""What a batch is asked to do for one recording, and how that went."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from lidwatch.analysis.signals import Profile
from lidwatch.settings import Settings

Status = Literal["analysed", "rescored", "kept", "failed", "passed_over"]


@dataclass(frozen=True)
class Job:
    """One input and its result folder. An input that is itself a result is scored again."""

    path: Path
    folder: Path
    settings: Settings
    profile: Profile | None = None
    report: bool = True
    overlay: bool = False
    is_rescoring: bool = False
    is_guess: bool = False
    """It was found in a folder and may be something else, such as a table of labels."""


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
