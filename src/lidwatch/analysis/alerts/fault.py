"""The eyes cannot be seen, so nobody is being watched over."""

from collections import deque

from lidwatch.analysis.alerts.alert import Alarm, Transition
from lidwatch.analysis.events import Findings
from lidwatch.observation import MAX_STEP_S
from lidwatch.settings import AlertSettings

_SEEN_AGAIN_S = 1.0  # glimpses shorter than this do not wipe the count
# Eyes that keep coming and going must be seen for longer than that.
_WINDOW_S, _MOST_UNSEEN_SHARE, _STEADILY_SEEN_S = 20.0, 0.6, 5.0


class FaultAlarm(Alarm):
    """Stands until the eyes have been seen for a second on end."""

    def __init__(self, settings: AlertSettings, transitions: list[Transition]) -> None:
        super().__init__("unseen", transitions)
        self._fault_s = settings.fault_s
        self._unseen_s = self._unseen_at_s = 0.0
        self._outages: deque[tuple[float, float]] = deque()
        """The end and the length of each earlier one that is still in the window."""
        self._is_patchy = False

    @property
    def quiet_s(self) -> float:
        """How much longer the eyes may be unseen before anything changes."""
        patchy_s = _MOST_UNSEEN_SHARE * _WINDOW_S - sum(length_s for _, length_s in self._outages)
        return 0.0 if self.standing else min(self._fault_s, patchy_s) - self._unseen_s

    def push(self, findings: Findings) -> None:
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
                self.hold(time_s - early_s, "fault", why, time_s - self._unseen_s)
            elif (
                self._outages
                and (unseen_s := self._unseen_in_window_s(time_s)) >= _MOST_UNSEEN_SHARE * _WINDOW_S
            ):
                self._is_patchy = True
                why = f"eyes unseen for {unseen_s:.0f} s of the last {_WINDOW_S:.0f} s: {reason}"
                self.hold(time_s, "fault", why, time_s - _WINDOW_S)
        if (self._unseen_s or self._outages) and findings.signals.eye.seen_s[-1]:
            self._recover(float(times_s[-1]))

    def _recover(self, time_s: float) -> None:
        seen_s = time_s - self._unseen_at_s
        if seen_s >= _SEEN_AGAIN_S and self._unseen_s:
            self._outages.append((self._unseen_at_s, self._unseen_s))
            self._unseen_s = 0.0
        if seen_s >= _STEADILY_SEEN_S:
            self._outages.clear()
            self._is_patchy = False
        if seen_s >= _SEEN_AGAIN_S and not self._is_patchy:
            self.clear(time_s, self._unseen_at_s)

    def _unseen_in_window_s(self, time_s: float) -> float:
        while self._outages and self._outages[0][0] < time_s - _WINDOW_S:
            self._outages.popleft()
        # An outage that has sounded by itself counts for no more, or the next blink would too.
        return self._unseen_s + sum(min(length_s, self._fault_s) for _, length_s in self._outages)
