"""A short video of each episode."""

import os
import re
import sys
import threading
from collections import deque
from dataclasses import dataclass
from math import inf, isnan
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.analysis.alerts import Alert
from lidwatch.live.monitor import Monitor
from lidwatch.live.tick import Tick
from lidwatch.live.words import plain_reason
from lidwatch.live.workers import Worker
from lidwatch.observation import Floats, Gray
from lidwatch.output.overlay import OverlayFrame, write_overlay
from lidwatch.storage import replacing
from lidwatch.store.clips import CLIP_NAME, clip_name

_BEFORE_ALERT_S, _BEFORE_START_S = 5.0, 2.0
_AFTER_END_S, _AFTER_ALERT_S = 3.0, 10.0
_KEPT_S = 35.0  # short glances add up over 30 s
_STEP_S = 0.06  # 15 pictures a second from a camera that gives 30
_SIDE_PX = 480
_SCRATCH = re.compile(r"^\.\d+\.")  # what a kill leaves of a clip that was being written


class _Shot(NamedTuple):
    time_s: float
    jpeg: Gray | None
    """`None` while the camera sends nothing."""
    vertices_px: Floats | None
    readings: tuple[float, ...]
    """As in an `OverlayFrame`."""


@dataclass
class _Clip:
    name: str
    shots: list[_Shot]
    alerts: list[Alert]
    until_s: float


class ClipRecorder:
    """Keeps the last seconds in memory, so that an episode's clip can begin before it does.
    Past a quota the oldest clips go, and no other file."""

    def __init__(self, folder: Path, quota_bytes: float, monitor: Monitor) -> None:
        self._folder, self._quota_bytes, self._monitor = folder, quota_bytes, monitor
        self._recent: deque[_Shot] = deque()
        self._clips: dict[int, _Clip] = {}
        self._shot_s, self._newest_episode = -inf, 0
        self._encoder = Worker("clips", self._write_all, monitor.problems, capacity=40)

    def take(self, tick: Tick) -> None:
        """Keep a small copy of the picture, and start or end clips."""
        if tick.update.signals and (tick.time_s - self._shot_s >= _STEP_S or tick.update.alerts):
            self._shoot(tick)
        for alert, message in zip(tick.update.alerts, tick.of_type("alert"), strict=True):
            if alert.episode > self._newest_episode:
                self._begin(tick, alert, clip_name(message))
            if clip := self._clips.get(alert.episode):
                clip.alerts.append(alert._replace(reason=plain_reason(alert.reason)))
        for episode in tick.update.episodes:
            if not isnan(episode.end_s) and (clip := self._clips.get(episode.episode)):
                clip.until_s = min(clip.until_s, episode.end_s + _AFTER_END_S)
        self._end_clips(tick.time_s)

    def close(self) -> None:
        """Write the clips under way. A fast replay may have left many to be written."""
        self._end_clips(inf)
        self._encoder.close(timeout_s=300 if self._monitor.source.video else 20)

    def _shoot(self, tick: Tick) -> None:
        signals, jpeg, vertices_px = tick.update.signals[-1], None, None
        if tick.frame:
            zoom = min(1, _SIDE_PX / max(tick.frame.gray.shape))
            small = cv2.resize(tick.frame.gray, None, fx=zoom, fy=zoom)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
            if fit := self._monitor.mask_fit(tick):
                vertices_px = zoom * self._monitor.tracker.rig.project(fit)
        traces = (signals.eye.value, signals.mouth.value, signals.eye_right, signals.eye_left)
        shot = _Shot(tick.time_s, jpeg, vertices_px, tuple(trace.item(-1) for trace in traces))
        self._shot_s = tick.time_s
        self._recent.append(shot)
        while tick.time_s - self._recent[0].time_s > _KEPT_S:
            self._recent.popleft()
        for clip in self._clips.values():
            clip.shots.append(shot)

    def _begin(self, tick: Tick, alert: Alert, name: str) -> None:
        episode = next(each for each in tick.update.episodes if each.episode == alert.episode)
        from_s = min(alert.time_s - _BEFORE_ALERT_S, episode.start_s - _BEFORE_START_S)
        shots = [shot for shot in self._recent if shot.time_s >= from_s]
        self._clips[alert.episode] = _Clip(name, shots, [], alert.time_s + _AFTER_ALERT_S)
        self._newest_episode = alert.episode

    def _end_clips(self, time_s: float) -> None:
        for number in [number for number, clip in self._clips.items() if time_s >= clip.until_s]:
            self._encoder.put(self._clips.pop(number))

    def _write_all(self, clips: list[_Clip]) -> None:
        # Only on Linux is a priority the thread's. The encoder's threads inherit it.
        if sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        for clip in clips:
            zero_s, blank = clip.shots[0].time_s, _blank(clip.shots)
            frames = (
                OverlayFrame(
                    time_s - zero_s, blank if jpeg is None else _decoded(jpeg), vertices, *readings
                )
                for time_s, jpeg, vertices, readings in clip.shots
            )
            alerts = [alert._replace(time_s=alert.time_s - zero_s) for alert in clip.alerts]
            with replacing(self._folder / clip.name) as scratch:
                write_overlay(scratch, frames, self._monitor.settings.events.shut_level, alerts)
                self._make_room(scratch)

    def _make_room(self, newcomer: Path) -> None:
        room_bytes = self._quota_bytes - newcomer.stat().st_size
        if room_bytes < 0:
            raise OSError("one clip is larger than --clip-quota-mb. Raise it.")
        facts = {
            path: path.stat()
            for path in self._folder.iterdir()
            if path != newcomer and CLIP_NAME.fullmatch(_SCRATCH.sub("", path.name))
        }
        for path in sorted(facts, key=lambda path: -facts[path].st_mtime):
            room_bytes -= facts[path].st_size
            if room_bytes < 0:
                path.unlink(missing_ok=True)


def _decoded(jpeg: Gray) -> Gray:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)


def _blank(shots: list[_Shot]) -> Gray:
    """Stands for the time without frames, so that an outage is not shown as a still driver."""
    shapes = (_decoded(shot.jpeg).shape for shot in shots if shot.jpeg is not None)
    blank = np.zeros(next(shapes, (_SIDE_PX * 3 // 4, _SIDE_PX)), np.uint8)
    at, font = (8, len(blank) // 2), cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(blank, "No picture from the camera", at, font, 0.6, (200,) * 3, 1, cv2.LINE_AA)
    return blank
