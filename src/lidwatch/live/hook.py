"""Running the user's command for each alert: a buzzer, a lamp or a seat."""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

from lidwatch.analysis.alerts import Alert
from lidwatch.errors import LidwatchError
from lidwatch.live.messages import Message
from lidwatch.live.tick import Tick
from lidwatch.live.workers import Problems, Worker

TIMEOUT_S = 10.0
_LOGGED_BYTES = 2000
_log = logging.getLogger(__name__)
_PASSED_ON = ("kind", "reason", "repeat", "time_s", "id")


class Hook:
    """Runs `COMMAND KIND` at once for each alert, and `COMMAND clear` on recovery.

    Every call is a process of its own, so one that hangs holds up no other.
    """

    def __init__(self, command: str, problems: Problems, timeout_s: float = TIMEOUT_S) -> None:
        self._command, self._problems, self._timeout_s = words_of(command), problems, timeout_s
        # The monitor's own variables hold its passwords.
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("LIDWATCH_")
        }
        self._foremost: list[Alert] = []
        self._running: dict[subprocess.Popen[bytes], threading.Thread] = {}
        self._starter = Worker("starting the hook", self._start_all, problems, capacity=20)

    def take(self, tick: Tick) -> None:
        """Queue the calls that the tick asks for."""
        before, self._foremost = self._foremost, tick.standing[:1]
        if tick.update.alerts:
            for alert in tick.of_type("alert"):
                self._starter.put(alert)
        # Only the most urgent alert counts: a buzzer must stop when the eyes open, though `drowsy`
        # still stands, and go on while they are shut, though a `fault` has ended.
        elif before and before[0] not in tick.standing:
            self._starter.put({"kind": "clear", "time_s": round(tick.time_s, 5)})

    def close(self) -> None:
        """Give the last calls a moment, and leave none running."""
        self._starter.close(timeout_s=1)
        for process, minder in reversed(self._running.copy().items()):
            minder.join(timeout=1 / (len(self._running) or 1))
            _kill(process)

    def _start_all(self, calls: list[Message]) -> None:
        for call in calls:
            details = {f"LIDWATCH_{name.upper()}": str(call.get(name, "")) for name in _PASSED_ON}
            try:
                process = subprocess.Popen(
                    [*self._command, call["kind"]],
                    stdin=subprocess.DEVNULL,
                    # Not the monitor's own, where a reader that stalls would stop the hook.
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    env=self._environment | details,
                    start_new_session=True,
                )
            except OSError as error:
                self._problems.report("hook", f"it could not be started ({error.strerror})")
                continue
            minder = threading.Thread(target=self._mind, args=(process,), daemon=True)
            self._running[process] = minder
            minder.start()
            threading.Thread(target=_log_output, args=(process.stdout,), daemon=True).start()

    def _mind(self, process: "subprocess.Popen[bytes]") -> None:
        try:
            if status := process.wait(self._timeout_s):
                self._problems.report("hook", f"it ended with status {status}")
            else:
                self._problems.clear("hook")
        except subprocess.TimeoutExpired:
            self._problems.report("hook", f"it was killed after {self._timeout_s:g} s")
            _kill(process)
            process.wait()
        finally:
            del self._running[process]


def _log_output(output: IO[bytes]) -> None:
    with output:
        for line in output.read(_LOGGED_BYTES).decode(errors="replace").splitlines():
            _log.info("hook says: %s", line)
        while output.read(_LOGGED_BYTES):  # the rest is only drained, so that the hook never waits
            pass


def words_of(command: str) -> list[str]:
    """The command as a shell would split it, if its program can be run."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise LidwatchError(f"--hook: {error}. Quote it as in a shell.") from error
    if not words or not shutil.which(words[0]):
        raise LidwatchError(
            f"--hook: {' '.join(words[:1]) or 'it'} is no program that this user can run. "
            "Give its full path, and make it executable."
        )
    return words


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
