"""A review's page and its requests. They name a result by its key, never by its path."""

from fastapi import FastAPI

from lidwatch.studio.event_app import event_routes, filled_page, page_app
from lidwatch.studio.findings import Document
from lidwatch.studio.review import Review, ReviewedResult


def make_review_app(review: Review, rescore_command: str) -> FastAPI:
    """The application, to be run by `lidwatch.serving.serving`."""

    def find(key: str) -> ReviewedResult:
        # A tab may outlive its review, and another may then take the port.
        if key not in review.results:
            raise ConnectionError("This address now serves other results. Start this review again.")
        return review.results[key]

    commands = {"rescore": rescore_command}
    app = page_app(lambda: filled_page("Review", "review", commands, is_review=True))
    app.include_router(event_routes(find), prefix="/api/results/{key}")

    @app.get("/api/results")
    def results() -> list[Document]:
        return review.overview()

    return app
