"""Carrying the outbox's messages to their destinations, each on a thread of its own."""

import hashlib
import threading
import time
from collections.abc import Sequence
from math import inf
from typing import Protocol
from urllib.parse import SplitResult

from lidwatch.live.messages import Message
from lidwatch.live.outbox import Outbox
from lidwatch.live.tick import Tick
from lidwatch.live.workers import Problems, Worker

_RETRY_FIRST_S, _RETRY_LONGEST_S = 0.25, 10.0
_IDLE_S = 1.0
_FAREWELL_S = 3.0
SET_ASIDE_S = 3600.0
"""How long a refused message rests, and the longest pause that a server can ask for."""
_USUAL_PORTS = {"http": 80, "https": 443, "mqtt": 1883, "mqtts": 8883}


class RefusedError(OSError):
    """The destination is there, and will not take this message."""


class DeclinedError(OSError):
    """The destination is there, and did not take this message now."""

    def __init__(self, text: str, retry_after_s: float) -> None:
        super().__init__(text)
        self.retry_after_s = retry_after_s


def outbox_key(part: str, address: SplitResult, target: str) -> str:
    """Names a recipient without its secrets. Another login, or turning TLS on, keeps the name."""
    port = None if address.port == _USUAL_PORTS[address.scheme] else address.port
    digest = hashlib.sha256(f"{address.hostname} {port} {target}".encode()).hexdigest()
    return f"{part} {digest[:16]}"


class Destination(Protocol):
    """Somewhere to deliver to. Its methods raise `OSError`, with no secret in the text."""

    part: str
    key: str
    """From `outbox_key`: only messages that were queued under it are sent here."""
    type_names: tuple[str, ...]
    """The types of message that it is sent."""

    def send(self, message: Message) -> None:
        """Return only once the other end has acknowledged `message`."""
        ...

    def tend(self, status: Message | None) -> None:
        """Keep the connection and the heartbeat going. Called about once a second."""
        ...

    def close(self, status: Message | None) -> None:
        """Take leave."""
        ...


class Delivery:
    """At least once: a message leaves the outbox only when it has been acknowledged."""

    def __init__(
        self, outbox: Outbox, destinations: Sequence[Destination], problems: Problems
    ) -> None:
        self._outbox, self._problems = outbox, problems
        self._status: Message | None = None
        self._closing = threading.Event()
        self._saver = Worker("outbox", self._save, problems, capacity=1000)
        self._wakes = {destination: threading.Event() for destination in destinations}
        self._threads = [
            threading.Thread(target=self._carry, args=(each,), name=each.part, daemon=True)
            for each in destinations
        ]
        for thread in self._threads:
            thread.start()

    def take(self, tick: Tick) -> None:
        """Queue the tick's messages, and set `tick.saved` for the sinks that come later."""
        if not tick.messages:
            return
        for destination, wake in self._wakes.items():
            if messages := tick.of_type(*destination.type_names):
                self._outbox.add(destination.key, messages)
                tick.saved = tick.saved or threading.Event()
                wake.set()
        for status in tick.of_type("status"):
            status["undelivered"] = sum(self._outbox.count(each.key) for each in self._wakes)
            status["refused"] = sum(self._outbox.count_refused(each.key) for each in self._wakes)
            status["discarded"] = self._outbox.dropped
            self._status = status
        # On a status too, which saves what has been delivered and tries a failed save again.
        self._saver.put(tick.saved)

    def close(self) -> None:
        """Deliver what goes quickly; the rest waits in the file for the next run."""
        self._closing.set()
        deadline_s = time.monotonic() + _FAREWELL_S
        for wake in self._wakes.values():
            wake.set()
        for thread in self._threads:
            thread.join(max(0.0, deadline_s - time.monotonic()))
        self._saver.put(None)
        self._saver.close(timeout_s=5)

    def _save(self, waiting: list[threading.Event | None]) -> None:
        try:
            self._outbox.save()
        finally:
            for saved in filter(None, waiting):
                saved.set()

    def _carry(self, destination: Destination) -> None:
        wake, delay_s, is_last = self._wakes[destination], _RETRY_FIRST_S, False
        take_back_s, refusal = inf, ""
        while not is_last:
            is_last = self._closing.is_set()
            wake.clear()
            if time.monotonic() >= take_back_s:
                self._outbox.take_back(destination.key)
                take_back_s = inf
            try:
                refusal = self._send_all(destination) or refusal
            except Exception as error:
                self._outbox.hold(destination.key)
                self._problems.report(destination.part, error)
                wait_s, delay_s = delay_s, min(2 * delay_s, _RETRY_LONGEST_S)
                # Unlike our own back-off, a server's request holds for new alerts too.
                if isinstance(error, DeclinedError) and error.retry_after_s:
                    is_last |= self._closing.wait(min(error.retry_after_s, SET_ASIDE_S))
                    wait_s = 0
            else:
                wait_s, delay_s = _IDLE_S, _RETRY_FIRST_S
                if refused := self._outbox.count_refused(destination.key):
                    take_back_s = min(take_back_s, time.monotonic() + SET_ASIDE_S)
                    self._problems.report(destination.part, f"{refusal}. Set aside: {refused}.")
                else:
                    self._problems.clear(destination.part)
            if not self._closing.is_set():
                wake.wait(wait_s)
        destination.close(self._status)

    def _send_all(self, destination: Destination) -> str | None:
        """Send until none is left or one fails. Gives the last refusal, if there was one."""
        refusal = None
        destination.tend(self._status)
        while message := self._outbox.first(destination.key):
            try:
                destination.send(message)
            except RefusedError as error:
                self._outbox.set_aside(destination.key, message)
                refusal = str(error)
            except DeclinedError:
                self._outbox.put_back(destination.key, message)  # the fault may be this one's
                raise
            else:
                self._outbox.remove(destination.key, message)
        return refusal
