"""The monitor's own state and health, once a second and whenever the state changes."""

from collections import deque
from collections.abc import Callable
from math import inf, isfinite, nan
from typing import Literal

from lidwatch import __version__
from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals.learning import LEARNING_S
from lidwatch.live.health import STOPPED, Stopper, stoppers_of
from lidwatch.live.picture import PictureWatch
from lidwatch.live.sources import Source
from lidwatch.live.workers import Problems
from lidwatch.observation import Sight
from lidwatch.settings import Settings
from lidwatch.sources.camera import Arrival

State = Literal["learning", "watching", "unseen", "no_picture", "parked", "stopped"]
MEANINGS: dict[State, str] = {
    "learning": "Learning this driver's eyes. Shut eyes are already noticed.",
    "watching": "Watching.",
    "unseen": "The eyes cannot be seen.",
    "no_picture": "No picture from the camera.",
    "parked": "The vehicle is parked, so the alarms rest.",
    "stopped": "Stopped.",
}
_EVERY_S = 1.0
_UNSEEN_AFTER_S = 1.0
_TIMED_FRAMES = 3000
_MINUTE_S, _FIRST_FIGURES_S = 60, 5.0
_FIGURES = ("coverage", "perclos", "aecs_s", "yawns_per_min", "blinks_per_min", "drowsiness")


class StatusKeeper:
    """Follows the ticks, and says when a status is due and what it holds."""

    def __init__(
        self,
        source: Source,
        analyser: OnlineAnalyser,
        settings: Settings,
        problems: Problems,
        free_disk_mb: Callable[[], float],
    ) -> None:
        self._source, self._analyser, self._problems = source, analyser, problems
        self._settings, self._digest = settings, settings.digest()
        self._picture, self._free_disk_mb = PictureWatch(), free_disk_mb
        self.stoppers: list[Stopper] = []
        """What keeps the alarm from working, as of the newest tick."""
        self._latencies_s: deque[float] = deque(maxlen=_TIMED_FRAMES)
        self._said: tuple[State, list[Alert], bool] | None = None
        self._said_s, self._seen_s, self._openness = -inf, -inf, nan
        self._faces = nan
        self._frames = self._counted_frames = 0
        self._counted_s, self._fps = 0.0, nan

    def follow(
        self, arrival: Arrival, update: Update, standing: list[Alert], latency_s: float
    ) -> dict[str, object] | None:
        """Take a tick, and give the status if one is due."""
        time_s, frame = arrival.time_s, arrival.frame
        self._openness = float(update.signals[-1].eye.value[-1])
        self._faces = float(update.signals[-1].observations["faces"][-1])
        if isfinite(self._openness):
            self._seen_s = time_s
        if frame:
            self._frames += 1
            self._latencies_s.append(latency_s)
        if time_s - self._counted_s >= _EVERY_S:
            self._fps = (self._frames - self._counted_frames) / (time_s - self._counted_s)
            self._counted_frames, self._counted_s = self._frames, time_s
        has_picture = frame is not None and frame.sight != Sight.FROZEN
        self._problems.update("picture", self._picture.follow(frame, isfinite(self._openness)))
        problems, live = self._problems.current(), self._settings.monitor
        self.stoppers = stoppers_of(has_picture, standing, problems, live)
        state = self._state(time_s, has_picture)
        news = state, standing, bool(self.stoppers)
        if news == self._said and time_s - self._said_s < _EVERY_S:
            return None
        self._said, self._said_s = news, time_s
        return self._columns(state, standing)

    def stop(self) -> dict[str, object]:
        """The run's last status."""
        self.stoppers = [STOPPED]
        return self._columns("stopped", [])

    def _columns(self, state: State, standing: list[Alert]) -> dict[str, object]:
        analyser, latencies_s = self._analyser, sorted(self._latencies_s) or [nan]
        minute = (
            analyser.window(analyser.end_s, _MINUTE_S)
            if analyser.end_s >= _FIRST_FIGURES_S
            else None
        )
        return {
            "state": state,
            "alarm_works": not self.stoppers,
            "muted": self._settings.monitor.mute and self._settings.monitor.hook is None,
            "standing": [alert.kind for alert in standing],
            "learnt": analyser.drivers.profile.learnt_from_s / LEARNING_S
            if analyser.drivers.is_learning
            else 1.0,
            "faces": int(self._faces) if isfinite(self._faces) else None,
            "eye_openness": self._openness,
            **{name: getattr(minute, name, nan) for name in _FIGURES},
            **analyser.vehicle._asdict(),
            "fps": self._fps,
            "frames": self._frames,
            "dropped_frames": self._source.dropped_frames,
            "latency_p99_ms": 1000 * latencies_s[len(latencies_s) * 99 // 100],
            "free_disk_mb": self._free_disk_mb(),
            "version": __version__,
            "settings_digest": self._digest,
            "problems": self._problems.current(),
        }

    def _state(self, time_s: float, has_picture: bool) -> State:
        if self._analyser.vehicle.is_parked(self._settings.alerts):
            return "parked"
        if not has_picture:
            return "no_picture"
        if time_s - self._seen_s > _UNSEEN_AFTER_S:
            return "unseen"
        return "learning" if self._analyser.drivers.is_learning else "watching"
