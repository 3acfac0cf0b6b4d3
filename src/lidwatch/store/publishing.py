"""Building a result aside and moving it into place, so that a broken run spoils nothing."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lidwatch.errors import LidwatchError
from lidwatch.storage import check_not_in_use
from lidwatch.store import folder as files

_REMADE = (files.SUMMARY, files.REPORT, files.OVERLAY)
_LOCK = ".lock"
_MONITOR_RECORD = "monitor.json"
# Long enough for the worker of a run that was killed to notice and stop.
_LOCK_WAIT_S, _LOCK_POLL_S = 10, 0.1


def check_is_ours(folder: Path) -> None:
    """Refuse a folder that holds anything, unless it is a result."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or files.is_result_folder(folder)):
        raise LidwatchError(
            f"{folder}: it exists and lidwatch did not make it. Move it, or choose another --out."
        )


def check_is_replaceable(folder: Path) -> None:
    """Refuse also a monitor's folder: the alerts as they sounded cannot be made again."""
    check_is_ours(folder)
    if (folder / _MONITOR_RECORD).exists():
        raise LidwatchError(f"{folder}: it is a monitor's record of a shift. Choose another --out.")


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder whose files replace those in `folder` if the block succeeds.

    An earlier result stays whole until then, and files that the user put beside it stay for good.
    """
    check_is_ours(folder)
    folder = folder.absolute()
    replaced = [folder / name for name in (*_REMADE, files.FRAMES, *files.ROW_TYPES)]
    check_not_in_use(replaced)  # before hours of work, and again after them
    with _own_draft(folder) as draft:
        yield draft
        check_not_in_use([*replaced, folder / files.OBSERVATIONS])
        folder.mkdir(exist_ok=True)
        for name in _REMADE:
            (folder / name).unlink(missing_ok=True)
        # The observations mark the folder as ours, and the summary marks it as finished.
        for path in sorted(
            _files_in(draft),
            key=lambda path: (path.name == files.SUMMARY, path.name != files.OBSERVATIONS),
        ):
            shutil.move(path, folder / path.name)


@contextmanager
def _own_draft(folder: Path) -> Iterator[Path]:
    """An empty folder beside `folder`, which no other run uses meanwhile."""
    draft = folder.with_name(f".{folder.name}.unfinished")
    lock, deadline_s = FileLock(draft / _LOCK), time.monotonic() + _LOCK_WAIT_S
    while not lock.is_locked:
        draft.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except (Timeout, FileNotFoundError) as error:  # the latter if its holder has just finished
            if time.monotonic() >= deadline_s:
                raise LidwatchError(
                    f"{folder}: another run is writing it. Wait for that one."
                ) from error
            time.sleep(_LOCK_POLL_S)
    try:
        _empty(draft)
        yield draft
    finally:
        with suppress(OSError):
            _empty(draft)
            (draft / _LOCK).unlink()  # while it is held, so that nobody locks a file that is gone
        lock.release()
        with suppress(OSError):  # a run that waited may have moved in
            draft.rmdir()


def _empty(draft: Path) -> None:
    for path in _files_in(draft):
        path.unlink()


def _files_in(draft: Path) -> list[Path]:
    return [path for path in draft.iterdir() if path.name != _LOCK]
