"""The warning policy: a state machine over time that knows no device and never sees the future."""

from lidwatch.analysis.alerts.alert import Alert, AlertKind, Cause, urgency
from lidwatch.analysis.alerts.episodes import Episode
from lidwatch.analysis.alerts.policy import AlertPolicy
from lidwatch.analysis.vehicle import Vehicle

__all__ = ["Alert", "AlertKind", "AlertPolicy", "Cause", "Episode", "Vehicle", "urgency"]
