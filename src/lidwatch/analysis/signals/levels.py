"""Learning one eye's open and closed level from its own signal."""

from bisect import bisect_left, insort

import numpy as np

from lidwatch.analysis.signals.profile import EyeLevels
from lidwatch.observation import Flags, Floats

USUAL_OPEN_APERTURE = 0.28
"""In eye widths. It stands in until the eye has been seen open."""
_STRETCH_S = 10.0
_SETTLED_STRETCHES = 12  # from then on the open level can only rise
_ALERT_QUANTILE = 0.8  # of the stretches: the alert eye is the wider one
_SHUT_SHARE = 0.5  # of the widest stretch: a stretch under this had its eyes shut, or nearly
_SHALLOWEST_SHUT = 0.7  # of the open level: some landmark trackers close an eye no further
_MAX_KEPT = 2000


def quantile(ordered: "list[float] | Floats", share: float) -> float:
    """The value `share` of the way along sorted values."""
    return float(ordered[round(share * (len(ordered) - 1))])


class LevelLearner:
    """Takes a level from each ten seconds, so that neither shut eyes nor a slow droop count."""

    def __init__(self, is_in_eye_widths: bool) -> None:
        self._is_in_eye_widths = is_in_eye_widths
        self._stretch, self._stretch_s = np.empty(0), 0.0
        self._open_levels: list[float] = []
        self._lowest_points: list[float] = []
        self._floor = -np.inf
        self._maximum = -np.inf

    def add(self, apertures: Floats, narrowest: Floats, is_usable: Flags, step_s: float) -> None:
        """Learn from consecutive samples, `step_s` apart. `narrowest` is of both eyes.

        Only samples that are `is_usable` may teach the open level.
        """
        is_seen = np.isfinite(apertures)
        if not is_seen.any():
            return
        self._maximum = max(self._maximum, float(apertures[is_seen].max()))
        is_usable = is_usable & is_seen
        self._stretch = np.concatenate([self._stretch, apertures[is_usable]])
        self._stretch_s += step_s * int(is_usable.sum())
        if self._stretch_s >= _STRETCH_S - 1:
            _keep(self._open_levels, _usual_open(self._stretch))
            self._stretch, self._stretch_s = np.empty(0), 0.0
            if len(self._open_levels) >= _SETTLED_STRETCHES:
                self._floor = max(self._floor, _alert_level(self._open_levels))
        self._note_lowest_point(apertures[is_seen], narrowest[is_seen], step_s)

    def levels(self, by_maximum: bool) -> EyeLevels | None:
        """The levels so far. `by_maximum` is the paper's rule: the widest opening, and 0."""
        open_level = self._open_level()
        if open_level is None:
            return None
        if by_maximum:
            return EyeLevels(open=max(self._maximum, open_level), closed=0.0)
        points = self._lowest_points
        lowest = points[: bisect_left(points, _SHALLOWEST_SHUT * open_level)]
        # Landmark trackers read a shut eye at about a third of an open one.
        unseen_closed = 0.0 if self._is_in_eye_widths else 0.25 * open_level
        return EyeLevels(
            open=open_level, closed=quantile(lowest, 0.25) if lowest else unseen_closed
        )

    def _open_level(self) -> float | None:
        levels = self._open_levels
        if len(levels) < _SETTLED_STRETCHES and self._stretch_s > (
            0.3 if self._is_in_eye_widths else 0
        ):
            newest = _usual_open(self._stretch)
            if not levels or self._stretch_s > 2 or newest > 1.5 * levels[-1]:
                levels = sorted([*levels, newest])
        if not levels:
            return USUAL_OPEN_APERTURE if self._is_in_eye_widths else None
        level = max(self._floor, _alert_level(levels))
        return level if level > 0 else 1.0  # no opening at all is shut in any unit

    def _note_lowest_point(self, apertures: Floats, narrowest: Floats, step_s: float) -> None:
        open_level, lowest = self._open_level(), float(apertures.min())
        if open_level is None:
            return
        is_low = apertures < lowest + 0.2 * (open_level - lowest)
        is_brief = step_s * np.count_nonzero(is_low) < 0.8 and not (is_low[0] or is_low[-1])
        # A lid that stays half down is drooping; only a brief dip that shallow can be its limit.
        limit = _SHALLOWEST_SHUT if is_brief else 0.45
        # On an absolute scale that is a partial blink, unless the other eye shut meanwhile.
        if self._is_in_eye_widths:
            limit = min(limit, 0.6) if (narrowest[is_low] < 0.15 * open_level).any() else 0.3
        if lowest < limit * open_level:
            _keep(self._lowest_points, lowest)


def _alert_level(ordered: list[float]) -> float:
    shut = bisect_left(ordered, _SHUT_SHARE * ordered[-1]) if ordered[-1] > 0 else 0
    return quantile(ordered[shut:], _ALERT_QUANTILE)


def _usual_open(apertures: Floats) -> float:
    ordered = np.sort(apertures)
    widest = quantile(ordered, 0.8)
    return quantile(ordered[np.searchsorted(ordered, widest - 0.35 * abs(widest)) :], 0.5)


def _keep(ordered: list[float], value: float) -> None:
    """Insert into a sorted list until it holds hours of values, when one more changes nothing."""
    if len(ordered) < _MAX_KEPT:
        insort(ordered, value)
