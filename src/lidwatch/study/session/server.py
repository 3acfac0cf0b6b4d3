"""Serving a session's page, and taking what it sends."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse

from lidwatch.errors import LidwatchError
from lidwatch.output.pages import render_page
from lidwatch.study.session.answers import SET_ASIDE, Answer, AnswerLogs, FocusChange
from lidwatch.study.session.plan import COLOURS

# link.js acts on these.
_NOT_YOURS, _ANOTHER_SESSION, _NOT_READY, _NOT_WRITTEN = 409, 410, 503, 507


@dataclass
class SessionState:
    """What the page's requests share with the command."""

    key: str
    person: str
    logs: AnswerLogs
    warn: Callable[[Exception], None]
    zero_s: float | None = None
    """Time 0, by `time.monotonic`. Nothing is taken until it is set."""
    tab: str | None = None
    """The one tab that may give the tasks: the last that was opened."""
    has_page: threading.Event = field(default_factory=threading.Event)
    is_finished: threading.Event = field(default_factory=threading.Event)
    _told: set[str] = field(default_factory=set)

    def warn_once(self, trouble: str, message: str) -> None:
        """The page tries again every second, which must not fill the terminal."""
        if trouble not in self._told:
            self._told.add(trouble)
            self.warn(LidwatchError(message))

    def note_over(self, trouble: str) -> None:
        """If it comes again, it is news again."""
        self._told.discard(trouble)


def session_app(state: SessionState) -> FastAPI:
    """The page and its requests."""
    app, logs, started = FastAPI(openapi_url=None), state.logs, str(time.time_ns())

    async def now_s() -> float:
        if state.zero_s is None:
            raise HTTPException(_NOT_READY, "The session is starting. Load this page again.")
        return time.monotonic() - state.zero_s

    async def check_session(session: str = "") -> None:
        if session != state.key:
            state.warn_once(
                "page", "A page of another session is still open. Its answers are refused."
            )
            raise HTTPException(_ANOTHER_SESSION, "This page is of another session.")

    own = [Depends(check_session), Depends(now_s)]

    @app.exception_handler(OSError)
    async def not_written(_: Request, error: OSError) -> JSONResponse:
        state.warn_once(
            "disk",
            f"{logs.folder}: {error.strerror}, so answers are not being saved. The page keeps "
            "them until there is room and no other program holds the files.",
        )
        return JSONResponse({"detail": error.strerror}, _NOT_WRITTEN)

    @app.get("/")
    def page() -> HTMLResponse:
        html = render_page(
            __package__,
            "tasks.html",
            steps=[step.model_dump() for step in logs.plan],
            colours=COLOURS,
            session={"key": state.key, "person": state.person},
        )
        return HTMLResponse(html, headers={"cache-control": "no-store"})

    @app.post("/clock", dependencies=own)
    async def clock() -> float:
        return await now_s()

    @app.post("/hold", dependencies=own)
    async def hold(tab: str, take: bool = False) -> dict[str, object]:
        if take or state.tab is None:
            state.tab = tab
        if tab != state.tab:
            raise HTTPException(_NOT_YOURS, "The session goes on in another tab.")
        state.has_page.set()
        return {"started": started, "progress": logs.progress}

    @app.post("/answer", dependencies=own)
    def save_answer(answer: Answer) -> None:
        try:
            counts = logs.add_answer(answer)
        except IndexError as error:
            raise HTTPException(422, "The plan has no such trial.") from error
        state.note_over("disk")
        if not counts:
            state.warn_once(
                "tabs", f"Two tabs answered one trial. The later answer is in {SET_ASIDE}."
            )
            raise HTTPException(_NOT_YOURS, "This trial was answered in another tab.")

    @app.post("/focus", dependencies=own)
    def save_focus_change(change: FocusChange) -> None:
        logs.add_focus_change(change)

    @app.post("/finish")
    async def finish(session: str = state.key) -> None:  # a script may end it without the key
        await check_session(session)
        state.is_finished.set()

    return app
