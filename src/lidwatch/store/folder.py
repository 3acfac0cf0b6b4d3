"""A result folder's files, its summary, and reading it back."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.errors import LidwatchError
from lidwatch.settings import Settings, explain
from lidwatch.store.log import StoredObservations, is_observations_file

if TYPE_CHECKING:
    import polars as pl

SUMMARY, OBSERVATIONS, REPORT, OVERLAY = (
    "summary.json",
    "observations.bin",
    "report.html",
    "overlay.mp4",
)
FRAMES, EVENTS, WINDOWS, ALERTS = "frames.csv", "events.csv", "windows.csv", "alerts.csv"
ROW_TYPES: dict[str, type[Event | Window | Alert]] = {EVENTS: Event, WINDOWS: Window, ALERTS: Alert}
Row = TypeVar("Row", bound=NamedTuple)


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class InputFacts(_Stored):
    """What was analysed."""

    name: str
    codec: str
    """Or `images`, `table`."""
    width_px: int | None = None
    height_px: int | None = None
    staged: str | None = None
    """How the footage was staged, if it is not a plain recording."""
    path: str | None = None
    """Where the input was."""
    content_sample: str | None = None
    """A digest by which a moved or copied input is known again."""
    fingerprint: str | None = None
    """Changes with the input, and with whatever else decides the raw observations."""

    @property
    def is_video(self) -> bool:
        """Whether the input has pictures."""
        return self.codec != "table"


class Totals(_Stored):
    """The whole recording's counts and measures. `None` is unknown."""

    frames: int
    duration_s: float
    coverage: float
    perclos: float | None
    perclos_without_blinks: float | None
    aecs_s: float | None
    blinks_per_min: float | None
    yawns_per_min: float | None
    peak_drowsiness: float | None
    events: dict[str, int]
    alerts: dict[str, int]
    """Repeats are not counted."""
    unseen_s: dict[str, float]
    """By reason."""


class Summary(_Stored):
    """summary.json. It is written last, so it marks a finished result."""

    format_version: Literal[1] = 1
    totals: Totals
    notes: list[str]
    """What was lost, and what limits the result."""
    input: InputFacts
    settings: Settings
    profile: list[ProfileSegment]
    given_profile: Profile | None = None
    scoring_fingerprint: str | None = None
    """Changes with whatever turns the raw observations into the tables."""
    versions: dict[str, str]


def is_result_folder(path: Path) -> bool:
    """Whether lidwatch made `path`, finished or not."""
    return is_observations_file(path / OBSERVATIONS)


def results_in(folder: Path) -> list[Path]:
    """The result folders directly in `folder`, finished or not, by name."""
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith(".") and is_result_folder(path)
    )


def find_results(paths: Iterable[Path]) -> list[Path]:
    """The result folders that `paths` are or hold, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        folders = [path] if is_result_folder(path) else results_in(path) if path.is_dir() else []
        if not folders:
            raise LidwatchError(
                f"{path}: it is no result and holds none. Give a folder from `lidwatch analyze`."
            )
        found |= {folder.resolve(): folder for folder in folders}
    return list(found.values())


def read_rows(path: Path, row_type: type[Row]) -> Iterator[Row]:
    """A result table's rows. A column that the file lacks has its default."""
    types = {
        name: kind if kind in (float, int) else str
        for name, kind in get_type_hints(row_type).items()
    }
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cells: dict[str, Any] = {
                name: types[name](cell) if cell or types[name] is str else nan
                for name, cell in row.items()
                if name in types
            }
            yield row_type(**cells)  # type: ignore[call-overload]


class StoredResult:
    """A finished folder. The tables are Polars data frames, read when first asked for."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        try:
            self.summary = Summary.model_validate_json((self.folder / SUMMARY).read_bytes())
        except OSError as error:
            raise LidwatchError(
                f"{folder}: it has no {SUMMARY}, so it is no finished result. "
                "Run `lidwatch analyze`."
            ) from error
        except ValidationError as error:
            raise LidwatchError(
                f"{self.folder / SUMMARY}: damaged, or from a newer lidwatch ({explain(error)})."
            ) from error

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @property
    def finished_at(self) -> datetime:
        """When the result was written."""
        return datetime.fromtimestamp((self.folder / SUMMARY).stat().st_mtime, UTC)

    @property
    def observations(self) -> StoredObservations:
        """What the tracker saw, before any profile or setting was applied."""
        return StoredObservations(self.folder / OBSERVATIONS)

    def has_all_observations(self) -> bool:
        """Whether the result can be scored again."""
        try:
            return len(self.observations) == self.summary.totals.frames
        except LidwatchError:
            return False

    @cached_property
    def frames(self) -> pl.DataFrame:
        """One row for each frame."""
        return self._table(FRAMES)

    @cached_property
    def events(self) -> pl.DataFrame:
        """Blinks, long closures, yawns, nods, looks away and unseen spans, by start."""
        return self._table(EVENTS)

    @cached_property
    def windows(self) -> pl.DataFrame:
        """PERCLOS, AECS, yawn frequency, drowsiness and more for each window."""
        return self._table(WINDOWS)

    @cached_property
    def alerts(self) -> pl.DataFrame:
        """The alarms that would have sounded."""
        return self._table(ALERTS)

    def _table(self, name: str) -> pl.DataFrame:
        import polars as pl

        hints = get_type_hints(ROW_TYPES[name]) if name in ROW_TYPES else {}
        types, path = {float: pl.Float64, int: pl.Int64}, self.folder / name
        try:
            with path.open(encoding="utf-8") as file:
                columns = file.readline().strip().split(",")
            kinds = {column: hints.get(column, str if hints else float) for column in columns}
            schema = {column: types.get(kind, pl.String) for column, kind in kinds.items()}
            with path.open("rb") as content:  # by name, Polars would need a path that is UTF-8
                table = pl.read_csv(content, schema=schema)
            table.select(next(iter(hints), "time_s"))
        except (OSError, ValueError, pl.exceptions.PolarsError) as error:
            raise LidwatchError(
                f"{path}: missing, or changed by another program. `lidwatch rescore` remakes it."
            ) from error
        return table
