"""Deleting a monitor's old result folders, and nothing else, to stay within a quota."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.live.finishing import recording_lock
from lidwatch.store import folder as files
from lidwatch.store.pruned import PrunedFolder, note_pruned
from lidwatch.store.summary import MonitorRecord, Summary, digests_of, read_record, unedited_files
from lidwatch.store.tables import has_added_columns, read_episodes

_log = logging.getLogger(__name__)
_LOG = (files.OBSERVATIONS, files.VEHICLE, files.MONITOR_RECORD)
_LEAVING = ".lidwatch-pruned-"
_FINISHED_WITHIN_S = 60.0


class _Rank(NamedTuple):
    """The lowest goes first."""

    has_episodes: bool
    started_utc: str
    run_time_s: float
    device: str


class Quota:
    """The oldest quiet folders go first, and those with episodes only after them.

    A folder that a user has added to or edited stays whole: a review means nothing without it.
    """

    def __init__(
        self, out: Path, quota_mb: float, last_folder: Callable[[], Path | None] = lambda: None
    ) -> None:
        """`last_folder` gives the one that the run has ended with, which is kept too."""
        self._out, self._quota_mb, self._last_folder = out.absolute(), quota_mb, last_folder
        self._ranks: dict[tuple[Path, int], _Rank | None] = {}
        """By folder and its last change, as reading all of them each minute would be slow."""

    def enforce(self) -> None:
        """Prune. It is an error if what may not be deleted is over the quota."""
        for cut_off in self._out.glob(f"{_LEAVING}*"):
            shutil.rmtree(cut_off, ignore_errors=True)
        sizes, ranks = dict[Path, int](), dict[tuple[Path, int], _Rank | None]()
        for record in self._out.glob(f"*/{files.MONITOR_RECORD}"):
            folder = record.parent
            with suppress(OSError):  # it is being finished, or is another user's
                if not folder.is_symlink() and files.is_result_folder(folder):
                    facts = [path.lstat() for path in folder.iterdir()]
                    sizes[folder] = sum(fact.st_size for fact in facts)
                    key = folder, max(fact.st_mtime_ns for fact in facts)
                    ranks[key] = self._ranks[key] if key in self._ranks else _rank(folder)
        self._ranks = ranks
        excess_bytes = sum(sizes.values()) - 1e6 * self._quota_mb
        for rank, folder in sorted((rank, key[0]) for key, rank in ranks.items() if rank):
            if excess_bytes > 0 and folder != self._last_folder() and _prune(folder):
                excess_bytes -= sizes[folder]
                note_pruned(self._out, PrunedFolder.model_validate(rank._asdict()))
        if excess_bytes > 0:
            raise LidwatchError(
                f"the results are over {self._quota_mb:g} MB, but those that are left are in use "
                "or hold a user's work. Move some away, or raise --quota-mb."
            )


def _rank(folder: Path) -> _Rank | None:
    """`None` for a folder that cannot be read, of which nothing is known."""
    try:
        record = read_record(folder / files.MONITOR_RECORD, MonitorRecord)
        has_episodes = bool(read_episodes(folder))
        return _Rank(has_episodes, record.started_utc, record.run_time_s, record.device)
    except LidwatchError:
        return None


def _prune(folder: Path) -> bool:
    lock = recording_lock(folder)
    try:
        if _awaits_finishing(folder) or not _is_as_written(folder, Path(lock.lock_file).name):
            return False
        with lock:
            pass
    except (LidwatchError, TimeoutError):
        return False
    # In one step, so that a power cut cannot leave half a result.
    shutil.rmtree(folder.rename(folder.with_name(_LEAVING + folder.name)))
    _log.info("quota: %s was deleted.", folder.name)
    return True


def _awaits_finishing(folder: Path) -> bool:
    """Nobody holds a folder's lock in the moment between its monitor and its finisher."""
    age_s = abs(time.time() - (folder / files.OBSERVATIONS).stat().st_mtime)
    return age_s < _FINISHED_WITHIN_S and not (folder / files.SUMMARY).exists()


def _is_as_written(folder: Path, lock_name: str) -> bool:
    names = {path.name for path in folder.iterdir()} - {*_LOG, lock_name}
    if files.SUMMARY in names and (written := read_record(folder / files.SUMMARY, Summary).digests):
        return names <= set(written) and names == unedited_files(folder, digests_of(folder, names))
    # Unfinished, or from 0.1.0. With no digests, only an edit of the columns can be told.
    return names <= {*files.TABLES, files.REPORT, files.SUMMARY} and not any(
        has_added_columns(folder / name) for name in names & {*files.TABLES} - {files.ALERTS}
    )
