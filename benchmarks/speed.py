"""Frames per CPU-second beside the yardstick: `python -m benchmarks.speed [DATA]`. Needs ffmpeg.

Each figure is a whole process, start-up and result files included, and the best of its runs.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import lidwatch
from benchmarks.timing import LIDWATCH, cost_of, print_table
from benchmarks.yardstick import run_yardstick
from lidwatch.models import demo_clip, weights_folder

SIZES = {"640×480": (640, 480), "1280×720": (1280, 720), "1920×1080": (1920, 1080)}
DECODE_ONLY = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_count = 1
    for frame in container.decode(video=0): pass
"""


def looped_h264(sources: Sequence[Path], size: tuple[int, int], seconds: float, path: Path) -> Path:
    """The sources end to end, at x264's default quality, repeated to last `seconds`."""
    ffmpeg, once = ["ffmpeg", "-nostdin", "-v", "error", "-y"], path.with_suffix(".once.mp4")
    width, height = size
    fit = f"scale=-2:{height},pad='max(iw,{width})':ih:(ow-iw)/2,crop={width}:{height}"
    fit += ",setsar=1,fps=30"
    each = "".join(f"[{number}:v]{fit}[v{number}];" for number in range(len(sources)))
    joined = "".join(f"[v{number}]" for number in range(len(sources))) + f"concat={len(sources)}"
    inputs = [word for source in sources for word in ("-i", source)]
    encode = ["-filter_complex", each + joined, "-an", "-c:v", "libx264", "-pix_fmt", "yuv420p"]
    subprocess.run([*ffmpeg, *inputs, *encode, once], check=True)
    subprocess.run(
        [*ffmpeg, "-stream_loop", "-1", "-i", once, "-t", str(seconds), "-c", "copy", path],
        check=True,
    )
    return path


def rows(options: argparse.Namespace, scratch: Path) -> Iterator[tuple[object, ...]]:
    footage = [("Talking Face", [demo_clip()], size) for size in SIZES]
    if options.data:
        footage.insert(
            1, ("YawDD, five drivers", sorted(options.data.glob("yawdd/*.avi")), "640×480")
        )
    for name, sources, size in footage:
        clip = looped_h264(sources, SIZES[size], options.seconds, scratch / "clip.mp4")
        outs = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(options.runs)]
        costs = [
            (
                cost_of(*LIDWATCH, "analyze", clip, "--out", out, "--no-report").cpu_s,
                run_yardstick([clip])[1].cpu_s,
                cost_of(sys.executable, "-c", DECODE_ONLY, clip).cpu_s,
            )
            for out in outs
        ]
        frames = lidwatch.Result(outs[0] / clip.stem).summary.totals.frames
        ours, theirs, limit = (frames / min(runs) for runs in zip(*costs, strict=True))
        yield (
            f"{name}, {size}",
            f"{ours:.0f}",
            f"{theirs:.0f}",
            f"{ours / theirs:.1f}×",
            f"{limit:.0f}",
            f"{limit / theirs:.1f}×",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--runs", type=int, default=2)
    weights_folder()
    with tempfile.TemporaryDirectory() as folder:
        header = (
            "H.264 at 30 fps",
            "lidwatch",
            "Yardstick",
            "Ratio",
            "Decoding alone",
            "Its ratio",
        )
        print_table(header, rows(parser.parse_args(), Path(folder)))
