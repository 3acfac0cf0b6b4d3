"""The monitor over real RTSP at 640×480 and 30 fps: `python -m benchmarks.live`.

It needs mediamtx and ffmpeg. The footage is staged, and there is no saved profile.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

import lidwatch
from benchmarks.live_rig import PASSWORD, MonitorProcess, RtspCamera, wait_for, write_camera_clip
from benchmarks.timing import print_table
from lidwatch import demo

STEADY_S = 45.0
_AWAKE_S = 5.0


def shut_time_s(clip: Path) -> float:
    """The clip's first frame with the eyes at or under 20% open, as read offline."""
    result = lidwatch.analyze(clip)
    frames = result.frames
    return float(frames["time_s"].filter(frames["eye_openness"] <= 0.2)[0])


def steady_rows(
    camera: RtspCamera, monitor: MonitorProcess, shut_s: float
) -> Iterator[tuple[str, str]]:
    process = psutil.Process(monitor.process.pid)
    started_s, cpu_s = monitor.wait_for(state="learning")["read_s"], sum(process.cpu_times()[:4])
    peak_bytes = 0
    while time.monotonic() < started_s + STEADY_S:
        peak_bytes = max(peak_bytes, process.memory_info().rss)
        time.sleep(0.5)
    share = (sum(process.cpu_times()[:4]) - cpu_s) / (time.monotonic() - started_s)
    shut_at_s = [
        sent_s
        for sent_s, clip_s in camera.sent
        if abs(clip_s - shut_s) < 0.01 and started_s < sent_s < time.monotonic() - 2
    ]
    delays_s = [monitor.wait_for(at_s, kind="microsleep")["read_s"] - at_s for at_s in shut_at_s]
    status = monitor.messages(type="status")[-1]
    yield (
        f"Shut eyes sent → microsleep printed, {len(delays_s)} closures",
        f"{min(delays_s):.2f} to {max(delays_s):.2f} s, median {np.median(delays_s):.2f} s",
    )
    yield "Frame arrival → decision, 99th percentile", f"{status['latency_p99_ms']:.1f} ms"
    yield "Frames dropped", f"{status['dropped_frames']} of {status['frames']}"
    yield "Share of one core, whole process", f"{share:.1%}"
    yield "Peak memory", f"{peak_bytes / 1e6:.0f} MB"


def outage_row(
    name: str, monitor: MonitorProcess, cut: Callable[[], None], mend: Callable[[], None]
) -> tuple[str, str]:
    cut_s = time.monotonic()
    cut()
    fault_s = monitor.wait_for(cut_s, kind="fault")["read_s"] - cut_s
    time.sleep(2)  # by now the back-off is at its longest
    mended_s = time.monotonic()
    mend()
    resumed_s = monitor.wait_for(mended_s, state="learning")["read_s"] - mended_s
    wait_for(lambda: "fault" not in monitor.messages(type="status")[-1]["standing"])
    return (
        f"Server {name}",
        f"fault after {fault_s:.1f} s; measuring {resumed_s:.1f} s after return",
    )


def rows(folder: Path) -> Iterator[tuple[str, str]]:
    numbers = demo.awake(_AWAKE_S) + demo.closure(1.6)
    clip = write_camera_clip(folder / "camera.mp4", demo.talking_face(), numbers, (640, 480))
    shut_s, out = shut_time_s(clip), folder / "out"
    with (
        RtspCamera(folder, clip) as camera,
        MonitorProcess(camera.address, "--out", out) as monitor,
    ):
        yield from steady_rows(camera, monitor, shut_s)
        yield outage_row("killed", monitor, camera.kill, camera.start)
        yield outage_row("stalled", monitor, camera.stall, camera.resume)
        yield outage_row("restarted", monitor, camera.stop, camera.start)
        monitor.end()
    written = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    printed = f"{monitor.lines}{monitor.errors}".encode()
    leaks = sum(PASSWORD.encode() in content for content in (printed, *written))
    yield "Outputs and files that hold the password", f"{leaks} of {len(written) + 1}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Measure", "Result"), rows(Path(scratch)))
