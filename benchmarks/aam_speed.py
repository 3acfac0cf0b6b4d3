"""The AAM tracker's frames per CPU-second: `python -m benchmarks.aam_speed [DATA]`. Needs ffmpeg.

Each figure is a whole process, start-up and result files included.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import lidwatch
from benchmarks.speed import looped_h264
from benchmarks.timing import LIDWATCH, cost_of, print_table
from benchmarks.yardstick import run_yardstick
from lidwatch.models import demo_clip
from lidwatch.training import train


def rows(options: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, ...]]:
    footage = [("Talking Face", [demo_clip()], (320, 340))]
    if options.data:
        drivers = sorted(options.data.glob("yawdd/*.avi"))
        footage += [("YawDD, five drivers", drivers, (640, 480))]
    model, no_weights = scratch / "model.npz", Path(tempfile.mkdtemp(dir=scratch))
    for name, sources, size in footage:
        clip = looped_h264(sources, size, options.seconds, scratch / "clip.mp4")
        train([clip], model)
        outs = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(2)]
        analyze = (*LIDWATCH, "analyze", clip, "--tracker", "aam", "--no-report", "--out")
        with patch.dict(os.environ, LIDWATCH_MODELS=str(no_weights)):
            trained = cost_of(*analyze, outs[0], "--model", model)
        costs = trained, cost_of(*analyze, outs[1]), run_yardstick([clip])[1]
        totals = [lidwatch.Result(out / clip.stem).summary.totals for out in outs]
        yield (
            f"{name}, {size[0]}×{size[1]}",
            *(f"{totals[0].frames / cost.cpu_s:.0f}" for cost in costs),
            f"{min(own.coverage for own in totals):.0%}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seconds", type=float, default=180)
    header = ("H.264 at 30 fps", "Trained, no weights", "With enrolment", "Yardstick", "Eyes seen")
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(parser.parse_args(), Path(folder)))
