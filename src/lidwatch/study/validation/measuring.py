"""Analysing each person's recordings with their rested profile, and aligning them with the logs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import floor, isfinite, nan
from pathlib import Path

import numpy as np
import polars as pl

from lidwatch.analysis.corrections import Spans
from lidwatch.analysis.measures import Block, Window
from lidwatch.analysis.measures.drowsiness import MIN_COVERAGE, Evidence
from lidwatch.analysis.offline import OfflineAnalyser
from lidwatch.analysis.signals.learning import LEARNING_S
from lidwatch.batch.entry import run_jobs
from lidwatch.batch.workers import usable_cores
from lidwatch.errors import LidwatchError
from lidwatch.observation import Span
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import Progress
from lidwatch.pipeline.inputs import is_table
from lidwatch.pipeline.labelling import corrections_in
from lidwatch.settings import Settings
from lidwatch.store.finalize import WHOLE as WHOLE
from lidwatch.store.freshness import Request
from lidwatch.store.summary import Totals
from lidwatch.study.analysing import analyse_sessions
from lidwatch.study.logs import TaskLog
from lidwatch.study.outcomes import outcomes_of
from lidwatch.study.sessions import Session
from lidwatch.study.validation.ddaw import Run

RESULTS = "results"
MEASURES = tuple(
    name
    for name in ("drowsiness", *(name for name in Window._fields if name != "drowsiness"))
    if name not in ("start_s", "end_s", "coverage", "drowsiness_cues", "parked_s")
)
_OUTSIDE_SLACK = 0.02
_OF_EYES = ("perclos", "perclos_without_blinks", "half_shut_share", "mean_openness", "lid_droop")

Row = dict[str, object]


@dataclass
class Measurements:
    """Camera measures beside outcomes: a row for each task of a session, and for each epoch."""

    sessions: list[Row] = field(default_factory=list)
    epochs: list[Row] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def measure_study(
    sessions: Sequence[Session],
    out: Path,
    settings: Settings,
    epoch_s: int = 60,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Measurements:
    """Analyse what `out` lacks, and measure every session. One that cannot be is left out."""
    has_video = not all(is_table(chunk) for own in sessions for chunk in own.chunks)
    jobs, results = min(len(sessions), jobs or (usable_cores() if has_video else 1)), out / RESULTS
    run = partial(
        run_jobs, out=results, jobs=jobs, scheduler=None, progress=progress, on_outcome=None
    )
    outcomes, notes = analyse_sessions(sessions, results, Request(settings), run)
    found = Measurements()
    for session, outcome in zip(sessions, outcomes, strict=True):
        if outcome.has_result:
            _add_session(found, session, Result(outcome.folder), epoch_s)
        else:
            found.notes.append(
                f"{session.title} was left out: {session.problem or outcome.problem}"
            )
        found.notes += (f"{session.title}: a log was left out. {note}" for note in session.notes)
    if not found.sessions:
        raise LidwatchError(f"No session can be measured. {found.notes[0]}")
    found.notes += notes
    return found


def as_table(rows: list[Row]) -> pl.DataFrame:
    """Rows as a table, with null for unknown."""
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def _add_session(found: Measurements, session: Session, result: Result, epoch_s: int) -> None:
    totals, title = result.summary.totals, session.title
    whole = _epochs(totals.start_s, totals.end_s, epoch_s)
    tasks = [(origin, log) for origin, log in session.logs if log.task != "kss"]
    epochs = [_task_epochs(log, totals.end_s, epoch_s) for _, log in tasks]
    measured = _measure(result, {span for spans in (whole, *epochs) for span in spans})
    names = {"person": session.person, "session": session.name, "rested": session.is_rested}

    def row(task: str, spans: list[Span]) -> Row:
        return names | {"task": task} | _averages([measured[span][0] for span in spans])

    for (origin, log), spans in zip(tasks, epochs, strict=True):
        if log.span_s is None:
            found.notes.append(
                f"{title}: the {log.task} log has no times or no clock offset, so it is set beside "
                "the whole recording."
            )
        elif (outside := _share_outside(spans, totals)) > _OUTSIDE_SLACK:
            found.notes.append(
                f"{title}: the {log.task} log runs from {log.span_s[0]:.0f} to {log.span_s[1]:.0f} "
                f"s, and the recording from {totals.start_s:.0f} to {totals.end_s:.0f} s. "
                + (
                    f"It was left out. Check the clock offset of {origin}."
                    if outside > 1 - MIN_COVERAGE
                    else "The rest counts as unseen."
                )
            )
            if outside > 1 - MIN_COVERAGE:
                continue
        found.notes += (f"{title}: {note}" for note in log.notes)
        if log.left_out:
            found.notes.append(f"{title}: {log.left_out} {log.task} trials were out of focus.")
        found.sessions.append(row(log.task, spans or whole) | outcomes_of(log))
        for span in spans:
            if len((part := log.between(*span)).rows):
                found.epochs.append(row(log.task, [span]) | outcomes_of(part) | measured[span][1])

    run = _run(session, result)
    found.runs.append(run)
    rating = float(np.mean([value for _, value in run.ratings])) if run.ratings else nan
    found.sessions.append(row(WHOLE, whole) | {"kss": rating})
    for span in whole:
        end_s = span[1] - totals.start_s
        nearest = min(run.ratings, key=lambda own: abs(own[0] - end_s), default=(0, nan))[1]
        found.epochs.append(row(WHOLE, [span]) | {"kss": nearest} | measured[span][1])
    if result.summary.totals.coverage < MIN_COVERAGE:
        share = f"{result.summary.totals.coverage:.0%}"
        found.notes.append(f"{title}: the eyes were seen for only {share} of the recording.")


def _run(session: Session, result: Result) -> Run:
    start_s, duration_s = result.summary.totals.start_s, result.summary.totals.duration_s
    timed, untimed = [], []
    for _, log in session.logs:
        if log.task == "kss":
            for time_s, rating in log.rows.drop_nans("rating").select("onset_s", "rating").rows():
                if isfinite(time_s):
                    timed.append((time_s - start_s, rating))
                else:
                    untimed.append(rating)
    return Run(
        session.person,
        session.is_rested,
        duration_s,
        0.0 if result.summary.given_profile else LEARNING_S,
        sorted(timed + ([(duration_s, float(np.mean(untimed)))] if untimed else [])),
        (result.alerts.filter(kind="drowsy")["time_s"] - start_s).to_list(),
    )


def _task_epochs(log: TaskLog, recorded_s: float, epoch_s: int) -> list[Span]:
    """On whole seconds, and without the breaks. Those past the recording's end are unseen."""
    spans = [(floor(start_s), floor(end_s) + 1) for start_s, end_s in log.stretches_s]
    return [
        epoch
        for start_s, end_s in spans
        for epoch in _epochs(start_s, recorded_s if 0 < end_s - recorded_s < 1 else end_s, epoch_s)
    ]


def _epochs(start_s: float, end_s: float, epoch_s: int) -> list[Span]:
    """Stretches from the start. A short remainder joins the last."""
    starts_s = [start_s + at * epoch_s for at in range(max(1, round((end_s - start_s) / epoch_s)))]
    return list(zip(starts_s, [*starts_s[1:], end_s], strict=True))


def _share_outside(spans: list[Span], totals: Totals) -> float:
    within_s = Spans(spans).overlap_s(totals.start_s, totals.end_s)
    return 1 - within_s / (sum(end_s - start_s for start_s, end_s in spans) or 1)


def _measure(result: Result, spans: set[Span]) -> dict[Span, tuple[Window, Evidence]]:
    """Score the stored observations again, since a task's minutes are not the recording's."""
    summary, blocks = result.summary, [Block("", *span) for span in spans]
    corrections = corrections_in(result.folder, summary)
    analyser = OfflineAnalyser(
        summary.settings, summary.profile, summary.totals.start_s, blocks, corrections
    )
    return {
        (block.start_s, block.end_s): (window, analyser.evidence(window))
        for update in analyser.run(result.observations.blocks())
        for block, window in update.blocks
    }


def _averages(windows: list[Window]) -> Row:
    """Each measure's mean over time. A measure counts where it is known."""
    lengths_s = np.array([window.end_s - window.start_s for window in windows])
    row: Row = {"start_s": windows[0].start_s, "end_s": windows[-1].end_s}
    for name in ("coverage", *MEASURES):
        values = np.array([getattr(window, name) for window in windows])
        weights = lengths_s * np.isfinite(values)
        if name in _OF_EYES:
            weights *= [window.coverage for window in windows]
        row[name] = float(np.nan_to_num(values) @ weights / weights.sum()) if weights.any() else nan
    return row
