"""One warning, and the state that each alarm keeps."""

from typing import Literal, NamedTuple

AlertKind = Literal["unresponsive", "sleep", "microsleep", "distracted", "drowsy", "fault"]
"""The most urgent first."""

_REPEAT_S: dict[AlertKind, float] = {"unresponsive": 5, "distracted": 5, "drowsy": 300, "fault": 60}


class Alert(NamedTuple):
    """A row of alerts.csv."""

    time_s: float
    kind: AlertKind
    reason: str
    repeat: int = 0
    """How many times this alert has been given before without a recovery."""


class Alarm:
    """An alert that stands, and is given again, until it is cleared."""

    def __init__(self) -> None:
        self.standing: Alert | None = None

    def hold(self, time_s: float, kind: AlertKind, reason: str, alerts: list[Alert]) -> None:
        """Add an alert to `alerts` if `kind` is new, or has stood long enough to be repeated."""
        before = self.standing
        if before is None or before.kind != kind:
            self.standing = Alert(time_s, kind, reason)
        elif kind in _REPEAT_S and time_s - before.time_s >= _REPEAT_S[kind]:
            self.standing = Alert(time_s, kind, reason, before.repeat + 1)
        else:
            return
        alerts.append(self.standing)
