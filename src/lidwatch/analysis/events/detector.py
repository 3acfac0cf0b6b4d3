"""All detectors, run over one stream."""

from dataclasses import dataclass

from lidwatch.analysis.events.closures import ClosureDetector
from lidwatch.analysis.events.event import Event
from lidwatch.analysis.events.head import LookDetector, NodDetector
from lidwatch.analysis.events.shut_clock import ShutClock
from lidwatch.analysis.events.unseen import UnseenDetector
from lidwatch.analysis.events.yawns import YawnDetector
from lidwatch.analysis.signals import Signals
from lidwatch.observation import Flags, Floats
from lidwatch.settings import EventSettings


@dataclass(frozen=True)
class Findings:
    """The events that ended in a block, and what was under way at each of its samples."""

    signals: Signals
    events: list[Event]
    shut_s: Floats
    """How long the eyes were shut since the sample before."""
    shut_for_s: Floats
    """The length so far of the spell of shut eyes, or 0."""
    is_yawning: Flags
    away_for_s: Floats
    unseen: dict[int, tuple[float, str]]
    """By sample index: the time since the sample before, if it was unseen, and why."""


class EventDetector:
    """Gives the same events however the stream is cut into blocks."""

    def __init__(self, settings: EventSettings) -> None:
        self._shut_level = settings.shut_level
        self._closures, self._yawns = ClosureDetector(settings), YawnDetector(settings)
        self._looks, self._nods = LookDetector(settings), NodDetector(settings)
        self._clock, self._unseen = ShutClock(settings.shut_level), UnseenDetector()

    def push(self, signals: Signals) -> Findings:
        """Take the next block, which must not be empty."""
        events: list[Event] = []
        shut_s = signals.eye.time_at_or_under_s(self._shut_level)
        shut_for_s = self._clock.push(signals.time_s, signals.eye, shut_s)
        is_yawning = self._yawns.push(signals, events)
        self._closures.push(signals, shut_s, shut_for_s, is_yawning, events)
        away_for_s = self._looks.push(signals, shut_for_s, events)
        self._nods.push(signals, events)
        unseen = self._unseen.push(signals, events)
        return Findings(signals, events, shut_s, shut_for_s, is_yawning, away_for_s, unseen)

    def finish(self, end_s: float) -> list[Event]:
        """The events that the stream's end cuts short."""
        events: list[Event] = []
        for detector in (self._closures, self._yawns, self._looks):
            detector.finish(events)
        self._unseen.finish(end_s, events)
        return events
