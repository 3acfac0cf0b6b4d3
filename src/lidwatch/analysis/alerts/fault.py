"""The eyes cannot be seen, so nobody is being watched over."""

from lidwatch.analysis.alerts.alert import Alarm, Alert
from lidwatch.analysis.events import Findings
from lidwatch.observation import MAX_STEP_S
from lidwatch.settings import AlertSettings

_SEEN_AGAIN_S = 1.0  # glimpses shorter than this do not wipe the count


class FaultAlarm(Alarm):
    """Stands until the eyes have been seen for a second on end."""

    def __init__(self, settings: AlertSettings) -> None:
        super().__init__()
        self._fault_s = settings.fault_s
        self._unseen_s = self._unseen_at_s = 0.0

    def push(self, findings: Findings, alerts: list[Alert]) -> None:
        """Take the next block."""
        times_s = findings.signals.time_s
        for index, (step_s, reason) in findings.unseen.items():
            time_s = float(times_s[index])
            self._recover(time_s - step_s)
            self._unseen_s, self._unseen_at_s = self._unseen_s + step_s, time_s
            overdue_s = self._unseen_s - self._fault_s
            if overdue_s >= 0:
                # In a hole between frames, the alarm would not have waited for the next one.
                early_s = overdue_s if step_s > MAX_STEP_S and not self.standing else 0.0
                why = f"eyes unseen for {self._unseen_s - early_s:.0f} s: {reason}"
                self.hold(time_s - early_s, "fault", why, alerts)
        if self._unseen_s and findings.signals.eye.seen_s[-1]:
            self._recover(float(times_s[-1]))

    def _recover(self, time_s: float) -> None:
        if time_s - self._unseen_at_s >= _SEEN_AGAIN_S:
            self.standing, self._unseen_s = None, 0.0
