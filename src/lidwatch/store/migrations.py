"""What results from 0.1.0 lack: their alerts belong to no episodes."""

from collections import Counter
from collections.abc import Iterable

from lidwatch.analysis.alerts import Alert, AlertKind, Cause, Episode, urgency

# Then only a closure could end in `unresponsive`.
_CAUSES: dict[AlertKind, Cause] = {
    "unresponsive": "closure",
    "sleep": "closure",
    "microsleep": "closure",
    "distracted": "distraction",
    "drowsy": "drowsiness",
    "fault": "unseen",
}


def episodes_of(alerts: Iterable[Alert]) -> list[Episode]:
    """Each lasts from an alert to its last repeat or escalation, as no more is known."""
    episodes: list[Episode] = []
    latest: dict[Cause, Episode] = {}
    for time_s, kind, _, repeat, _ in alerts:
        cause = _CAUSES[kind]
        before = latest.get(cause)
        if before and (repeat or urgency(kind) > urgency(before.kind)):
            latest[cause] = episodes[before.episode - 1] = before._replace(end_s=time_s, kind=kind)
        else:
            latest[cause] = Episode(len(episodes) + 1, time_s, time_s, kind, cause)
            episodes.append(latest[cause])
    return episodes


def count_episodes(alert_counts: object) -> dict[Cause, dict[AlertKind, int]]:
    """From the counts of alerts. A closure gave each lesser kind before a worse one."""
    stored = alert_counts if isinstance(alert_counts, dict) else {}
    counts = Counter({kind: count for kind, count in stored.items() if isinstance(count, int)})
    episodes: dict[Cause, dict[AlertKind, int]] = {}
    escalated = Counter[Cause]()
    for kind, cause in _CAUSES.items():
        if counts[kind] > escalated[cause]:
            episodes.setdefault(cause, {})[kind] = counts[kind] - escalated[cause]
            escalated[cause] = counts[kind]
    return episodes
