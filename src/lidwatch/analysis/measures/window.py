"""The measures of one stretch of time."""

from math import nan
from typing import NamedTuple


class Window(NamedTuple):
    """A row of windows.csv. Shares and rates are of the time seen; NaN is unknown."""

    start_s: float
    end_s: float
    coverage: float
    """The share of the window in which an eye was seen."""
    perclos: float
    """The share of time with the eyes at or under 20% open."""
    aecs_s: float
    """The mean time that the lids took from 80% open down to shut."""
    yawns_per_min: float
    blinks_per_min: float
    drowsiness: float = nan
    """The score, from 0 for alert to 1 for drowsy."""
    perclos_without_blinks: float = nan
    half_shut_share: float = nan
    mean_openness: float = nan
    blink_duration_s: float = nan
    """The mean half-amplitude duration of blinks and long closures."""
    amplitude_over_velocity_s: float = nan
    long_closures_per_min: float = nan
    nods_per_min: float = nan
    look_away_share: float = nan
    head_tilt_share: float = nan
    facial_movement_per_s: float = nan
    """How fast the mouth's gap, the lips' stretch and the brows change, summed."""
    lid_droop: float = nan
    """How far short of the alert open eye the lids rest, while not shut and looking ahead."""
    reopening_s: float = nan
    """The mean time from shut to 80% open."""
    drowsiness_cues: str = ""
    """What drove the score."""
    perclos_without_yawns: float = nan
    parked_s: float = 0.0
    """Time that counts in none of the above, not even in `coverage`."""

    @property
    def driven_s(self) -> float:
        """The window's length, less the time parked."""
        return self.end_s - self.start_s - self.parked_s


class Block(NamedTuple):
    """A stretch of time that a researcher has named."""

    name: str
    start_s: float
    end_s: float
