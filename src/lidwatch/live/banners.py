"""What the dashboard says first."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lidwatch.analysis.alerts import Alert, urgency
from lidwatch.live.health import Stopper
from lidwatch.live.messages import Message
from lidwatch.live.status import MEANINGS
from lidwatch.live.words import sentence
from lidwatch.settings import MonitorSettings


class Banner(NamedTuple):
    """One box at the top of the page."""

    level: Literal["stopper", "danger", "warning", "unknown", "clear"]
    headline: str
    detail: str


def banners_of(
    stoppers: Sequence[Stopper],
    standing: list[Alert],
    status: Message | None,
    live: MonitorSettings,
) -> list[Banner]:
    """Whatever stops the alarm, and then the worst alert. All is well only without both."""
    banners = [
        Banner("stopper", headline, f"{detail} A sleeping driver would not be woken.")
        for headline, detail in stoppers
    ]
    state = status["state"] if status else None
    if state in ("unseen", "parked") and not banners:
        banners.append(Banner("unknown", state.capitalize(), MEANINGS[state]))
    if alert := next((each for each in standing if each.kind != "fault"), None):
        is_danger = urgency(alert.kind) >= urgency("microsleep")
        banners.append(
            Banner("danger" if is_danger else "warning", alert.kind.upper(), sentence(alert.reason))
        )
    if state in ("learning", "watching") and not banners:
        banners.append(Banner("clear", state.capitalize(), MEANINGS[state]))
    if live.mute and live.hook is None and not stoppers:
        banners.insert(
            0, Banner("warning", "Muted", "The driver hears no alarm from this monitor.")
        )
    return banners or [Banner("unknown", "Unknown", "The driver's state is not known yet.")]
