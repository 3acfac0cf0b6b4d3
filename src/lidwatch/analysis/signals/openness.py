"""Observations in the person's own terms: openness, and pose against their own ahead."""

from dataclasses import dataclass

import numpy as np

from lidwatch.analysis.signals.profile import Ahead, EyeLevels, Profile
from lidwatch.analysis.signals.trace import Trace, Tracer
from lidwatch.observation import Floats, Observations


@dataclass(frozen=True)
class Signals:
    """One block. Every array is as long as `observations`, with NaN for unknown."""

    observations: Observations
    time_s: Floats
    eye: Trace
    """The mean of the eyes that can be seen: 0 is shut, 1 is the person's alert open eye."""
    eye_left: Floats
    eye_right: Floats
    mouth: Trace
    head_yaw: Trace
    """In degrees from ahead, as are the rest."""
    head_pitch_deg: Floats
    head_roll_deg: Floats
    look_yaw_deg: Floats
    """The head's direction plus the eyes', where those can be read."""
    look_pitch_deg: Floats


class SignalMaker:
    """Turns consecutive blocks of one stream into signals."""

    def __init__(self) -> None:
        self._eye, self._mouth, self._head = Tracer(), Tracer(), Tracer()

    def make(self, block: Observations, profile: Profile) -> Signals:
        """The block's signals under `profile`."""
        time_s = np.ascontiguousarray(block["time_s"])
        left = _openness(block["aperture_left"].astype(float), profile.left)
        right = _openness(block["aperture_right"].astype(float), profile.right)
        yaw, pitch, roll, gaze_yaw, gaze_pitch = (
            block[name].astype(float) - getattr(profile.ahead, name, np.nan)
            for name in Ahead.model_fields
        )
        return Signals(
            block,
            time_s,
            self._eye.trace(time_s, (np.fmin(left, right) + np.fmax(left, right)) / 2),
            left,
            right,
            self._mouth.trace(time_s, block["mouth_gap"].astype(float)),
            self._head.trace(time_s, yaw),
            pitch,
            roll,
            np.where(np.isnan(gaze_yaw), yaw, yaw + gaze_yaw),
            np.where(np.isnan(gaze_pitch), pitch, pitch + gaze_pitch),
        )


def _openness(aperture: Floats, levels: EyeLevels | None) -> Floats:
    if levels is None:
        return np.full(len(aperture), np.nan)
    return np.clip((aperture - levels.closed) / (levels.open - levels.closed), 0, 1)
