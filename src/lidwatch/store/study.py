"""What a researcher adds to a recording: whose it is, her blocks, her clocks and her labels."""

from datetime import datetime
from statistics import linear_regression
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from lidwatch.analysis.measures import Block
from lidwatch.observation import Span


class OtherClock(NamedTuple):
    """A clock that runs evenly beside the recording's."""

    at_zero_s: float = 0.0
    """What it reads at the recording's time 0."""
    rate: float = 1.0

    @classmethod
    def through(cls, points: list[tuple[float, float]]) -> Self:
        """From times of the recording, each with what the clock read then. Two give its drift."""
        if len(points) < 2:
            return cls(*(read_s - time_s for time_s, read_s in points))
        rate, at_zero_s = linear_regression(*zip(*points, strict=True))
        return cls(at_zero_s, rate)

    def recording_s(self, read_s: float) -> float:
        """The recording's time when the clock read `read_s`."""
        return (read_s - self.at_zero_s) / self.rate


class StoredLabels(BaseModel):
    """The labels that a result was corrected by, as `evaluation.Truth` has them."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    """Of their file."""
    events: dict[str, list[Span]]
    span_s: Span
    doubtful: dict[str, list[Span]]
    ignored: list[Span]

    def __bool__(self) -> bool:
        """Labels whose every decision was undone correct nothing."""
        return bool(self.events or self.ignored)


class StudyFacts(BaseModel):
    """None of this changes what is observed, so none of it needs the video."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    person: str | None = None
    session: str | None = None
    markers: list[Block] | None = None
    """On the clock of `sync`. With an empty list, the one block is the whole recording."""
    sync: list[tuple[float, float]] = []
    """Times of the recording, each with what another device's clock read then."""
    utc_sync: list[tuple[float, datetime]] = []
    labels: StoredLabels | None = None

    @property
    def blocks(self) -> list[Block]:
        """The markers, on the recording's clock."""
        clock = OtherClock.through(self.sync)
        return [
            Block(name, *map(clock.recording_s, span_s)) for name, *span_s in self.markers or ()
        ]

    def clocks(self, started_at: datetime | None) -> dict[str, OtherClock]:
        """By the column that each gives a table. `started_at` is the recording's own word."""
        utc_sync = self.utc_sync or ([(0.0, started_at)] if started_at else [])
        points = {"clock_s": self.sync, "utc": [(at_s, utc.timestamp()) for at_s, utc in utc_sync]}
        return {column: OtherClock.through(own) for column, own in points.items() if own}

    def updated(self, newer: "StudyFacts") -> Self:
        """These facts, with those that `newer` gives in their place."""
        given = {name: own for name, own in newer if own != StudyFacts.model_fields[name].default}
        return self.model_copy(update=given)
