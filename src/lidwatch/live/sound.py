"""Sounding alerts through the platform's own player."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import get_args

from lidwatch.analysis.alerts import AlertKind
from lidwatch.errors import LidwatchError
from lidwatch.live.tick import Tick
from lidwatch.live.tones import Tone, tone_wav
from lidwatch.live.workers import Problems

_BY_URGENCY: tuple[Tone, ...] = (*get_args(AlertKind), "start")
_UNTIL_RECOVERY = ("unresponsive", "sleep", "microsleep")
# A desktop's sound server, then ALSA, which is all that a headless box has.
_LINUX_PLAYERS = (["paplay"], ["aplay", "-q"])
_HUNG_S, _POLL_S, _RETRY_S = 3.0, 0.01, 0.5
CHIME_AGAIN_S = 10.0
_SILENT = (
    "no alarm can be heard. Check the speaker; on Linux, install alsa-utils and join the "
    "group audio. Or give --hook, or --mute."
)


class Sound:
    """Plays each alert once, and those for shut eyes over and over until the eyes open."""

    def __init__(self, problems: Problems, is_required: bool = False) -> None:
        """If it `is_required`, a machine that cannot play is an error."""
        self._problems, self._players = problems, list(_LINUX_PLAYERS)
        self._wavs = {tone: tone_wav(tone) for tone in _BY_URGENCY}
        # The first tone tells the driver that the box is on, and the installer if it cannot sound.
        self._asked: set[Tone] = set() if is_required else {"start"}
        self._held: set[Tone] = set()
        self._wake, self._is_closing = threading.Event(), False
        if is_required and not self._play("start"):
            raise LidwatchError(f"sound: {_SILENT}")
        self._thread = threading.Thread(target=self._run, name="sound", daemon=True)
        self._thread.start()

    def take(self, tick: Tick) -> None:
        """Note what should sound."""
        self._held = {alert.kind for alert in tick.standing if alert.kind in _UNTIL_RECOVERY}
        if tick.update.alerts:
            self._asked.update([alert.kind for alert in tick.update.alerts])
            self._wake.set()

    def close(self) -> None:
        """Fall silent."""
        self._is_closing = True
        self._wake.set()
        self._thread.join(timeout=1)

    def _most_urgent(self) -> Tone | None:
        return min(self._asked | self._held, key=_BY_URGENCY.index, default=None)

    def _run(self) -> None:
        while not self._is_closing:
            self._wake.clear()
            if (tone := self._most_urgent()) is None:
                # A speaker that is plugged in late chimes, and so stops being a problem.
                if not self._wake.wait(
                    CHIME_AGAIN_S if "sound" in self._problems.current() else None
                ):
                    self._asked.add("start")
                continue
            self._asked.discard(tone)
            if self._play(tone):
                self._problems.clear("sound")
            else:
                self._problems.report("sound", _SILENT)
                self._wake.wait(_RETRY_S)

    def _play(self, tone: Tone) -> bool:
        def should_give_way() -> bool:
            waiting = self._most_urgent() or tone
            return self._is_closing or _BY_URGENCY.index(waiting) < _BY_URGENCY.index(tone)

        try:
            return self._play_wav(self._wavs[tone], should_give_way)
        except (OSError, RuntimeError):
            return False

    def _play_wav(self, wav: bytes, should_give_way: Callable[[], bool]) -> bool:
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(wav, winsound.SND_MEMORY)
            return True
        if sys.platform == "darwin":
            with tempfile.NamedTemporaryFile(suffix=".wav", buffering=0) as file:
                file.write(wav)
                return _run_player(["afplay", file.name], b"", should_give_way)
        for _ in _LINUX_PLAYERS:
            # Through a pipe, so that a full disk cannot silence it.
            if _run_player(self._players[0], wav, should_give_way):
                return True
            self._players.append(self._players.pop(0))
        return False


def _run_player(command: list[str], wav: bytes, should_give_way: Callable[[], bool]) -> bool:
    """Whether the player played until its end, or until it had to give way."""
    quiet, deadline_s = subprocess.DEVNULL, time.monotonic() + _HUNG_S
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as player:
            # One call with no timeout: after a timeout, `communicate` sends no more input.
            feeder = threading.Thread(target=player.communicate, args=(wav,), daemon=True)
            feeder.start()
            while not should_give_way() and time.monotonic() < deadline_s:
                feeder.join(_POLL_S)
                if not feeder.is_alive():
                    return player.returncode == 0
            player.kill()
            feeder.join(_RETRY_S)
    except OSError:
        return False
    return time.monotonic() < deadline_s
