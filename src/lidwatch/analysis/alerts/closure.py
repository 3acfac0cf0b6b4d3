"""Microsleep, sleep and unresponsive."""

from lidwatch.analysis.alerts.alert import Alarm, Alert, AlertKind
from lidwatch.analysis.events import Findings
from lidwatch.settings import AlertSettings

_RECOVERED_S = 0.25
# Eyes shut this long, on a head this far down, are asleep even if the face is then lost.
_SLUMP_SHUT_S, _SLUMP_PITCH_DEG = 0.4, -15.0
_ROUNDING_S = 1e-6


class ClosureAlarm(Alarm):
    """Escalates while the eyes stay shut or hidden. Only eyes seen open clear it."""

    def __init__(self, settings: AlertSettings, shut_level: float) -> None:
        super().__init__()
        self._settings, self._shut_level = settings, shut_level + 1e-6
        self._asleep_s = self._open_s = self._yawned_s = self._last_s = 0.0
        self._shut_frames = 0
        self._is_slumped = False

    def push(self, findings: Findings, alerts: list[Alert]) -> None:
        """Take the next block."""
        signals, frames_to_sleep = findings.signals, self._settings.sleep_frames
        columns = (signals.time_s, signals.eye.value, findings.shut_for_s, findings.is_yawning)
        for index, (time_s, openness, shut_for_s, is_yawning) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if shut_for_s or self._asleep_s or self.standing:
                self._yawned_s = shut_for_s if is_yawning else min(self._yawned_s, shut_for_s)
                if openness == openness:
                    is_head_down = signals.head_pitch_deg[index] <= _SLUMP_PITCH_DEG
                    self._is_slumped = is_head_down and shut_for_s >= _SLUMP_SHUT_S
                if self._is_still_asleep(time_s - self._last_s, openness, shut_for_s):
                    self._escalate(time_s, openness == openness, alerts)
            if frames_to_sleep:
                self._shut_frames = self._shut_frames + 1 if openness <= self._shut_level else 0
                if self._shut_frames == frames_to_sleep and not self.standing:
                    self.hold(time_s, "sleep", f"eyes shut for {frames_to_sleep} frames", alerts)
            self._last_s = time_s

    def _is_still_asleep(self, step_s: float, openness: float, shut_for_s: float) -> bool:
        is_seen = openness == openness
        if not (self.standing or (self._is_slumped and not is_seen)):
            self._asleep_s, self._open_s = shut_for_s, 0.0
            return shut_for_s > 0 and openness <= self._shut_level
        if openness > self._settings.recovered_level:
            self._open_s += min(step_s, _RECOVERED_S / 2)
            if self._open_s >= _RECOVERED_S:
                self.standing, self._asleep_s = None, 0.0
            return False
        self._open_s = 0.0
        self._asleep_s += step_s if shut_for_s or not is_seen else 0.0
        return True

    def _escalate(self, time_s: float, is_seen: bool, alerts: list[Alert]) -> None:
        settings, asleep_s = self._settings, self._asleep_s + _ROUNDING_S
        kind: AlertKind
        if asleep_s >= settings.unresponsive_s:
            kind = "unresponsive"
        elif asleep_s >= settings.sleep_s:
            kind = "sleep"
        elif not self.standing and asleep_s - self._yawned_s >= settings.microsleep_s:
            kind = "microsleep"
        else:
            return
        how = "shut" if is_seen else "shut and then out of sight"
        self.hold(time_s, kind, f"eyes {how} for {self._asleep_s:.1f} s", alerts)
