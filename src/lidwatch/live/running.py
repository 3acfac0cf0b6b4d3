"""Putting a live run together from its settings, and ending it in good order."""

import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from lidwatch.analysis.alerts import Vehicle
from lidwatch.analysis.signals import Profile, load_profile
from lidwatch.errors import LidwatchError, hide_addresses
from lidwatch.live.hook import words_of
from lidwatch.live.monitor import Monitor
from lidwatch.live.printing import printing_log
from lidwatch.live.rigging import Rigging
from lidwatch.live.sources import NoSource, Source, check_applies, open_source
from lidwatch.live.tolerance import Tolerance
from lidwatch.live.vehicle import VehicleFile
from lidwatch.live.workers import Problems
from lidwatch.settings import Settings, TrackingSettings
from lidwatch.sources.camera import CameraAwayError

_log = logging.getLogger(__name__)
_FAULTS_TOLD = 5


def run_monitor(
    source_name: str | None,
    settings: Settings,
    profile: Profile | None = None,
    faults: Sequence[tuple[str, str]] = (),
) -> Path | None:
    """Watch until the source ends or a signal comes. Gives the last result folder, if any.

    `faults` are those of a `SettingsError`, if these are the settings that it found usable.
    """
    problems, live = Problems(), settings.monitor
    tolerance = Tolerance(problems, live.unattended)
    with ExitStack() as stack:
        should_stop = stack.enter_context(_stop_signals())
        stack.enter_context(printing_log(problems))
        _report_faults(faults, problems)
        settings = _with_a_voice(_from_the_start(settings, tolerance), faults, tolerance)
        source = _open(source_name, settings, problems, tolerance)
        monitor = _make_monitor(source, settings, problems, tolerance)
        with tolerance.of("profile", "The driver is learnt afresh."):
            if profile := profile or (load_profile(live.profile) if live.profile else None):
                monitor.adopt(profile)
        rigging = stack.enter_context(Rigging(monitor, tolerance))
        vehicle: Callable[[], Vehicle] = Vehicle
        if live.vehicle:
            vehicle = stack.enter_context(closing(VehicleFile(live.vehicle, problems))).current
        sys.setswitchinterval(0.001)  # how long a busy sink can keep the alarm's thread waiting
        gc.freeze()  # or each full collection would go through every module, between two frames
        monitor.run(rigging.sinks, should_stop, vehicle, rigging.free_disk_mb)
    return rigging.finished


def _report_faults(faults: Sequence[tuple[str, str]], problems: Problems) -> None:
    if faults:
        told = hide_addresses(" ".join(message for _, message in faults[:_FAULTS_TOLD]))
        problems.report("settings", f"{told} Defaults are used instead.")


def _with_a_voice(
    settings: Settings, faults: Sequence[tuple[str, str]], tolerance: Tolerance
) -> Settings:
    """A box is muted because it has a buzzer. If that cannot be used, the speaker must be."""
    with tolerance.of("hook", "The speaker is used in its place."):
        if any(name.rpartition(".")[2] == "hook" for name, _ in faults):
            raise LidwatchError("its setting is wrong.")
        if settings.monitor.hook is not None:
            words_of(settings.monitor.hook)
        return settings
    live = settings.monitor.model_copy(update={"hook": None, "mute": False})
    return settings.model_copy(update={"monitor": live})


def _from_the_start(settings: Settings, tolerance: Tolerance) -> Settings:
    with tolerance.of("input", "They are ignored."):
        if settings.input.start_s or settings.input.end_s is not None:
            raise LidwatchError(
                "input.start_s and input.end_s are not for a monitor, whose times count from 0. "
                "Remove them, or use `lidwatch analyze`."
            )
    whole = settings.input.model_copy(update={"start_s": 0.0, "end_s": None})
    return settings.model_copy(update={"input": whole})


def _open(name: str | None, settings: Settings, problems: Problems, tolerance: Tolerance) -> Source:
    source: Source = NoSource()
    with tolerance.of("camera"):
        source = open_source(
            name,
            settings,
            pace=settings.monitor.pace,
            report=partial(problems.update, "camera"),
            waits_out=(Exception,) if settings.monitor.unattended else (CameraAwayError,),
        )
    with tolerance.of("input"):
        check_applies(settings.input, source)
    for remark in source.facts.remarks:
        _log.info("%s", remark)
    return source


def _make_monitor(
    source: Source, settings: Settings, problems: Problems, tolerance: Tolerance
) -> Monitor:
    with tolerance.of("model", "The shipped models are used."):
        return Monitor(source, settings, None, settings.monitor.device, problems)
    shipped = {
        "tracking": TrackingSettings(seat=settings.tracking.seat),
        "windows": settings.windows.model_copy(update={"drowsiness_model": None}),
    }
    return Monitor(
        source, settings.model_copy(update=shipped), None, settings.monitor.device, problems
    )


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
