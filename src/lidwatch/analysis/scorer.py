"""Observations to signals, events, windows and alerts: the one path of files and cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor, inf, nan

import numpy as np

from lidwatch.analysis.alerts import Alert, AlertPolicy
from lidwatch.analysis.events import Event, EventDetector
from lidwatch.analysis.measures import Window, WindowAggregator
from lidwatch.analysis.measures.baseline import BaselineLearner
from lidwatch.analysis.measures.cues import Baseline
from lidwatch.analysis.measures.drowsiness import Evidence, load_model
from lidwatch.analysis.signals import Profile, ProfileLearner, ProfileSegment, SignalMaker, Signals
from lidwatch.analysis.signals.learning import LEARNING_S
from lidwatch.analysis.signals.migration import migrated
from lidwatch.observation import MAX_STEP_S, Observations, SignalSource
from lidwatch.settings import Settings

_TICK_S = 10
# A track's first ticks come sooner, so that its levels are right within a second.
_FIRST_TICKS_S = (0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 14, 17)
_DROWSY_WINDOW_S = 60
_REMEMBERED_TRACKS = 8


@dataclass
class Update:
    """What some observations led to."""

    signals: list[Signals] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)


@dataclass
class _Person:
    """What is being learnt about one track."""

    learner: ProfileLearner
    is_given: bool = False
    baseline: BaselineLearner = field(default_factory=BaselineLearner)


class Scorer:
    """Scores one stream. Whatever is learnt or judged happens at fixed times, so the outcome does
    not depend on how the stream is cut into blocks.

    `profile` holds for the first person seen, and a track that comes back goes on with its own.
    `hindsight` is the `segments` of an earlier pass over the same stream: they are used from each
    one's first frame, and no alerts are given.
    """

    def __init__(
        self,
        settings: Settings,
        source: SignalSource,
        profile: Profile | None = None,
        hindsight: Sequence[ProfileSegment] | None = None,
    ) -> None:
        if profile:
            profile = migrated(profile, source)
            profile.check_source(source)
        self._settings, self._source, self._hindsight = settings, source, hindsight
        self._signals = SignalMaker(settings.events.shut_level)
        self._events = EventDetector(settings.events)
        self._aggregator = WindowAggregator(load_model(settings.windows.drowsiness_model))
        self.policy = AlertPolicy(settings)
        self._person = _Person(ProfileLearner(source, settings.events, profile), bool(profile))
        self._absent: dict[int | None, _Person] = {}
        self._past_segments: list[ProfileSegment] = []
        self._unlearnt: list[Observations] = []
        self._track_id: int | None = None
        self._track_start_s = self._tick_s = self._baseline_to_s = 0.0
        self._window_step_s = settings.windows.step_s or settings.windows.length_s
        self._window_end_s = (
            -(-settings.windows.length_s // self._window_step_s) * self._window_step_s
        )
        self._last_s, self._step_s = nan, 0.0
        self.frames = 0
        self.trailing: Window | None = None
        """The minute up to the newest tick, which the `drowsy` alert judges."""

    @property
    def profile(self) -> Profile:
        """The profile in use."""
        if self._hindsight:
            return self._hindsight[len(self._past_segments)].profile
        return self._person.learner.profile

    @property
    def segments(self) -> list[ProfileSegment]:
        """Each person's profile, as far as it has been learnt."""
        profile = self.profile if self._hindsight else self._person.learner.overall
        return [*self._past_segments, ProfileSegment(start_s=self._track_start_s, profile=profile)]

    @property
    def is_learning(self) -> bool:
        """Whether the levels are still settling. The closure alarm works meanwhile."""
        return not self._person.is_given and self.profile.learnt_from_s < LEARNING_S

    @property
    def end_s(self) -> float:
        """When the newest frame ends."""
        return round(self._last_s + self._step_s, 6) if self.frames else 0.0

    def totals(self) -> Window:
        """The measures of the whole stream so far."""
        return self._aggregator.whole(self.end_s)

    def window(self, end_s: float, length_s: int) -> Window:
        """The measures and score of a stretch within the last hour."""
        return self._aggregator.window(end_s, length_s, *self._person_at(end_s))

    def evidence(self, window: Window) -> Evidence:
        """What the score of a window within the last hour is made of."""
        return self._aggregator.evidence(window, *self._person_at(window.end_s))

    def push(self, block: Observations) -> Update:
        """Take the next observations, in time order."""
        update = Update()
        while len(block):
            first_s, track_id = float(block["time_s"][0]), int(block["track_id"][0])
            if self._track_id is None:
                self._track_id = track_id
                self._track_start_s = self._baseline_to_s = first_s
                self._window_end_s = max(
                    self._window_end_s,
                    (floor(first_s / self._window_step_s) + 1) * self._window_step_s,
                )
                self._tick_s = self._next_tick_s(first_s)
            if first_s > self._tick_s:
                self._tick(first_s, update)
            if track_id != self._track_id:
                self._begin_track(track_id, first_s)
            piece = block[: np.searchsorted(block["time_s"], self._tick_s, "right")]
            if (changes := np.flatnonzero(piece["track_id"] != track_id)).size:
                piece = piece[: changes[0]]
            self._score(piece, update)
            block = block[len(piece) :]
        return update

    def finish(self) -> Update:
        """End the stream: the events under way, and the last windows."""
        update = Update(events=self._events.finish(self.end_s))
        self._aggregator.add_events(update.events)
        self._learn()
        if self.frames:
            if not self._hindsight and self.end_s - self._baseline_to_s >= _DROWSY_WINDOW_S / 2:
                self._learn_baseline(self.end_s)
            self._add_windows(self.end_s + MAX_STEP_S, update)
            reported_s = self._window_end_s - self._window_step_s
            if self.end_s - reported_s >= 1 or reported_s < self._settings.windows.length_s:
                update.windows.append(self.window(self.end_s, self._settings.windows.length_s))
        return update

    def _score(self, piece: Observations, update: Update) -> None:
        signals = self._signals.make(piece, self.profile)
        findings = self._events.push(signals)
        self._aggregator.add(findings)
        update.signals.append(signals)
        update.events += findings.events
        if not self._hindsight:
            self._unlearnt.append(piece)
            update.alerts += self.policy.push(findings, self._person.learner.knows_ahead)
        before_s = float(signals.time_s[-2]) if len(piece) > 1 else self._last_s
        self._last_s = float(signals.time_s[-1])
        self._step_s = self._last_s - before_s if self._last_s - before_s <= MAX_STEP_S else 0.0
        self.frames += len(piece)

    def _tick(self, now_s: float, update: Update) -> None:
        self._learn()
        if self._tick_s % _TICK_S == 0 and not self._hindsight:
            self.trailing = self.window(self._tick_s, _DROWSY_WINDOW_S)
            update.alerts += self.policy.judge(self.trailing)
            if self._tick_s - self._baseline_to_s >= _DROWSY_WINDOW_S:
                self._learn_baseline(self._tick_s)
        # A window waits a tick for the events that ended in it to be confirmed.
        self._add_windows(now_s - _TICK_S / 2, update)
        self._tick_s = self._next_tick_s(now_s)

    def _next_tick_s(self, now_s: float) -> float:
        early = (self._track_start_s + delay_s for delay_s in _FIRST_TICKS_S)
        regular_s = -(-now_s // _TICK_S) * _TICK_S
        return min(regular_s, next((tick_s for tick_s in early if tick_s >= now_s), inf))

    def _add_windows(self, until_s: float, update: Update) -> None:
        while self._window_end_s <= until_s:
            update.windows.append(
                self.window(float(self._window_end_s), self._settings.windows.length_s)
            )
            self._window_end_s += self._window_step_s

    def _learn(self) -> None:
        if self._unlearnt:
            self._person.learner.learn(np.concatenate(self._unlearnt))
            self._unlearnt.clear()

    def _learn_baseline(self, end_s: float) -> None:
        length_s = min(_DROWSY_WINDOW_S, floor(end_s - self._baseline_to_s))
        if baseline := self._person.baseline.learn(self._aggregator.measures(end_s, length_s)):
            self._person.learner.set_baseline(baseline)
        self._baseline_to_s = end_s

    def _person_at(self, time_s: float) -> tuple[Baseline, float]:
        """The baseline of the person in view just before `time_s`, and when they came."""
        if time_s <= self._track_start_s:
            for segment in reversed(self._past_segments):
                if segment.start_s < time_s:
                    return segment.profile.baseline or {}, segment.start_s
        return self.profile.baseline or {}, self._track_start_s

    def _begin_track(self, track_id: int, start_s: float) -> None:
        self._learn()
        self._past_segments = self.segments
        self._absent[self._track_id] = self._person
        returning = self._absent.pop(track_id, None)
        self._person = returning or _Person(ProfileLearner(self._source, self._settings.events))
        if len(self._absent) > _REMEMBERED_TRACKS:
            del self._absent[next(iter(self._absent))]
        self._track_id = track_id
        self._track_start_s = self._baseline_to_s = start_s
        self._tick_s = self._next_tick_s(start_s)
