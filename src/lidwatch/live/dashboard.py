"""The local page. Browsers ask for the newest state, so a slow one holds nothing up."""

import time
from collections import deque
from collections.abc import Sequence
from math import inf

import cv2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
)
from starlette.routing import Route

from lidwatch.analysis.alerts import Alert
from lidwatch.live.banners import banners_of
from lidwatch.live.health import HUNG, STARTING, Stopper
from lidwatch.live.messages import Message, plain
from lidwatch.live.monitor import Monitor
from lidwatch.live.tick import Tick
from lidwatch.live.words import plain_problem, plain_reason, sentence
from lidwatch.mask import MaskFit
from lidwatch.output.overlay import draw_mask
from lidwatch.output.pages import chart_library, render_page
from lidwatch.sources.video import Frame

TRACE_S = 30.0
HEALTH_PATH = "/healthz"
HUNG_AFTER_S = 3.0
_ALERTS_SHOWN = 12
_WIDTH_PX = 640
_PICTURE_EVERY_S, _WATCHED_S = 0.09, 2.0
_NO_STORE = {"cache-control": "no-store"}


class Dashboard:
    """A sink that keeps what the page shows, and the `app` that serves it."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._trace: deque[tuple[float, float, float]] = deque()
        self._alerts: deque[Message] = deque(maxlen=_ALERTS_SHOWN)
        self._status: Message | None = None
        self._stoppers: Sequence[Stopper] = [STARTING]
        self._standing: list[Alert] = []
        self._ticked_s = inf
        self._view: tuple[Frame, MaskFit | None] | None = None
        self._drawn: tuple[float, bytes] = (-inf, b"")
        self._viewed_s = self._asked_s = -inf
        self.app = Starlette(
            routes=[
                Route("/", self._page),
                Route(HEALTH_PATH, self._health),
                Route("/state", self._state),
                Route("/picture.jpg", self._picture),
                Route("/plotly.js", self._chart_library),
            ]
        )

    def take(self, tick: Tick) -> None:
        """Keep the tick. The mask is worked out only while someone looks."""
        self._stoppers, self._standing = tick.stoppers, tick.standing
        self._ticked_s = time.monotonic()
        for signals in tick.update.signals:
            self._trace.append((tick.time_s, signals.eye.value[-1], signals.mouth.value[-1]))
            while tick.time_s - self._trace[0][0] > TRACE_S:
                self._trace.popleft()
        if tick.messages:
            self._alerts.extendleft(tick.of_type("alert"))
            self._status = next(iter(tick.of_type("status")), self._status)
        if tick.frame is None:
            self._view = None
        elif tick.arrived_s - self._viewed_s >= _PICTURE_EVERY_S:
            is_watched = tick.arrived_s - self._asked_s < _WATCHED_S
            self._view = (tick.frame, self._monitor.mask_fit(tick) if is_watched else None)
            self._viewed_s = tick.arrived_s

    def close(self) -> None:
        """Let go of the picture."""
        self._view = None

    def _page(self, _: Request) -> Response:
        page = render_page("lidwatch.live", "dashboard.html", trace_s=TRACE_S)
        return HTMLResponse(page, headers=_NO_STORE)

    def _chart_library(self, _: Request) -> Response:
        # Windows would take the type from its registry, where it can be text/plain.
        return FileResponse(chart_library(), media_type="text/javascript")

    def _stoppers_now(self) -> Sequence[Stopper]:
        return [HUNG] if time.monotonic() - self._ticked_s > HUNG_AFTER_S else self._stoppers

    # These run on the server's own thread, so that many browsers still take only one turn.
    async def _health(self, _: Request) -> Response:
        """Anyone may ask, so it says nothing of why, of the box or of the driver."""
        answer = ("not working\n", 503) if self._stoppers_now() else ("ok\n", 200)
        return PlainTextResponse(*answer, headers=_NO_STORE)

    async def _state(self, request: Request) -> Response:
        try:
            after_s = float(request.query_params.get("after_s", -1))
        except ValueError:
            return Response("after_s must be a number.", 400)
        trace = [[*map(plain, row)] for row in self._trace.copy() if round(row[0], 5) > after_s]
        monitor, stoppers = self._monitor, self._stoppers_now()
        # What a hung monitor last knew may no longer be true.
        status, standing = (None, []) if HUNG in stoppers else (self._status, self._standing)
        banners = banners_of(stoppers, standing, status, monitor.settings.monitor)
        state = {
            "device": monitor.device,
            "source": monitor.source.name,
            "shut_level": monitor.settings.events.shut_level,
            "banners": [banner._asdict() for banner in banners],
            "status": status,
            "problems": [plain_problem(*each) for each in monitor.problems.current().items()],
            "alerts": [
                alert | {"reason": sentence(plain_reason(alert["reason"]))}
                for alert in self._alerts.copy()
            ],
            "trace": trace,
        }
        return JSONResponse(state, headers=_NO_STORE)

    async def _picture(self, _: Request) -> Response:
        self._asked_s = time.monotonic()
        if (view := self._view) is None or HUNG in self._stoppers_now():
            return Response(status_code=204)
        frame, fit = view
        if self._drawn[0] != frame.time_s:
            zoom = _WIDTH_PX / max(frame.gray.shape)
            picture = cv2.resize(frame.bgr(), None, fx=zoom, fy=zoom).astype("uint8", copy=False)
            if fit:
                draw_mask(picture, self._monitor.tracker.rig, fit, zoom)
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            self._drawn = (frame.time_s, jpeg.tobytes())
        return Response(self._drawn[1], media_type="image/jpeg", headers=_NO_STORE)
