"""What the alarm loop tells its sinks after each frame."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.analyser import Update
from lidwatch.live.health import Stopper
from lidwatch.live.messages import Message
from lidwatch.sources.video import Frame


@dataclass(slots=True)
class Tick:
    """One frame and what was decided on it."""

    time_s: float
    frame: Frame | None
    """`None` while the camera sends nothing, and on the run's last tick."""
    arrived_s: float
    """By `time.monotonic`."""
    update: Update
    standing: list[Alert]
    """What the driver has not recovered from, the most urgent first."""
    messages: list[Message]
    """The update's, and a status about once a second."""
    stoppers: Sequence[Stopper] = ()
    """What keeps the alarm from working."""
    saved: threading.Event | None = None
    """Set once the outbox holds the messages. Whoever records an alert waits for it first, so
    that a kill cannot leave one recorded that will never be delivered."""

    def of_type(self, *type_names: str) -> list[Message]:
        """The messages of these types."""
        return [message for message in self.messages if message["type"] in type_names]


class Sink(Protocol):
    """Something that hears of every tick."""

    def take(self, tick: Tick) -> None:
        """Called on the alarm's thread, so it must never wait for a disk, a socket or a child."""
        ...

    def close(self) -> None:
        """Finish what can be finished soon."""
        ...
