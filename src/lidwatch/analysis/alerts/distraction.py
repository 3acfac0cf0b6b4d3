"""One long look away, or many short ones."""

from collections import deque

from lidwatch.analysis.alerts.alert import Alarm, Transition
from lidwatch.analysis.events import Findings
from lidwatch.settings import AlertSettings

_SHORT_GLANCES_WITHIN_S = 30.0
_ON_ROAD_S = 2.0  # this long on the road wipes the count of short glances
_BACK_S = 0.5
_UNHEEDED_S = 3.0  # Euro NCAP: still away this long after the warning


class DistractionAlarm(Alarm):
    """Stands until the driver has looked back at the road."""

    def __init__(self, settings: AlertSettings, transitions: list[Transition]) -> None:
        super().__init__("distraction", transitions)
        self._settings = settings
        self._glances: deque[tuple[float, float]] = deque()
        self._total_s = self._away_for_s = self._warned_s = 0.0

    @property
    def quiet_s(self) -> float:
        """How much longer the driver may look away before anything changes."""
        settings = self._settings
        left_s = settings.long_glance_s - self._away_for_s, settings.short_glances_s - self._total_s
        return 0.0 if self.standing else min(left_s)

    def push(self, findings: Findings) -> None:
        """Take the next block."""
        if not (self._glances or findings.away_for_s.any()):
            return
        glances, settings = self._glances, self._settings
        for time_s, away_for_s in zip(
            findings.signals.time_s.tolist(), findings.away_for_s.tolist(), strict=True
        ):
            step_s = away_for_s - self._away_for_s if self._glances else 0.0
            self._away_for_s = away_for_s
            if not away_for_s:
                on_road_s = time_s - glances[-1][0] if glances else 0.0
                if on_road_s >= _BACK_S:
                    self.clear(time_s, glances[-1][0])
                if on_road_s >= _ON_ROAD_S:
                    glances.clear()
                    self._total_s = 0.0
                continue
            glances.append((time_s, step_s))
            self._total_s += step_s
            while time_s - glances[0][0] > _SHORT_GLANCES_WITHIN_S:
                self._total_s -= glances.popleft()[1]
            if not self.standing:
                self._warned_s = time_s
            if min(time_s - self._warned_s, away_for_s) >= _UNHEEDED_S - 1e-6:
                reason = f"looked away for {away_for_s:.1f} s, in spite of the warning"
                self.hold(time_s, "unresponsive", reason, time_s - away_for_s)
            elif self.standing and self.standing.kind == "unresponsive":
                continue
            elif away_for_s >= settings.long_glance_s:
                reason = f"looked away for {away_for_s:.1f} s"
                self.hold(time_s, "distracted", reason, time_s - away_for_s)
            elif self._total_s >= settings.short_glances_s:
                reason = f"looked away for {self._total_s:.0f} s of the last 30 s"
                self.hold(time_s, "distracted", reason, glances[0][0])
