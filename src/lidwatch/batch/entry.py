"""From what the user named to a finished batch."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, Unpack

from lidwatch.analysis.signals import Profile
from lidwatch.batch.chunk_hints import chunk_hints
from lidwatch.batch.finished import Batch
from lidwatch.batch.index import has_index, write_index
from lidwatch.batch.inputs import Found, assign_folders, find_recordings
from lidwatch.batch.job import Job, Outcome
from lidwatch.batch.run import Dispatcher, outcome_of_error
from lidwatch.batch.study_tables import renew_study_tables
from lidwatch.batch.tasks import run_whole
from lidwatch.batch.workers import open_workers, usable_cores
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import Paths, Progress, as_paths
from lidwatch.pipeline.inputs import chunks_of
from lidwatch.pipeline.options import (
    RecordingOptions,
    TimingOptions,
    as_profile,
    check_names,
    settings_for,
    study_facts_for,
)
from lidwatch.pipeline.sounded import judge_shifts
from lidwatch.settings import MonitorSettings, Section, Settings
from lidwatch.storage import scratch_folder
from lidwatch.store.folder import find_results
from lidwatch.store.freshness import Request
from lidwatch.store.study import StoredLabels

MAX_JOBS = 1024
OnOutcome = Callable[[Outcome, int], None]
"""Told each outcome as it comes, and how many inputs there are."""
AnySection = TypeVar("AnySection", bound=Section)


def analyze_many(
    inputs: Paths,
    out: Path | str,
    *,
    settings: Settings | None = None,
    profile: Profile | Path | str | None = None,
    report: bool = True,
    overlay: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_outcome: OnOutcome | None = None,
    join: bool = False,
    **options: Unpack[RecordingOptions],
) -> Batch:
    """Analyse files, and every recording in folders, each into a folder of its own in `out`.

    Results that are up to date are kept. A recording that fails raises nothing: it is among the
    batch's `failures`.

    Args:
        inputs: Files and folders, which are searched at any depth.
        out: The folder for the result folders and their index.
        settings: From `load_settings`.
        profile: One person's rested levels, or their file.
        report: Whether to write each report.html.
        overlay: Whether to write each overlay.mp4, which shows the face.
        jobs: How many processes share the work, or 0 for one on each core.
        scheduler: The address of a Dask scheduler whose workers do it instead.
        progress: Is told the seconds of recording that are done, and the total.
        on_outcome: Is told each outcome as it comes, and how many inputs there are.
        join: Whether the inputs, in their order, are the chunks of one recording.
        **options: As for `analyze`. They hold for every input.

    Example:
        ```python
        batch = lidwatch.analyze_many("recordings", "results", jobs=0)
        print(batch.recordings, batch.failures)
        ```
    """
    check_names(options, RecordingOptions)
    named, out, study = as_paths(inputs), Path(out), study_facts_for(options)
    request = Request(settings_for(settings, options), as_profile(profile), study, report, overlay)
    chunks = chunks_of(named) if join else ()
    found = [Found(chunks[0])] if join else find_recordings(named, out)
    todo = [
        Job(chunks or (path,), folder, request, is_guess=is_guess)
        for (path, is_guess), folder in zip(found, assign_folders(found, out), strict=True)
    ]
    outcomes = run_jobs(todo, out, jobs, scheduler, progress, on_outcome)
    if all(outcome.status == "passed_over" for outcome in outcomes):
        raise LidwatchError(
            f"{named[0]}: no recording was found. Give videos, image folders or signal tables."
        )
    is_lone = len(todo) == 1 and (join or todo[0].path in named)
    return finished_batch(outcomes, out, list(chunk_hints(outcomes)), is_lone)


def rescore_many(
    results: Paths,
    out: Path | str,
    *,
    settings: Settings | Callable[[Settings], Settings] | None = None,
    profile: Profile | Path | str | None = None,
    report: bool = True,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_outcome: OnOutcome | None = None,
    labels: Paths | None = None,
    **options: Unpack[TimingOptions],
) -> Batch:
    """Score results, or folders of them, again into `out`, as `rescore` does for one.

    Args:
        results: Result folders, or folders of them.
        out: The folder for the new result folders. It may be the one that holds the old.
        settings: The new settings, or a function from each result's own to the new ones.
        profile: One person's rested levels, or their file.
        report: Whether to write each report.html.
        jobs: How many processes share the work, or 0 for one on each core.
        scheduler: The address of a Dask scheduler whose workers do it instead.
        progress: Is told how much is done, and the total.
        on_outcome: Is told each outcome as it comes, and how many results there are.
        labels: Files or folders of labels. Each result is corrected by those named after it.
        **options: `markers`, `sync` and `start_time`. They hold for every result.

    Example:
        ```python
        lidwatch.rescore_many("results", "corrected", labels="results")
        ```
    """
    check_names(options, TimingOptions)
    named, out, given = as_paths(results), Path(out), as_profile(profile)
    paths, readable, study = find_results(named), dict[Path, Result](), study_facts_for(options)
    for path in paths:
        with suppress(LidwatchError):  # its job will say why
            readable[path] = Result(path)
    found, notes = dict[Path, StoredLabels](), list[str]()
    if labels:
        from lidwatch.pipeline.labelling import find_labels

        found, notes = find_labels(list(readable.values()), as_paths(labels))
    todo = []
    for path, folder in zip(paths, assign_folders(list(map(Found, paths)), out), strict=True):
        own = readable[path].summary.settings if path in readable else Settings()
        wanted = settings(own) if callable(settings) else settings or own
        labelled = study.model_copy(update={"labels": found.get(path)})
        todo.append(
            Job((path,), folder, Request(wanted, given, labelled, report), is_rescoring=True)
        )
    whole = {path: own for path, own in readable.items() if own.has_all_observations()}
    shifts = judge_shifts([(whole[job.path], job.request) for job in todo if job.path in whole])
    todo = [replace(job, replayed=shifts.get(job.path)) for job in todo]
    outcomes = run_jobs(todo, out, jobs, scheduler, progress, on_outcome)
    notes += renew_study_tables(out, outcomes)
    return finished_batch(outcomes, out, notes, is_lone=len(todo) == 1 and paths[0] in named)


def finished_batch(
    outcomes: list[Outcome], out: Path, notes: list[str], is_lone: bool = False
) -> Batch:
    """The batch, with the index of `out` written. A lone input only keeps an index up to date."""
    batch = Batch(outcomes, None, notes)
    if out.is_dir() and (has_index(out) or not is_lone):
        return replace(batch, index=write_index(out, outcomes))
    return batch


def run_jobs(
    todo: Sequence[Job],
    out: Path,
    jobs: int,
    scheduler: str | None,
    progress: Progress | None,
    on_outcome: OnOutcome | None,
) -> list[Outcome]:
    """Each job's outcome, in the jobs' order."""
    if not 0 <= jobs <= MAX_JOBS:
        raise LidwatchError(f"--jobs {jobs}: give 1 to {MAX_JOBS}, or 0 for one on each core.")
    if scheduler and jobs != 1:
        raise LidwatchError("--jobs and --scheduler exclude each other. Give one of them.")
    if out.exists() and not out.is_dir():
        raise LidwatchError(f"{out}: it is a file. Give --out a folder.")
    is_alone = len(todo) == 1 and jobs == 1 and not scheduler
    arriving = _here(todo[0], progress) if is_alone else _away(todo, out, jobs, scheduler, progress)
    outcomes: dict[Job, Outcome] = {}
    with closing(arriving):
        for job, outcome in arriving:
            outcomes[job] = outcome
            if on_outcome:
                on_outcome(outcome, len(todo))
    return [outcomes[job] for job in todo]


def _here(job: Job, progress: Progress | None) -> Generator[tuple[Job, Outcome], None, None]:
    """One recording alone has nothing to be shielded from, so it is spared a worker's start-up."""
    try:
        outcome = run_whole(job, progress)
    except (LidwatchError, OSError) as error:
        outcome = outcome_of_error(job, error)
    yield job, outcome


def _away(
    todo: Sequence[Job], out: Path, jobs: int, scheduler: str | None, progress: Progress | None
) -> Generator[tuple[Job, Outcome], None, None]:
    # A scheduler's workers were started in other folders.
    sent = {_absolute(job) if scheduler else job: job for job in todo}
    with (
        open_workers(jobs or usable_cores(), scheduler) as workers,
        scratch_folder(out.absolute() if scheduler else out, ".lidwatch-run-") as progress_folder,
    ):
        for job, outcome in Dispatcher(workers, progress_folder, progress).outcomes(list(sent)):
            yield sent[job], outcome


def _absolute(job: Job) -> Job:
    # The monitor's settings may hold passwords, which a scheduler has no need of.
    own = job.request.settings
    settings = _with_absolute_paths(own).model_copy(update={"monitor": MonitorSettings()})
    if job.is_rescoring:  # its tracker's files are not read, and must stay as the result names them
        settings = settings.model_copy(update={"tracking": own.tracking})
    paths, request = (
        tuple(path.absolute() for path in job.paths),
        replace(job.request, settings=settings),
    )
    return replace(job, paths=paths, folder=job.folder.absolute(), request=request)


def _with_absolute_paths(section: AnySection) -> AnySection:
    return section.model_copy(
        update={
            name: value.absolute() if isinstance(value, Path) else _with_absolute_paths(value)
            for name, value in section
            if isinstance(value, Path | Section)
        }
    )
