"""Eyeblink8's .tag files, which label blinks by frame number."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.truth import Truth
from lidwatch.observation import Floats
from lidwatch.output.result import Result
from lidwatch.sources.video import VideoFile
from lidwatch.storage import read_table_text

_MAX_FILE_BYTES = 200_000_000
_ROW = re.compile(r"\s*(\d{1,9})\s*:\s*(-?\d{1,9})\s*(:|$)")
_NO_BLINK = -1
_MIN_FIELD_RATE = 48  # from here on, a result's rows may be the two fields of interlaced frames


def read_tag(path: Path, result: Result) -> Truth:
    """The blinks of `path`, on the clock of `result`. Frames past its end are left out."""
    frame_times_s = _frame_times_s(path, result)
    blinks: dict[int, list[float]] = defaultdict(list)
    for frame, blink in _rows(path):
        if frame < len(frame_times_s):
            blinks[blink].append(float(frame_times_s[frame]))
    if not blinks:
        raise LidwatchError(f"{path}: it labels no frame of the recording. Give its own .tag.")
    spans = {blink: (min(times_s), max(times_s)) for blink, times_s in blinks.items()}
    starts_s, ends_s = zip(*spans.values(), strict=True)
    spans.pop(_NO_BLINK, None)
    return Truth({"blink": sorted(spans.values())}, (min(starts_s), max(ends_s)))


def _rows(path: Path) -> list[tuple[int, int]]:
    """Each labelled frame's number and blink."""
    lines = [line.strip().lower() for line in read_table_text(path, _MAX_FILE_BYTES).splitlines()]
    if "#start" not in lines:
        raise LidwatchError(f"{path}: it has no #start line. Give a .tag file as Eyeblink8's.")
    rows, first = [], lines.index("#start") + 1
    for number, line in enumerate(lines[first:], first + 1):
        if found := _ROW.match(line):
            rows.append((int(found[1]), int(found[2])))
        elif line and not line.startswith("#"):
            raise LidwatchError(
                f"{path}, line {number}: it does not start with frame:blink. Mend or delete it."
            )
    return rows


def _frame_times_s(path: Path, result: Result) -> Floats:
    source = result.summary.input
    is_video = source.codec not in ("table", "images")
    video = path.with_name(Path(source.name).name)
    if is_video and video.is_file():
        return _packet_times_s(video)
    time_s = result.frames["time_s"].to_numpy()
    steps_s = np.diff(time_s)
    is_uneven = len(steps_s) and not 1 / _MIN_FIELD_RATE < steps_s.max() < 1.5 * steps_s.min()
    if source.start_s or (is_video and is_uneven):
        raise LidwatchError(
            f"{path}: the result's rows may not be the frames that it numbers. "
            f"Put {source.name} beside it."
        )
    return time_s


def _packet_times_s(video: Path) -> Floats:
    """Tags number the packets that are not empty, even those that only repeat a picture."""
    file = VideoFile(video)
    with file.open() as container:
        is_avi = container.format.name == "avi"
        stamps_s = [
            float(stamp * packet.time_base)
            for packet in container.demux(file.stream_in(container))
            if packet.size
            and not packet.is_discard
            and (stamp := packet.dts if is_avi else packet.pts) is not None
        ]
    return np.asarray(np.sort(stamps_s) - min(stamps_s, default=0))
