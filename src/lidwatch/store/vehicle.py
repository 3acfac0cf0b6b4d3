"""The vehicle's state as a log holds it: a row for each change."""

from math import isnan, nan
from typing import NamedTuple, Self

from lidwatch.analysis.alerts import Vehicle


class VehicleChange(NamedTuple):
    """The state from the frame at `time_s` on. NaN is unknown."""

    time_s: float
    speed_kmh: float
    ignition: float

    @classmethod
    def to(cls, vehicle: Vehicle, time_s: float) -> Self:
        """The row for a state."""
        return cls(time_s, *(nan if value is None else float(value) for value in vehicle))

    @property
    def vehicle(self) -> Vehicle:
        """The state."""
        return Vehicle(
            None if isnan(self.speed_kmh) else self.speed_kmh,
            None if isnan(self.ignition) else bool(self.ignition),
        )
