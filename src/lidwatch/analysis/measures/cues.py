"""The signs of drowsiness, and how strongly a stretch of time shows each against a baseline."""

from collections.abc import Mapping
from math import isfinite, log
from typing import NamedTuple

from lidwatch.analysis.measures.window import Window

Baseline = Mapping[str, float]
"""A person's rested value of each cue that has been learnt, by the cue's column."""

_WEAKEST, _STRONGEST = -0.5, 2.0  # so that one wild measure cannot outvote the rest
_ENOUGH_CLOSURES = 5


class Cue(NamedTuple):
    """One measure of a window. docs/drowsiness.md gives the source of each value."""

    label: str
    alert: float
    """The usual value in alert people. It stands in for a baseline that is not known."""
    drowsy: float
    rested_range: tuple[float, float]
    """What a baseline may be. Past it the person was not rested, or the change would be trivial."""
    floor: float = 0.0
    """Added before taking ratios, since twice next to nothing is no sign of anything."""
    enough_s: float | None = 30.0
    """With less time seen, the rest counts as rested. `None`: it takes enough closures instead."""
    column: str | None = None
    """The window's measure, if that is not the one of the cue's name."""

    def evidence(self, value: float, rested: float, window: Window) -> float:
        """0 at the rested value, 1 at as many times that as `drowsy` is `alert`; 0 if unknown."""
        if not isfinite(value):
            return 0.0
        seen_s = window.coverage * window.driven_s
        if self.enough_s:
            trust = min(1.0, seen_s / self.enough_s)
        else:
            closures = (window.blinks_per_min + window.long_closures_per_min) * seen_s / 60
            trust = min(1.0, closures / _ENOUGH_CLOSURES) if isfinite(closures) else 0.0
        ratio = (rested + trust * (value - rested) + self.floor) / (rested + self.floor)
        full_ratio = (self.drowsy + self.floor) / (self.alert + self.floor)
        return min(max(log(max(ratio, 1e-9)) / log(full_ratio), _WEAKEST), _STRONGEST)


FACIAL_MOVEMENT = "facial_movement_per_s"
CUES = {
    "perclos": Cue(
        "time shut", 0.02, 0.15, (0.02, 0.06), floor=0.02, column="perclos_without_yawns"
    ),
    "half_shut_share": Cue("time half shut", 0.04, 0.25, (0.04, 0.10), floor=0.04),
    "lid_droop": Cue("drooping lids", 0.10, 0.30, (0.08, 0.125), floor=0.05),
    "long_closures_per_min": Cue("long closures", 0.0, 2.0, (0.0, 0.3), floor=1.0),
    "blink_duration_s": Cue("long blinks", 0.17, 0.37, (0.11, 0.27), enough_s=None),
    "aecs_s": Cue("slow closing", 0.06, 0.096, (0.04, 0.085), enough_s=None),
    "reopening_s": Cue("slow reopening", 0.18, 0.30, (0.11, 0.24), enough_s=None),
    "amplitude_over_velocity_s": Cue("sluggish lids", 0.056, 0.084, (0.045, 0.07), enough_s=None),
    "yawns_per_min": Cue("yawns", 0.0, 0.6, (0.0, 0.1), floor=0.4, enough_s=150),
    "nods_per_min": Cue("nods", 0.0, 1.0, (0.0, 0.5), floor=0.5, enough_s=150),
    # Its size depends on the camera's noise, so only the ratio to a learnt baseline counts.
    FACIAL_MOVEMENT: Cue("still face", 1.0, 0.5, (1e-3, 1e3), enough_s=150),
}


def evidence_of(window: Window, baseline: Baseline, name: str) -> float:
    """How strongly `window` shows the cue `name`."""
    if name == FACIAL_MOVEMENT and name not in baseline:
        return 0.0
    cue = CUES[name]
    lowest, highest = cue.rested_range
    rested = min(max(baseline.get(name, cue.alert), lowest), highest)
    evidence = cue.evidence(getattr(window, cue.column or name), rested, window)
    # Talking and laughing move the face, and the sleepy do both.
    return max(evidence, 0.0) if name == FACIAL_MOVEMENT else evidence
