"""One thing that happened."""

from math import nan
from typing import Literal, NamedTuple

EventKind = Literal["blink", "long_closure", "yawn", "nod", "look_away", "unseen"]


class Event(NamedTuple):
    """A row of events.csv. NaN is unknown, or has no meaning for the kind."""

    kind: EventKind
    """`blink`, `long_closure`, `yawn`, `nod`, `look_away` or `unseen`."""
    start_s: float
    """In seconds from the recording's first frame, as is `end_s`."""
    end_s: float
    closing_s: float = nan
    """From 80% open down to shut. Unknown if the lid did not pass both."""
    closed_s: float = nan
    """The time spent at or under 20% open."""
    reopening_s: float = nan
    """From shut up to 80% open."""
    amplitude: float = nan
    """The fall in openness, the widest mouth gap, or degrees."""
    reason: str = ""
    """Why unseen, which way the look went, or `yawn` for eyes that shut in one."""
    half_amplitude_s: float = nan
    """How long the lid was more than halfway to its lowest point."""
    peak_closing_per_s: float = nan
    """The lid's greatest speed on the way down, in openness a second."""
    confidence: float = nan
    """From 0.5 to 1. For a long closure, it is the probability that the eyes did shut."""
    review: str = ""
    """`confirmed`, `moved` or `added`, if labels have decided on it."""


def confidence_of(strength: float) -> float:
    """The confidence in an event that is `strength` times the least that would count."""
    return float(1 - 0.5 ** (strength**2))
