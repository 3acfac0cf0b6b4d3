"""Events and alerts as ASAM OpenLABEL 1.0, with the DMD dataset's types where it has them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from lidwatch import __version__
from lidwatch.observation import Flags, Floats
from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.result import Result

_TYPES = {
    "blink": "blinks/blinking",
    "long_closure": "eyes_state/close",
    "unseen": "eyes_state/undefined",
    "yawn": "yawning/yawning",
    "look_away": "gaze_on_road/not_looking_road",
    "nod": "head/nodding",
}


def write_openlabel(result: Result, to: ExportFolder) -> None:
    """Each event is an action, and each alert an event. Frames count the rows of frames.csv."""
    time_s = result.frames["time_s"].to_numpy()
    is_unseen = result.frames["eye_openness"].is_null().to_numpy()
    elements: dict[str, dict[str, Any]] = {"action": {}, "event": {}}
    pointers: dict[int, dict[str, dict[str, object]]] = {}

    def add(family: str, kind: str, numbers: range, row: Mapping[str, object]) -> None:
        uid = str(len(elements[family]))
        elements[family][uid] = {
            "name": f"{row['kind']}_{uid}",
            "type": kind,
            "frame_intervals": [_interval(numbers)],
            f"{family}_data": _data(row),
        }
        for number in numbers if to.has_frames else ():
            pointers.setdefault(number, {}).setdefault(f"{family}s", {})[uid] = {}

    for event in result.events.iter_rows(named=True):
        if numbers := _frames_of(event, time_s, is_unseen):
            add("action", _TYPES.get(event["kind"], event["kind"]), numbers, event)
    for alert in result.alerts.iter_rows(named=True):
        number = min(int(np.searchsorted(time_s, alert["time_s"])), len(time_s) - 1)
        add("event", f"alert/{alert['kind']}", range(number, number + 1), alert)
    source = result.summary.input
    content = {
        "metadata": {
            "schema_version": "1.0.0",
            "annotator": f"lidwatch {__version__}",
            "name": to.stem,
            "tagged_file": source.name,
        },
        "streams": {
            "face_camera": {"type": "camera" if source.is_video else "other", "uri": source.name}
        },
        "frame_intervals": [_interval(range(len(time_s)))],
        "actions": elements["action"],
        "events": elements["event"],
    }
    with (
        to.file(f"{to.stem}.openlabel.json") as scratch,
        scratch.open("w", encoding="ascii") as file,
    ):
        # The frames are written one by one, as hours of them would fill a gigabyte as objects.
        file.write(f'{{"openlabel": {json.dumps(content)[:-1]}, "frames": {{')
        for number, at_s in enumerate(time_s.tolist() if to.has_frames else ()):
            rest = f", {json.dumps(pointers[number])[1:]}" if number in pointers else "}"
            frame = f'{{"frame_properties": {{"timestamp": {at_s}}}{rest}'
            file.write(f'{"," * bool(number)}\n"{number}": {frame}')
        file.write("}}}\n")


def _frames_of(event: Mapping[str, Any], time_s: Floats, is_unseen: Flags) -> range:
    first = int(np.searchsorted(time_s, event["start_s"], "left"))
    stop = int(np.searchsorted(time_s, event["end_s"], "right"))
    if event["kind"] != "unseen":
        return range(first, stop) or range(max(first - 1, 0), max(first, 1))
    # Its ends may be frames that were seen, and a hole in the video has no frames at all.
    unseen = first + np.flatnonzero(is_unseen[first:stop])
    return range(unseen[0], unseen[-1] + 1) if len(unseen) else range(0)


def _interval(numbers: range) -> dict[str, int]:
    return {"frame_start": numbers.start, "frame_end": numbers.stop - 1}


def _data(row: Mapping[str, object]) -> dict[str, list[object]]:
    data: dict[str, list[object]] = {}
    for name, value in row.items():
        if value is not None:
            kind = "text" if isinstance(value, str) else "num"
            data.setdefault(kind, []).append({"name": name, "val": value})
    return data
