"""The labelled public recordings that the benchmarks score, found in the DATA folder."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.yardstick import Spans
from lidwatch.observation import Flags, Floats
from lidwatch.sources.signal_codes import run_edges
from tools.faces import read_rows

# Their two labelled yawns look like laughs, so they count neither way.
DOUBTFUL_YAWNS = "10-FemaleNoGlasses-Yawning"
_DASH_YAWN_S = (2.6, 6.0)  # model-labelled
SUNGLASSES, _SUNGLASSES_YAWNS_S = "11-FemaleSunglasses", [11.5, 25.5, 44.0]  # model-labelled
_YAWDD_FPS = 29.97


class ZjuClip(NamedTuple):
    path: Path
    person: str
    has_glasses: bool
    blinks: Spans
    time_s: Floats
    """The labelled frames' times; nothing outside them is scored."""
    is_shut: Flags
    is_in_blink: Flags


def zju_clips(data: Path) -> list[ZjuClip]:
    blinks, frames = read_rows(data / "zju/blinks.csv"), read_rows(data / "zju/frames.csv")
    clips = []
    for path in sorted(data.glob("zju/*.avi")):
        rows = [
            row
            for row in frames
            if (row["clip"], row["annotated"], row["is_repeat"]) == (path.stem, "1", "0")
        ]
        clips.append(
            ZjuClip(
                path,
                path.stem[:7],
                b"#glasses: YES" in path.with_suffix(".tag").read_bytes(),
                [
                    (float(row["start_s"]), float(row["end_s"]))
                    for row in blinks
                    if row["clip"] == path.stem
                ],
                np.array([float(row["time_s"]) for row in rows]),
                np.array([row["left_closed"] == row["right_closed"] == "1" for row in rows]),
                np.array([row["blink_id"] != "-1" for row in rows]),
            )
        )
    return clips


def labelled_spans(time_s: Floats, labels: Floats) -> Spans:
    """Each run of labels other than 0."""
    return [(time_s[first], time_s[after - 1]) for first, after in run_edges(labels != 0)]


def yawdd_clips(data: Path) -> dict[Path, Spans]:
    """Each clip's yawns."""
    clips = {data / "yawdd/dash_male_crop.mp4": [_DASH_YAWN_S]}
    for path in sorted(data.glob("yawdd/*.avi")):
        levels = np.loadtxt(path.with_suffix(".csv"), skiprows=1)
        clips[path] = labelled_spans(np.arange(len(levels)) / _YAWDD_FPS, levels)
    return clips


def drives(data: Path) -> dict[Path, Spans]:
    """Every real drive, with its yawns. All the drivers are awake."""
    middles_s = defaultdict(list, {data / f"yawdd/{SUNGLASSES}.mp4": _SUNGLASSES_YAWNS_S})
    for row in read_rows(data / "nitymed/yawns.csv"):
        middles_s[data / f"nitymed/{row['clip']}.mp4"].append(float(row["middle_s"]))
    spans = {path: [(at_s - 1, at_s + 1) for at_s in own] for path, own in middles_s.items()}
    return yawdd_clips(data) | spans


def eyeblink8_tables(data: Path) -> dict[Path, Spans]:
    """Each table of eye aspect ratios, with its blinks."""
    tables = {}
    for path in sorted(data.glob("eyeblink8/*.csv")):
        rows = np.array([(float(row["time_s"]), row["label"] != "0") for row in read_rows(path)])
        tables[path] = labelled_spans(*rows.T)
    return tables
