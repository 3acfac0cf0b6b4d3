"""The alarm loop: each frame through the stages that `analyze` runs, then out to the sinks."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from math import isfinite, nan

from lidwatch.analysis.alerts import Vehicle
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.live.messages import MessageMaker
from lidwatch.live.sources import Source
from lidwatch.live.status import StatusKeeper
from lidwatch.live.tick import Sink, Tick
from lidwatch.live.workers import Problems
from lidwatch.mask import MaskFit
from lidwatch.observation import EYE_WIDTHS, FaceObservation, Sight, stack
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources.camera import Arrival

_NARROWEST_OPEN = 0.05  # in eye widths


class Monitor:
    """Watches one source. Nothing on its thread touches a disk, a socket or another process."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        profile: Profile | None,
        device: str,
        problems: Problems,
    ) -> None:
        self.source, self.settings, self.problems = source, settings, problems
        self.tracker = make_tracker(settings.tracking, source.video)
        self.adopt(profile)
        self._messages = MessageMaker(device, bool(settings.monitor.clips and settings.monitor.out))
        self.device, self.track_id, self.size_px = device, 0, (0, 0)

    def adopt(self, profile: Profile | None) -> None:
        """Before the run, take a driver's profile. One that is refused changes nothing."""
        analyser = OnlineAnalyser(self.settings, self.tracker.source, profile)
        if profile:
            _check_levels(profile)
        self.analyser, self.given_profile = analyser, profile

    def run(
        self,
        sinks: Sequence[Sink],
        should_stop: Callable[[], bool],
        vehicle: Callable[[], Vehicle] = Vehicle,
        free_disk_mb: Callable[[], float] = lambda: nan,
    ) -> None:
        """Watch until the source ends or `should_stop`. The sinks hear in their order."""
        self._status = StatusKeeper(
            self.source, self.analyser, self.settings, self.problems, free_disk_mb
        )
        with closing(self.source.arrivals(should_stop)) as arrivals:
            for arrival in arrivals:
                self.analyser.vehicle = vehicle()
                tick = self._decide(arrival)
                for sink in sinks:
                    sink.take(tick)
        tick = self._last_tick()
        for sink in sinks:
            sink.take(tick)

    def _decide(self, arrival: Arrival) -> Tick:
        time_s, frame, arrived_s = arrival
        if frame:
            observation = self.tracker.observe(frame)
            self.track_id, self.size_px = observation.track_id, frame.gray.shape[::-1]
        else:
            observation = FaceObservation.unseen(time_s, Sight.NO_FRAMES, self.track_id)
        update = self.analyser.push(stack([observation]))
        standing = self.analyser.policy.standing
        messages = self._messages.of_update(update, time_s)
        if status := self._status.follow(arrival, update, standing, time.monotonic() - arrived_s):
            messages.append(self._messages.make("status", time_s, status))
        return Tick(time_s, frame, arrived_s, update, standing, messages, self._status.stoppers)

    def mask_fit(self, tick: Tick) -> MaskFit | None:
        """The mask on the frame of the tick that the sinks are hearing, if it shows a face."""
        is_found = tick.frame and isfinite(tick.update.signals[-1].observations["yaw_deg"][-1])
        return self.tracker.mask_fit() if is_found else None

    def _last_tick(self) -> Tick:
        update, time_s = self.analyser.finish(), self.analyser.end_s
        messages = self._messages.of_update(update, time_s) + self._messages.of_stop(time_s)
        messages.append(self._messages.make("status", time_s, self._status.stop()))
        return Tick(time_s, None, time.monotonic(), update, [], messages, self._status.stoppers)


def _check_levels(profile: Profile) -> None:
    """With levels that no eye has, a shut eye would read open, or an open one shut."""
    for levels in filter(None, (profile.left, profile.right)):
        is_possible = _NARROWEST_OPEN <= levels.open <= 1 and levels.closed >= -_NARROWEST_OPEN
        if profile.unit == EYE_WIDTHS and not is_possible:
            raise LidwatchError(
                f"The profile has an eye that opens from {levels.closed:.3g} to {levels.open:.3g} "
                "of its width, which none does. Make a new one with `lidwatch calibrate`."
            )
