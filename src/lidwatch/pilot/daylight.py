"""Whether it was day or night."""

from datetime import UTC, datetime, tzinfo
from math import asin, atan2, cos, degrees, radians, sin
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from lidwatch.errors import LidwatchError

Light = Literal["day", "night"]
DUSK_DEG = -6.0
"""The end of civil twilight."""
DAY_HOURS = range(6, 18)
_J2000 = datetime(2000, 1, 1, 12, tzinfo=UTC)


def light_at(moment: datetime, position: tuple[float, float] | None, zone: tzinfo | None) -> Light:
    """By the sun at a latitude and longitude, or else by the hour in `zone` or on this machine."""
    if position:
        return "day" if sun_elevation_deg(moment, *position) > DUSK_DEG else "night"
    return "day" if moment.astimezone(zone).hour in DAY_HOURS else "night"


def sun_elevation_deg(moment: datetime, latitude_deg: float, longitude_deg: float) -> float:
    """By the usual low-precision formulas, without refraction."""
    days = (moment - _J2000).total_seconds() / 86_400
    anomaly, tilt = radians(357.529 + 0.98560028 * days), radians(23.439 - 3.6e-7 * days)
    along = radians(280.459 + 0.98564736 * days + 1.915 * sin(anomaly) + 0.02 * sin(2 * anomaly))
    ascension, declination = atan2(cos(tilt) * sin(along), cos(along)), asin(sin(tilt) * sin(along))
    hour_angle = radians(280.46062 + 360.98564737 * days + longitude_deg) - ascension
    latitude = radians(latitude_deg)
    height = sin(latitude) * sin(declination) + cos(latitude) * cos(declination) * cos(hour_angle)
    return degrees(asin(min(max(height, -1), 1)))


def zone_named(name: str) -> ZoneInfo:
    """A zone of the IANA database, as a user typed it."""
    known = {own.lower(): own for own in available_timezones()}
    if (found := known.get(name.strip().lower().replace(" ", "_"))) is None:
        raise LidwatchError(
            f"--time-zone {name}: there is no such zone. Give one such as Europe/Berlin or UTC."
        )
    return ZoneInfo(found)
