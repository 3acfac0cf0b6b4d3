"""Blinks and long closures, and how long the eyes have been shut."""

from math import inf

import numpy as np

from lidwatch.analysis.events.event import Event, EventKind
from lidwatch.analysis.events.phases import STILL_CHANGE, STILL_S, Samples, describe, onset
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Floats
from lidwatch.settings import EventSettings

# A blink is a quick fall and a rise. A glance down falls as quickly, but stays down.
_LEVEL_DECAY_PER_S = 0.5
_RISE_SHARE, _REOPENED_SHARE = 0.6, 1.5  # of `blink_depth`
_STAYS_DOWN_S = 0.5
_LOWEST_SHARE, _PARTIAL_BLINK_S, _RETURN_SHARE = 0.4, 0.4, 0.5
# A spell of shut eyes survives this much openness × time: one misread frame, but no real look.
_SPELL_TOLERANCE_S = 0.035
_SPELL_PAUSE_S = 0.5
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
        self._spell_s = self._doubt_s = 0.0
        self._seen_at_s = -inf

    def push(self, signals: Signals, shut_s: Floats, events: list[Event]) -> Floats:
        """Add the closures that ended to `events`; give the shut spell's length at each sample."""
        shut_level, depth = self._settings.shut_level + 1e-6, self._settings.blink_depth
        spells = np.zeros(len(shut_s))
        columns = (signals.time_s, signals.eye.value, signals.eye.seen_s, shut_s)
        for index, (time_s, value, step_s, step_shut_s) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if not step_s:
                is_lost = time_s - self._seen_at_s > _SPELL_PAUSE_S
                if is_lost or value == value:
                    self.finish(events)
                if is_lost:
                    self._spell_s = 0.0
                if value != value:
                    spells[index] = self._spell_s
                    continue
            self._seen_at_s = time_s
            if step_shut_s or self._spell_s:
                spells[index] = self._extend_spell(value - shut_level, step_s, step_shut_s)
            self._samples.append((time_s, value))
            if self._is_down:
                self._closed_s += step_shut_s
                self._follow(time_s, value, events)
            if not self._is_down:
                if step_s:
                    self._calm_s = min(self._calm_s + step_s, _NOISE_MEMORY_S)
                    change = min(abs(value - self._samples[-2][1]), _MAX_NOISE)
                    self._noise += (change - self._noise) * step_s / self._calm_s
                level = self._level - _LEVEL_DECAY_PER_S * step_s
                self._level = level if level > value else value
                if value <= shut_level or level - value >= depth:
                    self._begin(time_s, value, step_shut_s)
        if len(self._samples) > _MAX_SAMPLES:  # only the fall and the newest samples matter
            del self._samples[_MAX_SAMPLES // 4 if self._is_down else 0 : -_MAX_SAMPLES // 2]
        return spells

    def finish(self, events: list[Event]) -> None:
        """End whatever is under way, because sight or the stream has ended."""
        if self._is_down:
            self._end(events)
        self._samples, self._level = [], 0.0

    def _extend_spell(self, excess: float, step_s: float, step_shut_s: float) -> float:
        if excess <= 0:
            self._doubt_s = max(0.0, self._doubt_s - 0.2 * step_s) if self._spell_s else 0.0
            self._spell_s += step_s if self._spell_s else step_shut_s
        else:
            self._doubt_s += step_s * max(excess, 0.1)
            self._spell_s = self._spell_s + step_s if self._doubt_s < _SPELL_TOLERANCE_S else 0.0
        return self._spell_s

    def _begin(self, time_s: float, value: float, step_shut_s: float) -> None:
        del self._samples[: onset(self._samples)]
        self._is_down, self._closed_s = True, step_shut_s
        self._low = self._high = value
        self._high_s = time_s

    def _follow(self, time_s: float, value: float, events: list[Event]) -> None:
        depth = self._settings.blink_depth
        has_risen = self._high - self._low >= _RISE_SHARE * depth
        is_long = self._spell_s >= self._settings.long_closure_s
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
            events.append(describe(kind, closure, self._closed_s, settings.shut_level))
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
