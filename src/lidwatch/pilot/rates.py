"""True and false episodes per driving hour."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple, get_args

from lidwatch.analysis.alerts import AlertKind
from lidwatch.pilot.boxes import Fleet, Shift
from lidwatch.pilot.daylight import Light
from lidwatch.pilot.decisions import Judgement, Ledger
from lidwatch.pilot.episodes import RunEpisode, recorded_episodes
from lidwatch.pilot.hours import Stretch, stretch_at, stretches_of
from lidwatch.pilot.poisson import poisson_high, poisson_low

ALL = "all"
_SHORTEST_DRIVE_S = 0.01  # what is less is rounding


class HourlyRate(NamedTuple):
    """Episodes per driving hour. The first two are equal once every episode is decided."""

    at_least: float
    """Of those that were judged so."""
    at_most: float
    """If every unsure and unreviewed one were so too."""
    low: float
    """The lower exact 95% limit of `at_least`."""
    high: float
    """The upper exact 95% limit of `at_most`."""


class JudgedEpisode(NamedTuple):
    """An episode, and what it counts as."""

    episode: RunEpisode
    light: Light
    judgement: Judgement
    saw_clip: bool | None
    """`None` until it is reviewed."""


@dataclass
class Exposure:
    """Some part of a pilot: its time, and its episodes by kind and judgement."""

    driven_s: float = 0.0
    seen_s: float = 0.0
    parked_s: float = 0.0
    counts: Counter[tuple[str, Judgement]] = field(default_factory=Counter)

    def count(self, judgement: Judgement, kind: str = ALL) -> int:
        """How many episodes of a kind were judged so."""
        kinds = get_args(AlertKind) if kind == ALL else [kind]
        return sum(self.counts[own, judgement] for own in kinds)

    def undecided(self, kind: str = ALL) -> int:
        """How many are neither true nor false."""
        return self.count("unsure", kind) + self.count("unreviewed", kind)

    def rate(self, judgement: Judgement, kind: str = ALL) -> HourlyRate | None:
        """`None` if nothing was driven."""
        if self.driven_s < _SHORTEST_DRIVE_S:
            return None
        least = self.count(judgement, kind)
        most = least + self.undecided(kind)
        counts = least, most, poisson_low(least), poisson_high(most)
        return HourlyRate(*(3600 * count / self.driven_s for count in counts))


class Census:
    """All that a pilot's folders come to."""

    def __init__(self, fleet: Fleet, zone: tzinfo | None) -> None:
        self.fleet, self.zone, self.ledger = fleet, zone, Ledger(fleet.shifts)
        self.stretches: dict[Shift, list[Stretch]] = {
            shift: stretches_of(shift, zone) for shift in fleet.shifts
        }
        self.by_run = [list(map(self._judged, recorded_episodes(run))) for run in fleet.runs]
        self.episodes = [episode for run in self.by_run for episode in run]
        self.boxes = list(dict.fromkeys(shift.device for shift in fleet.shifts))
        # A box may itself be called "all", so the whole is None.
        self._parts = {
            (box, light): Exposure()
            for box in (None, *self.boxes)
            for light in (None, *get_args(Light))
        }
        for shift, stretches in self.stretches.items():
            for stretch in stretches:
                for part in self._parts_with(shift.device, stretch.light):
                    part.driven_s += stretch.driven_s
                    part.seen_s += stretch.seen_s
                    part.parked_s += stretch.parked_s
        for episode, light, judgement, _ in self.episodes:
            for part in self._parts_with(episode.parts[0].shift.device, light):
                part.counts[episode.kind, judgement] += 1

    def part(self, box: str | None = None, light: Light | None = None) -> Exposure:
        """That of one box or of all, by day, by night or both."""
        return self._parts[box, light]

    def _parts_with(self, box: str, light: Light) -> Iterable[Exposure]:
        return (self._parts[own, when] for own in (None, box) for when in (None, light))

    def _judged(self, episode: RunEpisode) -> JudgedEpisode:
        (shift, row), latest = episode.parts[0], self.ledger.latest(episode)
        light = stretch_at(self.stretches[shift], row.start_s).light
        if latest is None or latest.judgement == "unreviewed":
            return JudgedEpisode(episode, light, "unreviewed", None)
        return JudgedEpisode(episode, light, latest.judgement, latest.saw_clip)
