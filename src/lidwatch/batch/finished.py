"""A finished batch."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, get_type_hints

from lidwatch.batch.index import IndexRow, rank
from lidwatch.batch.job import Outcome
from lidwatch.output.result import Result

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Batch:
    """A finished batch."""

    outcomes: list[Outcome]
    """In the order of the inputs."""
    index: Path | None
    """The page that ranks the recordings. A lone recording has none."""
    notes: list[str] = field(default_factory=list)
    """Hints about the inputs as a whole."""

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

        folders = [outcome.folder for outcome in self.outcomes if outcome.has_result]
        schema = get_type_hints(IndexRow)
        return pl.DataFrame(rank(folders, self.failures), schema=schema, orient="row")
