"""Observations to signals, events and windows: what the online and the offline analyser share."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import floor, inf

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.alerts import Alert, Episode
from lidwatch.analysis.corrections import Corrections
from lidwatch.analysis.events import Event, EventDetector, Findings
from lidwatch.analysis.measures import Block, Window, WindowAggregator
from lidwatch.analysis.measures.cues import Baseline
from lidwatch.analysis.measures.drowsiness import Evidence, load_model
from lidwatch.analysis.signals import Profile, SignalMaker, Signals
from lidwatch.analysis.vehicle import Vehicle, VehicleChange
from lidwatch.observation import MAX_STEP_S, ROUNDING_S, Observations
from lidwatch.settings import Settings

TICK_S = 10


@dataclass
class Update:
    """What some frames led to. Each field is a list, and most are empty most of the time.

    Attributes:
        signals: The openness of the eyes and mouth and the head's pose, in blocks of frames.
        events: The blinks, closures, yawns, nods, looks away and unseen spans that have ended.
        windows: The measures of each window that has ended.
        alerts: The alarms to sound now.
        episodes: Each is given when it begins, when it gets worse, and when it ends.
        blocks: Each marked block that has ended, with its measures.
    """

    signals: list[Signals] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    blocks: list[tuple[Block, Window]] = field(default_factory=list)

    def __add__(self, later: "Update") -> "Update":
        return Update(**{name: rows + getattr(later, name) for name, rows in vars(self).items()})


class Analyser(ABC):
    """Analyses one stream. Whatever is learnt or judged happens at fixed times, the ticks, so the
    outcome does not depend on how the stream is cut into blocks.

    A segment is a stretch with one person in one pair of glasses. Ticks and
    windows count from `start_s`, so a part of a recording is measured as if it had been cut out.
    """

    def __init__(
        self,
        settings: Settings,
        start_s: float = 0.0,
        blocks: Sequence[Block] = (),
        corrections: Corrections | None = None,
    ) -> None:
        self._signals = SignalMaker(settings.events.shut_level)
        self._events, self._corrections = EventDetector(settings.events), corrections
        model, spans = load_model(settings.windows.drowsiness_model), [own[1:] for own in blocks]
        self._aggregator = WindowAggregator(model, start_s, spans)
        self._blocks = sorted(set(blocks), key=lambda block: -block.end_s)
        self._segment_starts_s: list[float] = []
        self._person: int | None = None
        self._alert_settings = settings.alerts
        self._window_s = settings.windows.length_s
        self._window_step_s = settings.windows.step_s or self._window_s
        self._window_end_s = -(-self._window_s // self._window_step_s) * self._window_step_s
        """Of the next window, counting from `start_s`."""
        self._last_s, self._step_s, self._tick_s = -inf, 0.0, start_s
        self.start_s, self.frames = start_s, 0
        self.vehicle = Vehicle()
        """Set it whenever it changes."""

    @property
    def segment_count(self) -> int:
        """How many have begun."""
        return len(self._segment_starts_s)

    @property
    def end_s(self) -> float:
        """When the newest frame ends."""
        return round(self._last_s + self._step_s, 6) if self.frames else self.start_s

    def totals(self) -> Window:
        """The measures of the whole stream so far."""
        return self._aggregator.whole(self.end_s)

    def scored_totals(self) -> Window:
        """The same, with a drowsiness score."""
        return self._scored(self.totals())

    def window(self, end_s: float, length_s: int) -> Window:
        """The measures and score of a stretch within the last hour."""
        return self._scored(self._aggregator.measures(end_s, length_s))

    def evidence(self, window: Window) -> Evidence:
        """What the score of a window within the last hour is made of."""
        return self._aggregator.evidence(window, *self._driver_at(window.end_s))

    def push(self, block: Observations) -> Update:
        """Take the next observations, in time order."""
        update, block = Update(), self._corrections.hide(block) if self._corrections else block
        while len(block):
            first_s = float(block["time_s"][0])
            if not self.frames:
                steps = floor((first_s - self.start_s) / self._window_step_s) + 1
                self._window_end_s = max(self._window_end_s, steps * self._window_step_s)
            elif first_s > self._tick_s:
                self._tick(first_s, update)
            if (person := int(self._people_in(block[:1])[0])) != self._person:
                self._begin_segment(person, first_s)
            piece = block[: np.searchsorted(block["time_s"], self._tick_s, "right")]
            if (
                len(piece) > 1
                and (changes := np.flatnonzero(self._people_in(piece) != person)).size
            ):
                piece = piece[: changes[0]]
            self._analyse(piece, update)
            block = block[len(piece) :]
        return update

    def follow(
        self, blocks: Iterable[Observations], changes: Iterable[VehicleChange] = ()
    ) -> Iterator[Update]:
        """Push the blocks of a log, with the vehicle's state as it was at the time."""
        waiting = deque(changes)
        for block in blocks:
            while waiting and (
                at := block["time_s"].searchsorted(waiting[0].time_s - ROUNDING_S)
            ) < len(block):
                yield self.push(block[:at])
                self.vehicle, block = waiting.popleft().vehicle, block[at:]
            yield self.push(block)

    def run(
        self, blocks: Iterable[Observations], changes: Iterable[VehicleChange] = ()
    ) -> Iterator[Update]:
        """Follow a whole log, and finish."""
        yield from self.follow(blocks, changes)
        yield self.finish()

    def finish(self) -> Update:
        """End the stream: the events under way, and the last windows."""
        update = Update(events=self._events.finish(self.end_s))
        if self._corrections:
            update.events = self._corrections.in_place_of(update.events, self._last_s, inf)
        if self.frames and self.vehicle.is_parked(self._alert_settings):
            self._aggregator.add_parked(np.array([self.end_s]), self._last_s)
        else:
            self._aggregator.add_events(update.events)
        if self.frames:
            self._conclude(update)
        return update

    @abstractmethod
    def _people_in(self, block: Observations) -> NDArray[np.integer]:
        """For each row, a number that changes where a segment begins."""

    @abstractmethod
    def _profile_of(self, segment: int) -> Profile:
        """The profile for the segment of that index."""

    def _analyse(self, piece: Observations, update: Update) -> Findings:
        profile, corrections = self._profile_of(len(self._segment_starts_s) - 1), self._corrections
        said = corrections.openness(piece["time_s"]) if corrections else None
        findings = self._events.push(signals := self._signals.make(piece, profile, said))
        if corrections:
            findings = corrections.revise(findings, self._last_s)
        if self.vehicle.is_parked(self._alert_settings):
            self._aggregator.add_parked(signals.time_s, self._last_s)
        else:
            self._aggregator.add(findings)
        update.signals.append(signals)
        update.events += findings.events
        before_s = float(signals.time_s[-2]) if len(piece) > 1 else self._last_s
        self._last_s = float(signals.time_s[-1])
        self._step_s = self._last_s - before_s if self._last_s - before_s <= MAX_STEP_S else 0.0
        self.frames += len(piece)
        return findings

    def _tick(self, now_s: float, update: Update) -> None:
        # A window waits a tick for the events that ended in it to be confirmed.
        self._add_windows(now_s - TICK_S / 2, update)
        self._tick_s = self._next_tick_s(now_s)

    def _next_tick_s(self, now_s: float) -> float:
        return max(self.start_s - (self.start_s - now_s) // TICK_S * TICK_S, now_s)

    def _begin_segment(self, person: int, start_s: float) -> None:
        self._person = person
        self._segment_starts_s.append(start_s)
        self._tick_s = self._next_tick_s(start_s)

    def _conclude(self, update: Update) -> None:
        self._add_windows(self.end_s + MAX_STEP_S, update)
        reported_s = self._window_end_s - self._window_step_s
        if self.end_s - self.start_s - reported_s >= 1 or reported_s < self._window_s:
            update.windows.append(self.window(self.end_s, self._window_s))
        self._add_blocks(inf, update)

    def _add_windows(self, until_s: float, update: Update) -> None:
        while (end_s := float(self.start_s + self._window_end_s)) <= until_s:
            self._add_blocks(end_s, update)
            update.windows.append(self.window(end_s, self._window_s))
            self._window_end_s += self._window_step_s
        self._add_blocks(until_s, update)

    def _add_blocks(self, until_s: float, update: Update) -> None:
        while self._blocks and self._blocks[-1].end_s <= until_s:
            block = self._blocks.pop()
            update.blocks.append((block, self._scored(self._aggregator.block(*block[1:]))))

    def _scored(self, window: Window) -> Window:
        return self._aggregator.scored(window, *self._driver_at(window.end_s))

    def _driver_at(self, time_s: float) -> tuple[Baseline, float]:
        """The baseline of the person in view just before `time_s`, and when they came."""
        segment = max(bisect_left(self._segment_starts_s, time_s) - 1, 0)
        return self._profile_of(segment).baseline or {}, self._segment_starts_s[segment]
