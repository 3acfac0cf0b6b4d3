"""What it takes for an episode to be true."""

from lidwatch.analysis.alerts import AlertKind, Cause
from lidwatch.settings import AlertSettings

_BY_CAUSE: dict[Cause, tuple[str, str]] = {
    "closure": (
        "The driver's eyes really were shut for {shut}.",
        "The eyes were open, lowered to look down, narrowed in a laugh or against the sun, or "
        "shut only for a blink; or the face was not the driver's.",
    ),
    "collapse": (
        "The driver's head dropped, as in a slump or a faint, and did not come back up.",
        "The driver was awake and in control, and only moved out of the picture.",
    ),
    "distraction": (
        "The driver really was looking away from the road, {away}.",
        "The driver was watching the road, a mirror or a junction as the driving required.",
    ),
    "drowsiness": (
        "The driver looks drowsy, with heavy lids, slow or long blinks, yawns or nods.",
        "The driver looks alert.",
    ),
    "unseen": (
        "The driver's eyes really could not be seen: the camera failed or was covered, or the "
        "eyes were hidden or out of the picture.",
        "The eyes are plain to see in the picture.",
    ),
}
_SHUT: dict[AlertKind, str] = {
    "microsleep": "longer than a blink, about {alerts.microsleep_s:g} s or more",
    "sleep": "about {alerts.sleep_s:g} s or more",
    "unresponsive": "about {alerts.unresponsive_s:g} s or more",
}


def meaning_of(kind: AlertKind, cause: Cause, alerts: AlertSettings) -> tuple[str, str]:
    """When such an episode is true and when it is false, with the box's own thresholds."""
    true, false = _BY_CAUSE[cause]
    away = f"for about {alerts.long_glance_s:g} s or more, or in many short glances"
    if kind == "unresponsive":
        away = "and went on doing so for some seconds after the alert"
    return true.format(shut=_SHUT.get(kind, "").format(alerts=alerts), away=away), false
