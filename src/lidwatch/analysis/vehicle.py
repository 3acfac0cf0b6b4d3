"""What is known of the vehicle, and what follows from that. Unknown counts as driving."""

from math import isnan, nan
from typing import NamedTuple, Self

from lidwatch.settings import AlertSettings

_MOVING_KMH = 3.0  # a GPS at rest wanders by less


class Vehicle(NamedTuple):
    """`None` is unknown."""

    speed_kmh: float | None = None
    ignition: bool | None = None
    latitude_deg: float | None = None
    longitude_deg: float | None = None
    driver: str | None = None

    def is_slower_than(self, speed_kmh: float) -> bool:
        """Whether it is known to be."""
        return self.speed_kmh is not None and self.speed_kmh < speed_kmh

    def is_parked(self, settings: AlertSettings) -> bool:
        """Then the alarms rest, and the time counts in no measure."""
        return self.ignition is False or self.is_slower_than(settings.closure_min_kmh)

    def is_moving(self, settings: AlertSettings) -> bool:
        """Only then does the driver's head tell where the road is."""
        return not (self.is_parked(settings) or self.is_slower_than(_MOVING_KMH))

    def cells(self) -> tuple[float, float, float, float, str]:
        """As a table holds it, with NaN or an empty text for unknown."""
        speed, ignition, north, east = (nan if own is None else float(own) for own in self[:4])
        return speed, ignition, north, east, self.driver or ""


class VehicleChange(NamedTuple):
    """A row of a log: the state from the frame at `time_s` on."""

    time_s: float
    speed_kmh: float = nan
    ignition: float = nan
    latitude_deg: float = nan
    longitude_deg: float = nan
    driver: str = ""

    @classmethod
    def to(cls, vehicle: Vehicle, time_s: float) -> Self:
        """The row for a state."""
        return cls(time_s, *vehicle.cells())

    @property
    def vehicle(self) -> Vehicle:
        """The state."""
        speed, ignition, north, east = (None if isnan(own) else own for own in self[1:5])
        is_on = None if ignition is None else bool(ignition)
        return Vehicle(speed, is_on, north, east, self.driver or None)
