"""Putting a live run together from its settings, and ending it in good order."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_state_path

from lidwatch.analysis.alerts import Vehicle
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.live.delivery import Delivery, Destination
from lidwatch.live.hook import Hook
from lidwatch.live.monitor import Monitor
from lidwatch.live.outbox import Outbox
from lidwatch.live.printing import Printer, printing_log
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.secrets import read_secret
from lidwatch.live.sound import Sound
from lidwatch.live.sources import open_source
from lidwatch.live.systemd import SystemdNotifier
from lidwatch.live.tick import Sink
from lidwatch.live.vehicle import VehicleFile
from lidwatch.live.workers import Problems
from lidwatch.network import is_loopback
from lidwatch.settings import MonitorSettings, Settings
from lidwatch.sources.camera import CameraAwayError, CameraSettings
from lidwatch.store.clips import CLIPS

_log = logging.getLogger(__name__)


def run_monitor(
    source_name: str, settings: Settings, profile: Profile | None = None
) -> Path | None:
    """Watch until the source ends or a signal comes. Gives the last result folder, if any."""
    problems, live = Problems(), settings.monitor
    with ExitStack() as stack:
        should_stop = stack.enter_context(_stop_signals())
        stack.enter_context(printing_log(problems))
        source = open_source(
            source_name,
            CameraSettings(live.camera_options, live.ca_file, live.allow_plaintext),
            fps=settings.input.fps,
            pace=live.pace,
            report=partial(problems.update, "camera"),
            waits_out=(Exception,) if live.unattended else (CameraAwayError,),
        )
        monitor = Monitor(source, settings, profile, live.device, problems)
        rigging = _Rigging(monitor, live, stack)
        vehicle: Callable[[], Vehicle] = Vehicle
        if live.vehicle:
            vehicle = stack.enter_context(closing(VehicleFile(live.vehicle, problems))).current
        sys.setswitchinterval(0.001)  # how long a busy sink can keep the alarm's thread waiting
        gc.freeze()  # or each full collection would go through every module, between two frames
        monitor.run([*rigging.sinks, rigging.printer], should_stop, vehicle)
    return rigging.recorder.finished if rigging.recorder else None


class _Rigging:
    """The sinks that the settings ask for, in the order in which they hear: the driver's first,
    then the outbox, then whatever records an alert. They are closed in that order too."""

    def __init__(self, monitor: Monitor, live: MonitorSettings, stack: ExitStack) -> None:
        self._monitor, self._live, self._problems = monitor, live, monitor.problems
        self.sinks: list[Sink] = []
        self.recorder: ResultRecorder | None = None
        self.printer = stack.enter_context(closing(Printer(live.jsonl, self._problems)))
        self._stack = stack.enter_context(ExitStack())
        stack.callback(self._close)
        if live.clips and not live.out:
            raise LidwatchError("--clips: there is nowhere to keep them. Add --out DIR.")
        if live.out:
            with self._unless_unattended("results"):
                _check_writable(live.out)
        if live.hook is not None:
            self.sinks.append(Hook(live.hook, self._problems))
        if not live.mute:
            self.sinks.append(Sound(self._problems, is_required=not (live.hook or live.unattended)))
        if live.mqtt or live.webhook:
            self._add_delivery()
        if live.lsl:
            with self._unless_unattended("lsl"):
                from lidwatch.live.lsl import LslOutlets

                self.sinks.append(LslOutlets(live.device))
        if live.dashboard:
            with self._unless_unattended("dashboard"):
                self._add_dashboard()
        if address := os.environ.get("NOTIFY_SOCKET"):
            self.sinks.append(SystemdNotifier(address))
        if live.out:
            self._add_recorders(live.out)

    def _close(self) -> None:
        with ExitStack() as stack:
            for sink in reversed(self.sinks):
                stack.callback(sink.close)

    @contextmanager
    def _unless_unattended(self, part: str) -> Iterator[None]:
        """With nobody there to mend it, a part that fails must not take the alarm with it."""
        try:
            yield
        except (LidwatchError, OSError) as error:
            if not self._live.unattended:
                raise
            self._problems.report(part, error)

    def _add_delivery(self) -> None:
        live, destinations = self._live, list[Destination]()
        if live.mqtt:
            from lidwatch.live.mqtt import MqttDestination

            with self._unless_unattended("mqtt"):
                destinations.append(MqttDestination(live.mqtt, live))
        if live.webhook:
            from lidwatch.live.webhook import EpisodeWebhookDestination, WebhookDestination

            with self._unless_unattended("webhook"):
                destinations.append(WebhookDestination(live.webhook, live))
                if live.webhook_episodes:
                    destinations.append(EpisodeWebhookDestination(live.webhook, live))
        folder = live.out or user_state_path("lidwatch")
        path = live.outbox or folder / f"outbox-{live.device}.sqlite"
        outbox = Outbox(path, [each.key for each in destinations])
        self._stack.callback(outbox.close)
        # A full disk is no mistake in the command, and is tried again every second.
        with self._unless_unattended("outbox"), suppress(OSError):
            outbox.save()
        self.sinks.append(Delivery(outbox, destinations, self._problems))

    def _add_dashboard(self) -> None:
        if not (find_spec("uvicorn") and find_spec("starlette")):
            _log.info('There is no dashboard without the extra "[live]".')
            return
        from lidwatch.live.dashboard import Dashboard
        from lidwatch.serving import serving

        live, token = self._live, read_secret("LIDWATCH_DASHBOARD_TOKEN")
        if not (token or is_loopback(live.host)):
            raise LidwatchError(
                f"--host {live.host}: other machines could watch the driver. "
                "Set LIDWATCH_DASHBOARD_TOKEN to 16 characters or more."
            )
        dashboard = Dashboard(self._monitor)
        served = serving(dashboard.app, "dashboard", live.port, live.host, token)
        site = self._stack.enter_context(served)
        # A token that the user chose is theirs to know, and stays out of the logs.
        _log.info("Dashboard: %s", f"{site.root}?token=…" if token else site.address)
        self.sinks.append(dashboard)

    def _add_recorders(self, out: Path) -> None:
        self.recorder = ResultRecorder(out, self._monitor, 60 * self._live.rollover_min)
        self.sinks.append(self.recorder)
        if self._live.clips:
            from lidwatch.live.clips import ClipRecorder

            quota_bytes = self._live.clip_quota_mb * 1e6
            self.sinks.append(ClipRecorder(out / CLIPS, quota_bytes, self._monitor))


def _check_writable(out: Path) -> None:
    """Creates nothing, so that a full disk passes: that is for the recorder to report."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise LidwatchError(f"{nearest}: not a folder that this user can write. Change --out.")


@contextmanager
def _stop_signals() -> Iterator[Callable[[], bool]]:
    """Yields a test for whether SIGTERM, Ctrl-C or the terminal's closing has asked for a stop."""
    received: list[int] = []
    names = ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT  # as under nohup
    }
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
