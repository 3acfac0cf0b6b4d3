"""Where the road is: the pose in which a head spends most of its time."""

import numpy as np

from lidwatch.analysis.signals.profile import NeutralPose
from lidwatch.observation import Flags, Floats

TRUSTED_AFTER_S = 8.0
"""One pose must have held for this long, and for most of the time, before an alarm rests on it."""
_POSES_PER_S = 5
_FIRST_GUESS_S, _MEMORY_S = 1.5, 600.0
_CONE_DEG, _CELL_DEG = 15.0, 8.0
_CELLS = 25  # across 200° of yaw, and of pitch
_KEPT = round(_MEMORY_S * _POSES_PER_S)


class NeutralPoseLearner:
    """The mode of the last ten minutes, and of the whole stream.

    A pose is a row with the fields of `NeutralPose`. Once the mode is trusted, poses that count
    as a look down are left out, so a head that stays down never becomes the road.
    """

    def __init__(self, down_deg: float) -> None:
        self._down_deg = down_deg
        self._recent = self._thinned = np.empty((0, len(NeutralPose.model_fields)))
        self._count, self._stride = 0, 1
        self._mode: Floats | None = None
        self.is_trusted = False

    @property
    def recent(self) -> NeutralPose | None:
        """The estimate for the alarms."""
        return None if self._mode is None else _as_neutral_pose(self._mode)

    @property
    def overall(self) -> NeutralPose | None:
        """The estimate from the whole stream so far."""
        return None if self._mode is None else _as_neutral_pose(_mode_of(self._thinned))

    def learn(self, poses: Floats, is_driving: Flags, step_s: float) -> Flags:
        """Take poses that are `step_s` apart. Gives which of them face the road."""
        is_usable = is_driving & np.isfinite(poses[:, 0])
        if self.is_trusted and self._mode is not None:
            is_usable &= poses[:, 1] > self._mode[1] - self._down_deg
        self._keep(poses[is_usable][:: max(1, round(1 / (_POSES_PER_S * step_s)))])
        if len(self._recent) < _FIRST_GUESS_S * _POSES_PER_S:
            return np.ones(len(poses), bool)
        self._mode = _mode_of(self._recent)
        held = int(_within_cone(self._recent, self._mode).sum())
        self.is_trusted |= held >= max(0.95 * TRUSTED_AFTER_S * _POSES_PER_S, len(self._recent) / 2)
        self.is_trusted |= len(self._recent) == _KEPT
        return _within_cone(poses, self._mode)

    def _keep(self, poses: Floats) -> None:
        self._recent = np.vstack([self._recent, poses])[-_KEPT:]
        self._thinned = np.vstack(
            [self._thinned, poses[-self._count % self._stride :: self._stride]]
        )
        self._count += len(poses)
        if len(self._thinned) > _KEPT:
            self._thinned, self._stride = self._thinned[::2], 2 * self._stride


def _mode_of(poses: Floats) -> Floats:
    yaw, pitch = (poses[:, :2] // _CELL_DEG + _CELLS // 2).clip(0, _CELLS - 1).astype(int).T
    counts = np.bincount(yaw * _CELLS + pitch, minlength=_CELLS**2).reshape(_CELLS, _CELLS)
    blocks = counts[:-1, :-1] + counts[1:, :-1] + counts[:-1, 1:] + counts[1:, 1:]
    middle_deg = (
        np.array(divmod(blocks.argmax(), _CELLS - 1), float) + 1 - _CELLS // 2
    ) * _CELL_DEG
    is_near = _within_cone(poses, middle_deg)
    near = np.sort(poses[is_near] if is_near.any() else poses, axis=0)
    medians = near[np.isfinite(near).sum(axis=0) // 2, np.arange(near.shape[1])]
    return np.asarray(np.nan_to_num(medians))


def _within_cone(poses: Floats, middle: Floats) -> Flags:
    return np.asarray(np.hypot(*(poses[:, :2] - middle[:2]).T) < _CONE_DEG)


def _as_neutral_pose(pose: Floats) -> NeutralPose:
    return NeutralPose(**dict(zip(NeutralPose.model_fields, pose.tolist(), strict=True)))
