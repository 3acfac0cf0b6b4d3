"""The studio's page and its requests. None of them names a file."""

from typing import Annotated

from fastapi import FastAPI, Header, Query, Response

from lidwatch.errors import LidwatchError
from lidwatch.studio import documents
from lidwatch.studio.background import WorkState
from lidwatch.studio.changes import FrameChange
from lidwatch.studio.event_app import Second, event_routes, filled_page, page_app
from lidwatch.studio.findings import Document
from lidwatch.studio.session import StudioSession
from lidwatch.studio.suggestions import Suggestion
from lidwatch.training.annotations import Annotations, FrameAnnotation

_Time = Annotated[float, Query(ge=0, lt=10**7)]
_Pixels = Annotated[int, Query(gt=-(10**5), lt=10**5)]


def make_app(session: StudioSession) -> FastAPI:
    """The application, to be run by `lidwatch.serving.serving`."""
    key = session.workspace.key

    def check_workspace(x_workspace: Annotated[str | None, Header()] = None) -> None:
        # A tab may outlive its studio, and another video's may then take the port.
        if x_workspace not in (None, key):
            raise ConnectionError("This address now serves another video. Start this one's again.")

    def page() -> str:
        return filled_page(session.name, key, documents.commands(session), is_review=False)

    app = page_app(page, check_workspace)
    app.include_router(event_routes(lambda: session), prefix="/api")
    _add_reading(app, session)
    _add_saving(app, session)
    return app


def _add_reading(app: FastAPI, session: StudioSession) -> None:
    @app.get("/api/opening")
    def opening() -> Document:
        return documents.opening(session)

    @app.get("/api/jobs")
    def jobs() -> dict[str, WorkState]:
        return {"analysis": session.analysis.state, "training": session.training.state}

    @app.get("/api/suggestions")
    def suggestions() -> list[Suggestion]:
        return session.suggestions

    @app.get("/api/thumbnail")
    def thumbnail(time_s: _Time, x_px: _Pixels, y_px: _Pixels, side_px: _Pixels) -> Response:
        # No face is left in the browser's cache on disk.
        jpeg = session.frame_cache.thumbnail(time_s, x_px, y_px, side_px)
        return Response(jpeg, headers={"cache-control": "no-store"}, media_type="image/jpeg")

    @app.get("/api/prefit")
    def prefit(time_s: _Time) -> FrameAnnotation | None:
        return session.prefitter.fit(time_s, session.frame_cache.gray_at(time_s))

    @app.get("/api/preview")
    def preview(second: Second) -> list[FrameAnnotation]:
        return session.preview().second(second)


def _add_saving(app: FastAPI, session: StudioSession) -> None:
    def listed(annotations: Annotations) -> Document:
        return {"frames": annotations.frames, "drafts": annotations.drafts}

    @app.get("/api/frames")
    def frames() -> Document:
        return listed(session.workspace.annotations)

    @app.post("/api/frames")
    def change_frame(change: FrameChange) -> Document:
        for frame in filter(None, (change.after.saved, change.after.draft)):
            if len(frame.shape) != len(session.rig.shape_basis) or frame.time_s != change.time_s:
                raise LidwatchError("It is another mask's or another frame's. Reload the page.")
        return listed(session.workspace.change_frame(change))

    @app.post("/api/training")
    def train() -> None:
        session.training.start()
