"""Turning the folder that a monitor wrote into a finished result, even after a power cut.

As `python -m lidwatch.live.finishing DIR`, it finishes every folder in DIR that no monitor has.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from lidwatch.errors import LidwatchError
from lidwatch.pipeline.analysis import complete_draft
from lidwatch.store import folder as files
from lidwatch.store.log import copy_sound_log
from lidwatch.store.publishing import drafting, replace_provisional
from lidwatch.store.summary import MonitorRecord as MonitorRecord
from lidwatch.store.summary import read_record
from lidwatch.store.swap import complete_swap

_LOCK = ".recording"
CUT_SHORT = "The monitor was cut off without warning, so the last seconds may be missing."


def recording_lock(folder: Path, wait_s: float = 0) -> BaseFileLock:
    """Held by whoever writes or finishes `folder`. A process that dies lets go of it."""
    return FileLock(folder / _LOCK, timeout=wait_s, thread_local=False)


def abandoned_folders(out: Path) -> list[Path]:
    """The monitors' folders in `out` that have no summary, and nobody at work on them."""
    abandoned = []
    for record in sorted(out.glob(f"*/{files.MONITOR_RECORD}")):
        if not (record.parent / files.SUMMARY).exists():
            with suppress(OSError), recording_lock(record.parent):  # Timeout is an OSError
                abandoned.append(record.parent)
    return abandoned


def finish(folder: Path, wait_s: float = 0) -> None:
    """Finalize the folder's log, as `analyze` does its own. The alerts stay as they sounded.

    A folder that someone else still has after `wait_s` is left alone.
    """
    with suppress(Timeout), recording_lock(folder, wait_s):
        complete_swap(folder)
        if not (folder / files.SUMMARY).exists():
            record = read_record(folder / files.MONITOR_RECORD, MonitorRecord)
            with drafting(folder) as draft:
                copy_sound_log(folder, draft)
                complete_draft(
                    draft, record.model_copy(update={"input": record.placed(record.input)})
                )
                replace_provisional(draft, folder)
        with suppress(OSError):  # Windows will not remove an open file
            (folder / _LOCK).unlink()


def _finish_all(out: Path) -> None:
    if sys.platform != "win32":
        os.nice(19)
    for folder in abandoned_folders(out):
        try:
            finish(folder, wait_s=1)
        except (LidwatchError, OSError) as error:
            print(f"lidwatch: {folder} stays unfinished: {error}", file=sys.stderr)


if __name__ == "__main__":
    _finish_all(Path(sys.argv[1]))
