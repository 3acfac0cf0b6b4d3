"""Another tracker's table of eye openings, as observations."""

from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import MAX_STEP_S, Floats, Observations, Sight, SignalSource, unseen_block
from lidwatch.settings import InputSettings
from lidwatch.sources.openface import is_openface, is_openface_column, read_openface
from lidwatch.sources.tables import Table, column_key, read_table

MAX_DURATION_S = 31 * 86_400
_SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_LOST_CODES = (-1, -9, -99, -999, -9999)  # what trackers write for a lost eye


def read_signal_table(path: Path, settings: InputSettings) -> tuple[Observations, SignalSource]:
    """Every row as an observation, with time 0 at the first."""
    eye_columns = (settings.left_column, settings.right_column, settings.eye_column)
    named = set(map(column_key, (settings.time_column, settings.mouth_column, *eye_columns)))

    def has_named_columns(keys: list[str]) -> bool:
        has_eye = any(column_key(name) in keys for name in eye_columns)
        return has_eye and column_key(settings.time_column) in keys

    table = read_table(
        path,
        lambda keys: has_named_columns(keys) or is_openface(keys),
        f"the columns {settings.time_column} and either {eye_columns[2]} or {eye_columns[0]} and "
        f"{eye_columns[1]}; name others with --time-column, --eye-column, --left-column and "
        "--right-column",
        is_used=lambda name: column_key(name) in named or is_openface_column(name),
    ).without_units_row()
    if len(table) < 2:
        raise LidwatchError(f"{path}: it has under two rows. Export the recording again.")
    if not has_named_columns(table.keys):
        return read_openface(table, _openface_times_s(table, settings.fps))
    time_s = _times_s(table, settings.time_column, settings.time_unit)
    block = unseen_block(time_s, Sight.NO_DATA)
    used = [name for name in eye_columns[:2] if name in table]
    sides = eye_columns[:2] if used else (settings.eye_column, settings.eye_column)
    columns = {
        name: _opening(table, name) for name in {*sides, settings.mouth_column} if name in table
    }
    for part, field, name in (
        ("left", "aperture_left", sides[0]),
        ("right", "aperture_right", sides[1]),
        ("mouth", "mouth_gap", settings.mouth_column),
    ):
        if name in columns:
            block[field] = columns[name]
            block[f"sight_{part}"][np.isfinite(columns[name])] = Sight.SEEN
    unit = ", ".join(map(column_key, used or [settings.eye_column]))
    return block, SignalSource("table", "none", unit)


def _opening(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    is_negative = values < 0
    is_code = np.isin(values[is_negative], _LOST_CODES).all()
    return np.where(is_negative, np.nan, values) if is_code else values


def _openface_times_s(table: Table, fps: float | None) -> Floats:
    if (is_repeat := np.diff(table.numbers("frame")) == 0).any():
        cause = "it has several faces in one frame"
        raise table.error(
            is_repeat.argmax() + 1, cause, "Keep only the rows of the driver's face_id."
        )
    if table.numbers("timestamp").any():
        return _times_s(table, "timestamp", "s")
    if fps is None:
        raise LidwatchError(
            f"{table.path}: its timestamps are all 0. Give the frame rate with --fps."
        )
    return _times_s(table, "frame", "frames", 1 / fps)


def _times_s(table: Table, name: str, unit: str, unit_s: float | None = None) -> Floats:
    times = table.numbers(name)
    if np.isnan(times).any():
        raise table.error(np.isnan(times).argmax(), f"{name} is empty", "Fill or delete the row.")
    time_s: Floats = (times - times[0]) * (unit_s or _SECONDS_PER[unit])
    steps_s = np.diff(time_s)
    if (steps_s < 0).any():
        raise table.error(
            (steps_s < 0).argmax() + 1, f"{name} goes back", "Give one recording, in time order."
        )
    step_s = float(np.median(steps_s))
    if not 1e-4 < step_s <= MAX_STEP_S:
        raise LidwatchError(
            f"{table.path}: read in {unit}, its rows are {step_s:.3g} s apart, where "
            f"4 to 10,000 a second are needed. Set --time-unit, or export {name} with more digits."
        )
    if time_s[-1] > MAX_DURATION_S:
        cause = f"{name} runs past the limit of 31 days"
        raise table.error((time_s > MAX_DURATION_S).argmax(), cause, "Correct or split the table.")
    return time_s
