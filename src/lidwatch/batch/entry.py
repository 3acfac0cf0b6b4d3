"""From what the user named to a finished batch."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from lidwatch.analysis.signals import Profile
from lidwatch.batch.finished import Batch
from lidwatch.batch.index import has_index, write_index
from lidwatch.batch.inputs import Found, assign_folders, find_recordings
from lidwatch.batch.job import Job, Outcome
from lidwatch.batch.run import Dispatcher, outcome_of_error
from lidwatch.batch.tasks import run_whole
from lidwatch.batch.workers import open_workers, usable_cores
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import Progress, as_profile
from lidwatch.settings import MonitorSettings, Section, Settings
from lidwatch.storage import scratch_folder
from lidwatch.store.folder import find_results

MAX_JOBS = 1024
Paths = Iterable[Path | str] | Path | str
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
) -> Batch:
    """Analyse files, and every recording in folders, each into a folder of its own in `out`.

    The work is shared by `jobs` processes, or one for each core if that is 0, or by the workers of
    the Dask `scheduler`. Results that are up to date are kept. A recording that fails raises
    nothing: it is among the batch's `failures`.
    """
    named, out, given = _paths(inputs), Path(out), as_profile(profile)
    found = find_recordings(named, out)
    folders = assign_folders(found, out)
    todo = [
        Job(path, folder, settings or Settings(), given, report, overlay, is_guess=is_guess)
        for (path, is_guess), folder in zip(found, folders, strict=True)
    ]
    return _run(todo, named, out, jobs, scheduler, progress, on_outcome)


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
) -> Batch:
    """Score results, or folders of them, again into `out`, as `rescore` does for one.

    `settings` may be a function from each result's own settings to the new ones.
    """
    named, out, given = _paths(results), Path(out), as_profile(profile)
    paths, todo = find_results(named), []
    for path, folder in zip(paths, assign_folders(list(map(Found, paths)), out), strict=True):
        own = Settings()
        with suppress(LidwatchError):  # its job will say why
            own = Result(path).summary.settings
        wanted = settings(own) if callable(settings) else settings or own
        todo.append(Job(path, folder, wanted, given, report, is_rescoring=True))
    return _run(todo, named, out, jobs, scheduler, progress, on_outcome)


def _run(
    todo: Sequence[Job],
    named: Sequence[Path],
    out: Path,
    jobs: int,
    scheduler: str | None,
    progress: Progress | None,
    on_outcome: OnOutcome | None,
) -> Batch:
    if not 0 <= jobs <= MAX_JOBS:
        raise LidwatchError(f"--jobs {jobs}: give 1 to {MAX_JOBS}, or 0 for one on each core.")
    if scheduler and jobs != 1:
        raise LidwatchError("--jobs and --scheduler exclude each other. Give one of them.")
    if out.exists() and not out.is_dir():
        raise LidwatchError(f"{out}: it is a file. Give --out a folder.")
    is_alone = len(todo) == 1 and jobs == 1 and not scheduler
    arriving = _here(todo[0], progress) if is_alone else _away(todo, out, jobs, scheduler, progress)
    outcomes: dict[Path, Outcome] = {}
    with closing(arriving):
        for outcome in arriving:
            outcomes[outcome.path.absolute()] = outcome
            if on_outcome:
                on_outcome(outcome, len(todo))
    ordered = [outcomes[job.path.absolute()] for job in todo]
    if all(outcome.status == "passed_over" for outcome in ordered):
        raise LidwatchError(
            f"{named[0]}: no recording was found. Give videos, image folders or signal tables."
        )
    batch = Batch(ordered, None)
    is_lone_file = len(todo) == 1 and todo[0].path in named
    if out.is_dir() and (has_index(out) or not is_lone_file):
        return replace(batch, index=write_index(out, batch.failures))
    return batch


def _here(job: Job, progress: Progress | None) -> Generator[Outcome, None, None]:
    """One recording alone has nothing to be shielded from, so it is spared a worker's start-up."""
    try:
        outcome = run_whole(job, progress)
    except (LidwatchError, OSError) as error:
        outcome = outcome_of_error(job, error)
    yield outcome


def _away(
    todo: Sequence[Job], out: Path, jobs: int, scheduler: str | None, progress: Progress | None
) -> Generator[Outcome, None, None]:
    if scheduler:  # its workers were started in other folders
        out, todo = out.absolute(), [_absolute(job) for job in todo]
    with (
        open_workers(jobs or usable_cores(), scheduler) as workers,
        scratch_folder(out, ".lidwatch-run-") as progress_folder,
    ):
        yield from Dispatcher(workers, progress_folder, progress).outcomes(todo)


def _absolute(job: Job) -> Job:
    # The monitor's settings may hold passwords, which a scheduler has no need of.
    settings = _with_absolute_paths(job.settings).model_copy(update={"monitor": MonitorSettings()})
    if job.is_rescoring:  # its tracker's files are not read, and must stay as the result names them
        settings = settings.model_copy(update={"tracking": job.settings.tracking})
    return replace(job, path=job.path.absolute(), folder=job.folder.absolute(), settings=settings)


def _with_absolute_paths(section: AnySection) -> AnySection:
    return section.model_copy(
        update={
            name: value.absolute() if isinstance(value, Path) else _with_absolute_paths(value)
            for name, value in section
            if isinstance(value, Path | Section)
        }
    )


def _paths(paths: Paths) -> list[Path]:
    named = [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths]
    if not named:
        raise LidwatchError("No input was given. Name at least one file or folder.")
    return named
