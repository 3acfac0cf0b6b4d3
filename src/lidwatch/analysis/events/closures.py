"""Blinks and long closures."""

from math import inf, isnan

from lidwatch.analysis.events.event import Event, EventKind, confidence_of
from lidwatch.analysis.events.phases import STILL_CHANGE, STILL_S, Samples, describe, onset
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Flags, Floats
from lidwatch.settings import EventSettings

# A blink is a quick fall and a rise. A glance down falls as quickly, but stays down.
_LEVEL_DECAY_PER_S = 0.5
_RISE_SHARE, _REOPENED_SHARE = 0.6, 1.5  # of `blink_depth`
_STAYS_DOWN_S = 0.5
_LOWEST_SHARE, _PARTIAL_BLINK_S, _RETURN_SHARE = 0.4, 0.4, 0.5
_LOST_S = 0.5
# A partial blink must stand clear of the usual change from one sample to the next.
_NOISE_MEMORY_S, _MAX_NOISE, _NOISE_MARGIN = 3.0, 0.2, 8
_MAX_SAMPLES = 8192


class ClosureDetector:
    """Follows the lid down and up again."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self._samples: Samples = []
        self._level = self._noise = 0.0
        self._calm_s = 0.5
        self._is_down = False
        self._low = self._high = self._high_s = self._closed_s = 0.0
        self._surest_shut = self._yawned_s = 0.0
        self._seen_at_s = -inf

    def push(
        self,
        signals: Signals,
        shut_s: Floats,
        shut_for_s: Floats,
        is_yawning: Flags,
        events: list[Event],
    ) -> None:
        """Add the closures that ended to `events`. The arrays are those of `Findings`."""
        shut_level, depth = self._settings.shut_level + 1e-6, self._settings.blink_depth
        columns = (signals.time_s, signals.eye.value, signals.eye.seen_s)
        for index, (time_s, value, step_s) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if not step_s:
                if not isnan(value) or time_s - self._seen_at_s > _LOST_S:
                    self.finish(events)
                if isnan(value):
                    continue
            self._seen_at_s = time_s
            self._samples.append((time_s, value))
            if self._is_down:
                self._closed_s += shut_s.item(index)
                self._yawned_s += shut_s.item(index) * is_yawning.item(index)
                is_long = shut_for_s.item(index) >= self._settings.long_closure_s
                self._follow(time_s, value, is_long, events)
            if not self._is_down:
                if step_s:
                    self._calm_s = min(self._calm_s + step_s, _NOISE_MEMORY_S)
                    change = min(abs(value - self._samples[-2][1]), _MAX_NOISE)
                    self._noise += (change - self._noise) * step_s / self._calm_s
                level = self._level - _LEVEL_DECAY_PER_S * step_s
                self._level = level if level > value else value
                if value <= shut_level or level - value >= depth:
                    self._begin(time_s, value, shut_s.item(index))
            if value <= shut_level:
                self._surest_shut = max(self._surest_shut, signals.eye_confidence.item(index))
        if len(self._samples) > _MAX_SAMPLES:  # only the fall and the newest samples matter
            del self._samples[_MAX_SAMPLES // 4 if self._is_down else 0 : -_MAX_SAMPLES // 2]

    def finish(self, events: list[Event]) -> None:
        """End whatever is under way, because sight or the stream has ended."""
        if self._is_down:
            self._end(events)
        self._samples, self._level = [], 0.0

    def _begin(self, time_s: float, value: float, step_shut_s: float) -> None:
        del self._samples[: onset(self._samples)]
        self._is_down, self._closed_s = True, step_shut_s
        self._surest_shut = self._yawned_s = 0.0
        self._low = self._high = value
        self._high_s = time_s

    def _follow(self, time_s: float, value: float, is_long: bool, events: list[Event]) -> None:
        depth = self._settings.blink_depth
        has_risen = self._high - self._low >= _RISE_SHARE * depth
        has_reopened = self._high - self._low >= _REOPENED_SHARE * depth
        if has_reopened and not is_long and self._high - value >= depth:
            self._end(events)  # the next blink has begun
        elif value < self._low or value <= self._settings.shut_level:
            self._low, self._high, self._high_s = min(value, self._low), value, time_s
        elif value > self._high + STILL_CHANGE:
            self._high, self._high_s = value, time_s
        elif not is_long and time_s - self._high_s > (STILL_S if has_risen else _STAYS_DOWN_S):
            self._end(events)

    def _end(self, events: list[Event]) -> None:
        settings, samples = self._settings, self._samples
        last = len(samples) - 1
        while samples[last][0] > self._high_s:
            last -= 1
        closure, is_long = samples[: last + 1], self._closed_s >= settings.long_closure_s
        if is_long or self._is_blink(closure):
            kind: EventKind = "long_closure" if is_long else "blink"
            depths = (max(closure[0][1], self._high) - self._low) / settings.blink_depth
            event = describe(kind, closure, self._closed_s, settings.shut_level)._replace(
                reason="yawn" if self._yawned_s > self._closed_s / 2 else "",
                confidence=self._surest_shut if is_long else confidence_of(depths),
            )
            events.append(event)
        self._is_down, self._level = False, self._high
        del samples[:last]

    def _is_blink(self, samples: Samples) -> bool:
        depth, fall, rise = (
            self._settings.blink_depth,
            samples[0][1] - self._low,
            self._high - self._low,
        )
        if self._low <= self._settings.shut_level + 1e-6:
            # It may start or end on lids that are lowered for a look down.
            return max(fall, rise) >= depth and min(fall, rise) >= depth / 3
        # A lid that never shut must turn straight round; one that lingers is following the gaze.
        lowered = [time_s for time_s, value in samples if value <= self._low + _LOWEST_SHARE * fall]
        is_brief = lowered[-1] - lowered[0] <= _PARTIAL_BLINK_S
        return (
            is_brief
            and fall >= max(depth, _NOISE_MARGIN * self._noise)
            and rise >= max(_RISE_SHARE * depth, _RETURN_SHARE * fall)
        )
