"""Analysing a study's sessions, each person's against their rested one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from lidwatch.analysis.signals import Profile
from lidwatch.batch import Batch, Outcome
from lidwatch.batch.entry import OnOutcome, finished_batch, run_jobs
from lidwatch.batch.job import Job
from lidwatch.batch.study_tables import check_is_free, write_study_tables
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import MIN_CALIBRATION_S, Progress
from lidwatch.pipeline.options import RecordingOptions, check_names, settings_for, study_facts_for
from lidwatch.settings import Settings
from lidwatch.store.freshness import Request
from lidwatch.study.session.journal import session_names
from lidwatch.study.sessions import Session, read_sessions

RunJobs = Callable[[Sequence[Job]], list[Outcome]]


def analyze_study(
    sheet: Path | str,
    out: Path | str,
    *,
    settings: Settings | None = None,
    rested: str | None = None,
    report: bool = True,
    overlay: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_outcome: OnOutcome | None = None,
    **options: Unpack[RecordingOptions],
) -> Batch:
    """Analyse every session of a study's sheet, and write measures.csv and events.csv.

    A wrong cell is refused before any work. A session that then fails is among the `failures`.

    Args:
        sheet: A table with the columns person, session and recording, or a folder of sessions.
        out: The folder for the tables, and for a result folder `PERSON-SESSION` for each session.
        settings: From `load_settings`.
        rested: The name of the rested session or condition, which is each person's baseline.
        report: Whether to write each report.html.
        overlay: Whether to write each overlay.mp4, which shows the face.
        jobs: How many processes share the work, or 0 for one on each core.
        scheduler: The address of a Dask scheduler whose workers do it instead.
        progress: Is told how much is done, and the total.
        on_outcome: Is told each outcome as it comes, and how many sessions there are.
        **options: As for `analyze`. They hold wherever the sheet's own cell is empty.

    Example:
        ```python
        lidwatch.analyze_study("study.csv", "results", jobs=0)
        measures = polars.read_csv("results/measures.csv")
        ```
    """
    check_names(options, RecordingOptions)
    out, settings = Path(out), settings_for(settings, options)
    # With no markers, the one block is the whole recording.
    facts = study_facts_for(options)
    facts = facts if facts.markers else facts.model_copy(update={"markers": []})
    sessions, done = read_sessions(Path(sheet), settings, rested), 0
    check_is_free(out)
    for session in sessions:
        if not any(row.recording for row in session.rows):
            raise session.rows[0].error("recording", "it is empty. Give the session's recording.")

    def tell_progress(own: float, total: float | None, count: int) -> None:
        if progress and total:
            progress(done + count * own / total, len(sessions))

    def run(todo: Sequence[Job]) -> list[Outcome]:
        nonlocal done
        outcomes = run_jobs(
            todo,
            out,
            jobs,
            scheduler,
            lambda own, total: tell_progress(own, total, len(todo)),
            lambda outcome, _: on_outcome(outcome, len(sessions)) if on_outcome else None,
        )
        done += len(todo)
        return outcomes

    request = Request(settings, None, facts, report, overlay)
    outcomes, notes = analyse_sessions(sessions, out, request, run)
    for session, outcome in zip(sessions, outcomes, strict=True):
        if session.problem and on_outcome:
            on_outcome(outcome, len(sessions))
    if names := dict.fromkeys(own.name for own in sessions if own.is_rested):
        notes.append(f"Taken as rested, and so as each person's baseline: {', '.join(names)}.")
    notes += write_study_tables(out, [own.folder for own in outcomes if own.has_result])
    return finished_batch(outcomes, out, notes)


def analyse_sessions(
    sessions: Sequence[Session], out: Path, request: Request, run: RunJobs
) -> tuple[list[Outcome], list[str]]:
    """Each session's outcome, and notes on the baselines. A person's first usable one is theirs."""
    folders = [out / name for name in session_names([(own.person, own.name) for own in sessions])]
    outcomes = {
        at: Outcome(Path(own.title), folders[at], "failed", f"{own.title}: {own.problem}")
        for at, own in enumerate(sessions)
        if own.problem
    }
    profiles: dict[str, Profile] = {}

    def job(at: int) -> Job:
        own = sessions[at]
        settings, study = own.settings(request.settings), request.study.updated(own.facts)
        wanted = replace(request, settings=settings, profile=profiles.get(own.person), study=study)
        return Job(own.chunks, folders[at], wanted, may_go_beside=False)

    while waiting := [at for at in range(len(sessions)) if at not in outcomes]:
        baselines = {
            sessions[at].person: at
            for at in reversed(waiting)
            if sessions[at].is_rested and sessions[at].person not in profiles
        }
        now = sorted(baselines.values()) or waiting
        outcomes |= zip(now, run([job(at) for at in now]), strict=True)
        for person, at in baselines.items():
            if outcomes[at].has_result and (profile := _rested_profile(Result(folders[at]))):
                profiles[person] = profile
    notes = [
        f"Person {person} has no usable rested session, so each of their recordings is measured "
        "against itself."
        for person in dict.fromkeys(session.person for session in sessions)
        if person not in profiles
    ]
    return [outcomes[at] for at in range(len(sessions))], notes


def _rested_profile(result: Result) -> Profile | None:
    profile = max((own.profile for own in result.summary.profile), key=lambda p: p.learnt_from_s)
    perclos = result.summary.totals.perclos
    is_usable = profile.learnt_from_s >= MIN_CALIBRATION_S and perclos is not None and perclos < 0.5
    return profile if is_usable else None
