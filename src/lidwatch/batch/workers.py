"""Where a batch's tasks run: in processes on this machine, or on a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from lidwatch.errors import LidwatchError

_CONNECT_S, _FIRST_WORKER_S = 10, 60
# Each worker has one core, on which a library's own threads would only compete.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


@dataclass(frozen=True)
class Workers:
    """An executor, and how many tasks it can run at once just now."""

    executor: Executor
    count: Callable[[], int]


class ProcessPool(Executor):
    """Worker processes that end when this one does, however it ends.

    A crash breaks a whole loky executor, so each worker has its own, and only its task fails.
    """

    def __init__(self, size: int) -> None:
        from multiprocessing import Pipe

        self._lifeline, self._held_end = Pipe(duplex=False)
        self._executors: dict[int, Any] = {}
        self._tasks: list[list[Future[Any]]] = [[] for _ in range(size)]

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Run `fn` in the worker that has least to do."""
        import loky

        self._tasks = [[task for task in own if not task.done()] for own in self._tasks]
        worker = self._tasks.index(min(self._tasks, key=len))
        try:
            task: Future[Any] = self._executors[worker].submit(fn, *args, **kwargs)
        except (KeyError, BrokenExecutor):
            with _safe_path():
                self._executors[worker] = loky.ProcessPoolExecutor(
                    1,
                    initializer=_end_with_parent,
                    initargs=(self._lifeline,),
                    env=_ONE_THREAD | dict(os.environ),
                )
                task = self._executors[worker].submit(fn, *args, **kwargs)
        self._tasks[worker].append(task)
        return task

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers: at once with `cancel_futures`, and otherwise when they are done."""
        if cancel_futures and any(not task.done() for own in self._tasks for task in own):
            self._held_end.close()
        for executor in self._executors.values():
            executor.shutdown()


@contextmanager
def _safe_path() -> Iterator[None]:
    """Or the processes that loky starts would run a `signal.py` that lies among the recordings."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before  # Python takes an empty one as unset


def _end_with_parent(lifeline: Any) -> None:
    """The pipe closes even if the parent is killed outright, so no worker is ever left behind."""

    def wait() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends us
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def open_workers(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    """The workers of the Dask `scheduler`, or else `jobs` processes on this machine."""
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
        return
    pool = ProcessPool(jobs)
    try:
        yield Workers(pool, lambda: jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    """How many processors this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    dask = import_module("distributed")  # an extra, and slow to import

    try:
        client = dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LidwatchError(
            f"{address}: no Dask scheduler answers there. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error

    def count() -> int:
        try:
            return max(1, int(sum(client.nthreads().values())))
        except Exception as error:  # Dask has no one class for a lost connection
            raise LidwatchError(
                f"{address}: the scheduler was lost. Run the batch again; it will resume."
            ) from error

    try:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise LidwatchError(
                f"{address}: the scheduler has no workers. Start some with `dask worker {address}`."
            ) from error
        yield Workers(client.get_executor(pure=False), count)
    finally:
        client.close()
