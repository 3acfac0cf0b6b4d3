"""A staged pilot of three boxes. Closures of 1.2 s are planted as false, and the rest as true.

| Box | Clock | Driven | Episodes |
|---|---|---|---|
| truck-1 | 17:59 | 66 s, with a rollover | false; true; a true sleep across the rollover |
| truck-2 | 12:00, in Auckland | 18 s, and 6 s parked asleep | false; true |
| van | 09:00 and 10:00 | 18 s twice, each with 8 s covered | false; a true fault; both again |
"""

import json
import shutil
from contextlib import closing
from itertools import count

import numpy as np
import pytest

from lidwatch import demo, load_settings
from lidwatch.analysis.vehicle import Vehicle
from lidwatch.demo.staging import write_clip
from lidwatch.live.clips import ClipRecorder
from lidwatch.live.monitor import Monitor
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.running import run_monitor
from lidwatch.live.sources import Replay
from lidwatch.live.workers import Problems
from lidwatch.settings import MonitorSettings
from tests.support import run_lidwatch

# A minute with three closures is drowsy too, which was not planted.
SETTINGS = load_settings(overrides={"alerts.drowsy_level": 0.9999})
CLOCKS = {
    "north/truck-1/long": "17:59",
    "north/truck-1/long-2": "18:00",
    "north/truck-2/rest": "12:00",
    "van/covered": "09:00",
    "van/covered-2": "10:00",
}


def stage(path, face, length_s, closures, covered_s=(0, 0)):
    """`closures` has the seconds shut, by when each begins."""
    numbers = []
    for start_s, shut_s in closures.items():
        numbers += demo.awake(start_s - len(numbers) / demo.FPS) + demo.closure(shut_s)
    numbers += demo.awake(length_s - len(numbers) / demo.FPS)
    pictures = (
        np.full_like(face[0], 8) if covered_s[0] <= at / demo.FPS < covered_s[1] else face[number]
        for at, number in enumerate(numbers)
    )
    write_clip(path, pictures, demo.FPS)
    return path


def drive_with_a_rest(clip, out):
    """The monitor's own parts, as a vehicle's file goes by the wall clock and not by the frame."""
    settings = load_settings(overrides={"monitor.clips": True, "monitor.out": out}, base=SETTINGS)
    monitor, frames = Monitor(Replay(clip, None, 0), settings, None, "truck-2", Problems()), count()

    def vehicle():
        is_parked = 8 <= next(frames) / demo.FPS < 14
        return Vehicle(0 if is_parked else 80, not is_parked, -36.85, 174.76)

    with (
        closing(ResultRecorder(out, monitor, 3600)) as results,
        closing(ClipRecorder(out / "clips", 1e9, monitor)) as clips,
    ):
        monitor.run([results, clips], lambda: False, vehicle)


def set_clock(folder, time):
    record, summary = (
        json.loads((folder / f"{own}.json").read_text()) for own in ("monitor", "summary")
    )
    record["started_utc"] = summary["input"]["started_at"] = f"2026-06-01T{time}:00.000Z"
    (folder / "monitor.json").write_text(json.dumps(record))
    (folder / "summary.json").write_text(json.dumps(summary))


@pytest.fixture(scope="session")
def recorded(face, tmp_path_factory):
    films, root = tmp_path_factory.mktemp("films"), tmp_path_factory.mktemp("boxes")
    long = stage(films / "long.mp4", face, 66, {10: 1.2, 30: 2.4, 58: 3.6})
    options = ("--mute", "--clips", "--pace", 0, "--no-dashboard", "--rollover-min", 1)
    options += ("--set", f"alerts.drowsy_level={SETTINGS.alerts.drowsy_level}")
    run = run_lidwatch(
        "monitor", long, *options, "--device", "truck-1", "--out", root / "north/truck-1"
    )
    assert run.returncode == 0, run.stderr
    rest = stage(films / "rest.mp4", face, 24, {3: 1.2, 9: 3.6, 18: 2.4})
    drive_with_a_rest(rest, root / "north/truck-2")
    covered = stage(films / "covered.mp4", face, 18, {3: 1.2}, covered_s=(7, 15))
    live = {"pace": 0, "mute": True, "dashboard": False, "clips": True, "device": "van"}
    van = SETTINGS.model_copy(update={"monitor": MonitorSettings(out=root / "van", **live)})
    for _ in range(2):
        run_monitor(str(covered), van)
    for name, time in CLOCKS.items():
        set_clock(root / name, time)
        (root / name / "report.html").unlink()  # 5 MB, for each test to copy
    return root


@pytest.fixture
def boxes(recorded, tmp_path):
    """The folders as they were collected, for a test to change."""
    return shutil.copytree(recorded, tmp_path / "boxes")
