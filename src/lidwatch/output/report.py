"""report.html: one file that opens with no network and shows no face."""

from array import array
from base64 import b64encode
from math import isfinite
from pathlib import Path
from zlib import compress

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.events import Event
from lidwatch.analysis.measures import Window
from lidwatch.output.methods import methods_text
from lidwatch.output.pages import render_page
from lidwatch.output.story import tell_episodes, tell_trend
from lidwatch.output.verdict import judge
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.summary import Summary
from lidwatch.store.tables import read_columns, read_episodes, read_rows
from lidwatch.wording import clock, timestamp

MAX_POINTS = 1_000_000
"""Past this many frames, each point is the most shut eye and widest mouth of several."""
_UNKNOWN, _STEPS_PER_UNIT = 255, 100
_WINDOW_COLUMNS = ("start_s", "end_s", "perclos", "aecs_s", "coverage", "drowsiness")


def write_report(folder: Path, summary: Summary) -> None:
    """Make the report from the folder's tables."""
    alerts = list(read_rows(folder / files.ALERTS, Alert))
    events: dict[str, array[float]] = {}
    for event in read_rows(folder / files.EVENTS, Event):
        events.setdefault(event.kind, array("d")).extend((event.start_s, event.end_s))
    windows = list(read_rows(folder / files.WINDOWS, Window))
    episodes = tell_episodes(read_episodes(folder), alerts, summary.totals.end_s)
    timeline = {
        "frames": _traces(folder / files.FRAMES, summary.totals.frames),
        "events": {kind: _packed(times) for kind, times in events.items()},
        "episodes": [
            (own.episode.start_s, own.end_s, own.episode.kind, own.title) for own in episodes
        ],
        "windows": {
            name: [
                value if isfinite(value := getattr(window, name)) else None for window in windows
            ]
            for name in _WINDOW_COLUMNS
        },
        "shutLevel": summary.settings.events.shut_level,
        "drowsyLevel": summary.settings.alerts.drowsy_level,
    }
    page = render_page(
        "lidwatch.output",
        "report.html",
        summary=summary,
        verdict=judge(summary),
        episodes=episodes,
        trend=tell_trend(windows, summary),
        blocks=_blocks(folder) if summary.study.markers else [],
        methods=methods_text([summary]),
        timeline=timeline,
        isfinite=isfinite,
        clock=clock,
        timestamp=timestamp,
    )
    write_atomically(folder / files.REPORT, page)


def _blocks(folder: Path) -> list[dict[str, float]]:
    columns = dict.fromkeys((*_WINDOW_COLUMNS, "blinks_per_min"), float)
    rows = read_columns(folder / files.BLOCKS, columns)
    return [dict(zip(columns, row, strict=True)) for row in rows]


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
