"""A head that drops out of sight and does not come back."""

from collections import deque
from math import isnan

import numpy as np

from lidwatch.analysis.alerts.alert import Alarm, Transition
from lidwatch.analysis.events import Findings
from lidwatch.observation import Flags, Sight
from lidwatch.settings import AlertSettings

_DROP_WITHIN_S = 1.0
_DROP_EYE_WIDTHS, _DROP_PITCH_DEG = 2.0, -25.0
_BACK_S = 0.5


class CollapseAlarm(Alarm):
    """Stands until the face is seen again. A failed camera says nothing of the driver."""

    def __init__(self, settings: AlertSettings, transitions: list[Transition]) -> None:
        super().__init__("collapse", transitions)
        self._unresponsive_s = settings.unresponsive_s
        self._recent: deque[tuple[float, float, float, float]] = deque()
        self._dropped_at_s: float | None = None

    @property
    def quiet_s(self) -> float:
        """How much longer the head may be out of sight before anything changes."""
        is_counting = self.standing or self._dropped_at_s is not None
        return 0.0 if is_counting else self._unresponsive_s - _BACK_S

    def push(self, findings: Findings, is_asleep: Flags) -> None:
        """Take the next block. Where `is_asleep`, the closure alarm is sounding already."""
        signals, observed = findings.signals, findings.signals.observations
        if (
            not self._recent
            and np.isnan(observed["pitch_deg"]).all()
            and self._dropped_at_s is None
        ):
            return
        columns = (
            signals.time_s,
            observed["face_y_px"],
            observed["eye_width_px"],
            signals.head_pitch_deg,
            observed["pitch_deg"],
            observed["sight_mouth"] == Sight.NO_FACE,
            is_asleep,
        )
        for time_s, y_px, eye_width_px, from_ahead_deg, pitch_deg, is_gone, has_alarm in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            recent = self._recent
            if not isnan(pitch_deg):
                recent.append((time_s, y_px, eye_width_px, from_ahead_deg))
                if time_s - recent[0][0] >= _BACK_S:
                    self._dropped_at_s = None
                    self.clear(time_s, recent[0][0])
                while time_s - recent[0][0] > _DROP_WITHIN_S:
                    recent.popleft()
            elif is_gone and not has_alarm:
                if recent and self._dropped_at_s is None and self._has_dropped():
                    self._dropped_at_s = recent[-1][0] - _BACK_S
                recent.clear()
                if (
                    at_s := self._dropped_at_s
                ) is not None and time_s - at_s >= self._unresponsive_s:
                    reason = f"head dropped out of sight {time_s - at_s:.0f} s ago"
                    self.hold(time_s, "unresponsive", reason, at_s)

    def _has_dropped(self) -> bool:
        (_, first_px, eye_width_px, _), (_, last_px, _, pitch_deg) = (
            self._recent[0],
            self._recent[-1],
        )
        return last_px - first_px > _DROP_EYE_WIDTHS * eye_width_px or pitch_deg < _DROP_PITCH_DEG
