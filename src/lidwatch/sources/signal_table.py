"""Another tracker's table of eye openings, as observations."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import (
    MAX_STEP_S,
    Floats,
    Observations,
    Sight,
    SignalSource,
    unseen_block,
)
from lidwatch.settings import InputSettings
from lidwatch.sources import MAX_DURATION_S
from lidwatch.sources.openface import is_openface, is_openface_column, read_openface
from lidwatch.sources.signal_codes import is_lost_code, is_zero_a_code, rises_in_blinks
from lidwatch.sources.tables import Table, column_key, joined, read_table_pieces

_SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_NEON_COLUMNS = {
    "time_column": "timestamp_ns",
    "left_column": "eyelid_aperture_left_mm",
    "right_column": "eyelid_aperture_right_mm",
}
_NEON_EPOCH_S = (1.5e9, 1e10)  # its stamps count from 1970, unless a user has rebased them


class SignalTable(NamedTuple):
    """A table's rows, with time 0 at the first."""

    blocks: Iterable[Observations]
    """In time order, and none empty. They can be read once."""
    source: SignalSource
    first_stamp_s: float
    """Time 0 on the table's own clock."""
    started_at: datetime | None = None
    """When time 0 was, if that clock is known to be UTC."""
    end_s: float | None = None
    """The last row's time, if that is known before the blocks are read."""


def read_signal_table(path: Path, settings: InputSettings) -> SignalTable:
    """Every row as an observation."""
    eye_columns = (settings.left_column, settings.right_column, settings.eye_column)
    named = set(map(column_key, (settings.time_column, settings.mouth_column, *eye_columns)))
    neon = set(_NEON_COLUMNS.values())

    def has_named_columns(keys: list[str]) -> bool:
        has_eye = any(column_key(name) in keys for name in eye_columns)
        return has_eye and column_key(settings.time_column) in keys

    pieces = read_table_pieces(
        path,
        lambda keys: has_named_columns(keys) or is_openface(keys) or neon <= set(keys),
        f"the columns {settings.time_column} and either {eye_columns[2]} or {eye_columns[0]} and "
        f"{eye_columns[1]}; name others with --time-column, --eye-column, --left-column and "
        "--right-column",
        is_used=lambda name: column_key(name) in named | neon or is_openface_column(name),
    )
    first = next(pieces).without_units_row()
    if len(first) < 2:
        raise LidwatchError(f"{path}: it has under two rows. Export the recording again.")
    if not has_named_columns(first.keys):
        if not neon <= set(first.keys):
            first_s = _openface_times_s(first, settings.fps)[1]
            blocks = _openface_blocks(chain([first], filter(len, pieces)), settings.fps, first_s)
            return SignalTable(blocks, read_openface(first)[1], first_s)
        settings = settings.model_copy(update=_NEON_COLUMNS | {"time_unit": "ns"})
    return _read_named(joined([first, *pieces]), settings)


def _openface_blocks(
    pieces: Iterator[Table], fps: float | None, zero_s: float
) -> Iterator[Observations]:
    """A piece at a time, each timed with its neighbours so that the seams are checked too."""
    before = list[Table]()
    for piece, after in pairwise(chain(pieces, [None])):
        assert piece
        clocks = [own.only("frame", "timestamp") for own in (piece, after) if own]
        time_s, _ = _openface_times_s(joined(before + clocks), fps, zero_s)
        block, _ = read_openface(piece)
        block["time_s"] = time_s[sum(map(len, before)) :][: len(block)]
        before = clocks[:1]
        yield block


def _read_named(table: Table, settings: InputSettings) -> SignalTable:
    eye_columns = (settings.left_column, settings.right_column, settings.eye_column)
    time_s, first_s = _times_s(table, settings.time_column, settings.time_unit)
    block = unseen_block(time_s, Sight.NO_DATA)
    used = [name for name in eye_columns[:2] if name in table]
    sides = eye_columns[:2] if used else (settings.eye_column, settings.eye_column)
    step_s = float(time_s[-1]) / len(time_s)
    columns = {name: _eye_opening(table, name, step_s) for name in set(sides) if name in table}
    if settings.mouth_column in table:
        columns[settings.mouth_column] = _opening(table, settings.mouth_column)
    for part, field, name in (
        ("left", "aperture_left", sides[0]),
        ("right", "aperture_right", sides[1]),
        ("mouth", "mouth_gap", settings.mouth_column),
    ):
        if name in columns:
            block[field] = columns[name]
            block[f"sight_{part}"][np.isfinite(columns[name])] = Sight.SEEN
    unit = ", ".join(map(column_key, used or [settings.eye_column]))
    is_utc = column_key(settings.time_column) == _NEON_COLUMNS["time_column"] and (
        _NEON_COLUMNS["left_column"] in table and _NEON_EPOCH_S[0] < first_s < _NEON_EPOCH_S[1]
    )
    started_at = datetime.fromtimestamp(first_s, UTC) if is_utc else None
    source = SignalSource("table", "none", unit)
    return SignalTable([block], source, first_s, started_at, float(time_s[-1]))


def _opening(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    return np.where(is_lost_code(values), np.nan, values)


def _eye_opening(table: Table, name: str, step_s: float) -> Floats:
    values = _opening(table, name)
    if rises_in_blinks(values, step_s):
        raise LidwatchError(
            f"{table.path}: {name} rests low and rises in each blink, so it tells how closed the "
            "eye is. Give a column that is larger when the eye is more open, such as 1 minus this."
        )
    return np.where(values == 0, np.nan, values) if is_zero_a_code(values) else values


def _openface_times_s(
    table: Table, fps: float | None, zero_s: float | None = None
) -> tuple[Floats, float]:
    # From a webcam, every frame has the number 0.
    is_repeat = (
        np.diff(table.numbers("frame" if table.numbers("frame").any() else "timestamp")) == 0
    )
    if is_repeat.any():
        cause = "it has several faces in one frame"
        raise table.error(
            is_repeat.argmax() + 1, cause, "Keep only the rows of the driver's face_id."
        )
    if table.numbers("timestamp").any():
        return _times_s(table, "timestamp", "s", zero_s=zero_s)
    if fps is None:
        raise LidwatchError(
            f"{table.path}: its timestamps are all 0. Give the frame rate with --fps."
        )
    return _times_s(table, "frame", "frames", 1 / fps, zero_s)


def _times_s(
    table: Table, name: str, unit: str, unit_s: float | None = None, zero_s: float | None = None
) -> tuple[Floats, float]:
    """The times from the stamp `zero_s` or else from the first, and the first one's stamp."""
    times = table.numbers(name)
    if np.isnan(times).any():
        raise table.error(np.isnan(times).argmax(), f"{name} is empty", "Fill or delete the row.")
    unit_s = unit_s or _SECONDS_PER[unit]
    time_s: Floats = (times - times[0]) * unit_s
    steps_s = np.diff(time_s)
    if (steps_s < 0).any():
        raise table.error(
            (steps_s < 0).argmax() + 1, f"{name} goes back", "Give one recording, in time order."
        )
    if (steps_s == 0).any() and time_s[-1] > 0:
        time_s = _spread(time_s)
    step_s = float(np.median(np.diff(time_s)))
    if not 1e-4 < step_s <= MAX_STEP_S:
        raise LidwatchError(
            f"{table.path}: read in {unit}, its rows are {step_s:.3g} s apart, where "
            f"4 to 10,000 a second are needed. Set --time-unit, or export {name} with more digits."
        )
    first_s = float(times[0] * unit_s)
    if zero_s is not None:
        time_s = np.round(time_s + (first_s - zero_s), 9)
    if time_s[-1] > MAX_DURATION_S:
        cause = f"{name} runs past the limit of 31 days"
        raise table.error((time_s > MAX_DURATION_S).argmax(), cause, "Correct or split the table.")
    return time_s, first_s


def _spread(time_s: Floats) -> Floats:
    """Rows that share a rounded time, spaced evenly up to the next time."""
    firsts = np.flatnonzero(np.diff(time_s, prepend=-1))
    step_s = time_s[-1] / firsts[-1]
    rows, times_s = np.append(firsts, len(time_s)), time_s[firsts]
    times_s = np.append(times_s, times_s[-1] + step_s * (rows[-1] - rows[-2]))
    # Rows before a gap must not be stretched across it.
    ends_s = np.minimum(times_s[1:], times_s[:-1] + 2 * step_s * np.diff(rows))
    steps_s = np.repeat((ends_s - times_s[:-1]) / np.diff(rows), np.diff(rows))
    return np.asarray(
        time_s + steps_s * (np.arange(len(time_s)) - np.repeat(firsts, np.diff(rows)))
    )
