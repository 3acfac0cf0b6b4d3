"""A sampled value as straight lines between the samples that were seen."""

from typing import NamedTuple

import numpy as np

from lidwatch.observation import MAX_STEP_S, Floats

MAX_DROPOUT_S = 0.14
"""Seen samples this close are joined even across unseen ones: a strobing lamp, one bad frame."""


class Trace(NamedTuple):
    """For each sample, the line that leads to it. All three are as long as the block."""

    value: Floats
    """NaN where unseen."""
    previous: Floats
    """The value that the line starts from."""
    seen_s: Floats
    """The line's duration; 0 where there is no line."""

    def time_at_or_under_s(self, level: float) -> Floats:
        """How long each line lies at or under `level`."""
        low, high = np.fmin(self.previous, self.value), np.fmax(self.previous, self.value)
        share = np.clip((level - low) / np.maximum(high - low, 1e-12), 0, 1)
        return self.seen_s * np.where(high <= level + 1e-6, 1.0, np.nan_to_num(share))


class Tracer:
    """Joins samples across the edges of blocks."""

    def __init__(self) -> None:
        self._last_s, self._last_value, self._unseen_since = -np.inf, np.nan, 0

    def trace(self, time_s: Floats, value: Floats) -> Trace:
        """The lines that lead to this block's samples."""
        seen = np.flatnonzero(np.isfinite(value))
        previous, seen_s = np.full(len(value), np.nan), np.zeros(len(value))
        if not len(seen):
            self._unseen_since += len(value)
            return Trace(value, previous, seen_s)
        step_s = time_s[seen] - np.concatenate([[self._last_s], time_s[seen[:-1]]])
        is_adjacent = seen - np.concatenate([[-1 - self._unseen_since], seen[:-1]]) == 1
        is_joined = step_s <= np.where(is_adjacent, MAX_STEP_S, MAX_DROPOUT_S)
        seen_s[seen] = np.where(is_joined, step_s, 0)
        previous[seen] = np.concatenate([[self._last_value], value[seen[:-1]]])
        self._last_s, self._last_value = time_s[seen[-1]], value[seen[-1]]
        self._unseen_since = len(value) - 1 - int(seen[-1])
        return Trace(value, previous, seen_s)
