"""The one writer and the one reader of a result's CSV tables."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from math import isfinite, nan
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, get_type_hints

import numpy as np

from lidwatch.analysis.alerts import Alert, Episode
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.analysis.signals import Signals
from lidwatch.analysis.vehicle import VehicleChange
from lidwatch.errors import LidwatchError
from lidwatch.observation import OBSERVATION_DTYPE, Observations
from lidwatch.storage import SPREADSHEET_GUARD, spreadsheet_text
from lidwatch.store import folder as files
from lidwatch.store.migrations import episodes_of

if TYPE_CHECKING:
    import polars as pl

Row = TypeVar("Row", bound=NamedTuple)
_ROW_TYPES: dict[str, type[Event | Window | Alert | Episode | VehicleChange]] = {
    files.EVENTS: Event,
    files.WINDOWS: Window,
    files.ALERTS: Alert,
    files.EPISODES: Episode,
    files.VEHICLE: VehicleChange,
}
# Columns of frames.csv that are copied from the observations, with their decimals.
_OBSERVED = {
    "yaw_deg": 1,
    "pitch_deg": 1,
    "roll_deg": 1,
    "lid_gap_right": 4,
    "lid_gap_left": 4,
    "mouth_ratio": 3,
    "gaze_yaw_deg": 1,
    "gaze_pitch_deg": 1,
}
_FRAME_COLUMNS = (
    {
        "time_s": 5,
        "eye_openness": 3,
        "eye_left": 3,
        "eye_right": 3,
        "mouth_openness": 3,
    }
    | _OBSERVED
    | {"eye_confidence": 3}
)


def join(blocks: Iterable[Observations]) -> Observations:
    """Blocks as one. `np.concatenate` would compare every field of every block's type."""
    return np.frombuffer(bytearray().join(block.tobytes() for block in blocks), OBSERVATION_DTYPE)


class TableWriter:
    """Appends to the tables that are named. Leaving the `with` block closes them.

    `alert_columns` are added to those of alerts.csv.
    """

    def __init__(
        self, folder: Path, names: Iterable[str], alert_columns: Sequence[str] = ()
    ) -> None:
        self._stack = ExitStack()
        self._files: dict[str, IO[Any]] = {}
        for name in names:
            columns = [*_column_types(name), *(alert_columns if name == files.ALERTS else ())]
            file = self._files[name] = self._stack.enter_context(
                (folder / name).open("w", encoding="utf-8", newline="")
            )
            file.write(",".join(columns) + "\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add_frames(self, blocks: Sequence[Signals], zero_s: float = 0.0) -> None:
        """Append rows to frames.csv, with times that count from `zero_s`."""
        if not blocks:
            return
        derived = [
            (each.time_s, each.eye.value, each.eye_left, each.eye_right, each.mouth.value)
            for each in blocks
        ]
        observed = join(each.observations for each in blocks)
        confidence = np.concatenate([each.eye_confidence for each in blocks])
        table = np.column_stack(
            [*np.hstack(derived), *(observed[name] for name in _OBSERVED), confidence]
        )
        table[:, 0] -= zero_s
        # One format call for them all; columns with nothing known are not formatted at all.
        is_used = np.asarray(~np.isnan(table).all(axis=0))
        cells = (
            f"%.{decimals}f" * used
            for decimals, used in zip(_FRAME_COLUMNS.values(), is_used.tolist(), strict=True)
        )
        text = (",".join(cells) + "\n") * len(table) % tuple(table[:, is_used].ravel().tolist())
        self._files[files.FRAMES].write(text.replace("nan", ""))

    def add_rows(self, name: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Append rows to any other table."""
        csv.writer(self._files[name], lineterminator="\n").writerows(
            [
                (f"{cell:.5f}".rstrip("0").rstrip(".") if isfinite(cell) else "")
                if isinstance(cell, float)
                else spreadsheet_text(cell)
                if isinstance(cell, str)
                else cell
                for cell in row
            ]
            for row in rows
        )

    def sync(self) -> None:
        """Put everything so far on the disk, in the order in which the files were named."""
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())


def read_columns(path: Path, types: Mapping[str, type]) -> Iterator[list[Any]]:
    """Each row's cells of the named columns. An empty number is NaN."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file)
            header = next(rows, [])
            columns = [(header.index(name), kind) for name, kind in types.items()]
            for row in filter(any, rows):
                yield [kind(row[at]) if row[at] or kind is str else nan for at, kind in columns]
    except (OSError, ValueError, IndexError, csv.Error) as error:
        raise _changed(path) from error


def read_rows(path: Path, row_type: type[Row]) -> Iterator[Row]:
    """A table's rows. A column that the file lacks has its default."""
    header = _header(path)
    types = {
        name: kind
        for name, kind in _column_types(path.name).items()
        if name in header or name not in row_type._field_defaults
    }
    for cells in read_columns(path, types):
        row = dict(zip(types, cells, strict=True))
        if "driver" in row:
            row["driver"] = re.sub(SPREADSHEET_GUARD, r"\1", row["driver"])
        yield row_type(**row)  # type: ignore[call-overload]


def read_episodes(folder: Path) -> list[Episode]:
    """A folder's episodes. In a log, an episode's last row is the one that holds."""
    if not (folder / files.EPISODES).exists():
        return episodes_of(read_rows(folder / files.ALERTS, Alert))
    latest = {episode.episode: episode for episode in read_rows(folder / files.EPISODES, Episode)}
    # A monitor may learn only after a rollover that an episode had ended before it.
    return [episode for episode in latest.values() if episode.end_s != 0]


def read_vehicle(folder: Path) -> list[VehicleChange]:
    """The changes of the vehicle's state, if the folder's log has any."""
    path = folder / files.VEHICLE
    return list(read_rows(path, VehicleChange)) if path.exists() else []


def read_frame(path: Path) -> pl.DataFrame:
    """A table as a data frame. A column that lidwatch does not know is text."""
    import polars as pl

    known, header = _column_types(path.name) | {"clock_s": float}, _header(path)
    types: dict[type | None, type[pl.DataType]] = {float: pl.Float64, int: pl.Int64}
    schema = {column: types.get(known.get(column), pl.String) for column in header}
    try:
        with path.open("rb") as content:  # by name, Polars would need a path that is UTF-8
            table = pl.read_csv(content, schema=schema)
        table.select(next(iter(known)))
    except (OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise _changed(path) from error
    for name in {"block", "driver"} & known.keys() & set(header):
        table = table.with_columns(pl.col(name).str.replace(SPREADSHEET_GUARD, "$1"))
    return table.filter(~pl.all_horizontal(pl.all().is_null()))


def episodes_frame(folder: Path) -> pl.DataFrame:
    """A folder's episodes as a data frame."""
    import polars as pl

    if (folder / files.EPISODES).exists():
        return read_frame(folder / files.EPISODES)
    schema = _column_types(files.EPISODES)
    return pl.DataFrame(read_episodes(folder), schema=schema, orient="row").fill_nan(None)


def has_added_columns(path: Path) -> bool:
    """Whether a table has a column that lidwatch does not write."""
    try:
        return not set(_header(path)) <= set(_column_types(path.name))
    except LidwatchError:
        return path.is_file()


def _column_types(name: str) -> dict[str, type]:
    name = name.removeprefix("automatic_")
    if name == files.BLOCKS:
        return {"block": str} | _column_types(files.WINDOWS)
    if name == files.FRAMES:
        return dict.fromkeys(_FRAME_COLUMNS, float)
    hints = get_type_hints(_ROW_TYPES[name])
    return {column: kind if kind in (float, int) else str for column, kind in hints.items()}


def _header(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return next(csv.reader(file), [])
    except (OSError, ValueError, csv.Error) as error:
        raise _changed(path) from error


def _changed(path: Path) -> LidwatchError:
    return LidwatchError(
        f"{path}: missing, or changed by another program in its header, its commas or its numbers. "
        "`lidwatch rescore` remakes it, and keeps the changed one."
    )
