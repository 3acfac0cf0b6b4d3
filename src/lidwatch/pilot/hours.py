"""How long a shift was driven and seen, by day and by night."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import timedelta, tzinfo
from math import ceil
from typing import NamedTuple

from lidwatch.analysis.corrections import Spans
from lidwatch.pilot.boxes import Shift
from lidwatch.pilot.daylight import Light, light_at

_STEP_S = 60


class Stretch(NamedTuple):
    """A minute of a shift, or what is left of one at its end."""

    light: Light
    has_position: bool
    driven_s: float
    seen_s: float
    """Of the time driven."""
    parked_s: float


def stretches_of(shift: Shift, zone: tzinfo | None) -> list[Stretch]:
    """The shift, minute by minute."""
    return list(_stretches(shift, zone))


def stretch_at(stretches: list[Stretch], time_s: float) -> Stretch:
    """The one that holds a time of the shift, so an episode has the light of its own hours."""
    return stretches[min(int(time_s // _STEP_S), len(stretches) - 1)]


def _stretches(shift: Shift, zone: tzinfo | None) -> Iterator[Stretch]:
    parked, unwatched, fixes = Spans(shift.parked), Spans(shift.parked + shift.unseen), shift.fixes
    for start_s in range(0, max(ceil(shift.duration_s), 1), _STEP_S):
        end_s, position = min(start_s + _STEP_S, shift.duration_s), None
        middle_s, length_s = (start_s + end_s) / 2, end_s - start_s
        if fixes:  # the last one holds through a tunnel, and the first one until it comes
            fix = fixes[max(bisect_right(fixes, middle_s, key=lambda own: own.time_s) - 1, 0)]
            position = fix.latitude_deg, fix.longitude_deg
        light = light_at(shift.started_at + timedelta(seconds=middle_s), position, zone)
        parked_s = parked.overlap_s(start_s, end_s)
        seen_s = length_s - unwatched.overlap_s(start_s, end_s)
        yield Stretch(light, bool(fixes), length_s - parked_s, seen_s, parked_s)
