"""All alarms together, and what the vehicle's state lets rest."""

import re
from math import inf

from lidwatch.analysis.alerts.alert import Alarm, Alert, Transition
from lidwatch.analysis.alerts.closure import ClosureAlarm
from lidwatch.analysis.alerts.collapse import CollapseAlarm
from lidwatch.analysis.alerts.distraction import DistractionAlarm
from lidwatch.analysis.alerts.episodes import Episode, EpisodeTracker
from lidwatch.analysis.alerts.fault import FaultAlarm
from lidwatch.analysis.events import Findings
from lidwatch.analysis.measures import Window
from lidwatch.analysis.measures.drowsiness import SHORTEST_DROWSY_WINDOW_S
from lidwatch.analysis.vehicle import Vehicle
from lidwatch.observation import MAX_STEP_S
from lidwatch.settings import Settings


def drowsiness_of(alert: Alert) -> float:
    """The score that a `drowsy` alert was given for. Its minute need not be one of the windows."""
    score = re.match(r"drowsiness ([\d.]+)", alert.reason)
    return float(score[1]) if score else -inf


class AlertPolicy:
    """Decides from findings and windows."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._shut_level = settings.alerts, settings.events.shut_level
        self._transitions: list[Transition] = []
        self._episodes = EpisodeTracker()
        self._drowsy = Alarm("drowsiness", self._transitions)
        self._distraction: DistractionAlarm
        self._reset()

    @property
    def standing(self) -> list[Alert]:
        """The alerts that the driver has not recovered from, the most urgent first."""
        return self._episodes.standing

    @property
    def quiet_s(self) -> float:
        """For at least this long, whatever is seen can neither give an alert nor end one."""
        alarms = (self._closure, self._collapse, self._distraction, self._fault)
        # Less a step, as a closure is timed from between two frames.
        quiet_s = min(alarm.quiet_s for alarm in alarms) - MAX_STEP_S
        return 0.0 if self._settings.sleep_frames else max(quiet_s, 0.0)

    def push(
        self,
        findings: Findings,
        vehicle: Vehicle,
        knows_ahead: bool,
        alerts: list[Alert],
        episodes: list[Episode],
    ) -> None:
        """Add a block's alerts and episodes, in time order. `distracted` waits to know ahead."""
        start_s = float(findings.signals.time_s[0])
        if vehicle.is_parked(self._settings):
            for alarm in (self._closure, self._collapse, self._distraction, self._fault):
                alarm.clear(start_s, start_s)
            self._reset()
            # Or it would be given anew after each red light.
            if vehicle.ignition is False:
                self._drowsy.clear(start_s, start_s)
        else:
            self._collapse.push(findings, self._closure.push(findings))
            self._fault.push(findings)
            if vehicle.is_slower_than(self._settings.distraction_min_kmh) or not knows_ahead:
                self._distraction.clear(start_s, start_s)
                self._distraction = DistractionAlarm(self._settings, self._transitions)
            else:
                self._distraction.push(findings)
        self._tell(vehicle, alerts, episodes)

    def judge(
        self, window: Window, vehicle: Vehicle, alerts: list[Alert], episodes: list[Episode]
    ) -> None:
        """Add the `drowsy` alert and episode, if the window that has just ended calls for it."""
        is_short = window.driven_s < SHORTEST_DROWSY_WINDOW_S - 1e-6
        if is_short or vehicle.is_parked(self._settings):
            return
        if window.drowsiness <= self._settings.awake_level:
            self._drowsy.clear(window.end_s, window.end_s)
        elif window.drowsiness >= self._settings.drowsy_level:
            reason = f"drowsiness {window.drowsiness:.2f}: {window.drowsiness_cues}"
            self._drowsy.hold(window.end_s, "drowsy", reason, window.end_s)
        self._tell(vehicle, alerts, episodes)

    def _tell(self, vehicle: Vehicle, alerts: list[Alert], episodes: list[Episode]) -> None:
        for transition in sorted(self._transitions, key=lambda each: each.time_s):
            self._episodes.take(transition, vehicle, alerts, episodes)
        self._transitions.clear()

    def _reset(self) -> None:
        settings, transitions = self._settings, self._transitions
        self._closure: ClosureAlarm = ClosureAlarm(settings, self._shut_level, transitions)
        self._distraction = DistractionAlarm(settings, transitions)
        self._collapse: CollapseAlarm = CollapseAlarm(settings, transitions)
        self._fault: FaultAlarm = FaultAlarm(settings, transitions)
