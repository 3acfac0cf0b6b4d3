"""Yawns, by their course in time: the mouth opens, stays wide and closes, perhaps behind a hand."""

from dataclasses import dataclass, field
from math import inf, isnan

import numpy as np

from lidwatch.analysis.events.event import Event, confidence_of
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Flags, Sight
from lidwatch.settings import EventSettings

_PARTED_SHARE, _AJAR_SHARE = 1 / 3, 0.65  # of `yawn_gap`
_CLOSED_SHARE, _PLATEAU_SHARE = 0.25, 0.75  # of the widest gap
_WIDE_S = 0.75  # a burst of speech is not wide open this long
_LONGEST_RISE_S = 1.0
_WIDE_BEFORE_HAND_S, _COVERED_S = 0.2, 5.0
_NARROWED_OPENNESS = 0.5
_SECOND_GAPE_S = 1.0  # a yawn that wavers, or is briefly out of sight, is still one
_LONGEST_S = 15.0  # longer is a mouth hanging open


@dataclass
class _Opening:
    start_s: float
    was_seen_to_open: bool
    until_s: float = 0.0
    seen_at_s: float = 0.0
    widest: float = 0.0
    wide_s: float = 0.0
    has_closed: bool = False
    samples: list[tuple[float, float, float]] = field(default_factory=list)
    """Each one's time, duration and gap."""

    def slow_s(self) -> float:
        """The time spent opening and closing."""
        top = _PLATEAU_SHARE * self.widest
        return sum(
            step_s for at_s, step_s, gap in self.samples if at_s > self.start_s and gap < top
        )


class YawnDetector:
    """Follows each opening of the mouth."""

    def __init__(self, settings: EventSettings) -> None:
        self._yawn_s, self._wide = settings.yawn_s, settings.yawn_gap
        self._opening: _Opening | None = None
        self._narrow_at_s = -inf

    def push(self, signals: Signals, events: list[Event]) -> Flags:
        """Add the yawns that ended to `events`; give whether each sample may be inside one.

        That holds in a laugh too. It never holds for a mouth that was already open when first seen.
        """
        mouth, observed = signals.mouth, signals.observations
        is_yawning, is_parted = (
            np.zeros(len(observed), bool),
            mouth.value > _PARTED_SHARE * self._wide,
        )
        if self._opening is None and not is_parted.any():
            self._narrow_at_s = float(
                signals.time_s[mouth.value < inf].max(initial=self._narrow_at_s)
            )
            return is_yawning
        columns = (
            signals.time_s,
            mouth.value,
            mouth.seen_s,
            1 - np.nan_to_num(observed["grin_probability"]),
            observed["sight_mouth"] == Sight.COVERED,
            signals.eye.value < _NARROWED_OPENNESS,
        )
        for index, (time_s, gap, step_s, plainness, is_covered, are_eyes_narrow) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if self._opening and time_s - self._opening.until_s > _SECOND_GAPE_S:
                self.finish(events)
            if not isnan(gap):
                self._see(time_s, gap, step_s, plainness)
            elif is_covered and self._opening:
                self._see_hand(self._opening, time_s, are_eyes_narrow)
            if own := self._opening:
                is_yawning[index] = (
                    own.was_seen_to_open
                    and not own.has_closed
                    and (own.widest >= self._wide or own.wide_s > 0)
                    and time_s - own.start_s < _LONGEST_S
                )
        return is_yawning

    def finish(self, events: list[Event]) -> None:
        """End the opening that is under way."""
        own, self._opening = self._opening, None
        if own and (strength := self._strength(own)) >= 1 and own.wide_s <= _LONGEST_S:
            confidence = confidence_of(strength)
            events.append(
                Event("yawn", own.start_s, own.until_s, amplitude=own.widest, confidence=confidence)
            )

    def _see(self, time_s: float, gap: float, step_s: float, plainness: float) -> None:
        own, wide = self._opening, self._wide
        closed = max(_PARTED_SHARE * wide, _CLOSED_SHARE * own.widest if own else 0)
        if gap < _AJAR_SHARE * wide:
            self._narrow_at_s = time_s
        if gap <= (wide if own and own.has_closed else closed):
            if own and not own.has_closed:
                own.until_s, own.has_closed = own.until_s + step_s / 2, True
                self._opening = own if self._strength(own) >= 1 else None
            return
        if own is None:
            was_seen_to_open = time_s - self._narrow_at_s <= _LONGEST_RISE_S
            own = self._opening = _Opening(time_s - step_s / 2, was_seen_to_open)
        if gap < _AJAR_SHARE * wide and own.wide_s < _WIDE_S:  # that was only a word
            own.wide_s = own.widest = 0.0
            own.was_seen_to_open = True
        if gap >= wide:
            own.wide_s += step_s * plainness
        elif not own.wide_s:
            own.start_s = max(own.start_s, time_s - _LONGEST_RISE_S)
            own.samples = [sample for sample in own.samples if sample[0] > own.start_s]
        own.until_s = own.seen_at_s = time_s
        own.widest, own.has_closed = max(own.widest, gap), False
        if time_s - own.start_s < _LONGEST_S:
            own.samples.append((time_s, step_s, gap))

    def _see_hand(self, own: _Opening, time_s: float, are_eyes_narrow: bool) -> None:
        """Behind a hand, a mouth is taken to be wide if it was so, or if the eyes narrow."""
        if own.has_closed or own.widest < _AJAR_SHARE * self._wide:
            return
        if time_s - own.seen_at_s <= _COVERED_S and (
            own.wide_s >= _WIDE_BEFORE_HAND_S or are_eyes_narrow
        ):
            own.wide_s, own.until_s = own.wide_s + time_s - own.until_s, time_s

    def _strength(self, own: _Opening) -> float:
        """1 for the least that is a yawn. A yawn's jaw moves slowly, so that time counts twice."""
        length_s = own.until_s - own.start_s + own.slow_s()
        return min(own.wide_s / _WIDE_S, length_s / self._yawn_s)
