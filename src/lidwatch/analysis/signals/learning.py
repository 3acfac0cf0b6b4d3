"""Learning a person's profile as the observations come."""

import numpy as np

from lidwatch.analysis.signals.levels import LevelLearner
from lidwatch.analysis.signals.neutral_pose import NeutralPoseLearner
from lidwatch.analysis.signals.profile import EyeLevels, NeutralPose, Profile
from lidwatch.errors import LidwatchError
from lidwatch.observation import EYE_WIDTHS, Flags, Floats, Observations, SignalSource
from lidwatch.settings import EventSettings

LEARNING_S = 120.0
"""The profile is still settling until the eyes have been seen this long."""
# Without odds, an eye under this many eye widths is shut or looking down, whoever it belongs to.
_NEVER_OPEN_APERTURE = 0.11
_OTHER_UNIT_RATIO, _UNIT_CHECK_S = 2.5, 15.0


class ProfileLearner:
    """The profile of one track. The parts that `given` has are kept as they are."""

    def __init__(
        self, source: SignalSource, settings: EventSettings, given: Profile | None = None
    ) -> None:
        self._by_maximum = settings.open_level == "maximum"
        self._given = given or Profile(**source._asdict())
        self._eyes = {side: LevelLearner(source.unit == EYE_WIDTHS) for side in ("left", "right")}
        self._pose = NeutralPoseLearner(settings.away_down_deg)
        self._baseline: dict[str, float] | None = None
        self._seen_s = 0.0
        self.profile = self._given
        self._update()

    @property
    def knows_ahead(self) -> bool:
        """Whether the road's direction is sure enough to warn a driver who looks elsewhere."""
        return self._given.ahead is not None or self._pose.is_trusted

    @property
    def overall(self) -> Profile:
        """The profile for scoring all that was seen, and not only the last minutes."""
        return self.profile.model_copy(update={"ahead": self._given.ahead or self._pose.overall})

    def learn(self, block: Observations, is_moving: Flags | bool = True) -> None:
        """Take in up to about ten seconds of observations, and update `profile`."""
        if len(block) < 2:
            return
        step_s = float(np.sort(np.diff(block["time_s"]))[(len(block) - 1) // 2])
        widest = np.fmax(block["aperture_left"], block["aperture_right"])
        self._seen_s += step_s * int(np.isfinite(widest).sum())
        narrowest = np.fmin(block["aperture_left"], block["aperture_right"])
        is_open = self._is_open(block, widest)
        is_usable = is_open
        if np.isfinite(block["yaw_deg"]).any():
            poses = np.column_stack([block[name] for name in NeutralPose.model_fields])
            # A sleeper's head does not point at the road, nor does one in a parked cab.
            # A head in sunglasses does.
            is_driving = (is_open | np.isnan(widest)) & is_moving
            is_usable = is_open & self._pose.learn(poses, is_driving, step_s)
        for side, eye in self._eyes.items():
            eye.add(block[f"aperture_{side}"].astype(float), narrowest, is_usable, step_s)
            if given := getattr(self._given, side):
                self._check_unit(given, eye.levels(by_maximum=False))
        self._update()

    def set_baseline(self, baseline: dict[str, float]) -> None:
        """Take the baseline, which is learnt from whole minutes' measures."""
        self._baseline = baseline
        self._update()

    def _check_unit(self, given: EyeLevels, learnt: EyeLevels | None) -> None:
        """A table does not state its unit, so only the size of its numbers can tell of another."""
        if learnt and self._given.unit != EYE_WIDTHS:
            is_far_under = learnt.open < given.open / 25 and self._seen_s > _UNIT_CHECK_S
            if is_far_under or learnt.open > _OTHER_UNIT_RATIO * given.open:
                raise LidwatchError(
                    f"The profile's open eye reads {given.open:.3g}, but this table's reads "
                    f"{learnt.open:.3g}, so they are in different units. Run `lidwatch calibrate` "
                    "on a table in this one's unit."
                )

    def _is_open(self, block: Observations, widest: Floats) -> Flags:
        if self._given.unit != EYE_WIDTHS:
            return np.ones(len(block), bool)
        not_open = block["shut_probability"] + block["lowered_probability"]
        return np.where(np.isnan(not_open), widest > _NEVER_OPEN_APERTURE, not_open < 0.5)

    def _update(self) -> None:
        given = self._given
        self.profile = given.model_copy(
            update={
                "left": given.left or self._eyes["left"].levels(self._by_maximum),
                "right": given.right or self._eyes["right"].levels(self._by_maximum),
                "ahead": given.ahead or self._pose.recent,
                "baseline": given.baseline or self._baseline,
                "learnt_from_s": given.learnt_from_s or round(self._seen_s, 1),
            }
        )
