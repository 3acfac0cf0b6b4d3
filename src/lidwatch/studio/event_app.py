"""The requests that the studio and a review share: the page's scripts, and the event view's."""

from collections.abc import Callable
from importlib.resources import files
from typing import Annotated, Protocol

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from pydantic_core import to_json

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import Labels
from lidwatch.evaluation.truth import LABEL_KINDS
from lidwatch.output.pages import render_page
from lidwatch.store.result import StoredResult
from lidwatch.studio import findings
from lidwatch.studio.changes import ConflictError, LabelChange
from lidwatch.studio.findings import Document
from lidwatch.studio.frame_cache import FrameCache
from lidwatch.studio.label_file import LabelFile
from lidwatch.studio.proposals import Proposals

Second = Annotated[int, Query(ge=0, lt=10**7)]


class Labellable(Protocol):
    """A recording that the event view can show."""

    @property
    def label_file(self) -> LabelFile:
        """Its labels."""

    @property
    def frame_cache(self) -> FrameCache:
        """Its pictures."""

    def result(self) -> StoredResult:
        """Its analysis."""

    def proposals(self) -> Proposals | None:
        """The events that were found in it, if they have been."""


def page_app(page: Callable[[], str], check: Callable[..., None] | None = None) -> FastAPI:
    """An application that serves `page` and its scripts. `check` may refuse any request."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(check)] if check else None)
    for fault in (ConflictError, LidwatchError, OSError, RequestValidationError):
        app.add_exception_handler(fault, _explain)
    web = files("lidwatch.studio") / "web"
    scripts = {own.name: own.read_bytes() for own in web.iterdir() if own.name.endswith(".js")}

    @app.get("/")
    def index() -> Response:
        return Response(page().encode(errors="replace"), media_type="text/html")

    @app.get("/scripts/{name}")
    def script(name: str) -> Response:
        status = 200 if name in scripts else 404
        return Response(scripts.get(name), status, media_type="text/javascript")

    return app


def filled_page(name: str, workspace: str, commands: dict[str, str], is_review: bool) -> str:
    """The page. What a tab has not sent yet is kept for the same `workspace` alone."""
    values = {"name": name, "workspace": workspace, "commands": commands, "is_review": is_review}
    return render_page("lidwatch.studio", "studio.html", kinds=LABEL_KINDS, **values)


def event_routes(find: Callable[..., Labellable]) -> APIRouter:
    """The event view's requests, on the recording that `find` gives."""
    routes = APIRouter()
    found = Depends(find)

    @routes.get("/signals")
    def signals(recording: Annotated[Labellable, found]) -> Document:
        return findings.signals(recording.result())

    @routes.get("/pictures")
    def pictures(recording: Annotated[Labellable, found], second: Second) -> list[Document]:
        shown = recording.frame_cache.second(second)
        return [own._asdict() | {"jpeg": findings.packed(own.jpeg)} for own in shown]

    @routes.get("/labels")
    def labels(recording: Annotated[Labellable, found]) -> Document:
        return _labels_document(recording.label_file.read(recording.proposals()))

    @routes.post("/labels")
    def change_labels(recording: Annotated[Labellable, found], change: LabelChange) -> Document:
        return _labels_document(recording.label_file.change(change, recording.proposals()))

    return routes


def _labels_document(labels: Labels) -> Document:
    return {"labels": labels, "reviewed_s": labels.reviewed_s()}


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, ConflictError):
        return Response(to_json(error.theirs), 409, media_type="application/json")
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.", 422)
    # The page tries again after a 503, since a full disk can be cleared.
    if isinstance(error, OSError):
        text = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        return PlainTextResponse(text.encode(errors="replace"), 503)
    return PlainTextResponse(str(error).encode(errors="replace"), 400)
