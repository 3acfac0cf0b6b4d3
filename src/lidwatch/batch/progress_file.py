"""How a task tells its progress, and learns that its batch is over: through the shared storage."""

import time
from contextlib import suppress
from math import inf
from pathlib import Path

from lidwatch.errors import LidwatchError

_EVERY_S = 0.5


class ProgressFile:
    """A file that holds the share of one task that is done."""

    def __init__(self, file: Path) -> None:
        self._file, self._told_s, self._share = file, -inf, 0.0

    def tell(self, done: float, total: float | None = None) -> None:
        """On a worker: note the progress, or stop the task if nobody is waiting for it."""
        if time.monotonic() - self._told_s < _EVERY_S:
            return
        self._told_s = time.monotonic()
        try:
            self._file.write_text(str(min(max(done / total, 0), 1) if total else 0))
        except FileNotFoundError as error:
            raise LidwatchError(
                f"a worker does not see {self._file.parent.parent}. "
                "Mount the inputs and --out at the same paths on every machine."
            ) from error

    def share(self) -> float:
        """For the batch: how much is done, from 0 to 1."""
        with suppress(OSError, ValueError):  # not begun, or being written
            self._share = float(self._file.read_text())
        return self._share

    def remove(self) -> None:
        """For the batch: the task is over."""
        self._file.unlink(missing_ok=True)
