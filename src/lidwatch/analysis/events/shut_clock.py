"""How long the eyes have been shut: the one clock that events and alarms read."""

from math import inf, isnan

import numpy as np

from lidwatch.analysis.signals.trace import Trace
from lidwatch.observation import Floats

# The clock outlasts one misread frame at 12 fps, or a third of a second barely over the level.
_OPEN_S, _BARELY_OPEN_SHARE, _PLAINLY_OPEN_EXCESS = 0.095, 0.28, 0.35
_FORGIVEN_PER_S = 0.5
_LONGEST_PAUSE_S = 0.75


class ShutClock:
    """Runs while the eyes are shut, waits while they are briefly unseen, and resets after."""

    def __init__(self, shut_level: float) -> None:
        self._shut_level = shut_level + 1e-6
        self._shut_for_s = self._open_s = 0.0
        self._seen_at_s = -inf

    def push(self, time_s: Floats, eye: Trace, shut_s: Floats) -> Floats:
        """The clock at each sample. `shut_s` is the time shut since the sample before."""
        clock_s = np.zeros(len(time_s))
        if not (self._shut_for_s or shut_s.any()):
            return clock_s
        columns = (time_s, eye.value - self._shut_level, eye.seen_s, shut_s)
        for index, (now_s, excess, step_s, step_shut_s) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if not (self._shut_for_s or step_shut_s):
                continue
            if now_s - self._seen_at_s > _LONGEST_PAUSE_S:
                self._shut_for_s = 0.0
            if not isnan(excess):
                self._seen_at_s = now_s
                self._advance(excess, step_s, step_shut_s)
            clock_s[index] = self._shut_for_s
        return clock_s

    def _advance(self, excess: float, step_s: float, step_shut_s: float) -> None:
        if not self._shut_for_s:
            self._shut_for_s, self._open_s = step_shut_s if excess <= 0 else 0.0, 0.0
            return
        if excess <= 0:
            self._open_s = max(0.0, self._open_s - _FORGIVEN_PER_S * step_s)
        else:
            share = min(max(excess / _PLAINLY_OPEN_EXCESS, _BARELY_OPEN_SHARE), 1.0)
            self._open_s += share * (step_s or _OPEN_S)
        self._shut_for_s = self._shut_for_s + step_s if self._open_s < _OPEN_S else 0.0
