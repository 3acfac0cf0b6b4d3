"""Learning what each cue reads when this person is rested."""

from math import isfinite
from statistics import median

from lidwatch.analysis.measures.cues import CUES, FACIAL_MOVEMENT
from lidwatch.analysis.measures.window import Window
from lidwatch.analysis.signals.levels import quantile

LEARNT_MINUTES = 10
"""The baseline is fixed after this many, so that it cannot follow a driver into sleep."""
_MIN_COVERAGE = 0.7
_CALM_QUANTILE = 0.25


class BaselineLearner:
    """Goes by the calmer of the first minutes, since nothing says that the person began rested."""

    def __init__(self) -> None:
        self._minutes: list[Window] = []

    def learn(self, minute: Window) -> dict[str, float] | None:
        """The new baseline, if `minute` counts towards it."""
        is_poor = minute.coverage < _MIN_COVERAGE or minute.parked_s > minute.driven_s
        if len(self._minutes) >= LEARNT_MINUTES or is_poor:
            return None
        self._minutes.append(minute)
        baseline = {}
        for name, cue in CUES.items():
            values = [
                value
                for own in self._minutes
                if isfinite(value := getattr(own, cue.column or name))
            ]
            if not values:
                continue
            if name == FACIAL_MOVEMENT:
                baseline[name] = round(median(values), 5)
            else:  # a value past the rested range says nothing of the person when rested
                rested = [value if value <= cue.rested_range[1] else cue.alert for value in values]
                baseline[name] = round(quantile(sorted(rested), _CALM_QUANTILE), 5)
        return baseline
