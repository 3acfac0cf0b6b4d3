"""What another tracker's column holds besides openings: codes for a lost eye, or the reverse."""

import numpy as np

from lidwatch.observation import Flags, Floats

_LOW_CODES = (-1, -9, -99, -999, -9999)
_HIGH_CODES = (99, 255, 999, 9999, 32767, 65535, 99999)
_FAR_ABOVE = 3.0  # times the widest opening
_ENOUGH_BLINKS, _BLINK_S = 3, 0.5
_DEEP_SHARE, _OPEN_SHARE = 0.45, 0.7  # of the usual opening


def is_lost_code(values: Floats) -> Flags:
    """Where a column holds a usual code for a lost eye, beyond the range of its true values."""
    is_low, is_high = np.isin(values, _LOW_CODES), np.isin(values, _HIGH_CODES)
    true = values[~(is_low | is_high) & np.isfinite(values)]
    if not len(true):
        return is_low | is_high
    is_high &= values > _FAR_ABOVE * max(true.max(), 1)
    return np.asarray((is_low & (values < true.min())) | is_high)


def is_zero_a_code(values: Floats) -> bool:
    """Whether zeros come straight from an open eye, though the eye's blinks never reach zero."""
    values = values[np.isfinite(values)]
    if not (values == 0).any() or not (values > 0).any() or values.min() < 0:
        return False
    usual = np.quantile(values[values > 0], 0.8)
    zeros, dips = run_edges(values == 0), run_edges(values < _OPEN_SHARE * usual)
    lowest = np.minimum.reduceat(values, dips[:, 0])
    is_abrupt = np.isin(zeros[:, 0], dips[:, 0]) | np.isin(zeros[:, 1], dips[:, 1])
    blinks = np.count_nonzero((lowest > 0) & (lowest < _DEEP_SHARE * usual))
    is_mostly_open = np.mean(values[values > 0] >= _OPEN_SHARE * usual) > 2 / 3
    return bool(blinks >= _ENOUGH_BLINKS and is_mostly_open and is_abrupt.mean() > 0.8)


def rises_in_blinks(values: Floats, step_s: float) -> bool:
    """Whether the column rests low and leaps up for a blink's time, as a closure does."""
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, usual, high = np.quantile(values, [0.005, 0.5, 0.995])
    if high - usual <= 3 * (usual - low):
        return False
    leaps = run_edges(values > (usual + high) / 2)
    return bool(len(leaps) >= 2 * _ENOUGH_BLINKS and np.median(np.diff(leaps)) * step_s < _BLINK_S)


def run_edges(is_on: Flags) -> np.ndarray:
    """For each run of true values, its first index and the one after its last."""
    return np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2)
