"""One thing that happened."""

from math import nan
from typing import Literal, NamedTuple

EventKind = Literal["blink", "long_closure", "yawn", "nod", "look_away", "unseen"]


class Event(NamedTuple):
    """A row of events.csv. NaN is unknown, or has no meaning for the kind."""

    kind: EventKind
    start_s: float
    end_s: float
    closing_s: float = nan
    """From 80% open down to shut. Unknown if the lid did not pass both."""
    closed_s: float = nan
    reopening_s: float = nan
    """From shut up to 80% open."""
    amplitude: float = nan
    """The fall in openness, the widest mouth gap, or degrees."""
    reason: str = ""
    """Why unseen, or which way the look went."""
    half_amplitude_s: float = nan
    """How long the lid was more than halfway to its lowest point."""
    peak_closing_per_s: float = nan
    """The lid's greatest speed on the way down, in openness a second."""
