"""Real drives by awake people, beside the yardstick: `python -m benchmarks.drives DATA`.

Every alert but `drowsy` and `fault` is false here, and so is every change of driver. With
`--encodings`, each clip is also encoded in other ways, which must not change the outcome.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import lidwatch
from benchmarks import datasets
from benchmarks.scenarios.film import spans
from benchmarks.timing import print_table
from benchmarks.yardstick import Spans, run_yardstick
from lidwatch.evaluation import match_spans

_CLOSURE_ALARMS = {"microsleep", "sleep", "unresponsive"}
# CRF, height and frames a second. Each factor's two ends meet each end of the others.
_ENCODINGS = ((18, 480, 15), (18, 720, 30), (32, 480, 30), (32, 720, 15))
_HEADINGS = {
    "yawns": "Yawns",
    "found": "Found",
    "false": "False",
    "closure": "Closure alarms",
    "distracted": "`distracted`",
    "changes": "Changes of driver",
    "drowsy": "`drowsy`",
    "fault": "`fault`",
}
_COLUMNS = tuple(_HEADINGS)


def yawn_counts(path: Path, found: Spans, truth: Spans) -> Counter:
    if path.stem == datasets.DOUBTFUL_YAWNS:
        return Counter()
    hits = len(match_spans(found, truth))
    return Counter(yawns=len(truth), found=hits, false=len(found) - hits)


def counts_of(path: Path, result: lidwatch.Result, truth: Spans) -> Counter:
    kinds = result.alerts.filter(repeat=0)["kind"]
    counts = Counter("closure" if kind in _CLOSURE_ALARMS else kind for kind in kinds)
    counts["changes"] = len(result.summary.profile) - 1
    return counts + yawn_counts(path, spans(result, "yawn"), truth)


def drive_rows(data: Path) -> Iterator[tuple]:
    clips = datasets.drives(data)
    readings = dict(zip(clips, run_yardstick(list(clips))[0], strict=True))
    for folder in ("nitymed", "yawdd"):
        own = {path: truth for path, truth in clips.items() if path.parent.name == folder}
        for tracker in ("neural", "aam"):
            settings, total = (
                lidwatch.load_settings(overrides={"tracking.tracker": tracker}),
                Counter(),
            )
            for path, truth in own.items():
                total += counts_of(path, lidwatch.analyze(path, settings=settings), truth)
            yield folder, tracker, *(total[column] for column in _COLUMNS)
        total = Counter()
        for path, truth in own.items():
            total += yawn_counts(path, readings[path].yawns(), truth)
            total["closure"] += len(readings[path].microsleeps_s())
        yield folder, "yardstick", *(total[column] for column in _COLUMNS[:4]), *[""] * 4


def encoding_rows(data: Path) -> Iterator[tuple]:
    clips = datasets.drives(data) | {data / "incluit/long_closure.mp4": []}

    def outcome(path: Path) -> tuple[int, list[str]]:
        result = lidwatch.analyze(path)
        alarms = [kind for kind in result.alerts["kind"] if kind in _CLOSURE_ALARMS]
        return len(spans(result, "yawn")), alarms

    clips.pop(data / f"yawdd/{datasets.DOUBTFUL_YAWNS}.avi")
    expected = {path: outcome(path) for path in clips}
    with tempfile.TemporaryDirectory() as scratch:
        for crf, height_px, fps in _ENCODINGS:
            copy, differing = Path(scratch) / "copy.mp4", []
            for path in clips:
                options = f"-vf fps={fps},scale=-2:{height_px} -crf {crf} -preset veryfast -an"
                command = ["ffmpeg", "-v", "error", "-y", "-i", path, *options.split(), copy]
                subprocess.run(command, check=True)
                if (own := outcome(copy)) != expected[path]:
                    differing.append(f"{path.stem} {own}")
            same = f"{len(clips) - len(differing)} of {len(clips)}"
            yield f"CRF {crf}, {height_px}p, {fps} fps", same, ", ".join(differing)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encodings", action="store_true")
    options = parser.parse_args()
    if options.encodings:
        print_table(("Encoding", "Same yawns and alarms", "Others"), encoding_rows(options.data))
    else:
        print_table(("Set", "Tracker", *_HEADINGS.values()), drive_rows(options.data))
