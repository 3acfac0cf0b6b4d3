"""Yawns, by their course in time: the mouth opens, stays wide and closes, perhaps behind a hand."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf, isnan

import numpy as np

from lidwatch.analysis.events.event import Event, confidence_of
from lidwatch.analysis.signals import Signals
from lidwatch.observation import MAX_STEP_S, Flags, Sight
from lidwatch.settings import EventSettings

_PARTED_SHARE, _AJAR_SHARE, _GAPING_SHARE = 1 / 3, 0.65, 1.5  # of `yawn_gap`
_EDGE_SHARE, _CLOSED_SHARE, _PLATEAU_SHARE = 0.15, 0.25, 0.75  # of the widest gap
_WIDE_S = 0.6
_SYLLABLE_STEP_S, _JERKY_SHARE = 0.1, 0.11  # real yawns reach 0.09, and speech starts at 0.12
_LONGEST_RISE_S = 1.0
_WIDE_BEFORE_HAND_S, _COVERED_S = 0.2, 5.0
_NARROWED_OPENNESS, _EYES_LAG_S = 0.5, 0.35
_SECOND_GAPE_S = 1.0  # a yawn that wavers, or is briefly out of sight, is still one
_LONGEST_S = 15.0  # longer is a mouth hanging open

Sample = tuple[float, float]
"""A time and the gap then."""


@dataclass
class _Opening:
    samples: list[Sample]
    """From just before the lips parted, or from a second before they were wide."""
    was_seen_to_open: bool
    until_s: float = 0.0
    widest: float = 0.0
    wide_s: float = 0.0
    first_wide_s: float = inf
    has_closed: bool = False
    squeezed_until_s: float = 0.0
    """The eyes open a moment after the mouth has closed, and the yawn lasts until then."""

    @property
    def is_hanging(self) -> bool:
        return self.until_s - self.first_wide_s > _LONGEST_S

    def span_s(self) -> tuple[float, float]:
        """From where the mouth left its rest to where it came back, which need not be closed."""
        top = _PLATEAU_SHARE * self.widest
        high = [index for index, (_, gap) in enumerate(self.samples) if gap >= top]
        rise, fall = self.samples[high[0] :: -1], self.samples[high[-1] :]
        is_hidden = self.until_s > self.samples[-1][0]
        return self._rest_s(rise), self.until_s if is_hidden else self._rest_s(fall)

    def length_s(self, gaping: float) -> float:
        """A yawn's jaw moves slowly, so its time on the way to `gaping` and back counts thrice."""
        (start_s, end_s), top = self.span_s(), min(_PLATEAU_SHARE * self.widest, gaping)
        slow_s = sum(
            min(after_s - at_s, MAX_STEP_S)
            for (at_s, gap), (after_s, _) in pairwise(self.samples)
            if start_s < at_s < end_s and gap < top
        )
        return end_s - start_s + 2 * slow_s

    def is_smooth(self) -> bool:
        """A yawn rises and falls once, where speech jerks with every syllable."""
        time_s, gaps = np.array(self.samples).T
        is_read = np.diff(gaps, prepend=-1) != 0  # a tracker holds the gap between its readings
        gaps = np.interp(
            np.arange(*self.span_s(), _SYLLABLE_STEP_S), time_s[is_read], gaps[is_read]
        )
        jerks = np.abs(np.diff(gaps, 2))
        return bool(not len(jerks) or np.median(jerks) < _JERKY_SHARE * self.widest)

    def _rest_s(self, slope: list[Sample]) -> float:
        lowest = min(gap for _, gap in slope)
        rest = lowest + _EDGE_SHARE * (self.widest - lowest)
        return next(at_s for at_s, gap in slope if gap <= rest)


class YawnDetector:
    """Follows each opening of the mouth."""

    def __init__(self, settings: EventSettings) -> None:
        self._yawn_s, self._wide = settings.yawn_s, settings.yawn_gap
        self._opening: _Opening | None = None
        self._closed_s = -inf
        """When the lips were last seen together."""

    def push(self, signals: Signals, events: list[Event]) -> Flags:
        """Add the yawns that ended to `events`; give whether each sample may be inside one.

        That holds in a laugh too. It never holds for a mouth that was already open when first seen.
        """
        mouth, observed = signals.mouth, signals.observations
        is_yawning = np.zeros(len(observed), bool)
        if self._opening is None and not (mouth.value > _PARTED_SHARE * self._wide).any():
            for index in np.flatnonzero(mouth.value < inf)[-1:]:
                self._closed_s = signals.time_s.item(index)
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
                if are_eyes_narrow and own.has_closed and time_s - own.until_s <= _EYES_LAG_S:
                    own.squeezed_until_s = time_s
                is_yawning[index] = (
                    own.was_seen_to_open
                    and (not own.has_closed or own.squeezed_until_s == time_s)
                    and (own.widest >= self._wide or own.wide_s > 0)
                    and not own.is_hanging
                )
        return is_yawning

    def finish(self, events: list[Event]) -> None:
        """End the opening that is under way."""
        own, self._opening = self._opening, None
        if own and (strength := self._strength(own)) >= 1 and own.is_smooth():
            start_s, end_s = own.span_s()
            yawn = Event("yawn", start_s, max(end_s, own.squeezed_until_s), amplitude=own.widest)
            events.append(yawn._replace(confidence=confidence_of(strength)))

    def _see(self, time_s: float, gap: float, step_s: float, plainness: float) -> None:
        own, wide = self._opening, self._wide
        closed = max(_PARTED_SHARE * wide, _CLOSED_SHARE * own.widest if own else 0)
        if gap <= (wide if own and own.has_closed else closed):
            self._closed_s = time_s
            if own and not own.has_closed:
                own.samples.append((time_s, 0.0))
                own.until_s, own.has_closed = time_s, True
                self._opening = own if self._strength(own) >= 1 else None
            return
        if own is None:
            was_closed = time_s - self._closed_s <= _LONGEST_RISE_S
            own = self._opening = _Opening([(self._closed_s, 0.0)] * was_closed, was_closed)
        was_a_word = gap < _AJAR_SHARE * wide and 0 < own.wide_s < _WIDE_S
        if was_a_word or (own.is_hanging and gap < wide):
            own = self._opening = _Opening([], was_seen_to_open=False)
        own.was_seen_to_open |= gap < _AJAR_SHARE * wide and not own.wide_s
        if gap >= wide:
            own.wide_s += step_s * plainness
            own.first_wide_s = min(own.first_wide_s, time_s)
        elif not own.wide_s:
            own.samples = [sample for sample in own.samples if time_s - sample[0] < _LONGEST_RISE_S]
            own.widest = max((earlier for _, earlier in own.samples), default=0)
        own.until_s, own.has_closed = time_s, False
        if not own.is_hanging:
            own.widest = max(own.widest, gap)
            own.samples.append((time_s, gap))

    def _see_hand(self, own: _Opening, time_s: float, are_eyes_narrow: bool) -> None:
        """Behind a hand, a mouth is taken to be wide if it was so, or if the eyes narrow."""
        if own.has_closed or own.widest < _AJAR_SHARE * self._wide:
            return
        if time_s - own.samples[-1][0] <= _COVERED_S and (
            own.wide_s >= _WIDE_BEFORE_HAND_S or are_eyes_narrow
        ):
            own.wide_s, own.until_s = own.wide_s + time_s - own.until_s, time_s

    def _strength(self, own: _Opening) -> float:
        """1 for the least that is a yawn."""
        if not own.wide_s or own.is_hanging:
            return 0.0
        return min(own.wide_s / _WIDE_S, own.length_s(_GAPING_SHARE * self._wide) / self._yawn_s)
