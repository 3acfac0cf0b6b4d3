"""What a person decided after watching the video, laid over what the tracker read."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.events import Event, Findings
from lidwatch.observation import ROUNDING_S, Flags, Floats, Observations, Sight, Span, unseen_block


class Spans:
    """Stretches of time, with their ends. Those that overlap are one."""

    def __init__(self, spans: Iterable[Span]) -> None:
        merged = [[-inf, -inf]]
        for start_s, end_s in sorted(spans):
            if start_s <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end_s)
            else:
                merged.append([start_s, end_s])
        self._starts_s, self._ends_s = np.array(merged).T

    def hold(self, time_s: Floats) -> Flags:
        """Whether each time is in one of them."""
        return np.asarray(time_s - ROUNDING_S <= self._ends_s[self._latest(time_s)])

    def elapsed_s(self, time_s: Floats) -> Floats:
        """How far each time is into its stretch, or 0."""
        return np.where(self.hold(time_s), time_s - self._starts_s[self._latest(time_s)], 0.0)

    def overlap_s(self, start_s: float, end_s: float) -> float:
        """How much of the time between these is in them."""
        near = slice(self._ends_s.searchsorted(start_s), self._starts_s.searchsorted(end_s))
        starts_s, ends_s = self._starts_s[near].clip(start_s), self._ends_s[near].clip(max=end_s)
        return float((ends_s - starts_s).sum())

    def _latest(self, time_s: Floats) -> NDArray[np.intp]:
        return np.asarray(self._starts_s.searchsorted(time_s + ROUNDING_S, "right") - 1)


class Override(NamedTuple):
    """Where a state that was found did not hold, and where it held, which overrules that."""

    off: Spans
    on: Spans


class Corrections(NamedTuple):
    """All that labels change in one recording."""

    events: Sequence[Event]
    """In place of every event but `unseen`, in the order of their ends."""
    artefacts: Spans
    shut: Override
    yawning: Override
    away: Override

    def hide(self, block: Observations) -> Observations:
        """`block` with nothing seen in the artefacts."""
        is_hidden = self.artefacts.hold(block["time_s"])
        if not is_hidden.any():
            return block
        shown, hidden = block.copy(), unseen_block(block["time_s"][is_hidden], Sight.ARTEFACT)
        hidden["track_id"] = block["track_id"][is_hidden]
        shown[is_hidden] = hidden
        return shown

    def openness(self, time_s: Floats) -> Floats:
        """0 where the eyes were shut, 1 where they were not after all, and NaN where none said."""
        said = np.where(
            self.shut.on.hold(time_s), 0, np.where(self.shut.off.hold(time_s), 1, np.nan)
        )
        return np.where(self.artefacts.hold(time_s), np.nan, said)

    def revise(self, findings: Findings, after_s: float) -> Findings:
        """The findings of a block that follows `after_s`, with the events and states as decided."""
        time_s, (yawning, away) = findings.signals.time_s, (self.yawning, self.away)
        away_for_s = findings.away_for_s * ~away.off.hold(time_s)
        return replace(
            findings,
            events=self.in_place_of(findings.events, after_s, float(time_s[-1])),
            # The camera did not fail in an artefact, so no `fault` is due.
            unseen={
                at: own for at, own in findings.unseen.items() if own[1] != Sight.ARTEFACT.reason
            },
            is_yawning=findings.is_yawning & ~yawning.off.hold(time_s) | yawning.on.hold(time_s),
            away_for_s=np.where(away.on.hold(time_s), away.on.elapsed_s(time_s), away_for_s),
        )

    def in_place_of(self, found: list[Event], after_s: float, until_s: float) -> list[Event]:
        """The events that end between these times."""
        first, last = (
            bisect_right(self.events, time_s, key=lambda event: event.end_s)
            for time_s in (after_s, until_s)
        )
        return [event for event in found if event.kind == "unseen"] + list(self.events[first:last])
