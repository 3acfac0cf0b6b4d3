"""Long work that the page watches while it goes on."""

import threading
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

from lidwatch.errors import LidwatchError
from lidwatch.pipeline.analysis import Progress


class WorkState(BaseModel):
    """How far the work is."""

    status: Literal["idle", "running", "done", "failed"] = "idle"
    share: float | None = None
    error: str = ""
    warnings: list[str] = []


class _StoppedError(Exception):
    pass


class BackgroundWork:
    """Runs `work` on a thread, one run at a time. It may give back warnings."""

    def __init__(self, work: Callable[[Progress], list[str] | None]) -> None:
        self.state = WorkState()
        self._work, self._is_stopping = work, False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def start(self) -> None:
        """Start a run, unless one is under way."""
        with self._lock:
            if self.state.status != "running":
                self.state = WorkState(status="running")
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        """End the run when it next tells its progress, and wait for that."""
        self._is_stopping = True
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        end = WorkState(status="failed", error="It failed. The terminal shows the fault.")
        try:
            end = WorkState(status="done", warnings=self._work(self._progress) or [])
        except (LidwatchError, OSError) as error:
            end = WorkState(status="failed", error=str(error))
        except _StoppedError:
            end = WorkState()
        finally:
            self.state = end

    def _progress(self, done: float, total: float | None) -> None:
        if self._is_stopping:
            raise _StoppedError
        self.state = WorkState(status="running", share=min(done / total, 1) if total else None)
