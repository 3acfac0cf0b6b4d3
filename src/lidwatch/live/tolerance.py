"""With nobody there to mend it, a part that fails must not take the alarm with it."""

from dataclasses import dataclass
from types import TracebackType
from typing import NamedTuple

from lidwatch.live.tick import Sink, Tick
from lidwatch.live.workers import Problems


@dataclass(slots=True)
class _Attempt:
    problems: Problems | None
    part: str
    outcome: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> bool:
        if self.problems is None or not isinstance(error, Exception):
            return False
        self.problems.report(self.part, error, self.outcome)
        return True


class Tolerance(NamedTuple):
    """Unattended, any error is a problem of its part. Otherwise it ends the run, to be mended."""

    problems: Problems
    is_unattended: bool

    def of(self, part: str, outcome: str = "") -> _Attempt:
        """A `with` block for `part`. `outcome` says what is done in its place."""
        return _Attempt(self.problems if self.is_unattended else None, part, outcome)


class ToleratedSink:
    """A sink whose errors are tolerated as its part's."""

    def __init__(self, sink: Sink, part: str, tolerance: Tolerance) -> None:
        self._sink, self._attempt = sink, tolerance.of(part)

    def take(self, tick: Tick) -> None:
        """Pass the tick on."""
        with self._attempt:
            self._sink.take(tick)

    def close(self) -> None:
        """Close the sink."""
        with self._attempt:
            self._sink.close()
