"""Short videos around alerts, within a quota."""

import os
import re
import sys
import threading
from collections import deque
from math import inf
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.analysis.alerts import Alert
from lidwatch.live.monitor import Monitor
from lidwatch.live.tick import Tick
from lidwatch.live.workers import Worker
from lidwatch.observation import Gray
from lidwatch.output.overlay import OverlayFrame, write_overlay
from lidwatch.storage import replacing

BEFORE_S, AFTER_S, LONGEST_S = 5.0, 3.0, 15.0
_STEP_S = 0.06  # 15 pictures a second from a camera that gives 30
_SIDE_PX = 480
_OUR_NAME = re.compile(r"(\.\d+\.)?\d{8}T\d{6}Z-[a-z]+-[0-9a-f]{16}-\d+\.mp4")


class _Shot(NamedTuple):
    time_s: float
    gray: Gray
    eye_openness: float
    mouth_openness: float


class _Clip(NamedTuple):
    name: str
    shots: list[_Shot]
    alerts: list[Alert]


class ClipRecorder:
    """Keeps the last seconds in memory. Alerts that follow closely share a clip, which is named
    after the first. Past the quota the oldest clips go, and no other file."""

    def __init__(self, folder: Path, quota_bytes: float, monitor: Monitor) -> None:
        self._folder, self._quota_bytes, self._rig = folder, quota_bytes, monitor.tracker.rig
        self._recent: deque[_Shot] = deque()
        self._clip: _Clip | None = None
        self._shot_s = -inf
        self._encoder = Worker("clips", self._write_all, monitor.problems, capacity=1)

    def take(self, tick: Tick) -> None:
        """Keep a small copy of the picture, and start or end a clip."""
        if tick.frame and tick.time_s - self._shot_s >= _STEP_S:
            self._shoot(tick, tick.frame.gray)
        while self._recent and tick.time_s - self._recent[0].time_s > BEFORE_S:
            self._recent.popleft()
        if alerts := [alert for alert in tick.update.alerts if not alert.repeat]:
            if self._clip is None:
                first = tick.of_type("alert")[tick.update.alerts.index(alerts[0])]
                stamp = re.sub(r"[-:]|\.\d+", "", first["utc"])
                name = f"{stamp}-{first['kind']}-{first['id']}.mp4"
                self._clip = _Clip(name, list(self._recent), [])
            self._clip.alerts.extend(alerts)
        if self._clip:
            first_s, last_s = self._clip.alerts[0].time_s, self._clip.alerts[-1].time_s
            if tick.time_s >= min(last_s + AFTER_S, first_s - BEFORE_S + LONGEST_S):
                self._end_clip()

    def close(self) -> None:
        """Write the clip under way."""
        self._end_clip()
        self._encoder.close(timeout_s=20)

    def _shoot(self, tick: Tick, gray: Gray) -> None:
        zoom, signals = min(1, _SIDE_PX / max(gray.shape)), tick.update.signals[-1]
        small = np.asarray(cv2.resize(gray, None, fx=zoom, fy=zoom), np.uint8)
        shot = _Shot(tick.time_s, small, signals.eye.value[-1], signals.mouth.value[-1])
        self._shot_s = tick.time_s
        self._recent.append(shot)
        if self._clip:
            self._clip.shots.append(shot)

    def _end_clip(self) -> None:
        if self._clip and self._clip.shots:
            self._encoder.put(self._clip)
        self._clip = None

    def _write_all(self, clips: list[_Clip]) -> None:
        if (
            sys.platform == "linux"
        ):  # where a priority is the thread's, and the encoder's inherit it
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        for name, shots, alerts in clips:
            zero_s = shots[0].time_s
            frames = (
                OverlayFrame(time_s - zero_s, np.dstack([gray] * 3), None, eye, mouth)
                for time_s, gray, eye, mouth in shots
            )
            own_alerts = [alert._replace(time_s=alert.time_s - zero_s) for alert in alerts]
            with replacing(self._folder / name) as scratch:
                write_overlay(scratch, frames, self._rig, own_alerts)
                self._make_room(scratch)

    def _make_room(self, newcomer: Path) -> None:
        room_bytes = self._quota_bytes - newcomer.stat().st_size
        if room_bytes < 0:
            raise OSError("one clip is larger than --clip-quota-mb. Raise it.")
        ours = (path for path in self._folder.iterdir() if _OUR_NAME.fullmatch(path.name))
        facts = {path: path.stat() for path in ours if path != newcomer}
        for path in sorted(facts, key=lambda path: -facts[path].st_mtime):
            room_bytes -= facts[path].st_size
            if room_bytes < 0:
                path.unlink(missing_ok=True)
