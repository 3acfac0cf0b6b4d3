"""Running jobs on workers, so that one job's failure spoils no other."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from lidwatch import __version__
from lidwatch.batch import tasks
from lidwatch.batch.job import Job, Outcome
from lidwatch.batch.progress_file import ProgressFile
from lidwatch.batch.splitting import count_parts
from lidwatch.batch.workers import Workers
from lidwatch.errors import LidwatchError, WrongKindError
from lidwatch.pipeline.analysis import Progress

_PROGRESS_EVERY_S = 0.5
_JOINING_SHARE = 0.03


@dataclass
class _Task:
    job: Job
    call: Callable[[ProgressFile], object]
    work_s: float = 0.0
    is_part: bool = False
    has_crashed: bool = False


def outcome_of_error(job: Job, error: BaseException) -> Outcome:
    """What `error` means for `job`, with a message that names the input."""
    if isinstance(error, LidwatchError):
        problem = str(error)
    elif isinstance(error, OSError) and error.strerror:
        problem = f"{error.filename or job.folder}: {error.strerror}."
    else:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        cause = "its worker died" if isinstance(error, BrokenExecutor) else cause
        problem = (
            f"it could not be analysed ({cause}). "
            "Check that the file plays and that memory suffices."
        )
    if str(job.path) not in problem:
        problem = f"{job.path}: {problem}"
    is_other_kind = job.is_guess and isinstance(error, WrongKindError)
    return Outcome(job.path, job.folder, "passed_over" if is_other_kind else "failed", problem)


class Dispatcher:
    """One batch. Each job is first surveyed, and then done whole or in parts, the longest first."""

    def __init__(self, workers: Workers, progress_folder: Path, progress: Progress | None) -> None:
        self._workers, self._progress_folder, self._progress = workers, progress_folder, progress
        self._waiting: deque[_Task] = deque()
        self._numbers = count()
        self._done_s = self._total_s = 0.0

    def outcomes(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Each job with its outcome, as soon as it is known."""
        self._waiting += (_Task(job, partial(tasks.survey, job, __version__)) for job in jobs)
        surveyed: list[tuple[Job, tasks.Survey]] = []
        for task, answer in self._answers():
            if isinstance(answer, BaseException):
                yield task.job, outcome_of_error(task.job, answer)
            elif answer.work_s:
                surveyed.append((task.job, answer))
            else:
                yield task.job, Outcome(task.job.path, task.job.folder, "kept")
        yield from self._work(sorted(surveyed, key=lambda pair: -pair[1].work_s))

    def _work(self, surveyed: list[tuple[Job, tasks.Survey]]) -> Iterator[tuple[Job, Outcome]]:
        counts = count_parts([survey for _, survey in surveyed], self._workers.count())
        joins: dict[Path, _Task] = {}
        parts_left: dict[Path, int] = {}
        for (job, (work_s, _)), parts in zip(surveyed, counts, strict=True):
            if parts == 1:
                self._waiting.append(_Task(job, partial(_run_whole, job), work_s))
                continue
            first_s = job.request.settings.input.start_s
            starts_s = [round(work_s * number / parts, 3) + first_s for number in range(parts)]
            self._waiting += (
                _Task(job, partial(tasks.run_part, job, starts_s, number), work_s / parts, True)
                for number in range(parts)
            )
            join = partial(tasks.join_parts, job, starts_s)
            joins[job.folder] = _Task(job, join, work_s * _JOINING_SHARE)
            parts_left[job.folder] = parts
        self._total_s = sum(task.work_s for task in (*self._waiting, *joins.values()))
        for task, answer in self._answers():
            job = task.job
            if task.is_part and job.folder not in joins:
                continue  # another part has failed the job
            if isinstance(answer, BaseException):
                joins.pop(job.folder, None)
                yield job, outcome_of_error(job, answer)
            elif not task.is_part:
                yield job, answer
            else:
                parts_left[job.folder] -= 1
                if not parts_left[job.folder]:
                    self._waiting.appendleft(joins[job.folder])

    def _answers(self) -> Iterator[tuple[_Task, Any]]:
        """Run the waiting tasks, and yield each one's result or exception.

        Only as many are handed out as can run, so that a dying worker takes none with it that it
        had not begun. A task that crashes is tried once more, as the fault may be the machine's.
        """
        running: dict[Future[object], tuple[_Task, ProgressFile]] = {}
        while self._waiting or running:
            for _ in range(min(len(self._waiting), self._workers.count() - len(running))):
                task = self._waiting.popleft()
                progress_file = ProgressFile(self._progress_folder / str(next(self._numbers)))
                running[self._workers.executor.submit(task.call, progress_file)] = (
                    task,
                    progress_file,
                )
            for future in wait(running, _PROGRESS_EVERY_S, FIRST_COMPLETED).done:
                task, progress_file = running.pop(future)
                progress_file.remove()
                try:
                    answer = future.result()
                except Exception as error:
                    answer = error
                    if not (isinstance(error, LidwatchError) or task.has_crashed):
                        task.has_crashed = True
                        self._waiting.appendleft(task)
                        continue
                self._done_s += task.work_s
                yield task, answer
            if self._progress and self._total_s:
                under_way_s = sum(
                    task.work_s * progress_file.share() for task, progress_file in running.values()
                )
                self._progress(min(self._done_s + under_way_s, self._total_s), self._total_s)


def _run_whole(job: Job, progress_file: ProgressFile) -> object:
    return tasks.run_whole(job, progress_file.tell)
