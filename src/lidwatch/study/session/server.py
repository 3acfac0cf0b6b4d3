"""Serving a session's page, and taking what it sends."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse

from lidwatch.errors import LidwatchError
from lidwatch.output.pages import render_page
from lidwatch.serving import Site, serving
from lidwatch.sources.camera import Camera
from lidwatch.study.session.journal import CAMERA, Answer, FocusChange, Journal, session_names
from lidwatch.study.session.plan import COLOURS, Step
from lidwatch.study.session.recorder import CameraRecorder


class Participant(NamedTuple):
    """Whose session it is."""

    person: str
    session: str


@contextmanager
def running_session(
    out: Path,
    participant: Participant,
    plan: list[Step],
    seed: int,
    *,
    camera: Camera | None = None,
    port: int = 0,
    warn: Callable[[Exception], None],
) -> Iterator[tuple[Site, Journal]]:
    """Yield the page and the journal. `warn` is told when the camera is lost."""
    folder = out / session_names([participant])[0]
    if not all(name.strip() for name in participant):
        raise LidwatchError("The person or the session has no name. Give --person and --session.")
    if folder.exists() and any(folder.iterdir()):
        raise LidwatchError(f"{folder}: it holds a session already. Give another --session.")
    journal, zero_s = Journal(folder, plan), time.monotonic()
    with ExitStack() as stack:
        app = _app(journal, lambda: time.monotonic() - zero_s)
        site = stack.enter_context(serving(app, "tasks", port))
        if camera is not None:
            recorder = CameraRecorder(camera, folder / CAMERA, warn)
            zero_s = stack.enter_context(recorder).first_frame_s
        journal.begin(*participant, seed)
        yield site, journal


def _app(journal: Journal, now_s: Callable[[], float]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/")
    def page() -> HTMLResponse:
        steps = [
            step.model_dump() | {"progress": progress.model_dump()}
            for step, progress in zip(journal.plan, journal.progress, strict=True)
        ]
        html = render_page(__package__, "tasks.html", steps=steps, colours=COLOURS)
        return HTMLResponse(html, headers={"cache-control": "no-store"})

    @app.get("/clock")
    async def clock() -> float:
        return now_s()

    @app.post("/answer")
    def save_answer(answer: Answer) -> None:
        try:
            journal.add_answer(answer)
        except IndexError as error:
            raise HTTPException(422, "The plan has no such trial.") from error

    @app.post("/focus")
    def save_focus_change(change: FocusChange) -> None:
        journal.add_focus_change(change)

    @app.post("/finish")
    def finish() -> None:
        journal.is_finished.set()

    return app
