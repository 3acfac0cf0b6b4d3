"""Nods and looks away, against the person's own ahead."""

from math import inf, isnan, nan

import numpy as np

from lidwatch.analysis.events.event import Event, confidence_of
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Floats, Sight
from lidwatch.settings import EventSettings

_BACK_SHARE = 0.75  # of the angle that starts a look away: under this it has ended
_SHORTEST_LOOK_S = 0.3
_LOST_S = 0.5
_TURNED_OUT_OF_SIGHT_S = 10.0
_NOD_LEVEL_DECAY_DEG_PER_S = 5.0
_LONGEST_NOD_S = 3.0


class LookDetector:
    """Times each look to the side or down."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self._start_s: float | None = None
        self._seen_at_s = self._until_s = self._furthest = self._furthest_deg = 0.0
        self._direction = ""
        self._is_sideways = False

    def push(self, signals: Signals, shut_for_s: Floats, events: list[Event]) -> Floats:
        """Add the looks that ended to `events`; give the look's length so far at each sample."""
        yaw_deg, pitch_deg = signals.look_yaw_deg, signals.look_pitch_deg
        sideways, down = (
            np.abs(yaw_deg) / self._settings.away_yaw_deg,
            -pitch_deg / self._settings.away_down_deg,
        )
        away = np.maximum(sideways, down)
        away[shut_for_s >= self._settings.long_closure_s] = 0  # a sleeper is not looking anywhere
        away_for_s = np.zeros(len(away))
        if self._start_s is None and not (away >= 1).any():
            return away_for_s
        sights = signals.observations["sight_mouth"]
        for index, (time_s, share) in enumerate(
            zip(signals.time_s.tolist(), away.tolist(), strict=True)
        ):
            # A face that turned until it was lost is still turned, unless the picture went.
            self._is_sideways &= not isnan(share) or sights.item(index) == Sight.NO_FACE
            patience_s = _TURNED_OUT_OF_SIGHT_S if self._is_sideways else _LOST_S
            is_lost = time_s - self._seen_at_s > patience_s or time_s - self._until_s > _LOST_S
            if share < _BACK_SHARE or is_lost:
                self.finish(events)
            if self._start_s is None:
                if not share >= 1:
                    continue
                self._start_s, self._furthest = time_s, 0.0
            self._until_s, away_for_s[index] = time_s, time_s - self._start_s
            if not isnan(share):
                self._seen_at_s, self._is_sideways = (
                    time_s,
                    sideways[index] >= max(1.3, down[index]),
                )
            if share > self._furthest:
                self._furthest = share
                is_down = down[index] > sideways[index]
                self._furthest_deg = abs(float((pitch_deg if is_down else yaw_deg)[index]))
                self._direction = (
                    "down" if is_down else "image_right" if yaw_deg[index] > 0 else "image_left"
                )
        return away_for_s

    def finish(self, events: list[Event]) -> None:
        """End the look that is under way."""
        if self._start_s is not None and self._until_s - self._start_s >= _SHORTEST_LOOK_S:
            events.append(
                Event(
                    "look_away",
                    self._start_s,
                    self._until_s,
                    amplitude=self._furthest_deg,
                    reason=self._direction,
                    confidence=confidence_of(self._furthest),
                )
            )
        self._start_s = None


class NodDetector:
    """A nod is a drop of the head to below ahead, and its return within three seconds."""

    def __init__(self, settings: EventSettings) -> None:
        self._depth_deg = settings.nod_deg
        self._level_deg = self._top_deg = self._top_s = self._seen_at_s = -inf
        self._low_deg = nan

    def push(self, signals: Signals, events: list[Event]) -> None:
        """Add the nods that ended to `events`."""
        is_seen = np.isfinite(signals.head_pitch_deg)
        samples = zip(
            signals.time_s[is_seen].tolist(), signals.head_pitch_deg[is_seen].tolist(), strict=True
        )
        for time_s, pitch_deg in samples:
            step_s, self._seen_at_s = time_s - self._seen_at_s, time_s
            if not isnan(self._low_deg):
                self._follow(time_s, pitch_deg, events)
                continue
            self._level_deg -= _NOD_LEVEL_DECAY_DEG_PER_S * step_s
            if pitch_deg >= self._level_deg:
                self._level_deg = self._top_deg = pitch_deg
                self._top_s = time_s
            elif self._top_deg - pitch_deg >= self._depth_deg:
                self._low_deg = pitch_deg

    def _follow(self, time_s: float, pitch_deg: float, events: list[Event]) -> None:
        self._low_deg = min(self._low_deg, pitch_deg)
        depth_deg = self._top_deg - self._low_deg
        is_late = time_s - self._top_s > _LONGEST_NOD_S
        if is_late or pitch_deg - self._low_deg >= 0.6 * depth_deg:
            if not is_late and self._low_deg < -self._depth_deg / 2:
                nod = Event("nod", self._top_s, time_s, amplitude=depth_deg)
                events.append(nod._replace(confidence=confidence_of(depth_deg / self._depth_deg)))
            self._low_deg, self._level_deg = nan, -inf
