"""What other thresholds would have kept and dropped, from a replay of the stored logs."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from lidwatch.analysis.alerts import Cause, Episode
from lidwatch.batch.workers import open_workers
from lidwatch.errors import LidwatchError
from lidwatch.observation import Span
from lidwatch.pilot.boxes import DAMAGE, Shift
from lidwatch.pilot.decisions import Judgement
from lidwatch.pilot.episodes import RunEpisode, join_parts
from lidwatch.pilot.rates import Census, JudgedEpisode
from lidwatch.pipeline.analysis import Progress
from lidwatch.pipeline.shifts import replay_run
from lidwatch.settings import Settings, load_settings
from lidwatch.store.result import StoredResult

AS_SET = "as set"
# Each of these moves only its own causes, so one replay can try a value of each.
_USUAL: dict[str, tuple[tuple[Cause, ...], tuple[float, ...]]] = {
    "alerts.microsleep_s": (("closure", "collapse"), (0.7, 1.5, 2.0)),
    "alerts.long_glance_s": (("distraction",), (2.5, 5.0, 7.0)),
    "alerts.drowsy_level": (("drowsiness",), (0.4, 0.6, 0.75)),
    "alerts.fault_s": (("unseen",), (3.0, 10.0, 20.0)),
}
_REPLAYED_SECTIONS = ("alerts", "events", "windows")
_NEXT_ASSIGNMENT = re.compile(r"[,;\s]+(?=[\w.-]+\s*=)")
_ROUNDING_S = 1e-3

Overrides = tuple[tuple[str, object], ...]


class SweepTrial(NamedTuple):
    """Some settings to try."""

    name: str
    replayed: Overrides
    """What its replay changes, which it may share with other trials."""
    causes: tuple[Cause, ...] = get_args(Cause)
    """Those that it can move."""


@dataclass
class TrialOutcome:
    """What became of the recorded episodes, by their judgement."""

    name: str
    kept: Counter[Judgement] = field(default_factory=Counter)
    dropped: Counter[Judgement] = field(default_factory=Counter)
    other_kind: int = 0
    """Those kept that came to another worst kind."""
    new: int = 0
    """Episodes that the box did not record, so nobody saw them."""

    @property
    def is_unchanged(self) -> bool:
        """Whether it gives just what was recorded."""
        return not (self.dropped.total() or self.other_kind or self.new)

    def in_words(self) -> str:
        """One line for the terminal."""
        fates = (
            f"{own} {self.kept[own]} kept and {self.dropped[own]} dropped"
            for own in get_args(Judgement)
            if self.kept[own] or self.dropped[own]
        )
        return f"With {self.name}: {'; '.join([*fates, f'{self.new} new'])}."


class Sweep(NamedTuple):
    """The first outcome is that of the boxes' own settings."""

    outcomes: list[TrialOutcome]
    left_out: list[str]


def plan_trials(
    runs: Sequence[Sequence[Shift]], tried: Iterable[str], usual: bool
) -> list[SweepTrial]:
    """The boxes' own settings, then the user's, then the usual ones that suit every box."""
    bases = {run[0].result.summary.settings for run in runs}
    trials = [_typed_trial(text, bases) for text in tried]
    steps: dict[int, list[tuple[str, float]]] = {}
    for name, (_, values) in _USUAL.items() if usual else ():
        for step, value in enumerate(values):
            if _refusal(((name, value),), bases) is None:
                steps.setdefault(step, []).append((name, value))
    trials += (
        SweepTrial(f"{name}={value:g}", tuple(step), causes)
        for name, (causes, values) in _USUAL.items()
        for value in values
        for step in steps.values()
        if (name, value) in step
    )
    return [SweepTrial(AS_SET, ()), *trials] if trials else []


def run_sweep(
    census: Census,
    trials: Sequence[SweepTrial],
    jobs: int,
    progress: Progress | None = None,
) -> Sweep:
    """Replay each run for each trial. A run that cannot be replayed is left out of them all."""
    runs, replays = census.fleet.runs, list(dict.fromkeys(trial.replayed for trial in trials))
    lengths_s = [sum(shift.duration_s for shift in run) for run in runs]
    found, left_out, done_s = dict[tuple[int, Overrides], list[RunEpisode]](), dict[int, str](), 0.0
    with open_workers(jobs, None) as workers:
        tasks = {
            workers.executor.submit(
                _replay, [shift.result.folder for shift in runs[at]], overrides
            ): (at, overrides)
            # The longest first, which shares them out evenly.
            for at in sorted(range(len(runs)), key=lambda at: -lengths_s[at])
            for overrides in replays
        }
        for task in as_completed(tasks):
            at, _ = tasks[task]
            try:
                found[tasks[task]] = join_parts(runs[at], task.result())
            except (LidwatchError, OSError, BrokenExecutor, *DAMAGE) as error:
                left_out[at] = f"The run from {runs[at][0].copies[0]} cannot be replayed: {error}"
            done_s += lengths_s[at]
            if progress:
                progress(done_s, sum(lengths_s) * len(replays))
    outcomes = [TrialOutcome(trial.name) for trial in trials]
    for trial, outcome in zip(trials, outcomes, strict=True):
        for at in set(range(len(runs))) - set(left_out):
            for cause in get_args(Cause):
                replayed = found[at, trial.replayed if cause in trial.causes else ()]
                _compare(
                    [own for own in census.by_run[at] if own.episode.cause == cause],
                    [own for own in replayed if own.cause == cause],
                    outcome,
                )
    return Sweep(outcomes, [left_out[at] for at in sorted(left_out)])


def _typed_trial(text: str, bases: set[Settings]) -> SweepTrial:
    overrides = []
    for assignment in _NEXT_ASSIGNMENT.split(text.strip()):
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or name.lower().partition(".")[0] not in _REPLAYED_SECTIONS:
            raise LidwatchError(
                f"--try {text}: only the sections {', '.join(_REPLAYED_SECTIONS)} change what a "
                "stored log gives. Write it as alerts.microsleep_s=1.5."
            )
        overrides.append((name, value))
    if refusal := _refusal(tuple(overrides), bases):
        raise LidwatchError(f"--try {text}: {refusal.removeprefix('Settings: ')}")
    return SweepTrial(", ".join(map("=".join, overrides)), tuple(overrides))


def _refusal(overrides: Overrides, bases: set[Settings]) -> str | None:
    try:
        for base in bases:
            load_settings(overrides=dict(overrides), base=base)
    except LidwatchError as error:
        return str(error)
    return None


def _replay(folders: list[Path], overrides: Overrides) -> list[list[Episode]]:
    run = [StoredResult(folder) for folder in folders]
    for result in run:
        if not result.has_all_observations():
            raise LidwatchError(f"{result.folder} has lost some of its observations.")
    settings = load_settings(overrides=dict(overrides), base=run[0].summary.settings)
    return [list(replayed.episodes) for replayed in replay_run(run, settings)]


def _compare(
    recorded: list[JudgedEpisode], replayed: list[RunEpisode], outcome: TrialOutcome
) -> None:
    """Of one cause in one run, so each list is in order and none in it overlap."""
    spans, is_new = [_inside(own.span_s) for own in replayed], [True] * len(replayed)
    for episode, _, judgement, _ in recorded:
        start_s, end_s = _inside(episode.span_s)
        first = bisect_left(spans, start_s - _ROUNDING_S / 2, key=lambda span: span[1])
        after = bisect_left(spans, end_s + _ROUNDING_S / 2, key=lambda span: span[0])
        is_new[first:after] = [False] * (after - first)
        kinds = {own.kind for own in replayed[first:after]}
        (outcome.kept if kinds else outcome.dropped)[judgement] += 1
        outcome.other_kind += bool(kinds) and episode.kind not in kinds
    outcome.new += sum(is_new)


def _inside(span_s: Span) -> Span:
    """Without its very ends, as one episode may begin just where another ends."""
    start_s = span_s[0] + _ROUNDING_S
    return start_s, max(span_s[1] - _ROUNDING_S, start_s)
