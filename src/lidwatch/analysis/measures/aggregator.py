"""Sums for each second, from which any recent window's measures follow."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from math import ceil, isfinite, nan

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.events import Event, Findings
from lidwatch.analysis.measures import drowsiness
from lidwatch.analysis.measures.cues import Baseline
from lidwatch.analysis.measures.window import Window
from lidwatch.analysis.signals.trace import Tracer
from lidwatch.observation import Floats, Span

_LONGEST_WINDOW_S = 3600
KEPT_S = _LONGEST_WINDOW_S + 100
"""How far back a window may start: the longest window, and the wait for its last events."""
_TILT_DEG = 15.0
_MIN_SEEN_SHARE = 0.1  # a rate from less than this is no rate


class _Sum(IntEnum):
    SEEN_S = 0
    SHUT_S = auto()
    HALF_SHUT_S = auto()
    OPENNESS_S = auto()
    RAISED_S = auto()
    DROOP_S = auto()
    MOUTH_SEEN_S = auto()
    HEAD_SEEN_S = auto()
    AWAY_S = auto()
    TILTED_S = auto()
    MOVEMENT = auto()
    MOVEMENT_SEEN_S = auto()
    YAWN_SEEN_S = auto()
    YAWN_SHUT_S = auto()
    BLINKS = auto()
    LONG_CLOSURES = auto()
    YAWNS = auto()
    NODS = auto()
    BLINK_SHUT_S = auto()
    CLOSING_S = auto()
    CLOSINGS = auto()
    DURATION_S = auto()
    DURATIONS = auto()
    SLOWNESS_S = auto()
    SLOWNESSES = auto()
    REOPENING_S = auto()
    REOPENINGS = auto()
    PARKED_S = auto()


_COUNTED = {
    "blink": _Sum.BLINKS,
    "long_closure": _Sum.LONG_CLOSURES,
    "yawn": _Sum.YAWNS,
    "nod": _Sum.NODS,
}


class WindowAggregator:
    """Measures one stream, in constant memory. An event counts in the second in which it ends.

    Seconds count from `start_s`. Each of `blocks` is summed to the frame, however long it is.
    """

    def __init__(
        self,
        model: drowsiness.DrowsinessModel | None = None,
        start_s: float = 0.0,
        blocks: Sequence[Span] = (),
    ) -> None:
        self._model, self._start_s = model or drowsiness.load_model(), start_s
        self._edges_s = sorted({edge_s for block in blocks for edge_s in block})
        self._between_edges = np.zeros((len(self._edges_s) + 1, len(_Sum)))
        self._seconds = np.zeros((2 * KEPT_S, len(_Sum)))
        self._first_second = 0
        self._earlier = np.zeros(len(_Sum))
        self._expression = [Tracer(), Tracer()]

    def add(self, findings: Findings) -> None:
        """Take a block of at most a few minutes."""
        signals, eye, head = findings.signals, findings.signals.eye, findings.signals.head_yaw
        moving = [
            tracer.trace(signals.time_s, signals.observations[name].astype(float))
            for tracer, name in zip(self._expression, ("brow_lowering", "lip_stretch"), strict=True)
        ]
        movement = sum(np.abs(trace.value - trace.previous) for trace in (signals.mouth, *moving))
        is_movement_seen = np.isfinite(movement) & (signals.mouth.seen_s > 0)
        openness = np.where(eye.seen_s > 0, (eye.value + eye.previous) / 2, 0)
        # The lids follow a look down and narrow in a yawn, neither of which is a droop.
        is_raised = (findings.shut_for_s <= 0) & (findings.away_for_s <= 0) & ~findings.is_yawning
        raised_s = eye.seen_s * is_raised
        sums = (
            eye.seen_s,
            findings.shut_s,
            eye.time_at_or_under_s(0.5) * ~findings.is_yawning,
            eye.seen_s * openness,
            raised_s,
            raised_s * (1 - openness),
            signals.mouth.seen_s,
            head.seen_s,
            head.seen_s * (findings.away_for_s > 0),
            head.seen_s * (np.abs(signals.head_roll_deg) > _TILT_DEG),
            np.where(is_movement_seen, movement, 0),
            signals.mouth.seen_s * is_movement_seen,
            eye.seen_s * findings.is_yawning,
            findings.shut_s * findings.is_yawning,
        )
        self._add_samples(signals.time_s, np.array(sums))
        self.add_events(findings.events)

    def add_parked(self, time_s: Floats, after_s: float) -> None:
        """Take a block in which the vehicle was parked, and which follows `after_s`."""
        sums = np.zeros((len(_Sum), len(time_s)))
        sums[_Sum.PARKED_S] = np.diff(time_s, prepend=max(after_s, self._start_s))
        self._add_samples(time_s, sums)

    def add_events(self, events: Iterable[Event]) -> None:
        """Count events that `add` has not had."""
        for event in events:
            if event.kind in _COUNTED and (event.kind, event.reason) != ("long_closure", "yawn"):
                sums = _sums_of(event)
                self._seconds[self._row(event.end_s - 1)] += sums
                self._between_edges[bisect_left(self._edges_s, event.end_s - 1e-6)] += sums

    def scored(self, window: Window, baseline: Baseline, since_s: float) -> Window:
        """A recent window with its score, unless too little of it was seen.

        `baseline` is that of the person who has been in view from `since_s`.
        """
        is_brief = window.parked_s and window.driven_s < drowsiness.SHORTEST_DROWSY_WINDOW_S - 1e-6
        if is_brief or window.coverage < drowsiness.MIN_COVERAGE:
            return window
        score, cues = self._model.judge(self.evidence(window, baseline, since_s))
        return window._replace(drowsiness=score, drowsiness_cues=cues)

    def evidence(self, window: Window, baseline: Baseline, since_s: float) -> drowsiness.Evidence:
        """What the score of a recent window is made of. A long window widens the spans."""
        end_s, spans_s = window.end_s, drowsiness.SPANS_S
        length_s, in_view_s = ceil(end_s - window.start_s - 1e-6), ceil(end_s - since_s)
        lengths_s = {
            "now": min(max(spans_s["now"], length_s // 3), _LONGEST_WINDOW_S),
            "minute": max(min(spans_s["minute"], in_view_s), length_s),
            "trend": max(min(spans_s["trend"], in_view_s), length_s),
        }
        spans = {
            span: window if span_s == length_s else self.measures(end_s, span_s)
            for span, span_s in lengths_s.items()
        }
        return drowsiness.weigh(spans, baseline)

    def measures(self, end_s: float, length_s: int) -> Window:
        """An unscored window. It starts on a whole second, and not before the stream does."""
        start_s = self._start_s + max(0, ceil(end_s - self._start_s - 1e-6) - length_s)
        sums = self._seconds[self._row(start_s) : self._row(end_s)].sum(axis=0)
        return _measures(start_s, end_s, sums)

    def block(self, start_s: float, end_s: float) -> Window:
        """One of the blocks, unscored. Time that the stream does not have is unseen."""
        first, last = (bisect_left(self._edges_s, edge_s) for edge_s in (start_s, end_s))
        return _measures(start_s, end_s, self._between_edges[first + 1 : last + 1].sum(axis=0))

    def whole(self, end_s: float) -> Window:
        """The measures of everything so far, without a drowsiness score."""
        return _measures(self._start_s, end_s, self._earlier + self._seconds.sum(axis=0))

    def _add_samples(self, time_s: Floats, sums: Floats) -> None:
        self._make_room(float(time_s[-1]))
        seconds = np.ceil(time_s - 1e-6 - self._start_s).astype(int) - 1 - self._first_second
        _add_by_row(self._seconds, np.maximum(seconds, 0), sums)
        if self._edges_s:
            _add_by_row(self._between_edges, np.searchsorted(self._edges_s, time_s - 1e-6), sums)

    def _row(self, time_s: float) -> int:
        return max(0, ceil(time_s - self._start_s - 1e-6) - self._first_second)

    def _make_room(self, time_s: float) -> None:
        if self._row(time_s) >= len(self._seconds):
            dropped = self._row(time_s) - KEPT_S
            self._earlier += self._seconds[:dropped].sum(axis=0)
            self._seconds[:dropped] = 0
            self._seconds = np.roll(self._seconds, -dropped, axis=0)
            self._first_second += dropped


def _add_by_row(sums: Floats, rows: NDArray[np.intp], samples: Floats) -> None:
    """Add each column of `samples` to its row of `sums`. The rows never fall."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    sums[rows[starts], : len(samples)] += np.add.reduceat(samples, starts, axis=1).T


def _sums_of(event: Event) -> Floats:
    sums = np.zeros(len(_Sum))
    sums[_COUNTED[event.kind]] = 1
    if event.kind == "blink" and isfinite(event.closed_s):
        sums[_Sum.BLINK_SHUT_S] = event.closed_s
    for total, value in (
        (_Sum.CLOSING_S, event.closing_s),
        (_Sum.REOPENING_S, event.reopening_s),
        (_Sum.DURATION_S, event.half_amplitude_s),
        (_Sum.SLOWNESS_S, event.amplitude / event.peak_closing_per_s),
    ):
        if isfinite(value):
            sums[total : total + 2] = value, 1
    return sums


def _measures(start_s: float, end_s: float, sums: Floats) -> Window:
    totals: list[float] = sums.tolist()
    parked_s = min(totals[_Sum.PARKED_S], end_s - start_s)
    length_s = max(end_s - start_s - parked_s, 1e-9)

    def ratio(part: _Sum, whole: _Sum) -> float:
        return totals[part] / totals[whole] if totals[whole] else nan

    def per_min(count: _Sum, seen: _Sum) -> float:
        return (
            60 * ratio(count, seen) if totals[seen] >= _MIN_SEEN_SHARE * min(length_s, 60) else nan
        )

    # Two sums of the same time differ by rounding, which must not set one window above another.
    long_shut_s = round(totals[_Sum.SHUT_S] - totals[_Sum.BLINK_SHUT_S], 4)
    calm_s = totals[_Sum.SEEN_S] - totals[_Sum.YAWN_SEEN_S]
    calm_shut_s = max(totals[_Sum.SHUT_S] - totals[_Sum.YAWN_SHUT_S], 0.0)
    return Window(
        float(start_s),
        end_s,
        coverage=min(1.0, totals[_Sum.SEEN_S] / length_s),
        perclos=ratio(_Sum.SHUT_S, _Sum.SEEN_S),
        aecs_s=ratio(_Sum.CLOSING_S, _Sum.CLOSINGS),
        yawns_per_min=per_min(_Sum.YAWNS, _Sum.MOUTH_SEEN_S),
        blinks_per_min=per_min(_Sum.BLINKS, _Sum.SEEN_S),
        perclos_without_blinks=max(long_shut_s, 0.0) / (totals[_Sum.SEEN_S] or nan),
        half_shut_share=ratio(_Sum.HALF_SHUT_S, _Sum.SEEN_S),
        mean_openness=ratio(_Sum.OPENNESS_S, _Sum.SEEN_S),
        blink_duration_s=ratio(_Sum.DURATION_S, _Sum.DURATIONS),
        amplitude_over_velocity_s=ratio(_Sum.SLOWNESS_S, _Sum.SLOWNESSES),
        long_closures_per_min=per_min(_Sum.LONG_CLOSURES, _Sum.SEEN_S),
        nods_per_min=per_min(_Sum.NODS, _Sum.HEAD_SEEN_S),
        look_away_share=ratio(_Sum.AWAY_S, _Sum.HEAD_SEEN_S),
        head_tilt_share=ratio(_Sum.TILTED_S, _Sum.HEAD_SEEN_S),
        facial_movement_per_s=ratio(_Sum.MOVEMENT, _Sum.MOVEMENT_SEEN_S),
        lid_droop=ratio(_Sum.DROOP_S, _Sum.RAISED_S),
        reopening_s=ratio(_Sum.REOPENING_S, _Sum.REOPENINGS),
        perclos_without_yawns=calm_shut_s / calm_s if calm_s > 1e-6 else nan,
        parked_s=parked_s,
    )
