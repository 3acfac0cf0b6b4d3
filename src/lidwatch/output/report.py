"""report.html: one file that opens with no network and shows no face."""

from array import array
from base64 import b64encode
from math import isfinite
from pathlib import Path
from zlib import compress

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.output.pages import render_page
from lidwatch.output.verdict import clock, judge
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files

MAX_POINTS = 1_000_000
"""Past this many frames, each point is the most shut eye and widest mouth of several."""
_LISTED_ALERTS = 200
_UNKNOWN, _STEPS_PER_UNIT = 255, 100
_WINDOW_COLUMNS = ("start_s", "end_s", "perclos", "aecs_s", "coverage", "drowsiness")


def write_report(folder: Path, summary: files.Summary) -> None:
    """Make the report from the folder's tables."""
    alerts = list(files.read_rows(folder / files.ALERTS, Alert))
    events: dict[str, array[float]] = {}
    for event in files.read_rows(folder / files.EVENTS, Event):
        events.setdefault(event.kind, array("d")).extend((event.start_s, event.end_s))
    windows = list(files.read_rows(folder / files.WINDOWS, Window))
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
        alerts=[alert for alert in alerts if not alert.repeat],
        listed_alerts=_LISTED_ALERTS,
        timeline=timeline,
        clock=clock,
    )
    write_atomically(folder / files.REPORT, page)


def _traces(path: Path, frames: int) -> dict[str, str]:
    group = -(-frames // MAX_POINTS)
    steps_ms, eyes, mouths, before_ms = array("I"), array("B"), array("B"), 0
    with path.open(encoding="utf-8") as file:
        next(file)
        for number, line in enumerate(file):
            time_s, eye_cell, _, _, mouth_cell, _ = line.split(",", 5)
            eye = round(float(eye_cell) * _STEPS_PER_UNIT) if eye_cell else _UNKNOWN
            mouth = (
                max(0, min(round(float(mouth_cell) * _STEPS_PER_UNIT), _UNKNOWN - 1))
                if mouth_cell
                else _UNKNOWN
            )
            if number % group:
                eyes[-1] = min(eyes[-1], eye)
                if mouths[-1] == _UNKNOWN or mouths[-1] < mouth < _UNKNOWN:
                    mouths[-1] = mouth
                continue
            time_ms = round(float(time_s) * 1000)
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
