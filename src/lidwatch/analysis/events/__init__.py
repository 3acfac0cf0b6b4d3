"""Signals as blinks, long closures, yawns, nods, looks away and unseen spans."""

from lidwatch.analysis.events.detector import EventDetector, Findings
from lidwatch.analysis.events.event import Event, EventKind

__all__ = ["Event", "EventDetector", "EventKind", "Findings"]
