"""Learning a person's profile as the observations come."""

import numpy as np

from lidwatch.analysis.signals.levels import LevelLearner
from lidwatch.analysis.signals.profile import Ahead, Profile
from lidwatch.observation import EYE_WIDTHS, Flags, Floats, Observations, SignalSource
from lidwatch.settings import EventSettings

LEARNING_S = 120.0
"""The profile is still settling until the eyes have been seen this long."""
_AHEAD_CONE_DEG = 15.0
_FIRST_AHEAD_S, _RETHINK_AHEAD_S, _POSE_MEMORY_S = 1.5, 20.0, 120.0
_POSES_PER_S = 5


class ProfileLearner:
    """The profile of one track. The parts that `given` has are kept as they are."""

    def __init__(
        self, source: SignalSource, settings: EventSettings, given: Profile | None = None
    ) -> None:
        self._by_maximum = settings.open_level == "maximum"
        self._given = given or Profile(**source._asdict())
        self._eyes = {side: LevelLearner(source.unit == EYE_WIDTHS) for side in ("left", "right")}
        self._poses = np.empty((0, len(Ahead.model_fields)))
        self._ahead: Floats | None = None
        self._baseline: dict[str, float] | None = None
        self._seen_s = 0.0
        self.profile = self._given
        self._update()

    def learn(self, block: Observations) -> None:
        """Take in up to about ten seconds of observations, and update `profile`."""
        if len(block) < 2:
            return
        step_s = float(np.sort(np.diff(block["time_s"]))[(len(block) - 1) // 2])
        widest = np.fmax(block["aperture_left"], block["aperture_right"])
        self._seen_s += step_s * int(np.isfinite(widest).sum())
        faces_ahead = self._learn_ahead(block, widest < 0.1, step_s)
        narrowest = np.fmin(block["aperture_left"], block["aperture_right"])
        for side, eye in self._eyes.items():
            eye.add(block[f"aperture_{side}"].astype(float), narrowest, faces_ahead, step_s)
        self._update()

    def set_baseline(self, baseline: dict[str, float]) -> None:
        """Take the baseline, which is learnt from whole minutes' measures."""
        self._baseline = baseline
        self._update()

    def _learn_ahead(self, block: Observations, is_shut: Flags, step_s: float) -> Flags:
        is_posed = np.isfinite(block["yaw_deg"])
        if not is_posed.any():
            return np.ones(len(block), bool)
        poses = np.column_stack([block[name] for name in Ahead.model_fields])
        # A sleeper's head does not point at the road.
        awake = poses[is_posed & ~is_shut][:: max(1, round(1 / (_POSES_PER_S * step_s)))]
        kept = self._poses = np.vstack([self._poses, awake])[
            -round(_POSE_MEMORY_S * _POSES_PER_S) :
        ]
        if len(kept) < _FIRST_AHEAD_S * _POSES_PER_S:
            return np.ones(len(block), bool)
        near = kept if self._ahead is None else kept[_within_cone(kept, self._ahead)]
        # A long look away must not become ahead, but a first guess that was wrong must give way.
        if len(kept) > _RETHINK_AHEAD_S * _POSES_PER_S and len(near) < 0.3 * len(kept):
            near = kept
        if len(near):
            ordered, counts = np.sort(near, axis=0), np.isfinite(near).sum(axis=0)
            self._ahead = np.nan_to_num(ordered[counts // 2, np.arange(len(counts))])
        assert self._ahead is not None
        return _within_cone(poses, self._ahead)

    def _update(self) -> None:
        given, ahead = self._given, None
        if self._ahead is not None:
            ahead = Ahead(**dict(zip(Ahead.model_fields, self._ahead.tolist(), strict=True)))
        self.profile = given.model_copy(
            update={
                "left": given.left or self._eyes["left"].levels(self._by_maximum),
                "right": given.right or self._eyes["right"].levels(self._by_maximum),
                "ahead": given.ahead or ahead,
                "baseline": given.baseline or self._baseline,
                "learnt_from_s": given.learnt_from_s or round(self._seen_s, 1),
            }
        )


def _within_cone(poses: Floats, ahead: Floats) -> Flags:
    return np.asarray(np.hypot(*(poses[:, :2] - ahead[:2]).T) < _AHEAD_CONE_DEG)
