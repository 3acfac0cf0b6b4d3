"""Moments at which the recording's clock and another were read together."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from lidwatch.errors import LidwatchError
from lidwatch.store.study import StudyFacts
from lidwatch.wording import parse_time_s

SyncPoint = str | tuple[float | str, float | str | datetime]
"""`T=CLOCK`, or that pair. CLOCK is in seconds, or is a date and time with its zone."""
_RATES = (0.5, 2.0)  # a camera may state 30 frames a second and give 25
_YEARS = range(1900, 9000)


def read_clocks(
    sync: Iterable[SyncPoint] = (), start_time: datetime | str | None = None
) -> StudyFacts:
    """The facts that sync points and a start time give."""
    seconds, dates = dict[float, float](), dict[float, datetime]()
    if start_time is not None:
        dates[0.0] = _utc(start_time)
    for time_s, read in map(_point, [sync] if isinstance(sync, str) else sync):
        own = (
            dates.setdefault(time_s, read)
            if isinstance(read, datetime)
            else seconds.setdefault(time_s, read)
        )
        if own != read:
            raise LidwatchError(f"Two sync points are at {time_s:g} s. Give each its own time.")
    facts = StudyFacts(sync=sorted(seconds.items()), utc_sync=sorted(dates.items()))
    for clock in facts.clocks(None).values():
        if not _RATES[0] < clock.rate < _RATES[1]:
            raise LidwatchError(
                f"By the sync points, the other clock runs {clock.rate:.3g} times as fast as the "
                "recording's. Give each as the recording's time, =, and the other's, in seconds."
            )
    return facts


def _point(point: SyncPoint) -> tuple[float, float | datetime]:
    try:
        time, read = point.split("=") if isinstance(point, str) else point
        if isinstance(read, datetime) or re.match(r"\s*\d{4}-\d|\s*\d{8}T", str(read)):
            return _seconds(time), _utc(read if isinstance(read, datetime) else str(read))
        return _seconds(time), _seconds(read)
    except (ValueError, TypeError):
        raise LidwatchError(
            f"{point!r} is no sync point. Give the recording's time and the other clock's, as in "
            "1:02.5=13.2."
        ) from None


def _seconds(time: float | str) -> float:
    text = time.strip() if isinstance(time, str) else f"{time:f}"
    return -parse_time_s(text[1:]) if text.startswith("-") else parse_time_s(text)


def _utc(given: datetime | str) -> datetime:
    cure = "Write it as 2026-03-01T09:00:00Z, or with an offset such as +01:00 in place of the Z."
    try:
        stamp = datetime.fromisoformat(given.strip().upper()) if isinstance(given, str) else given
    except ValueError:
        raise LidwatchError(f"{given!r} is no date and time in ISO 8601. {cure}") from None
    if stamp.tzinfo is None or stamp.year not in _YEARS:
        cause = "names no time zone" if stamp.tzinfo is None else "has an unlikely year"
        raise LidwatchError(f"{str(given)!r} {cause}. {cure}")
    return stamp.astimezone(UTC)
