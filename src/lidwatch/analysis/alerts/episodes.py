"""Episodes: one sleep, look away or outage each, however many alerts it drew."""

from math import nan
from typing import NamedTuple

from lidwatch.analysis.alerts.alert import Alert, AlertKind, Cause, Transition, urgency
from lidwatch.analysis.vehicle import Vehicle


class Episode(NamedTuple):
    """A row of episodes.csv."""

    episode: int
    """Counts from 1, in the order of the first alerts."""
    start_s: float
    """When the cause began. For `drowsy`, that is when the score passed its level."""
    end_s: float
    """Unknown until the driver has recovered."""
    kind: AlertKind
    """The worst that it came to."""
    cause: Cause
    """`closure`, `collapse`, `distraction`, `drowsiness` or `unseen`."""
    speed_kmh: float = nan
    """With the rest, what was known of the vehicle at the first alert."""
    ignition: float = nan
    """1 if it was on, and 0 if it was off."""
    latitude_deg: float = nan
    longitude_deg: float = nan
    driver: str = ""


class EpisodeTracker:
    """Gives each alert its episode."""

    def __init__(self) -> None:
        self._open: dict[Cause, tuple[Episode, Alert]] = {}
        self._ended_s: dict[Cause, float] = {}
        self._count = 0

    @property
    def standing(self) -> list[Alert]:
        """The latest alert of each episode that goes on, the most urgent first."""
        alerts = (alert for _, alert in self._open.values())
        return sorted(alerts, key=lambda alert: -urgency(alert.kind))

    def take(
        self, transition: Transition, vehicle: Vehicle, alerts: list[Alert], episodes: list[Episode]
    ) -> None:
        """Add its alert, and the episode if it begins, worsens or ends one."""
        _, cause, edge_s, alert = transition
        if alert is None:
            episode, last = self._open.pop(cause)
            self._ended_s[cause] = max(edge_s, last.time_s)
            episodes.append(episode._replace(end_s=self._ended_s[cause]))
            return
        if cause not in self._open:
            self._count += 1
            start_s = min(max(edge_s, self._ended_s.get(cause, 0.0)), alert.time_s)
            episode = Episode(self._count, start_s, nan, alert.kind, cause, *vehicle.cells())
            episodes.append(episode)
        elif urgency(alert.kind) > urgency((episode := self._open[cause][0]).kind):
            episodes.append(episode := episode._replace(kind=alert.kind))
        alerts.append(alert._replace(episode=episode.episode))
        self._open[cause] = episode, alerts[-1]
