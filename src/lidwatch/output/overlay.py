"""A video with the mask and the traces drawn on it."""

from collections import deque
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.alerts import Alert
from lidwatch.mask import MaskFit, Rig
from lidwatch.storage import create_private

Picture = NDArray[np.uint8]
MAX_SIDE_PX = 1280
_MIN_WIDTH_PX, _PANEL_PX = 480, 120
_TRACE_S, _BANNER_S = 10.0, 2.0
_TICK = Fraction(1, 90_000)
_MASK, _EYE, _MOUTH, _ALERT, _FAINT = (
    (140, 235, 140),
    (255, 190, 90),
    (235, 140, 200),
    (30, 40, 185),
    (110, 110, 110),
)
_SUBPIXEL_BITS = 3


class OverlayFrame(NamedTuple):
    """One picture and what was measured on it."""

    time_s: float
    bgr: Picture
    fit: MaskFit | None
    eye_openness: float
    mouth_openness: float


def draw_mask(picture: Picture, rig: Rig, fit: MaskFit, zoom: float = 1.0) -> None:
    """Draw the mask's wires on a picture that is `zoom` times the tracked frame's size."""
    points = np.rint(rig.project(fit) * zoom * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, list(points[rig.edges]), False, _MASK, 1, cv2.LINE_AA, _SUBPIXEL_BITS)


def write_overlay(
    path: Path, frames: Iterable[OverlayFrame], rig: Rig, alerts: Sequence[Alert]
) -> None:
    """Encode `frames` as H.264, each at its own time."""
    pending, shown = deque(alerts), None
    history: deque[tuple[float, float, float]] = deque()
    create_private(path)
    with av.open(str(path.absolute()), "w", format="mp4") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "crf": "24"})
        encoder = stream.codec_context
        encoder.time_base = _TICK
        for frame in frames:
            height, width = frame.bgr.shape[:2]
            if not history:
                zoom = min(max(1, _MIN_WIDTH_PX / width), MAX_SIDE_PX / max(width, height))
                encoder.width, encoder.height = (
                    2 * round(side * zoom / 2) for side in (width, height)
                )
                encoder.height += _PANEL_PX
            canvas = np.zeros((encoder.height, encoder.width, 3), np.uint8)
            zoom = min(encoder.width / width, (encoder.height - _PANEL_PX) / height)
            view = canvas[: round(height * zoom), : round(width * zoom)]
            view[:] = cv2.resize(frame.bgr, view.shape[1::-1])
            if frame.fit:
                draw_mask(canvas[:-_PANEL_PX], rig, frame.fit, zoom)
            history.append((frame.time_s, frame.eye_openness, frame.mouth_openness))
            while frame.time_s - history[0][0] > _TRACE_S:
                history.popleft()
            _draw_traces(canvas[-_PANEL_PX:], np.array(history))
            while pending and pending[0].time_s <= frame.time_s:
                shown = pending.popleft()
            if shown and frame.time_s - shown.time_s < _BANNER_S:
                canvas[:30] = _ALERT
                _write(canvas, f"{shown.kind.upper()}: {shown.reason}", (8, 21), (255, 255, 255))
            planes = np.asarray(cv2.cvtColor(canvas, cv2.COLOR_BGR2YUV_I420), np.uint8)
            picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
            picture.pts, picture.time_base = round(frame.time_s / _TICK), _TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))


def _draw_traces(panel: Picture, history: NDArray[np.float64]) -> None:
    width, now_s = panel.shape[1], history[-1, 0]
    x_px = (width - 1) * (1 - (now_s - history[:, 0]) / _TRACE_S)
    top_px, span_px = 26, _PANEL_PX - 32
    panel[top_px + round(0.8 * span_px), ::4] = _FAINT  # 20% open
    for column, name, colour in ((2, "mouth", _MOUTH), (1, "eyes", _EYE)):
        values = history[:, column]
        points = np.column_stack([x_px, top_px + span_px * (1 - np.nan_to_num(values).clip(0, 1))])
        runs = np.split(points.astype(np.int32), np.flatnonzero(np.isnan(values)))
        lines = [
            run for run in (runs[0], *(run[1:] for run in runs[1:] if len(run) > 1)) if len(run)
        ]
        cv2.polylines(panel, lines, False, colour, 1, cv2.LINE_AA)
        reading = "unseen" if np.isnan(values[-1]) else f"{values[-1]:.0%}"
        _write(panel, f"{name} {reading}", (8 + 130 * (column - 1), 17), colour)
    _write(panel, f"{now_s:.1f} s", (width - 80, 17), (200, 200, 200))


def _write(picture: Picture, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
