"""Whether the alarm works, and what stops it, in plain words."""

from collections.abc import Mapping
from typing import NamedTuple

from lidwatch.analysis.alerts import Alert
from lidwatch.live.words import plain_reason, sentence
from lidwatch.settings import MonitorSettings


class Stopper(NamedTuple):
    """Something that would keep a sleeping driver from being woken."""

    headline: str
    detail: str


STARTING = Stopper("Starting", "The monitor is waiting for its first picture.")
STOPPED = Stopper("Stopped", "The monitor has been stopped.")
HUNG = Stopper("The monitor has hung", "It no longer looks at the picture. Restart it.")


def stoppers_of(
    has_picture: bool, standing: list[Alert], problems: Mapping[str, str], live: MonitorSettings
) -> list[Stopper]:
    """Whatever keeps the driver from being seen, and then whatever keeps them from being told."""
    faults = [alert for alert in standing if alert.kind == "fault"]
    stoppers = []
    if "picture" in problems:
        stoppers.append(Stopper("The camera shows nothing", sentence(problems["picture"])))
    elif not has_picture:
        why = problems.get("camera", "No new pictures come from the camera.")
        stoppers.append(Stopper("No picture", why))
    elif faults:
        why = sentence(plain_reason(faults[0].reason).rpartition(": ")[2])
        stoppers.append(Stopper("The eyes cannot be seen", why))
    # With --mute and no hook, the alarm is whatever reads the messages, which cannot be judged.
    ways = {"sound": not live.mute, "hook": live.hook is not None}
    failures = [problems.get(part) for part, is_used in ways.items() if is_used]
    if failures and all(failures):
        why = " ".join(
            sentence(f"the {part} fails: {problems[part]}") for part in ways if ways[part]
        )
        stoppers.append(Stopper("The alarm cannot be heard", why))
    return stoppers
