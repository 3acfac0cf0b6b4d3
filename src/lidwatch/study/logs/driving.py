"""A simulator's log: the lane position away from lane changes, and steering reversals."""

from math import degrees
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import Flags, Floats
from lidwatch.sources.tables import Table, column_key
from lidwatch.study.logs.log import TaskLog, trial_rows

# The gap in degrees and the filter's cut-off in Hz.
_REVERSALS = {"reversals": (3.0, 0.6), "fine_reversals": (0.1, 2.0)}
_UNITS = {
    "time": {"s": 1.0, "ms": 1e-3, "us": 1e-6},
    "lane": {"m": 1.0, "cm": 0.01, "ft": 0.3048},
    "steering": {"deg": 1.0, "rad": degrees(1)},
}
_HOLE_S, _MIN_STRETCH_S = 1.0, 3.0
_LANE_JUMP_M = 1.5  # a position within the lane jumps by a lane's width at the line
_LANE_CHANGE_S = 4.0  # either side of the line


class DriveOptions(NamedTuple):
    """A simulator log's columns and their units."""

    time_column: str = "time_s"
    lane_column: str = "lane_position"
    steering_column: str = "steering_angle"
    lane_id_column: str = "lane_id"
    time_unit: str = "s"
    lane_unit: str = "m"
    steering_unit: str = "deg"

    def is_header(self, keys: list[str]) -> bool:
        """Whether these columns are a drive's."""
        signals = (self.lane_column, self.steering_column)
        return column_key(self.time_column) in keys and any(
            column_key(name) in keys for name in signals
        )


def read(table: Table, options: DriveOptions) -> TaskLog:
    """A row for each sample."""
    time_s = _column(table, options, "time")
    if np.isnan(time_s).any():
        raise table.error(np.isnan(time_s).argmax(), "the time is empty", "Fill or delete the row.")
    steps_s = np.diff(time_s, prepend=time_s[0])
    if (steps_s < 0).any():
        raise table.error((steps_s < 0).argmax(), "the time goes back", "Give one drive, in order.")
    _check_rate(table.path, steps_s)
    lane_m, angle_deg = _column(table, options, "lane"), _column(table, options, "steering")
    lane = np.zeros(len(table), int)
    if options.lane_id_column != DriveOptions().lane_id_column or options.lane_id_column in table:
        lane = table.texts(options.lane_id_column).rank("dense").to_numpy().astype(int)
    reversals = {
        name: _reversals(time_s, angle_deg, gap_deg, cutoff_hz)
        for name, (gap_deg, cutoff_hz) in _REVERSALS.items()
    }
    rows = trial_rows(
        time_s,
        step_s=np.where(steps_s <= _HOLE_S, steps_s, 0),
        lane_m=np.where(_is_changing_lane(time_s, lane_m, lane), np.nan, lane_m),
        lane=lane,
        **reversals,
    )
    return TaskLog("drive", "simulator", rows)


def _column(table: Table, options: DriveOptions, quantity: str) -> Floats:
    name, unit = getattr(options, f"{quantity}_column"), getattr(options, f"{quantity}_unit")
    factors = _UNITS[quantity]
    if unit.lower() not in factors:
        raise LidwatchError(f"--{quantity}-unit {unit}: choose from {', '.join(factors)}.")
    if name not in table and name == getattr(DriveOptions(), f"{quantity}_column"):
        return np.full(len(table), np.nan)
    return table.numbers(name) * factors[unit.lower()]


def _check_rate(path: Path, steps_s: Floats) -> None:
    step_s = float(np.median(steps_s))
    if not 1e-4 <= step_s <= _HOLE_S:
        raise LidwatchError(
            f"{path}: its rows are {step_s:.3g} s apart, where 1 to 10,000 a second are needed. "
            "Set --time-unit, or export the time with more digits."
        )


def _is_changing_lane(time_s: Floats, lane_m: Floats, lane: np.ndarray) -> Flags:
    seen = np.flatnonzero(np.isfinite(lane_m))
    is_crossing = (np.abs(np.diff(lane_m[seen])) > _LANE_JUMP_M) | (np.diff(lane[seen]) != 0)
    crossings_s = time_s[seen[1:][is_crossing]]
    before, after = (np.searchsorted(crossings_s, time_s + way * _LANE_CHANGE_S) for way in (-1, 1))
    return np.asarray(after > before)


def _reversals(time_s: Floats, angle_deg: Floats, gap_deg: float, cutoff_hz: float) -> Floats:
    """How many reversals end at each sample. NaN where the angle is unknown or too coarse."""
    counts, seen = np.full(len(time_s), np.nan), np.flatnonzero(np.isfinite(angle_deg))
    for stretch in np.split(seen, np.flatnonzero(np.diff(time_s[seen]) > _HOLE_S) + 1):
        length_s = np.ptp(time_s[stretch]) if len(stretch) else 0.0
        if length_s < _MIN_STRETCH_S or (rate_hz := (len(stretch) - 1) / length_s) <= 2 * cutoff_hz:
            continue
        even_s = np.linspace(time_s[stretch[0]], time_s[stretch[-1]], len(stretch))
        smooth = low_pass(
            np.interp(even_s, time_s[stretch], angle_deg[stretch]), cutoff_hz / rate_hz
        )
        ends = _rises(smooth, gap_deg) + _rises(-smooth, gap_deg)
        counts[stretch[0] : stretch[-1] + 1] = 0
        np.add.at(counts, np.searchsorted(time_s, even_s[ends]), 1)
    return counts


def low_pass(values: Floats, cutoff_per_sample: float) -> Floats:
    """A second-order Butterworth filter, run forwards and backwards so that nothing is delayed."""
    # Without the line from its first value to its last, the signal goes on as its odd mirror image.
    line = np.linspace(values[0], values[-1], len(values))
    mirrored = np.concatenate([values - line, (line - values)[-2:0:-1]])
    warped = np.tan(np.pi * np.fft.rfftfreq(len(mirrored))) / np.tan(np.pi * cutoff_per_sample)
    smooth = np.fft.irfft(np.fft.rfft(mirrored) / (1 + warped**4), len(mirrored))
    return np.asarray(smooth[: len(values)] + line)


def _rises(angle_deg: Floats, gap_deg: float) -> list[int]:
    """Where the wheel stands still, `gap_deg` above its lowest stand since the rise before."""
    stands = np.flatnonzero(np.diff(np.sign(np.diff(angle_deg)))) + 1
    ends, lowest = [], np.inf
    for at, angle in zip(stands.tolist(), angle_deg[stands].tolist(), strict=True):
        if angle - lowest >= gap_deg:
            ends.append(at)
            lowest = angle
        lowest = min(lowest, angle)
    return ends
