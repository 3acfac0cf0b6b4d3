"""The one place that decides whether the eyes are shut, not shut or hidden."""

from math import exp, inf, isnan
from typing import NamedTuple

import numpy as np

from lidwatch.observation import EyeState, Floats, Observations

# This much openness beyond the shut level is worth one unit of log odds, up to the limits.
_OPENNESS_PER_LOGIT, _LOGIT_LIMITS = 0.1, (-3.0, 2.0)
_CAUTION = 2.0  # a missed sleep costs more than an alarm for a deep look down
_GRIN_LOGIT = 1.0  # a grin explains narrow eyes
# The time constants with which each state is forgotten. Lids move quickly, but a cover stays.
_MEMORIES_S = (0.12, 0.12, 0.12, 2.0)
_READING_S, _LONGEST_READING_S = 1 / 30, 1 / 12  # readings closer than the first share their errors
_SURELY_OPEN = 0.99
_SLIT_OPENNESS = 0.1  # how far over the shut level eyes lie that are surely not shut


class EyeStates(NamedTuple):
    """For each sample of a block."""

    openness: Floats
    """At or under the shut level just when the state is shut. NaN while the eyes are hidden."""
    confidence: Floats
    """The probability that the openness is on the right side of the shut level."""


class EyeStateFilter:
    """A forward filter over `EyeState`, with its transitions in seconds.

    Its evidence is the tracker's odds and the openness in the person's own terms. A source that
    gives no odds, such as a table, has its openness taken at its word.
    """

    def __init__(self, shut_level: float) -> None:
        self._shut_level = shut_level
        self._belief, self._last_s = [1.0, 0.0, 0.0, 0.0], -inf

    def push(self, block: Observations, openness: Floats) -> EyeStates:
        """The states of the next block, whose openness is NaN where no eye was read."""
        level = self._shut_level
        logit = (level - openness) / _OPENNESS_PER_LOGIT
        confidence = 1 / (1 + np.exp(-np.abs(logit)))
        rows = np.flatnonzero(np.isfinite(block["shut_probability"]))
        if not len(rows):
            return EyeStates(openness, confidence)
        openness = openness.copy()
        logit = np.nan_to_num(logit[rows].clip(*_LOGIT_LIMITS))
        logit -= _GRIN_LOGIT * np.nan_to_num(block["grin_probability"][rows])
        names = ("time_s", "shut_probability", "lowered_probability", "covered_probability")
        columns = (rows, openness[rows], logit, *(block[name][rows] for name in names))
        for row, value, own_logit, time_s, shut, lowered, covered in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            belief = self._update(time_s, _weighed(shut, lowered, covered, own_logit))
            shut, covered = belief[EyeState.SHUT], belief[EyeState.COVERED]
            if covered > 0.5 or isnan(value):
                openness[row] = confidence[row] = np.nan
            elif shut > (1 - covered) / 2:
                openness[row], confidence[row] = min(value, level), shut
            else:
                openness[row] = max(value, level + _SLIT_OPENNESS * (1 - covered - 2 * shut) + 1e-3)
                confidence[row] = 1 - shut - covered
        return EyeStates(openness, confidence)

    def _update(self, time_s: float, reading: list[float]) -> list[float]:
        step_s, self._last_s = time_s - self._last_s, time_s
        if min(reading[EyeState.OPEN], self._belief[EyeState.OPEN]) > _SURELY_OPEN:
            self._belief = reading  # most of a drive, where there is nothing to weigh
            return reading
        kept = [
            before * exp(-step_s / memory_s)
            for before, memory_s in zip(self._belief, _MEMORIES_S, strict=True)
        ]
        spread = max(1 - sum(kept), 0.0) / len(EyeState)
        weight = min(step_s, _LONGEST_READING_S) / _READING_S
        weights = [
            (prior + spread) * (likelihood + 1e-6) ** weight
            for prior, likelihood in zip(kept, reading, strict=True)
        ]
        total = sum(weights)
        self._belief = [own / total for own in weights]
        return self._belief


def _weighed(shut: float, lowered: float, covered: float, logit: float) -> list[float]:
    """A reading's probabilities, with `logit` more odds on the lids being down.

    A slit is as narrow as a shut eye, so only the reader can tell those two apart.
    """
    odds = exp(logit)
    visible = [
        max(1 - shut - lowered - covered, 0.0),
        _CAUTION * odds * shut,
        max(odds, 1) * lowered,
    ]
    scale = (1 - covered) / (sum(visible) + 1e-12)
    return [visible[0] * scale, visible[1] * scale, visible[2] * scale, covered]
