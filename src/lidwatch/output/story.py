"""What happened in a recording, in words: each episode, and the trend."""

from collections.abc import Iterable, Sequence
from math import isfinite, isnan
from statistics import fmean
from typing import NamedTuple

from lidwatch.analysis.alerts import Alert, AlertKind, Cause, Episode, urgency
from lidwatch.analysis.measures import Window
from lidwatch.output.verdict import UNSEEN_REASONS
from lidwatch.store.summary import Summary
from lidwatch.wording import timestamp

_TITLES: dict[tuple[Cause, AlertKind], str] = {
    ("closure", "microsleep"): "Microsleep",
    ("closure", "sleep"): "Sleep",
    ("closure", "unresponsive"): "Sleep, unresponsive",
    ("collapse", "unresponsive"): "Collapse",
    ("distraction", "distracted"): "Look away",
    ("distraction", "unresponsive"): "Look away, unresponsive",
    ("drowsiness", "drowsy"): "Drowsy spell",
    ("unseen", "fault"): "Eyes not seen",
}
_STEADY_DROWSINESS = 0.1


class ToldEpisode(NamedTuple):
    """An episode as the report lists it."""

    episode: Episode
    title: str
    end_s: float
    """The recording's end, if it went on until then."""
    detail: str


def tell_episodes(
    episodes: Iterable[Episode], alerts: Sequence[Alert], end_s: float
) -> list[ToldEpisode]:
    """The worst kind first, and of one kind the longest."""
    firsts = {alert.episode: alert for alert in reversed(alerts)}
    told = [
        ToldEpisode(
            episode,
            _TITLES[episode.cause, episode.kind],
            end_s if isnan(episode.end_s) else episode.end_s,
            " ".join(filter(None, (_cause(episode, firsts.get(episode.episode)), _where(episode)))),
        )
        for episode in episodes
    ]
    return sorted(
        told, key=lambda own: (-urgency(own.episode.kind), own.episode.start_s - own.end_s)
    )


def tell_trend(windows: Sequence[Window], summary: Summary) -> str:
    """The first third of the windows that have a score, beside the last."""
    scored = [window for window in windows if isfinite(window.drowsiness)]
    if not (third := len(scored) // 3):
        return "Too little was recorded, or seen, to show a trend."
    (first, first_perclos), (last, last_perclos) = (
        (fmean(own.drowsiness for own in part), fmean(own.perclos for own in part))
        for part in (scored[:third], scored[-third:])
    )
    course = "rose" if last > first else "fell"
    course = "stayed level" if abs(last - first) < _STEADY_DROWSINESS else course
    worst = max(scored, key=lambda window: window.drowsiness)
    text = (
        f"Drowsiness {course}: {first:.2f} in the first third, and {last:.2f} in the last. "
        f"PERCLOS went from {first_perclos:.1%} to {last_perclos:.1%}."
    )
    if worst.drowsiness > summary.settings.alerts.awake_level and worst.drowsiness_cues:
        text += (
            f" The worst window ended at {timestamp(worst.end_s)}, with {worst.drowsiness_cues}."
        )
    return text


def _cause(episode: Episode, first: Alert | None) -> str:
    if first is None:
        return ""
    given = f"The first alert was at {timestamp(first.time_s)}."
    what, _, why = first.reason.partition(": ")
    if episode.cause == "unseen" and why in UNSEEN_REASONS:
        return f"{UNSEEN_REASONS[why].capitalize()}. {given}"
    if episode.cause == "drowsiness":
        return f"{what.capitalize()}{why and ', from '}{why}."
    if episode.cause == "collapse":
        return f"The head dropped out of sight. {given}"
    return f"Many short looks. {given}" if "of the last" in what else given


def _where(episode: Episode) -> str:
    speed = f"At {episode.speed_kmh:.0f} km/h." if isfinite(episode.speed_kmh) else ""
    return " ".join(filter(None, (speed, episode.driver and f"Driver: {episode.driver}.")))
