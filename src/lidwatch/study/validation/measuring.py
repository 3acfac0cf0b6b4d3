"""Analysing each person's recordings with their rested profile, and aligning them with the logs."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from math import ceil, floor, isfinite, nan
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from lidwatch.analysis.measures import Window
from lidwatch.analysis.measures.drowsiness import MIN_COVERAGE, Evidence
from lidwatch.analysis.offline import OfflineAnalyser
from lidwatch.analysis.signals import Profile
from lidwatch.analysis.signals.learning import LEARNING_S
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import MIN_CALIBRATION_S, Progress, analyze
from lidwatch.settings import Settings
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.study.outcomes import outcomes_of
from lidwatch.study.session.journal import session_names
from lidwatch.study.validation.ddaw import Run
from lidwatch.study.validation.sheet import Session

RESULTS = "results"
WHOLE = "recording"
"""The task of the rows that cover a whole recording. Their outcome is the rating."""
MEASURES = tuple(
    name
    for name in ("drowsiness", *(name for name in Window._fields if name != "drowsiness"))
    if name not in ("start_s", "end_s", "coverage", "drowsiness_cues")
)
_CONFIRMED_AFTER_S = 15.0  # by then, every event that ended in an epoch has been counted
_OF_EYES = ("perclos", "perclos_without_blinks", "half_shut_share", "mean_openness", "lid_droop")

Span = tuple[float, float]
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
    """Analyse what `out` lacks, and measure every session. People are worked on side by side."""
    people: dict[str, list[tuple[Session, Path]]] = {}
    names = session_names([(session.person, session.name) for session in sessions])
    for session, name in zip(sessions, names, strict=True):
        people.setdefault(session.person, []).append((session, out / RESULTS / name))
    has_video = any(own.recording.suffix.lower() not in TABLE_SUFFIXES for own in sessions)
    jobs = min(len(people), jobs or (os.cpu_count() or 1 if has_video else 1))
    work, found = partial(_measure_person, settings=settings, epoch_s=epoch_s), Measurements()
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        for done, own in enumerate((pool.map if jobs > 1 else map)(work, people.values()), 1):
            for name, rows in vars(own).items():
                getattr(found, name).extend(rows)
            if progress:
                progress(done, len(people))
    return found


def as_table(rows: list[Row]) -> pl.DataFrame:
    """Rows as a table, with null for unknown."""
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def _measure_person(
    sessions: list[tuple[Session, Path]], settings: Settings, epoch_s: int
) -> Measurements:
    found, profile = Measurements(), None
    for session, folder in sorted(sessions, key=lambda own: not own[0].is_rested):
        try:
            analyze(session.recording, folder, settings=settings, profile=profile, report=False)
        except LidwatchError as error:
            raise LidwatchError(f"{session.origin}: {error}") from error
        result = Result(folder)
        _add_session(found, session, result, epoch_s)
        if session.is_rested and profile is None:
            profile = _rested_profile(result)
    if profile is None:
        found.notes.append(
            f"Person {sessions[0][0].person} has no usable rested session, so each of their "
            "recordings is measured against itself."
        )
    return found


def _rested_profile(result: Result) -> Profile | None:
    profile = max((own.profile for own in result.summary.profile), key=lambda p: p.learnt_from_s)
    perclos = result.summary.totals.perclos
    is_usable = profile.learnt_from_s >= MIN_CALIBRATION_S and perclos is not None and perclos < 0.5
    return profile if is_usable else None


def _add_session(found: Measurements, session: Session, result: Result, epoch_s: int) -> None:
    duration_s, title = result.summary.totals.duration_s, f"{session.person} / {session.name}"
    whole = _epochs((0.0, duration_s), duration_s, epoch_s)
    tasks = [(origin, log) for origin, log in session.logs if log.task != "kss"]
    epochs = [_epochs(log.span_s, duration_s, epoch_s) if log.span_s else [] for _, log in tasks]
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
        elif not spans or spans[-1][1] - spans[0][0] < (log.span_s[1] - log.span_s[0]) / 2:
            raise LidwatchError(
                f"{origin}: the {log.task} log runs from {log.span_s[0]:.0f} to "
                f"{log.span_s[1]:.0f} s, mostly outside the recording's {duration_s:.0f} s. "
                "Correct the clock offset."
            )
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
        nearest = min(run.ratings, key=lambda own: abs(own[0] - span[1]), default=(0, nan))[1]
        found.epochs.append(row(WHOLE, [span]) | {"kss": nearest} | measured[span][1])
    if result.summary.totals.coverage < MIN_COVERAGE:
        share = f"{result.summary.totals.coverage:.0%}"
        found.notes.append(f"{title}: the eyes were seen for only {share} of the recording.")


def _run(session: Session, result: Result) -> Run:
    duration_s, timed, untimed = result.summary.totals.duration_s, [], []
    for _, log in session.logs:
        if log.task == "kss":
            for time_s, rating in log.rows.drop_nans("rating").select("onset_s", "rating").rows():
                if isfinite(time_s):
                    timed.append((time_s, rating))
                else:
                    untimed.append(rating)
    return Run(
        session.person,
        session.is_rested,
        duration_s,
        0.0 if result.summary.given_profile else LEARNING_S,
        sorted(timed + ([(duration_s, float(np.mean(untimed)))] if untimed else [])),
        result.alerts.filter(kind="drowsy")["time_s"].to_list(),
    )


def _epochs(span_s: Span, duration_s: float, epoch_s: int) -> list[Span]:
    """Stretches from the span's start, within the recording. A short remainder joins the last."""
    start_s, end_s = max(0, floor(span_s[0])), min(floor(span_s[1]) + 1, ceil(duration_s - 1e-3))
    if end_s <= start_s:
        return []
    starts_s = [start_s + at * epoch_s for at in range(max(1, round((end_s - start_s) / epoch_s)))]
    return list(zip(starts_s, [*starts_s[1:], end_s], strict=True))


def _measure(result: Result, spans: set[Span]) -> dict[Span, tuple[Window, Evidence]]:
    """Score the stored observations again, since a task's minutes are not the recording's."""
    observations, summary = result.observations, result.summary
    analyser = OfflineAnalyser(summary.settings, summary.profile)
    waiting, measured = sorted(spans, key=lambda span: -span[1]), {}

    def known_until_s() -> Iterator[float]:
        for block in observations.blocks():
            analyser.push(block)
            yield analyser.end_s - _CONFIRMED_AFTER_S
        analyser.finish()
        yield np.inf

    for until_s in known_until_s():
        while waiting and waiting[-1][1] <= until_s:
            start_s, end_s = span = waiting.pop()
            window = analyser.window(float(end_s), round(end_s - start_s))
            measured[span] = window, analyser.evidence(window)
    return measured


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
