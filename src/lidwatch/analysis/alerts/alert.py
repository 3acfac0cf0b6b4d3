"""One warning, and the state that each alarm keeps."""

from typing import Literal, NamedTuple, get_args

AlertKind = Literal["unresponsive", "sleep", "microsleep", "distracted", "drowsy", "fault"]
"""The most urgent first."""
Cause = Literal["closure", "collapse", "distraction", "drowsiness", "unseen"]
"""Which alarm gave it. The first three can each end in `unresponsive`."""

_REPEAT_S: dict[AlertKind, float] = {"unresponsive": 5, "distracted": 5, "drowsy": 300, "fault": 60}


class Alert(NamedTuple):
    """A row of alerts.csv."""

    time_s: float
    """When it is to sound, in seconds from the recording's first frame."""
    kind: AlertKind
    """`microsleep`, `sleep`, `unresponsive`, `drowsy`, `distracted` or `fault`."""
    reason: str
    """Why it was given, in words."""
    repeat: int = 0
    """How many times this alert has been given before without a recovery."""
    episode: int = 0
    """The number of its `Episode`."""


def urgency(kind: AlertKind) -> int:
    """Greater for the more urgent kind."""
    return -get_args(AlertKind).index(kind)


class Transition(NamedTuple):
    """An alarm gave `alert` for what began at `edge_s`, or was cleared of what ended then."""

    time_s: float
    cause: Cause
    edge_s: float
    alert: Alert | None = None


class Alarm:
    """An alert that stands, and is given again, until it is cleared. It tells `transitions`."""

    def __init__(self, cause: Cause, transitions: list[Transition]) -> None:
        self._cause, self._transitions = cause, transitions
        self.standing: Alert | None = None

    def hold(self, time_s: float, kind: AlertKind, reason: str, since_s: float) -> None:
        """Give an alert if `kind` is new, or has stood long enough to be repeated."""
        before = self.standing
        if before is None or before.kind != kind:
            self.standing = Alert(time_s, kind, reason)
        elif kind in _REPEAT_S and time_s - before.time_s >= _REPEAT_S[kind]:
            self.standing = Alert(time_s, kind, reason, before.repeat + 1)
        else:
            return
        self._transitions.append(Transition(time_s, self._cause, since_s, self.standing))

    def clear(self, time_s: float, until_s: float) -> None:
        """End whatever stands, which lasted until `until_s`."""
        if self.standing:
            self.standing = None
            self._transitions.append(Transition(time_s, self._cause, until_s))
