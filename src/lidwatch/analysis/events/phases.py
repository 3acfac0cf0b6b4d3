"""Measuring one closure's phases, between samples."""

from math import nan

from lidwatch.analysis.events.event import Event, EventKind

OPEN_LEVEL = 0.8
STILL_S, STILL_CHANGE = 0.15, 0.02
"""A lid that has not moved further than this in that time has stopped."""
_COARSEST_STEP_S = 0.11
_EDGE_SHARE = 0.1  # of the travel: where a closure is taken to start and end
_SPEED_SPAN_S = (
    0.03  # speeds are taken over a video frame, so that fast trackers' noise is not speed
)

Samples = list[tuple[float, float]]
"""Times and openness, with no hole between them."""


def onset(samples: Samples) -> int:
    """The index at which the lid began the fall that the last sample is part of."""
    top = moved = len(samples) - 1
    for index in range(top - 1, -1, -1):
        time_s, value = samples[index]
        if value > samples[moved][1] + STILL_CHANGE:
            moved = index
        if value > samples[top][1]:
            top = index
        if samples[moved][0] - time_s > STILL_S or samples[top][1] - value > 0.15:
            break
    return top


def describe(kind: EventKind, samples: Samples, closed_s: float, shut_level: float) -> Event:
    """The event for `samples`, which run from the start of the fall to the end of the rise."""
    values = [value for _, value in samples]
    low = min(values)
    lowest = values.index(low)
    falling, rising = samples[: lowest + 1], samples[lowest:][::-1]
    fall, rise = values[0] - low, values[-1] - low
    event = Event(
        kind,
        _passes(falling, values[0] - _EDGE_SHARE * fall, samples[0][0]),
        _passes(rising, values[-1] - _EDGE_SHARE * rise, samples[-1][0]),
        _passes(falling, shut_level) - _passes(falling, OPEN_LEVEL),
        closed_s,
        _passes(rising, OPEN_LEVEL) - _passes(rising, shut_level),
        fall if fall > 0.1 else nan,  # else the eyes were first seen shut
        half_amplitude_s=_passes(rising, low + min(rise, fall) / 2)
        - _passes(falling, low + fall / 2),
        peak_closing_per_s=_peak_speed(falling),
    )
    if samples[-1][0] - samples[0][0] > _COARSEST_STEP_S * (len(samples) - 1):
        # Samples this far apart would make any lid seem slow.
        timings = ("closing_s", "reopening_s", "half_amplitude_s", "peak_closing_per_s")
        return event._replace(**dict.fromkeys(timings, nan))  # type: ignore[arg-type]
    return event


def _passes(samples: Samples, level: float, otherwise: float = nan) -> float:
    """When `samples`, taken in their order, first come down to `level`."""
    before_s, before = samples[0]
    if before < level:
        return otherwise
    for time_s, value in samples:
        if value <= level:
            share = (before - level) / (before - value) if before > value else 0.0
            return before_s + share * (time_s - before_s)
        before_s, before = time_s, value
    return otherwise


def _peak_speed(falling: Samples) -> float:
    fastest, earlier = 0.0, 0
    for time_s, value in falling[1:]:
        while time_s - falling[earlier + 1][0] >= _SPEED_SPAN_S:
            earlier += 1
        if (span_s := time_s - falling[earlier][0]) >= _SPEED_SPAN_S:
            fastest = max(fastest, (falling[earlier][1] - value) / span_s)
    return fastest or nan
