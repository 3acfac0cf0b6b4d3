"""A video of the evidence: the mask, each eye close up, the traces and the events."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import isnan
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.events import Event
from lidwatch.mask import MaskFit, Rig
from lidwatch.mask.equations import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from lidwatch.observation import MAX_STEP_S, Floats, Gray
from lidwatch.output.canvas import BLACK, SUBPIXEL_BITS, WHITE, Canvas, Colour, Points
from lidwatch.output.verdict import UNSEEN_REASONS
from lidwatch.sources.video import Frame
from lidwatch.sources.video.ahead import in_background
from lidwatch.storage import create_private, replacing
from lidwatch.store import folder as files
from lidwatch.store.tables import read_columns, read_rows
from lidwatch.wording import timestamp

Picture = NDArray[np.uint8]
MAX_SIDE_PX = 1280
_MIN_WIDTH_PX, _PANEL_PX, _BANNER_PX = 480, 120, 28
_EYE_SIZE, _EYE_WIDTHS = (112, 72), 1.7
_TRACES_X_PX, _TRACES_Y_PX, _TRACES_HEIGHT_PX = 244, 26, 70
_TRACE_S, _BANNER_S, _NAMED_FOR_S = 10.0, 2.0, 0.4
_TICK = Fraction(1, 90_000)
_ENCODING = {"preset": "ultrafast", "qp": "31", "x264-params": "chroma-me=0:merange=4"}
_MASK_RGB = (140, 235, 140)
_MASK, _EYE, _MOUTH = Colour.of(*_MASK_RGB), Colour.of(90, 190, 255), Colour.of(200, 140, 235)
_ALERT, _FAINT = Colour.of(185, 40, 30), Colour.of(150, 150, 150)
_UNIT = 2**SUBPIXEL_BITS


class OverlayFrame(NamedTuple):
    """One picture and what was measured on it."""

    time_s: float
    gray: Gray
    vertices_px: Floats | None
    """The mask's, if a face was found."""
    eye_openness: float
    mouth_openness: float
    eye_right: float
    eye_left: float


def draw_mask(picture: Picture, rig: Rig, fit: MaskFit, zoom: float = 1.0) -> None:
    """Draw the mask's wires on a BGR picture that is `zoom` times the tracked frame's size."""
    wires = _wires(rig, zoom * rig.project(fit))
    cv2.polylines(picture, wires, False, _MASK_RGB[::-1], 1, cv2.LINE_AA, SUBPIXEL_BITS)


def write_result_overlay(
    folder: Path, frames: Iterable[tuple[Frame, Floats | None]], rig: Rig, shut_level: float
) -> None:
    """Draw a result's tables on its frames, each given with the mask's vertices if it has any."""
    columns = dict.fromkeys(OverlayFrame._fields[3:], float)
    # A file that was cut short has a last row with no frame.
    rows = zip(frames, read_columns(folder / files.FRAMES, columns), strict=False)
    drawn = (OverlayFrame(own.time_s, own.gray, vertices, *row) for (own, vertices), row in rows)
    alerts, events = (
        read_rows(folder / files.ALERTS, Alert),
        read_rows(folder / files.EVENTS, Event),
    )
    with replacing(folder / files.OVERLAY) as scratch:
        write_overlay(scratch, drawn, shut_level, alerts, events, rig)


def write_overlay(
    path: Path,
    frames: Iterable[OverlayFrame],
    shut_level: float,
    alerts: Iterable[Alert],
    events: Iterable[Event] = (),
    rig: Rig | None = None,
) -> None:
    """Encode `frames` as H.264, each at its own time. With a `rig`, the mask is drawn."""
    create_private(path)
    with av.open(str(path.absolute()), "w", format="mp4") as container:
        stream = container.add_stream("libx264", 30, _ENCODING)
        encoder = stream.codec_context
        # Its own threads would take a third more processor time.
        encoder.time_base, encoder.pix_fmt, encoder.thread_count = _TICK, "nv12", 1
        for picture in in_background(_pictures(frames, shut_level, _Captions(alerts, events), rig)):
            if not encoder.is_open:
                encoder.height, encoder.width = picture.height, picture.width
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))


def _pictures(
    frames: Iterable[OverlayFrame], shut_level: float, captions: "_Captions", rig: Rig | None
) -> Iterator[av.VideoFrame]:
    drawing = None
    for frame in frames:
        drawing = drawing or _Drawing(frame.gray.shape, rig, shut_level)
        canvas = drawing.draw(frame, *captions.at(frame.time_s))
        picture = av.VideoFrame.from_numpy_buffer(canvas.planes, "nv12")
        picture.pts, picture.time_base = round(frame.time_s / _TICK), _TICK
        yield picture


class _Captions:
    """What is going on at each time, which must rise."""

    def __init__(self, alerts: Iterable[Alert], events: Iterable[Event]) -> None:
        self._alerts, self._events = deque(alerts), deque(events)
        self._alert: Alert | None = None
        self._under_way: list[Event] = []

    def at(self, time_s: float) -> tuple[str, str]:
        """The events' names, and the alert that has just been given."""
        while self._alerts and self._alerts[0].time_s <= time_s:
            self._alert = self._alerts.popleft()
        while self._events and self._events[0].start_s <= time_s:
            self._under_way.append(self._events.popleft())
        # A blink would be gone before its name could be read.
        self._under_way = [
            own for own in self._under_way if time_s <= max(own.end_s, own.start_s + _NAMED_FOR_S)
        ]
        alert = self._alert if self._alert and time_s - self._alert.time_s < _BANNER_S else None
        why, _, code = alert.reason.partition(": ") if alert else ("", "", "")
        banner = (
            f"{alert.kind.upper()}: {why}{code and ', '}{UNSEEN_REASONS.get(code, code)}"
            if alert
            else ""
        )
        return ", ".join(dict.fromkeys(map(_name_of, self._under_way))), banner


class _Drawing:
    """The picture, in grey as the tracker saw it, above a panel."""

    def __init__(self, shape: tuple[int, ...], rig: Rig | None, shut_level: float) -> None:
        zoom = min(max(1, _MIN_WIDTH_PX / shape[1]), MAX_SIDE_PX / max(shape))
        self._height_px, width_px = (2 * round(side * zoom / 2) for side in shape)
        self._width_px = max(width_px, _MIN_WIDTH_PX)
        self._rig, self._shut_level = rig, shut_level
        self._traces = (_ScrollingTrace(), _ScrollingTrace())

    def draw(self, frame: OverlayFrame, events: str, alert: str) -> Canvas:
        vertices_px, top_px, (height, width) = frame.vertices_px, self._height_px, frame.gray.shape
        canvas = Canvas(self._width_px, top_px + _PANEL_PX)
        zoom = min(self._width_px / width, top_px / height)
        canvas.tint(0, 0, self._width_px, top_px, BLACK)
        view = canvas.luma[: round(height * zoom), : round(width * zoom)]
        canvas.luma[len(view) : top_px], canvas.luma[:top_px, view.shape[1] :] = BLACK.y, BLACK.y
        view[:] = frame.gray if zoom == 1 else cv2.resize(frame.gray, view.shape[::-1])
        if self._rig and vertices_px is not None:
            canvas.lines(_wires(self._rig, zoom * vertices_px), _MASK)
        canvas.fill(0, top_px, self._width_px, _PANEL_PX, BLACK)  # the mask may reach into it
        for eye, corners in enumerate((RIGHT_EYE_CORNERS, LEFT_EYE_CORNERS)):
            corners_px = None if vertices_px is None else vertices_px[list(corners)]
            openness = (frame.eye_right, frame.eye_left)[eye]
            self._draw_eye(canvas, eye, frame.gray, corners_px, openness)
        self._draw_traces(canvas, frame.time_s, frame.eye_openness, frame.mouth_openness)
        canvas.write(events, _TRACES_X_PX, top_px + 100, WHITE)
        if alert:
            canvas.fill(0, 0, self._width_px, _BANNER_PX, _ALERT)
            canvas.write(alert, 8, 6, WHITE, on=_ALERT)
        return canvas

    def _draw_eye(
        self, canvas: Canvas, eye: int, gray: Gray, corners_px: Floats | None, openness: float
    ) -> None:
        width_px, height_px = _EYE_SIZE
        x_px, y_px = 4 + eye * (width_px + 6), self._height_px + 24
        canvas.write(("right eye", "left eye")[eye], x_px, y_px - 20, _FAINT)
        if corners_px is not None:
            first, second = sorted(corners_px.tolist())
            step = complex(second[0] - first[0], second[1] - first[1]) * _EYE_WIDTHS / width_px
            middle = complex(first[0] + second[0], first[1] + second[1]) / 2
            corner = middle - step * complex(width_px, height_px) / 2
            to_frame = np.array(
                [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
            )
            patch = cv2.warpAffine(
                gray, to_frame, _EYE_SIZE, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )
            # Stretched, as an eye at night has only a few levels.
            low, high, *_ = cv2.minMaxLoc(patch)
            gain = 219 / max(high - low, 40)
            stretched = cv2.convertScaleAbs(patch, alpha=gain, beta=16 - gain * low)
            canvas.luma[y_px : y_px + height_px, x_px : x_px + width_px] = stretched
        is_shut = openness <= self._shut_level
        ground = _ALERT if is_shut else BLACK
        canvas.fill(x_px, y_px + height_px + 2, width_px, 22, ground)
        state = "unseen" if isnan(openness) else "shut" if is_shut else f"{openness:.0%} open"
        canvas.write(state, x_px + 2, y_px + height_px + 4, WHITE, on=ground)

    def _draw_traces(self, canvas: Canvas, time_s: float, eye: float, mouth: float) -> None:
        top_px = self._height_px
        area = (_TRACES_X_PX, top_px + _TRACES_Y_PX, self._width_px - 4, _TRACES_HEIGHT_PX)
        shut_px = area[1] + round((1 - self._shut_level) * _TRACES_HEIGHT_PX)
        canvas.luma[shut_px, area[0] : area[2] : 4] = _FAINT.y
        for trace, value, colour in zip(self._traces, (mouth, eye), (_MOUTH, _EYE), strict=True):
            canvas.lines(trace.add(time_s, value, *area), colour)
        canvas.write("eyes", _TRACES_X_PX, top_px + 4, _EYE)
        canvas.write("mouth", _TRACES_X_PX + 48, top_px + 4, _MOUTH)
        canvas.write(timestamp(time_s), self._width_px - 88, top_px + 4, _FAINT)


class _ScrollingTrace:
    """The last seconds of a value from 0 to 1, as runs of points. What was unseen is a break."""

    def __init__(self) -> None:
        self._runs: deque[Floats] = deque()
        self._seen_s = -np.inf

    def add(
        self, time_s: float, value: float, left_px: int, top_px: int, right_px: int, height_px: int
    ) -> list[Points]:
        if not isnan(value):
            point = np.array([[time_s, top_px + height_px * (1 - min(max(value, 0), 1))]])
            is_joined = time_s - self._seen_s <= MAX_STEP_S
            self._runs.append(np.concatenate([self._runs.pop(), point]) if is_joined else point)
            self._seen_s = time_s
        while self._runs and self._runs[0][0, 0] < time_s - _TRACE_S:
            if len(rest := self._runs.popleft()[1:]):
                self._runs.appendleft(rest)
        px_per_s = (right_px - left_px) / _TRACE_S
        scale, shift = (_UNIT * px_per_s, _UNIT), (_UNIT * (right_px - time_s * px_per_s), 0)
        return [(run * scale + shift).astype(np.int32) for run in self._runs]


def _name_of(event: Event) -> str:
    if event.kind == "unseen":
        return UNSEEN_REASONS.get(event.reason, "unseen")
    return event.kind.replace("_", " ")


def _wires(rig: Rig, vertices_px: Floats) -> list[Points]:
    points = np.rint(vertices_px * _UNIT).astype(np.int32)
    return [points[stroke] for stroke in _strokes(rig)]


@lru_cache(1)
def _strokes(rig: Rig) -> list[NDArray[np.intp]]:
    """The edges as few runs of vertices, since each run costs a call more than its length does."""
    neighbours, strokes = defaultdict[int, set[int]](set), []
    for first, second in rig.edges.tolist():
        neighbours[first].add(second)
        neighbours[second].add(first)
    # A run that starts where an odd number of edges meet ends at another such vertex.
    for start in sorted(neighbours, key=lambda vertex: len(neighbours[vertex]) % 2 == 0):
        while neighbours[start]:
            stroke = [start]
            while neighbours[stroke[-1]]:
                stroke.append(neighbours[stroke[-1]].pop())
                neighbours[stroke[-1]].remove(stroke[-2])
            strokes.append(np.array(stroke))
    return strokes
