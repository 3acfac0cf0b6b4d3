"""Two workers against one: `python -m benchmarks.batch [DATA]`. Needs ffmpeg and two idle cores.

Each figure is the wall time of a whole command, and the best of its runs, which take turns. With
DATA the footage is a YawDD driver, and otherwise Talking Face.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from itertools import product
from math import inf
from pathlib import Path

from benchmarks.speed import looped_h264
from benchmarks.timing import LIDWATCH, cost_of, print_table
from lidwatch.models import demo_clip, weights_folder

FILES = 4


def wall_s(source: Path, out: Path, *options: object) -> float:
    return cost_of(*LIDWATCH, "analyze", source, "--out", out, "--no-report", *options).wall_s


def tables(out: Path) -> dict[Path, bytes]:
    return {path.relative_to(out): path.read_bytes() for path in out.glob("*/*.csv")}


def on_dask_s(source: Path, out: Path) -> float:
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        return wall_s(source, out, "--scheduler", cluster.scheduler_address)


def rows(footage: Path, minutes: float, runs: int, scratch: Path) -> Iterator[tuple[str, ...]]:
    long = looped_h264([footage], (640, 480), 60 * minutes, scratch / "long.mp4")
    short = looped_h264([footage], (640, 480), 60 * minutes / FILES, scratch / "short.mp4")
    (scratch / "many").mkdir()
    for number in range(FILES):
        shutil.copy(short, scratch / f"many/{number}.mp4")
    ways = {
        "`--jobs 1`": wall_s,
        "`--jobs 2`": lambda source, out: wall_s(source, out, "--jobs", 2),
        "Dask, two workers": on_dask_s,
    }
    for name, source in ((f"{FILES} files", scratch / "many"), ("One file", long)):
        best_s, made = dict.fromkeys(ways, inf), {}
        for _, (how, run) in product(range(runs), ways.items()):
            out = Path(tempfile.mkdtemp(dir=scratch))
            best_s[how], made[how] = min(best_s[how], run(source, out)), tables(out)
        alone, *shared = ways
        yield name, alone, f"{best_s[alone]:.1f} s", "", ""
        for how in shared:
            verdict = "identical" if made[how] == made[alone] else "different"
            yield name, how, f"{best_s[how]:.1f} s", f"{best_s[alone] / best_s[how]:.2f}×", verdict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--minutes", type=float, default=20, help="Of video, in each case.")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    weights_folder()
    clip = options.data / "yawdd/17-MaleNoGlasses-Yawning.avi" if options.data else demo_clip()
    with tempfile.TemporaryDirectory() as folder:
        header = (f"{options.minutes:g} minutes, 640×480", "Run", "Time", "Throughput", "Tables")
        print_table(header, rows(clip, options.minutes, options.runs, Path(folder)))
