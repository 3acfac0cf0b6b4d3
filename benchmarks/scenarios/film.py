"""A staged story, what should come of it, and whether it did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl

from benchmarks.scenarios.actors import Actor
from benchmarks.scenarios.effects import Effect, unchanged
from benchmarks.yardstick import Reading
from lidwatch import Result
from lidwatch.demo.staging import write_clip
from lidwatch.evaluation import match_spans
from lidwatch.observation import Gray

FPS = 30
MICROSLEEP_S, TOLERANCE_S = 1.0, 0.2


@dataclass
class Film:
    actor: Actor | None = None
    effect: Effect = unchanged
    """Done to every frame added from now on."""
    fps: float = FPS
    pictures: list[Gray | None] = field(default_factory=list)
    blinks: list[tuple[float, float]] | None = field(default_factory=list)
    """`None` where real footage has blinks that nobody labelled."""
    sleeps_s: list[float] = field(default_factory=list)
    yawns: int = 0
    has_collapsed: bool = False
    checks: dict[str, Callable[[Result], bool]] = field(default_factory=dict)

    @property
    def now_s(self) -> float:
        return len(self.pictures) / FPS

    def play(self, pictures: Sequence[Gray], seconds: float | None = None) -> Self:
        """Add frames; with `seconds`, to and fro for that long, ending on the last."""
        numbers = list(range(len(pictures)))
        if seconds is not None:
            cycle = numbers[::-1] + numbers[1:-1]
            numbers = [cycle[number % len(cycle)] for number in range(round(seconds * FPS))][::-1]
        done = {number: self.effect(pictures[number]) for number in set(numbers)}
        self.pictures += [done[number] for number in numbers]
        return self

    def under(self, effect: Effect) -> Self:
        self.effect = effect
        return self

    def awake(self, seconds: float) -> Self:
        return self.play(self.actor.open, seconds)

    def blink(self) -> Self:
        start_s = self.now_s
        self.play([*self.actor.closing, self.actor.shut, self.actor.shut, *self.actor.reopening])
        self.blinks.append((start_s, self.now_s))
        return self

    def fall_asleep(self, seconds: float) -> Self:
        self.play(self.actor.closing if self.pictures else [])
        self.sleeps_s.append(self.now_s)
        return self.play([self.actor.shut], seconds)

    def sleep(self, seconds: float) -> Self:
        return self.fall_asleep(seconds).play(self.actor.reopening)

    def usual(self) -> Self:
        """Two blinks around one microsleep."""
        return self.awake(2).blink().awake(1.5).sleep(1.8).awake(1.5).blink().awake(1)

    def expect(self, what: str, check: Callable[[Result], bool]) -> Self:
        self.checks[what] = check
        return self

    def write(self, path: Path) -> Path:
        count = int(len(self.pictures) * self.fps / FPS)
        write_clip(path, (self.pictures[int(n * FPS / self.fps)] for n in range(count)), self.fps)
        return path

    def faults(self, result: Result) -> list[str]:
        """What lidwatch got wrong."""
        found = spans(result, "blink")
        faults = self._alarm_faults(alert_times_s(result, "microsleep"), len(spans(result, "yawn")))
        if self.blinks is not None and not len(match_spans(found, self.blinks)) == len(
            found
        ) == len(self.blinks):
            faults.append(f"{len(found)} blinks for {len(self.blinks)}")
        false = {"distracted"} | (
            set() if self.sleeps_s or self.has_collapsed else {"sleep", "unresponsive"}
        )
        faults += [f"a false {kind}" for kind in sorted(false & set(result.alerts["kind"]))]
        return faults + [
            f"not so: {what}" for what, check in self.checks.items() if not check(result)
        ]

    def yardstick_faults(self, reading: Reading) -> list[str]:
        """It is asked only for the microsleeps and the yawns, and given twice the leeway."""
        return self._alarm_faults(reading.microsleeps_s(), len(reading.yawns()), 2 * TOLERANCE_S)

    def _alarm_faults(
        self, alarms_s: list[float], yawns: int, tolerance_s: float = TOLERANCE_S
    ) -> list[str]:
        faults = [] if yawns == self.yawns else [f"{yawns} yawns for {self.yawns}"]
        if len(alarms_s) != len(self.sleeps_s):
            return [*faults, f"{len(alarms_s)} microsleeps for {len(self.sleeps_s)}"]
        delays_s = [alarm - shut for alarm, shut in zip(alarms_s, self.sleeps_s, strict=True)]
        return faults + [
            f"microsleep after {delay:.2f} s"
            for delay in delays_s
            if abs(delay - MICROSLEEP_S) > tolerance_s + 1e-3
        ]


def spans(result: Result, kind: str) -> list[tuple[float, float]]:
    return result.events.filter(kind=kind).select("start_s", "end_s").rows()


def alert_times_s(result: Result, kind: str) -> list[float]:
    return result.alerts.filter(kind=kind)["time_s"].to_list()


def during(result: Result, column: str, start_s: float, end_s: float) -> pl.Series:
    return result.frames.filter(pl.col("time_s").is_between(start_s, end_s))[column]
