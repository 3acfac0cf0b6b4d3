"""Microsleep, sleep and unresponsive, from the time that the eyes have been shut."""

from math import isnan

import numpy as np

from lidwatch.analysis.alerts.alert import Alarm, AlertKind, Transition
from lidwatch.analysis.events import Findings
from lidwatch.observation import Flags
from lidwatch.settings import AlertSettings

_RECOVERED_S = 0.25
_HEAVY_LIDS_RECOVERED_S = 5.0  # lids that stay under the recovered level, but no longer shut
# Eyes shut this long, on a head this far down, are asleep even if the face is then lost.
_SLUMP_SHUT_S, _SLUMP_PITCH_DEG = 0.4, -15.0
_ROUNDING_S = 1e-6


class ClosureAlarm(Alarm):
    """Escalates while the eyes stay shut or hidden. Only eyes seen open clear it."""

    def __init__(
        self, settings: AlertSettings, shut_level: float, transitions: list[Transition]
    ) -> None:
        super().__init__("closure", transitions)
        self._settings, self._shut_level = settings, shut_level + 1e-6
        self._asleep_s = self._yawned_s = self._recovery = self._last_s = 0.0
        self._asleep_until_s = 0.0
        self._shut_frames = 0
        self._is_slumped = self._has_sounded = False

    @property
    def quiet_s(self) -> float:
        """How much longer the eyes may be shut before anything changes."""
        return 0.0 if self.standing else self._settings.microsleep_s - self._asleep_s

    def push(self, findings: Findings) -> Flags:
        """Take the next block. Gives the samples at which a closure that has sounded goes on."""
        is_asleep = np.zeros(len(findings.shut_s), bool)
        signals, frames_to_sleep = findings.signals, self._settings.sleep_frames
        columns = (signals.time_s, signals.eye.value, findings.shut_for_s, findings.is_yawning)
        for index, (time_s, openness, shut_for_s, is_yawning) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            if shut_for_s or self._asleep_s or self.standing:
                step_s, is_hidden = time_s - self._last_s, isnan(openness)
                if not is_hidden:
                    is_head_down = signals.head_pitch_deg[index] <= _SLUMP_PITCH_DEG
                    self._is_slumped = is_head_down and shut_for_s >= _SLUMP_SHUT_S
                    self._recover(time_s, step_s, openness)
                # The shut clock stops for eyes out of sight, but a sleeper is not excused by that.
                is_held = self._has_sounded or (self._is_slumped and is_hidden)
                if is_held and (is_hidden or shut_for_s or openness <= self._shut_level):
                    self._asleep_s += step_s
                else:
                    self._asleep_s, self._has_sounded, is_held = shut_for_s, False, False
                self._yawned_s = (
                    self._asleep_s if is_yawning else min(self._yawned_s, self._asleep_s)
                )
                if openness <= self._shut_level or (is_held and is_hidden):
                    self._escalate(time_s, is_hidden)
                if self._has_sounded:
                    is_asleep[index], self._asleep_until_s = True, time_s
            if frames_to_sleep:
                self._shut_frames = self._shut_frames + 1 if openness <= self._shut_level else 0
                if self._shut_frames == frames_to_sleep and not self.standing:
                    reason = f"eyes shut for {frames_to_sleep} frames"
                    self.hold(time_s, "sleep", reason, time_s - shut_for_s)
                    self._has_sounded = True
            self._last_s = time_s
        return is_asleep

    def _recover(self, time_s: float, step_s: float, openness: float) -> None:
        if openness > self._settings.recovered_level:
            self._recovery += min(step_s / _RECOVERED_S, 0.5)
        elif openness > self._shut_level:
            self._recovery += step_s / _HEAVY_LIDS_RECOVERED_S
        if self._recovery >= 1:
            self.clear(time_s, self._asleep_until_s)

    def _escalate(self, time_s: float, is_hidden: bool) -> None:
        settings, asleep_s = self._settings, self._asleep_s + _ROUNDING_S
        unexcused_s = asleep_s - self._yawned_s
        kind: AlertKind
        if asleep_s >= settings.unresponsive_s:
            kind = "unresponsive"
        elif unexcused_s >= settings.sleep_s:
            kind = "sleep"
        elif unexcused_s >= settings.microsleep_s and not self._has_sounded:
            kind = "microsleep"
        else:
            self._recovery *= not self._has_sounded
            return
        if not self._has_sounded:  # it is a new closure, whatever still stands from the last
            self.clear(time_s, self._asleep_until_s)
        self._has_sounded, self._recovery = True, 0.0
        how = "shut and then out of sight" if is_hidden else "shut"
        self.hold(time_s, kind, f"eyes {how} for {self._asleep_s:.1f} s", time_s - self._asleep_s)
