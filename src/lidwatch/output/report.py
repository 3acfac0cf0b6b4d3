"""report.html: one file that opens with no network and shows no face."""

from array import array
from base64 import b64encode
from math import inf, isfinite
from pathlib import Path
from zlib import compress

from lidwatch.analysis.alerts import Alert, Episode, urgency
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.output.pages import render_page
from lidwatch.output.verdict import judge
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.summary import Summary
from lidwatch.store.tables import read_columns, read_episodes, read_rows
from lidwatch.wording import clock

MAX_POINTS = 1_000_000
"""Past this many frames, each point is the most shut eye and widest mouth of several."""
_LISTED_EPISODES = 200
_UNKNOWN, _STEPS_PER_UNIT = 255, 100
_WINDOW_COLUMNS = ("start_s", "end_s", "perclos", "aecs_s", "coverage", "drowsiness")


def write_report(folder: Path, summary: Summary) -> None:
    """Make the report from the folder's tables."""
    alerts = list(read_rows(folder / files.ALERTS, Alert))
    events: dict[str, array[float]] = {}
    for event in read_rows(folder / files.EVENTS, Event):
        events.setdefault(event.kind, array("d")).extend((event.start_s, event.end_s))
    windows = list(read_rows(folder / files.WINDOWS, Window))
    timeline = {
        "frames": _traces(folder / files.FRAMES, summary.totals.frames),
        "events": {kind: _packed(times) for kind, times in events.items()},
        "alerts": [(alert.time_s, alert.kind, alert.reason) for alert in alerts],
        "windows": {
            name: [
                value if isfinite(value := getattr(window, name)) else None for window in windows
            ]
            for name in _WINDOW_COLUMNS
        },
        "shutLevel": summary.settings.events.shut_level,
    }
    page = render_page(
        "lidwatch.output",
        "report.html",
        summary=summary,
        verdict=judge(summary),
        episodes=sorted(read_episodes(folder), key=_gravity, reverse=True),
        reasons=_first_reasons(alerts),
        isfinite=isfinite,
        listed_episodes=_LISTED_EPISODES,
        timeline=timeline,
        clock=clock,
    )
    write_atomically(folder / files.REPORT, page)


def _gravity(episode: Episode) -> tuple[int, float]:
    length_s = episode.end_s - episode.start_s
    return urgency(episode.kind), length_s if isfinite(length_s) else inf


def _first_reasons(alerts: list[Alert]) -> dict[tuple[int, str], str]:
    """Why each episode first came to each kind."""
    return {(alert.episode, alert.kind): alert.reason for alert in reversed(alerts)}


def _traces(path: Path, frames: int) -> dict[str, str]:
    group = -(-frames // MAX_POINTS)
    steps_ms, eyes, mouths, before_ms = array("I"), array("B"), array("B"), 0
    columns = dict.fromkeys(("time_s", "eye_openness", "mouth_openness"), float)
    for number, (time_s, openness, gap) in enumerate(read_columns(path, columns)):
        eye = round(openness * _STEPS_PER_UNIT) if isfinite(openness) else _UNKNOWN
        mouth = (
            max(0, min(round(gap * _STEPS_PER_UNIT), _UNKNOWN - 1)) if isfinite(gap) else _UNKNOWN
        )
        if number % group:
            eyes[-1] = min(eyes[-1], eye)
            if mouths[-1] == _UNKNOWN or mouths[-1] < mouth < _UNKNOWN:
                mouths[-1] = mouth
            continue
        time_ms = round(time_s * 1000)
        steps_ms.append(time_ms - before_ms)
        eyes.append(eye)
        mouths.append(mouth)
        before_ms = time_ms
    return {
        "stepsMs": _packed(steps_ms),
        "eye": _packed(eyes),
        "mouth": _packed(mouths),
        "group": str(group),
    }


def _packed(values: "array[int] | array[float]") -> str:
    return b64encode(compress(values, 1)).decode()
