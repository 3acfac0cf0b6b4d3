"""The warning policy: a state machine over time that knows no device and never sees the future."""

from lidwatch.analysis.alerts.alert import Alert, AlertKind
from lidwatch.analysis.alerts.policy import AlertPolicy, Vehicle

__all__ = ["Alert", "AlertKind", "AlertPolicy", "Vehicle"]
