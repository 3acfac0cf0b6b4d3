"""The free space on the monitor's disk, and the quota on its results."""

import shutil
import threading
import time
from contextlib import suppress
from math import inf, nan
from pathlib import Path

from lidwatch.live.quota import Quota
from lidwatch.live.workers import Problems

LOW_MB = 100.0  # about four hours of results
_MEASURE_EVERY_S, _PRUNE_EVERY_S = 5.0, 60.0


def nearest_existing(path: Path) -> Path:
    """`path`, or the closest of its parents that is there."""
    return next(each for each in (path, *path.absolute().parents) if each.exists())


class DiskKeeper:
    """Works on a thread of its own, since a failing disk can hang any call."""

    def __init__(self, folder: Path, quota: Quota | None, problems: Problems) -> None:
        self._folder, self._quota, self._problems = folder, quota, problems
        self.free_mb = nan
        self._has_measured, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="disk", daemon=True)
        self._thread.start()
        self._has_measured.wait(0.5)  # so that the first status tells it

    def close(self) -> None:
        """Prune once more."""
        self._closing.set()
        self._thread.join(timeout=10)

    def _run(self) -> None:
        pruned_s = -inf
        while not self._closing.is_set():
            self._measure()
            if time.monotonic() - pruned_s >= _PRUNE_EVERY_S:
                self._prune()
                pruned_s = time.monotonic()
            self._closing.wait(_MEASURE_EVERY_S)
        self._prune()

    def _measure(self) -> None:
        free_mb = nan
        with suppress(OSError, ValueError):
            free_mb = round(shutil.disk_usage(nearest_existing(self._folder)).free / 1e6, 1)
        self.free_mb = free_mb
        is_low = free_mb < LOW_MB
        self._problems.update("disk", f"under {LOW_MB:g} MB are free." if is_low else None)
        self._has_measured.set()

    def _prune(self) -> None:
        try:
            if self._quota:
                self._quota.enforce()
        except Exception as error:
            self._problems.report("quota", error)
        else:
            self._problems.clear("quota")
