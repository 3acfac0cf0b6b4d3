"""Exchanging a result's files for new ones, so that a kill leaves the old result or the new.

No system swaps several files at once. So the new result moves into the folder with one rename,
and from then on it is the result: whoever next opens the folder puts its files in their places.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lidwatch.storage import write_atomically
from lidwatch.store.folder import INCOMING, SUMMARY

ARRIVING = f"{INCOMING}.partial"
_PLAN = "plan.json"


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Held, for a moment, by whoever moves `folder` or swaps its files."""
    place = folder.resolve()
    path = place.with_name(f".{place.name}.lock")
    with FileLock(path):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows will not remove an open file
                path.unlink()


def swap(draft: Path, folder: Path, leaving: Mapping[str, str | None]) -> None:
    """Put the files of `draft` in `folder`, whose lock the caller holds.

    Each file in `leaving` is first given its new name there, or is deleted if it has none.
    """
    write_atomically(draft / _PLAN, json.dumps(leaving))
    shutil.rmtree(folder / ARRIVING, ignore_errors=True)
    shutil.move(draft, folder / ARRIVING)  # a copy, if the folder is a disk of its own
    (folder / ARRIVING).rename(folder / INCOMING)
    roll_forward(folder)


def complete_swap(folder: Path) -> None:
    """Finish a swap that was cut off, or wait for one that is under way."""
    if (folder / INCOMING).exists():
        with folder_lock(folder):
            roll_forward(folder)


def roll_forward(folder: Path) -> None:
    """As `complete_swap`, for the lock's holder. It can itself be cut off and run again."""
    incoming = folder / INCOMING
    if not incoming.exists():
        return
    if (incoming / _PLAN).exists():
        leaving = {SUMMARY: None} | json.loads((incoming / _PLAN).read_bytes())
        for name, new_name in leaving.items():
            with suppress(FileNotFoundError):
                if new_name:
                    (folder / name).rename(folder / new_name)
                else:
                    (folder / name).unlink()
        (incoming / _PLAN).unlink()
    # The summary goes first and comes last, so that no other program takes a mixture for a result.
    for path in sorted(incoming.iterdir(), key=lambda path: path.name == SUMMARY):
        path.replace(folder / path.name)
    incoming.rmdir()
