"""Spans in which neither eye could be read, with the reason."""

from collections import defaultdict

import numpy as np

from lidwatch.analysis.events.event import Event
from lidwatch.analysis.signals import Signals
from lidwatch.analysis.signals.trace import MAX_DROPOUT_S
from lidwatch.observation import MAX_STEP_S, Floats, Sight


class UnseenDetector:
    """Finds the stretches that no line of the eye's trace covers."""

    def __init__(self) -> None:
        self._start_s: float | None = None
        self._last_s: float | None = None
        self._seconds_by_sight: dict[int, float] = defaultdict(float)

    @property
    def reason(self) -> str:
        """What has mostly been the matter, in the newest span."""
        seconds = self._seconds_by_sight
        return Sight(max(seconds, key=seconds.__getitem__, default=Sight.NO_DATA)).reason

    def push(self, signals: Signals, events: list[Event]) -> dict[int, tuple[float, str]]:
        """Add the spans that ended to `events`; give the unseen time and reason by sample index."""
        time_s: Floats = signals.time_s
        is_seen, is_joined = np.isfinite(signals.eye.value), signals.eye.seen_s > 0
        follows_unseen = np.concatenate([[self._start_s is not None], ~is_seen[:-1]])
        unseen = {}
        for index in np.flatnonzero(~is_joined | follows_unseen).tolist():
            now_s = float(time_s[index])
            before_s = (
                float(time_s[index - 1])
                if index
                else now_s
                if self._last_s is None
                else self._last_s
            )
            if self._start_s is None:
                self._start_s = before_s
                self._seconds_by_sight.clear()
            if now_s - before_s > MAX_STEP_S:
                self._seconds_by_sight[Sight.NO_FRAMES] += now_s - before_s
            elif not is_seen[index]:
                self._seconds_by_sight[int(signals.eye_sight[index])] += now_s - before_s
            if not is_joined[index]:
                unseen[index] = (now_s - before_s, self.reason)
            if is_seen[index]:
                self.finish(now_s, events)
        self._last_s = float(time_s[-1])
        return unseen

    def finish(self, end_s: float, events: list[Event]) -> None:
        """End the span that is under way at `end_s`."""
        if self._start_s is not None and end_s - self._start_s > MAX_DROPOUT_S:
            events.append(Event("unseen", self._start_s, end_s, reason=self.reason))
        self._start_s = None
