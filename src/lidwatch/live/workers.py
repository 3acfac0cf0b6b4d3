"""Keeping slow and failing things off the alarm's thread."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from lidwatch.errors import LidwatchError

Item = TypeVar("Item")
_log = logging.getLogger(__name__)


class Problems:
    """What is not working just now, by part. Any thread may report; changes are logged."""

    def __init__(self) -> None:
        self._by_part: dict[str, str] = {}

    def report(self, part: str, problem: Exception | str, outcome: str = "") -> None:
        """Note what is wrong with `part` and what is done about it, in place of what was before."""
        if isinstance(problem, OSError):
            problem = problem.strerror or str(problem)
        elif isinstance(problem, ModuleNotFoundError):
            problem = f"it needs the package {problem.name}. See docs/install.md."
        elif not isinstance(problem, str | LidwatchError):
            problem = f"{type(problem).__name__}: {problem}"
        text = f"{problem} {outcome}".rstrip()
        before, self._by_part[part] = self._by_part.get(part), text
        if text != before:
            _log.warning("%s: %s", part, text)

    def clear(self, part: str) -> None:
        """Note that `part` works."""
        if self._by_part.pop(part, None) is not None:
            _log.info("%s: working again.", part)

    def update(self, part: str, problem: Exception | str | None) -> None:
        """Report or, with `None`, clear."""
        if problem is None:
            self.clear(part)
        else:
            self.report(part, problem)

    def current(self) -> dict[str, str]:
        """A copy of them all."""
        return self._by_part.copy()


class Worker(Generic[Item]):
    """A thread that handles items in batches. Giving it one never waits, and its errors are
    problems of `part`, not the end of the run.

    Items gather for up to `gather_s` unless one is urgent. Past `capacity` they are dropped,
    the urgent ones only past twice that.
    """

    def __init__(
        self,
        part: str,
        handle: Callable[[list[Item]], None],
        problems: Problems,
        capacity: int,
        gather_s: float | None = None,
    ) -> None:
        self._part, self._handle, self._problems = part, handle, problems
        self._capacity, self._gather_s = capacity, gather_s
        self._items: deque[Item] = deque()
        self._wake, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name=part, daemon=True)
        self._thread.start()

    def put(self, item: Item, is_urgent: bool = True) -> None:
        """Queue `item`."""
        if len(self._items) < self._capacity * (1 + is_urgent):
            self._items.append(item)
        else:
            self._problems.report(self._part, "it cannot keep up, so some of its data is lost")
        if is_urgent or len(self._items) > self._capacity // 4:
            self._wake.set()

    def close(self, timeout_s: float) -> bool:
        """Wait for what is queued to be handled. False if the thread is stuck."""
        self._is_closing = True
        self._wake.set()
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._wake.wait(self._gather_s)
            self._wake.clear()
            is_last = self._is_closing
            if batch := [self._items.popleft() for _ in range(len(self._items))]:
                try:
                    self._handle(batch)
                except Exception as error:
                    self._problems.report(self._part, error)
                else:
                    self._problems.clear(self._part)
