"""The studio's page and its requests. None of them names a file."""

from importlib.resources import files
from typing import Annotated

from fastapi import Depends, FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import Labels
from lidwatch.evaluation.truth import LABEL_KINDS
from lidwatch.output.pages import render_page
from lidwatch.studio import documents
from lidwatch.studio.background import WorkState
from lidwatch.studio.documents import Document
from lidwatch.studio.session import StudioSession
from lidwatch.training.annotations import FrameAnnotation

_Second = Annotated[int, Query(ge=0, lt=10**7)]
_Time = Annotated[float, Query(ge=0, lt=10**7)]
_Pixels = Annotated[int, Query(gt=-(10**5), lt=10**5)]


def make_app(session: StudioSession) -> FastAPI:
    """The application, to be run by `lidwatch.serving.serving`."""

    def check_workspace(x_workspace: Annotated[str | None, Header()] = None) -> None:
        # A tab may outlive its studio, and another video's may then take the port.
        if x_workspace not in (None, session.workspace.key):
            raise ConnectionError("This address now serves another video. Start this one's again.")

    app = FastAPI(openapi_url=None, dependencies=[Depends(check_workspace)])
    for fault in (LidwatchError, OSError, RequestValidationError):
        app.add_exception_handler(fault, _explain)
    _add_page(app, session)
    _add_reading(app, session)
    _add_saving(app, session)
    return app


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.", 422)
    # The page tries again after a 503, since a full disk can be cleared.
    status = 503 if isinstance(error, OSError) else 400
    return PlainTextResponse(str(error).encode(errors="replace"), status)


def _add_page(app: FastAPI, session: StudioSession) -> None:
    web = files("lidwatch.studio") / "web"
    scripts = {own.name: own.read_bytes() for own in web.iterdir() if own.name.endswith(".js")}

    @app.get("/", response_class=HTMLResponse)
    def page() -> str:
        return render_page(
            "lidwatch.studio",
            "studio.html",
            name=session.name,
            workspace=session.workspace.key,
            commands=documents.commands(session),
            kinds=LABEL_KINDS,
        )

    @app.get("/scripts/{name}")
    def script(name: str) -> Response:
        status = 200 if name in scripts else 404
        return Response(scripts.get(name), status, media_type="text/javascript")


def _add_reading(app: FastAPI, session: StudioSession) -> None:
    @app.get("/api/opening")
    def opening() -> Document:
        return documents.opening(session)

    @app.get("/api/jobs")
    def jobs() -> dict[str, WorkState]:
        return {"analysis": session.analysis.state, "training": session.training.state}

    @app.get("/api/signals")
    def signals() -> Document:
        return documents.signals(session)

    @app.get("/api/pictures")
    def pictures(second: _Second) -> list[Document]:
        return documents.pictures(session, second)

    @app.get("/api/thumbnail")
    def thumbnail(time_s: _Time, x_px: _Pixels, y_px: _Pixels, side_px: _Pixels) -> Response:
        # No face is left in the browser's cache on disk.
        jpeg = session.frame_cache.thumbnail(time_s, x_px, y_px, side_px)
        return Response(jpeg, headers={"cache-control": "no-store"}, media_type="image/jpeg")

    @app.get("/api/prefit")
    def prefit(time_s: _Time) -> FrameAnnotation | None:
        return session.prefitter.fit(time_s, session.frame_cache.gray_at(time_s))

    @app.get("/api/preview")
    def preview(second: _Second) -> list[FrameAnnotation]:
        return session.preview().second(second)


def _add_saving(app: FastAPI, session: StudioSession) -> None:
    workspace = session.workspace

    def checked(frame: FrameAnnotation) -> FrameAnnotation:
        if len(frame.shape) != len(session.rig.shape_basis):
            raise LidwatchError("The shape units are another mask's. Reload the page.")
        return frame

    @app.put("/api/frame")
    def save_frame(frame: FrameAnnotation) -> None:
        workspace.save_frame(checked(frame))

    @app.delete("/api/frame")
    def remove_frame(time_s: _Time) -> None:
        workspace.remove_frame(time_s)

    @app.put("/api/draft")
    def save_draft(frame: FrameAnnotation) -> None:
        workspace.save_draft(checked(frame))

    @app.delete("/api/draft")
    def remove_draft(time_s: _Time) -> None:
        workspace.remove_draft(time_s)

    @app.put("/api/labels")
    def save_labels(labels: Labels, revision: str) -> Document:
        return {
            "revision": workspace.save_labels(labels, revision),
            "reviewed_s": labels.reviewed_s(),
        }

    @app.post("/api/training")
    def train() -> None:
        session.training.start()
