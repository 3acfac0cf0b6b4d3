"""Observations in the person's own terms: openness, and pose against their own ahead."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.signals.eye_state import EyeStateFilter
from lidwatch.analysis.signals.liveness import Liveness
from lidwatch.analysis.signals.profile import EyeLevels, NeutralPose, Profile
from lidwatch.analysis.signals.trace import Trace, Tracer
from lidwatch.observation import Floats, Observations, Sight


@dataclass(frozen=True)
class Signals:
    """One block. Every array is as long as `observations`, with NaN for unknown."""

    observations: Observations
    time_s: Floats
    eye: Trace
    """The mean of the eyes that can be seen: 0 is shut, 1 is the person's alert open eye."""
    eye_confidence: Floats
    """The probability that `eye` is on the right side of the shut level."""
    eye_sight: NDArray[np.uint8]
    """Where `eye` is unknown, the `Sight` that says why."""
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

    def __init__(self, shut_level: float) -> None:
        self._shut_level = shut_level
        self._filter, self._liveness = EyeStateFilter(shut_level), Liveness()
        self._eye, self._mouth, self._head = Tracer(), Tracer(), Tracer()

    def make(self, block: Observations, profile: Profile, said: Floats | None = None) -> Signals:
        """The block's signals under `profile`. An openness that is `said` is taken as sure."""
        time_s = np.ascontiguousarray(block["time_s"])
        left = _openness(block["aperture_left"].astype(float), profile.left)
        right = _openness(block["aperture_right"].astype(float), profile.right)
        yaw, pitch, roll, gaze_yaw, gaze_pitch = (
            block[name].astype(float) - getattr(profile.ahead, name, np.nan)
            for name in NeutralPose.model_fields
        )
        states = self._filter.push(block, (np.fmin(left, right) + np.fmax(left, right)) / 2)
        sight = _why_unseen(block)
        # A sleeper keeps still too, so only eyes that seem open are doubted.
        is_lifeless = self._liveness.is_lifeless(block) & (states.openness > self._shut_level)
        if is_lifeless.any():
            sight[is_lifeless] = Sight.FROZEN
            for values in (*states, left, right):
                values[is_lifeless] = np.nan
        if said is not None:
            is_said = np.isfinite(said)
            states.openness[is_said], states.confidence[is_said] = said[is_said], 1.0
        return Signals(
            block,
            time_s,
            self._eye.trace(time_s, states.openness),
            states.confidence,
            sight,
            left,
            right,
            self._mouth.trace(time_s, block["mouth_gap"].astype(float)),
            self._head.trace(time_s, yaw),
            pitch,
            roll,
            np.where(np.isnan(gaze_yaw), yaw, yaw + gaze_yaw),
            np.where(np.isnan(gaze_pitch), pitch, pitch + gaze_pitch),
        )


def _why_unseen(block: Observations) -> NDArray[np.uint8]:
    left, right = block["sight_left"], block["sight_right"]
    # The far eye of a turned head says less than the near one.
    sight = np.where(right == Sight.TURNED_AWAY, left, right)
    # An eye that was read is unknown if the filter holds it covered, or it has no levels yet.
    if_read = np.where(np.isnan(block["shut_probability"]), Sight.NO_DATA, Sight.COVERED)
    return np.where(np.minimum(left, right) == Sight.SEEN, if_read, sight).astype(np.uint8)


def _openness(aperture: Floats, levels: EyeLevels | None) -> Floats:
    if levels is None:
        return np.full(len(aperture), np.nan)
    return np.clip((aperture - levels.closed) / (levels.open - levels.closed), 0, 1)
