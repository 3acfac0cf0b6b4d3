"""A whole shift, as fast as it goes: `python -m benchmarks.live_soak [HOURS]`.

A staged minute at 360×288 is decoded over and over, through the whole monitor with its result
folders, dashboard and an outbox whose broker is away. A day takes 2 GB of scratch space and
half an hour.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import psutil

from benchmarks.live_rig import MonitorProcess, free_port, write_camera_clip
from benchmarks.timing import print_table
from lidwatch import demo

_ROWS = 8


def looped(clip: Path, path: Path, length_s: float) -> Path:
    """`clip` over and over, without encoding it again."""
    with av.open(str(path), "w") as output, av.open(str(clip)) as source:
        stream, number = output.add_stream_from_template(source.streams.video[0]), 0
        while number < length_s * demo.FPS:
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                packet.pts = packet.dts = round(number / demo.FPS / packet.time_base)
                packet.stream, number = stream, number + 1
                output.mux(packet)
    return path


def soak(monitor: MonitorProcess, length_s: float) -> Iterator[tuple[str, str, str]]:
    process, before = psutil.Process(monitor.process.pid), monitor.wait_for(type="status")
    cpu_s = sum(process.cpu_times()[:2])
    for row in range(1, _ROWS + 1):
        while (status := monitor.lines[-1])["time_s"] < row * length_s / _ROWS or (
            status["type"] != "status"
        ):
            assert monitor.process.poll() is None, monitor.errors
            time.sleep(0.2)
        before_cpu_s, cpu_s = cpu_s, sum(process.cpu_times()[:2])
        frame_ms = 1000 * (cpu_s - before_cpu_s) / (status["frames"] - before["frames"])
        before = status
        memory_mb = process.memory_info().rss / 1e6
        yield f"{status['time_s'] / 3600:.2f}", f"{memory_mb:.0f}", f"{frame_ms:.2f}"


if __name__ == "__main__":
    length_s = 3600 * float(sys.argv[1] if len(sys.argv) > 1 else 24)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        numbers = (demo.awake(4) + demo.closure(0)) * 13 + demo.closure(1.5)
        minute = folder / "minute.mp4"
        write_camera_clip(minute, demo.talking_face(), numbers, demo.SIZE_PX, bitrate="150k")
        shift = looped(minute, folder / "shift.ts", length_s + 120)
        away = f"mqtt://127.0.0.1:{free_port()}"
        with MonitorProcess(shift, "--pace", 0, "--out", folder / "out", "--mqtt", away) as monitor:
            print_table(("Hours", "Memory, MB", "CPU a frame, ms"), soak(monitor, length_s))
            monitor.end()
