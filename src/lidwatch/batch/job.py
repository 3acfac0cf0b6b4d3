"""What a batch is asked to do for one recording, and how that went."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_type_hints

from lidwatch.analysis.signals import Profile
from lidwatch.results import Result
from lidwatch.settings import Settings

if TYPE_CHECKING:
    import polars as pl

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


@dataclass(frozen=True)
class Batch:
    """A finished batch."""

    outcomes: list[Outcome]
    """In the order of the inputs."""
    index: Path | None
    """The page that ranks the recordings. A lone recording has none."""

    @property
    def failures(self) -> list[Outcome]:
        """The inputs that should have given a result and did not."""
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    @property
    def results(self) -> list[Result]:
        """The results of the other recordings."""
        return [Result(outcome.folder) for outcome in self.outcomes if outcome.has_result]

    @property
    def recordings(self) -> pl.DataFrame:
        """One row for each recording, the riskiest first, as in recordings.csv."""
        import polars as pl

        from lidwatch.batch.index import Entry, rank

        folders = [outcome.folder for outcome in self.outcomes if outcome.has_result]
        schema = get_type_hints(Entry)
        return pl.DataFrame(rank(folders, self.failures), schema=schema, orient="row")
