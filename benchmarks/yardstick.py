"""The yardstick: MediaPipe Face Mesh 0.10.21 with refined landmarks, fed by PyAV.

Each event has the best simple rule known for it. A blink is an eye aspect ratio under 75% of the
clip's median. A microsleep is a second under 0.14, which needs no open eye to compare with and is
seldom reached by a look down. A yawn is a lip ratio over 0.35 for 0.75 s.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.peers import peer_python
from benchmarks.timing import Cost, cost_of
from lidwatch.observation import Flags, Floats
from lidwatch.sources.signal_codes import run_edges

Spans = list[tuple[float, float]]
SHUT_ASPECT_RATIO = 0.14


class Reading(NamedTuple):
    time_s: Floats
    aspect_ratio: Floats
    """Of the eyes; NaN where no face was found."""
    mouth: Floats

    @property
    def eye(self) -> Floats:
        """The aspect ratio over the clip's median."""
        is_seen = np.isfinite(self.aspect_ratio)
        return self.aspect_ratio / np.median(self.aspect_ratio[is_seen] if is_seen.any() else 1)

    def closures(self) -> Spans:
        return _runs(self.time_s, self.eye < 0.75)

    def microsleeps_s(self) -> list[float]:
        """When each alarm would sound."""
        shut = _runs(self.time_s, self.aspect_ratio < SHUT_ASPECT_RATIO)
        return [start + 1 for start, end in shut if end - start >= 1]

    def yawns(self) -> Spans:
        return [
            (start, end)
            for start, end in _runs(self.time_s, self.mouth > 0.35)
            if end - start >= 0.75
        ]


def run_yardstick(videos: Sequence[Path]) -> tuple[list[Reading], Cost]:
    """What the yardstick reads in each video, and the cost of the one process that read them."""
    with tempfile.TemporaryDirectory() as scratch:
        tables = [Path(scratch) / f"{number}.csv" for number in range(len(videos))]
        pairs = [path for pair in zip(videos, tables, strict=True) for path in pair]
        cost = _run(*pairs)
        return [read_ratios(table) for table in tables], cost


def read_ratios(table: Path) -> Reading:
    """A table of times, eye aspect ratios and lip ratios."""
    time_s, eye, mouth = np.genfromtxt(table, delimiter=",", skip_header=1).T
    return Reading(time_s - time_s[0], eye, mouth)


def still_aspect_ratios(pictures: Sequence[Path]) -> Floats:
    """The eye aspect ratio in each picture, or NaN."""
    with tempfile.TemporaryDirectory() as scratch:
        _run("--stills", table := Path(scratch) / "stills.csv", *pictures)
        return read_ratios(table).aspect_ratio


def _run(*arguments: object) -> Cost:
    python = peer_python("mediapipe", "mediapipe==0.10.21", "av>=19.2,<20")
    return cost_of(python, "-I", Path(__file__).with_name("yardstick_process.py"), *arguments)


def _runs(time_s: Floats, is_on: Flags) -> Spans:
    last = len(time_s) - 1
    return [(time_s[first], time_s[min(after, last)]) for first, after in run_edges(is_on)]
