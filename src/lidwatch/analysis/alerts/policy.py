"""All alarms together, and what the vehicle's state lets rest."""

from typing import NamedTuple, get_args

from lidwatch.analysis.alerts.alert import Alarm, Alert, AlertKind
from lidwatch.analysis.alerts.closure import ClosureAlarm
from lidwatch.analysis.alerts.collapse import CollapseAlarm
from lidwatch.analysis.alerts.distraction import DistractionAlarm
from lidwatch.analysis.alerts.fault import FaultAlarm
from lidwatch.analysis.events import Findings
from lidwatch.analysis.measures import Window
from lidwatch.settings import Settings

_SHORTEST_DROWSY_WINDOW_S = 30.0  # in less, one closure is a large share


class Vehicle(NamedTuple):
    """What is known of the vehicle. Unknown counts as driving."""

    speed_kmh: float | None = None
    ignition: bool | None = None


class AlertPolicy:
    """Decides from findings and windows. Set `vehicle` whenever it changes."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._shut_level = settings.alerts, settings.events.shut_level
        self.vehicle = Vehicle()
        self._reset()

    @property
    def standing(self) -> list[Alert]:
        """The alerts that the driver has not recovered from, the most urgent first."""
        alarms = (self._closure, self._collapse, self._distraction, self._drowsy, self._fault)
        alerts = [alarm.standing for alarm in alarms if alarm.standing]
        return sorted(alerts, key=lambda alert: get_args(AlertKind).index(alert.kind))

    def push(self, findings: Findings, knows_ahead: bool) -> list[Alert]:
        """The alerts that sound during a block, in time order. `distracted` waits to know ahead."""
        if self.vehicle.ignition is False:
            self._reset()
            return []
        alerts: list[Alert] = []
        is_asleep = self._closure.push(findings, alerts)
        self._collapse.push(findings, is_asleep, alerts)
        self._fault.push(findings, alerts)
        speed_kmh = self.vehicle.speed_kmh
        is_slow = speed_kmh is not None and speed_kmh < self._settings.distraction_min_kmh
        if is_slow or not knows_ahead:
            self._distraction = DistractionAlarm(self._settings)
        else:
            self._distraction.push(findings, alerts)
        return sorted(alerts)

    def judge(self, window: Window) -> list[Alert]:
        """The `drowsy` alert, if the window that has just ended calls for it."""
        alerts: list[Alert] = []
        if self.vehicle.ignition is False or window.end_s < _SHORTEST_DROWSY_WINDOW_S:
            return alerts
        if window.drowsiness <= self._settings.awake_level:
            self._drowsy.standing = None
        elif window.drowsiness >= self._settings.drowsy_level:
            reason = f"drowsiness {window.drowsiness:.2f}: {window.drowsiness_cues}"
            self._drowsy.hold(window.end_s, "drowsy", reason, alerts)
        return alerts

    def _reset(self) -> None:
        self._closure = ClosureAlarm(self._settings, self._shut_level)
        self._distraction = DistractionAlarm(self._settings)
        self._collapse: CollapseAlarm = CollapseAlarm(self._settings)
        self._fault: FaultAlarm = FaultAlarm(self._settings)
        self._drowsy = Alarm()
