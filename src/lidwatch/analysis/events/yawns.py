"""Yawns: one sustained opening of the mouth, perhaps partly behind a hand."""

import numpy as np

from lidwatch.analysis.events.event import Event
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Flags, Sight
from lidwatch.settings import EventSettings

_AJAR_SHARE = 0.65  # of `yawn_gap`: an opening lasts while the lips stay this far apart
_WIDE_S = 1.0  # speech and laughter are not wide open this long
_WIDE_BEFORE_HAND_S = 0.3
_COVERED_S = 4.0
_SECOND_GAPE_S = 1.5  # a yawn that wavers, or is briefly hidden, is still one
_STRETCH_DISCOUNT = 0.08  # of gap for each unit of AUV2: grins and sobs pull the lips sideways
_LONGEST_S = 15.0  # longer is a mouth hanging open


class YawnDetector:
    """Times each opening of the mouth."""

    def __init__(self, settings: EventSettings) -> None:
        self._settings = settings
        self._start_s: float | None = None
        self._open_at_s = self._until_s = self._wide_s = self._widest = 0.0
        self._has_closed = False

    def push(self, signals: Signals, events: list[Event]) -> Flags:
        """Add the yawns that ended to `events`; give whether each sample may be inside one."""
        mouth, wide = signals.mouth, self._settings.yawn_gap
        ajar = _AJAR_SHARE * wide
        is_yawning = np.zeros(len(mouth.value), bool)
        if self._start_s is None and not (mouth.value > ajar).any():
            return is_yawning
        is_covered = signals.observations["sight_mouth"] == Sight.COVERED
        discount = _STRETCH_DISCOUNT * np.fmax(signals.observations["lip_stretch"], 0)
        columns = (signals.time_s, *mouth, mouth.value - discount >= wide, is_covered)
        for index, (time_s, gap, before, step_s, is_wide, covered) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if self._start_s is not None and time_s - self._until_s > _SECOND_GAPE_S:
                self.finish(events)
            crossed_s = (
                time_s - step_s * (gap - ajar) / (gap - before)
                if step_s and gap != before
                else time_s
            )
            if gap > (wide if self._has_closed else ajar):
                if self._start_s is None:
                    self._start_s, self._wide_s, self._widest = crossed_s, 0.0, gap
                self._open_at_s = self._until_s = time_s
                self._widest, self._has_closed = max(self._widest, gap), False
                self._wide_s += step_s * is_wide
            elif self._start_s is None or self._has_closed:
                continue
            elif gap == gap:
                self._until_s, self._has_closed = crossed_s if step_s else self._until_s, True
                if not self._is_yawn():
                    self.finish(events)
                continue
            elif (
                covered
                and self._wide_s >= _WIDE_BEFORE_HAND_S
                and time_s - self._open_at_s <= _COVERED_S
            ):
                self._until_s, self._wide_s = time_s, max(self._wide_s, _WIDE_S)
            is_yawning[index] = self._wide_s > 0 and time_s - self._start_s < _LONGEST_S
        return is_yawning

    def finish(self, events: list[Event]) -> None:
        """End the opening that is under way."""
        if self._start_s is not None and self._is_yawn():
            events.append(Event("yawn", self._start_s, self._until_s, amplitude=self._widest))
        self._start_s, self._has_closed = None, False

    def _is_yawn(self) -> bool:
        length_s = self._until_s - (self._start_s or 0.0)
        return self._wide_s >= _WIDE_S and self._settings.yawn_s <= length_s <= _LONGEST_S
