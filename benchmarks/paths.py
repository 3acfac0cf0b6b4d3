"""Each file command and API call, at one size and at ten times that: `python -m benchmarks.paths`.

Each figure is a whole process, start-up included. The tables are made up, and the video is a looped
clip of a real face. Needs ffmpeg.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed import looped_h264
from benchmarks.timing import LIDWATCH, Cost, cost_of, print_table
from lidwatch.batch.workers import ProcessPool
from lidwatch.models import demo_clip, weights_folder
from lidwatch.output.exports import FORMATS

FPS = 30
PYTHON = (sys.executable, "-c")
REPORT = """
import sys, lidwatch
from lidwatch.output.report import write_report
result = lidwatch.Result(sys.argv[1])
write_report(result.folder, result.summary)
"""
FRAMES = "import sys, lidwatch; r = lidwatch.Result(sys.argv[1]); r.frames, r.events, r.windows"
PLOT = "import sys, lidwatch; lidwatch.Result(sys.argv[1]).plot().to_json()"
STREAM = """
import sys, av, lidwatch, numpy as np
stream, video = lidwatch.Stream(), av.open(sys.argv[1])
decoder = video.streams.video[0].codec_context
decoder.thread_count, decoder.options["skip_loop_filter"] = 1, "noref"  # as `analyze` decodes
for frame in video.decode(video=0):
    luma = frame.planes[0]
    gray = np.frombuffer(luma, np.uint8).reshape(-1, luma.line_size)[:, : frame.width]
    stream.push(gray, frame.time)
"""
INDEX = """
import sys, pathlib
from lidwatch.batch.index import write_index
write_index(pathlib.Path(sys.argv[1]), [])
"""
STUDIO = """
import re, subprocess, sys, urllib.request
command = [sys.executable, "-m", "lidwatch", "studio", sys.argv[1], "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
    root, token = re.search(r"http://\\S+", studio.stdout.readline())[0].split("?")
    for asked in ("pictures?second=", "prefit?time_s="):
        urllib.request.urlopen(f"{root}api/{asked}{sys.argv[2]}&{token}").read()
    studio.kill()
"""
Timed = tuple[str, float, str, Cost]
"""What was run, on how many of what, and its cost."""


def measured(*command: object) -> Cost:
    """Started from a fresh process, as a child inherits the peak memory of its parent."""
    with ProcessPool(1) as pool:
        return pool.submit(cost_of, *command).result()


def made_up_eye(rows: int) -> np.ndarray:
    """A noisy eye that blinks every 4 s, and stays shut for 2 s every 10 minutes."""
    frame = np.arange(rows)
    blinks = np.interp(frame % 120, [60, 63, 65, 71], [1, 0, 0, 1])
    closures = np.interp(frame % 18_000, [9000, 9005, 9065, 9075], [1, 0, 0, 1])
    return np.minimum(blinks, closures) + np.random.default_rng(0).normal(0, 0.02, rows)


def write_signal(path: Path, rows: int) -> Path:
    eye = 10 * made_up_eye(rows)
    columns = {"time_s": np.arange(rows) / FPS, "eye_left": eye, "eye_right": 0.9 * eye}
    pl.DataFrame(columns).write_csv(path, float_precision=4)
    return path


def write_openface(path: Path, rows: int) -> Path:
    """As wide as OpenFace's full output, of which lidwatch reads a few dozen columns."""
    frame, lid_px = np.arange(rows), 2 + 8 * made_up_eye(rows)
    columns = {"frame": frame + 1, "timestamp": frame / FPS, "confidence": 0.98, "success": 1}
    columns |= {f"x_{point}": 10.0 * point for point in range(68)}
    columns |= {f"y_{point}": 300 - lid_px * (point in (37, 38, 43, 44)) for point in range(68)}
    columns |= {f"other_{number}": 123.456 for number in range(714 - len(columns))}
    pl.DataFrame(columns).write_csv(path, float_precision=3)
    return path


def table_paths(rows: int, out: Path) -> Iterator[Timed]:
    table, result = write_signal(out / "signal.csv", rows), out / "results/signal"
    analyze = (*LIDWATCH, "analyze", "--out", result.parent, "--no-report")
    blinks_s = np.arange(60, rows - 20, 120) / FPS
    pl.DataFrame({"start_s": blinks_s, "end_s": blinks_s + 0.3}).write_csv(out / "labels.csv")
    export = (*LIDWATCH, "export", "--out", out / "exports", "--format")
    blocks_s = np.arange(0, rows / FPS, 30.0)
    pl.DataFrame({"onset": blocks_s, "duration": 30, "block": "a"}).write_csv(out / "blocks.csv")
    rescore = (*LIDWATCH, "rescore", result, "--no-report", "--out")
    timing = ("--markers", out / "blocks.csv", "--start-time", "2026-03-01T09:00Z")
    commands = {
        "`analyze`, table": (*analyze, table),
        "`calibrate`, table": (*LIDWATCH, "calibrate", table, "--out", out / "profile.json"),
        "`rescore`": (*rescore, out / "again"),
        "`rescore --markers --start-time`": (*rescore, out / "timed", *timing),
        "`rescore --labels`": (*rescore, out / "labelled", "--labels", out / "labels.csv"),
        "`evaluate`": (*LIDWATCH, "evaluate", result, "--labels", out / "labels.csv"),
        "The report": (*PYTHON, REPORT, result),
        "Data frames": (*PYTHON, FRAMES, result),
        "`Result.plot`": (*PYTHON, PLOT, result),
        **{f"`export`, {kind}": (*export, kind, result) for kind in FORMATS},
    }
    for name, command in commands.items():
        yield name, rows, "rows", measured(*command)
    wide = write_openface(out / "openface.csv", rows // 5)
    yield "`analyze`, OpenFace", rows // 5, "rows", measured(*analyze, wide)


def video_paths(seconds: float, out: Path) -> Iterator[Timed]:
    clip = looped_h264([demo_clip()], (640, 480), seconds, out / "clip.mp4")
    analyze, frames = (*LIDWATCH, "analyze", clip, "--no-report", "--out"), round(seconds * FPS)
    cut = f"-c copy -f segment -segment_time {seconds / 4} -reset_timestamps 1".split()
    (out / "card").mkdir()
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, *cut, out / "card/%d.mp4"], check=True)
    join = (*LIDWATCH, "analyze", out / "card", "--join", "--no-report", "--out", out / "joined")
    turned = ("--rotate", 180, "--region", "80,0,480,480")
    monitor = (*LIDWATCH, "monitor", clip, "--pace", 0, "--no-dashboard")
    commands = {
        "`analyze`, 640×480 video": (*analyze, out / "video"),
        "`analyze`, up to date": (*analyze, out / "video"),
        "`rescore`, video": (
            *LIDWATCH,
            "rescore",
            out / "video",
            "--out",
            out / "again",
            "--no-report",
        ),
        "`analyze --join`": join,
        "`analyze --start`, half way": (*analyze, out / "part", "--start", seconds / 2),
        "`analyze --region --rotate`": (*analyze, out / "turned", *turned),
        "`analyze --tracker aam`": (*analyze, out / "aam", "--tracker", "aam"),
        "`analyze --overlay`": (*analyze, out / "overlay", "--overlay"),
        "`Stream.push`": (*PYTHON, STREAM, clip),
        "`monitor`, a replay": (*monitor, "--mute", "--clips", "--out", out / "box"),
        "`pilot`": (*LIDWATCH, "pilot", out / "box", "--out", out / "pilot"),
        "`train`": (*LIDWATCH, "train", clip, "--out", out / "model.npz"),
        "`studio`, to a pre-fit halfway in": (*PYTHON, STUDIO, clip, int(seconds / 2)),
    }
    for name, command in commands.items():
        yield name, frames, "frames", measured(*command)


def batch_paths(recordings: int, out: Path) -> Iterator[Timed]:
    (out / "many").mkdir()
    for number in range(recordings):
        write_signal(out / f"many/{number}.csv", 60 * FPS)
    analyze = (*LIDWATCH, "analyze", out / "many", "--out", out / "batch", "--no-report")
    rows = (f"p{at // 2},{1 + at % 2},many/{at}.csv\n" for at in range(recordings))
    (out / "sheet.csv").write_text("person,session,recording\n" + "".join(rows))
    sheet = (*LIDWATCH, "analyze", "--no-report", "--sheet", out / "sheet.csv")
    commands = {
        "`analyze --sheet`": (*sheet, "--out", out / "study"),
        "A batch of one-minute tables": analyze,
        "The same, up to date": analyze,
        "The index": (*PYTHON, INDEX, out / "batch"),
    }
    for name, command in commands.items():
        yield name, recordings, "recordings", measured(*command)


def rows(scale: float, scratch: Path) -> Iterator[tuple[object, ...]]:
    for paths, size in ((table_paths, 100_000), (video_paths, 12), (batch_paths, 20)):
        smaller, larger = (
            list(paths(max(2, round(size * scale)) * times, Path(tempfile.mkdtemp(dir=scratch))))
            for times in (1, 10)
        )
        for (_, _, _, small), (name, count, unit, large) in zip(smaller, larger, strict=True):
            yield (
                name,
                f"{count:,} {unit}",
                f"{small.wall_s:.2f} s",
                f"{large.wall_s:.2f} s",
                f"{large.wall_s / small.wall_s:.1f}×",
                "" if unit == "recordings" else f"{count / FPS / large.wall_s:,.0f}×",
                f"{large.peak_mb:.0f} MB",
            )


def start_up() -> Iterator[tuple[str, str]]:
    commands = {
        "Python alone": (*PYTHON, "pass"),
        "`import lidwatch`": (*PYTHON, "import lidwatch"),
        "`lidwatch --help`": (*LIDWATCH, "--help"),
    }
    for name, command in commands.items():
        yield name, f"{min(cost_of(*command).wall_s for _ in range(5)):.3f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size.")
    scale = parser.parse_args().scale
    weights_folder()
    print_table(("Start-up", "Best of five"), start_up())
    with tempfile.TemporaryDirectory() as folder:
        header = ("Path", "Large input", "A tenth", "Large", "Ratio", "Real time", "Peak memory")
        print_table(header, rows(scale, Path(folder)))
