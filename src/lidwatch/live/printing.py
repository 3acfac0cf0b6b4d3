"""The monitor's standard output and error. A reader that stalls or leaves stops no alarm."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from lidwatch.errors import printable
from lidwatch.live.messages import Message, as_json
from lidwatch.live.status import MEANINGS
from lidwatch.live.tick import Tick
from lidwatch.live.words import plain_reason
from lidwatch.live.workers import Problems, Worker
from lidwatch.wording import clock

_STDOUT, _STDERR = 1, 2
_SAVING_WAIT_S = 0.5  # longer than this, the disk is stuck, and the line matters more


class _QueuingHandler(logging.Handler):
    def __init__(self, worker: Worker[str]) -> None:
        super().__init__()
        self._worker = worker

    def emit(self, record: logging.LogRecord) -> None:
        self._worker.put(f"lidwatch: {record.getMessage()}")


@contextmanager
def printing_log(problems: Problems) -> Iterator[None]:
    """Print lidwatch's log on standard error, from a thread of its own."""
    worker = Worker("log", _print_notes, problems, capacity=1000)
    logger, handler = logging.getLogger("lidwatch"), _QueuingHandler(worker)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        worker.close(timeout_s=1)


class Printer:
    """Every message as a line of JSON, or the alerts and changes of state in words."""

    def __init__(self, as_jsonl: bool, problems: Problems) -> None:
        self._as_jsonl, self._state = as_jsonl, ""
        self._output = Worker("output", self._print_messages, problems, capacity=10_000)

    def take(self, tick: Tick) -> None:
        """Queue the tick's lines."""
        if tick.messages:
            self._output.put((tick.messages, tick.saved))

    def close(self) -> None:
        """Print what is left."""
        self._output.close(timeout_s=3)

    def _print_messages(self, batch: list[tuple[list[Message], Event | None]]) -> None:
        for messages, saved in batch:
            if saved:
                saved.wait(_SAVING_WAIT_S)
            _write(_STDOUT, [*(map(as_json, messages) if self._as_jsonl else self._say(messages))])

    def _say(self, messages: list[Message]) -> Iterator[str]:
        for message in messages:
            when = f"{clock(message['time_s']):>11}"
            if message["type"] == "alert":
                yield f"{when}  {message['kind'].upper()}: {plain_reason(message['reason'])}"
            elif message["type"] == "status" and message["state"] != self._state:
                self._state = message["state"]
                yield f"{when}  {MEANINGS[message['state']]}"


def _print_notes(notes: list[str]) -> None:
    _write(_STDERR, [printable(note) for note in notes])


def _write(descriptor: int, lines: list[str]) -> None:
    # Not through sys.stdout: a thread stuck in it would hold its lock when Python exits.
    content = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    while content:
        content = content[os.write(descriptor, content) :]
