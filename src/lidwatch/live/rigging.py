"""The sinks that a live run's settings ask for."""

import logging
import os
from contextlib import ExitStack, suppress
from math import inf, nan
from pathlib import Path
from typing import Self

from platformdirs import user_state_path

from lidwatch.errors import LidwatchError
from lidwatch.live.delivery import Delivery, Destination
from lidwatch.live.disk import DiskKeeper, nearest_existing
from lidwatch.live.hook import Hook
from lidwatch.live.monitor import Monitor
from lidwatch.live.outbox import Outbox
from lidwatch.live.printing import Printer
from lidwatch.live.quota import Quota
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.secrets import read_secret
from lidwatch.live.sound import Sound
from lidwatch.live.systemd import SystemdNotifier
from lidwatch.live.tick import Sink
from lidwatch.live.tolerance import Tolerance, ToleratedSink
from lidwatch.network import is_loopback
from lidwatch.store.clips import CLIPS

_log = logging.getLogger(__name__)
USUAL_PORTS = range(8642, 8652)
"""The first that is free is taken, so that an open page finds a restarted monitor again."""


class Rigging:
    """The `sinks` are in the order in which they hear: the driver's first, then the outbox, then
    whatever records an alert. They are closed in that order too."""

    def __init__(self, monitor: Monitor, tolerance: Tolerance) -> None:
        self._monitor, self._live = monitor, monitor.settings.monitor
        self._problems, self._tolerance = monitor.problems, tolerance
        self.sinks: list[Sink] = []
        self._recorder: ResultRecorder | None = None
        self._disk: DiskKeeper | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._add_all()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack as stack:
            for sink in reversed(self.sinks):
                stack.callback(sink.close)

    @property
    def finished(self) -> Path | None:
        """The last result folder, once the run has ended."""
        return self._recorder.finished if self._recorder else None

    def free_disk_mb(self) -> float:
        """As last measured."""
        return self._disk.free_mb if self._disk else nan

    def _add(self, part: str, sink: Sink) -> None:
        self.sinks.append(ToleratedSink(sink, part, self._tolerance))

    def _add_all(self) -> None:
        live, tolerance = self._live, self._tolerance
        self._check_out()
        if live.hook is not None:
            self._add("hook", Hook(live.hook, self._problems))
        if not live.mute:
            self._add("sound", Sound(self._problems, not (live.hook or live.unattended)))
        if live.mqtt or live.webhook:
            with tolerance.of("outbox"):
                self._add_delivery(self._destinations())
        if live.lsl:
            with tolerance.of("lsl"):
                from lidwatch.live.lsl import LslOutlets

                self._add("lsl", LslOutlets(live.device))
        if live.dashboard:
            with tolerance.of("dashboard"):
                self._add_dashboard()
        if address := os.environ.get("NOTIFY_SOCKET"):
            self._add("systemd", SystemdNotifier(address))
        if live.out:
            self._add_recorders(live.out)
        self._add("output", Printer(live.jsonl, self._problems))
        with tolerance.of("disk"):
            quota = None
            if live.out and live.quota_mb:
                quota = Quota(live.out, live.quota_mb, lambda: self.finished)
            self._disk = DiskKeeper(live.out or user_state_path("lidwatch"), quota, self._problems)
            self._stack.callback(self._disk.close)

    def _check_out(self) -> None:
        """Creates nothing, so that a full disk passes: that is for the recorder to report."""
        live = self._live
        with self._tolerance.of("results"):
            if live.out:
                nearest = nearest_existing(live.out)
                if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                    raise LidwatchError(
                        f"{nearest}: not a folder that this user can write. Change --out."
                    )
            elif live.clips or live.quota_mb:
                option = "--clips" if live.clips else "--quota-mb"
                raise LidwatchError(f"{option}: nothing is being recorded. Add --out DIR.")

    def _destinations(self) -> list[Destination]:
        live, destinations = self._live, list[Destination]()
        if live.mqtt:
            with self._tolerance.of("mqtt"):
                from lidwatch.live.mqtt import MqttDestination

                destinations.append(MqttDestination(live.mqtt, live))
        if live.webhook:
            with self._tolerance.of("webhook"):
                from lidwatch.live.webhook import EpisodeWebhookDestination, WebhookDestination

                destinations.append(WebhookDestination(live.webhook, live))
                if live.webhook_episodes:
                    destinations.append(EpisodeWebhookDestination(live.webhook, live))
        return destinations

    def _add_delivery(self, destinations: list[Destination]) -> None:
        live = self._live
        path = (
            live.outbox
            or (live.out or user_state_path("lidwatch")) / f"outbox-{live.device}.sqlite"
        )
        outbox = Outbox(path, [each.key for each in destinations])
        self._stack.callback(outbox.close)
        with self._tolerance.of("outbox"):
            try:
                outbox.save()
            except OSError as error:  # a full disk is no mistake in the command, and is tried again
                self._problems.report("outbox", error)
        self._add("outbox", Delivery(outbox, destinations, self._problems))

    def _add_dashboard(self) -> None:
        live = self._live
        try:
            from lidwatch.live.dashboard import HEALTH_PATH, Dashboard
            from lidwatch.serving import Site, serving
        except ModuleNotFoundError:
            if live.unattended:
                raise
            _log.info('There is no dashboard without the extra "[live]".')
            return
        token = read_secret("LIDWATCH_DASHBOARD_TOKEN")
        if not (token or is_loopback(live.host)):
            raise LidwatchError(
                f"--host {live.host}: other machines could watch the driver. "
                "Set LIDWATCH_DASHBOARD_TOKEN to 16 characters or more."
            )
        dashboard = Dashboard(self._monitor)

        def serve(port: int) -> Site:
            served = serving(dashboard.app, "dashboard", port, live.host, token, [HEALTH_PATH])
            return self._stack.enter_context(served)

        for port in USUAL_PORTS if live.port is None else ():
            with suppress(LidwatchError):
                site = serve(port)
                break
        else:
            site = serve(live.port or 0)
        # A token that the user chose is theirs to know, and stays out of the logs.
        _log.info("Dashboard: %s", f"{site.root}?token=…" if token else site.address)
        self._problems.update("dashboard", site.token_problem)
        self._add("dashboard", dashboard)

    def _add_recorders(self, out: Path) -> None:
        live = self._live
        with self._tolerance.of("results"):
            self._recorder = ResultRecorder(out, self._monitor, 60 * live.rollover_min)
            self._add("results", self._recorder)
        if live.clips:
            from lidwatch.live.clips import ClipRecorder

            quota_bytes = 1e6 * (live.clip_quota_mb or inf)
            self._add("clips", ClipRecorder(out / CLIPS, quota_bytes, self._monitor))
