import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lidwatch.training.annotations import load_annotations
from tests.studio.user import running


def request(address, path, method="GET", body=None, **headers):
    headers["authorization"] = f"Bearer {address.partition('token=')[2]}"
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, path, body, {"content-type": "application/json"} | headers)
        answer = connection.getresponse()
        return answer.status, answer.read()


def saving(address, **changes):
    """The request's body that saves the pre-fit of one frame."""
    frame = json.loads(request(address, "/api/prefit?time_s=1")[1]) | changes
    nothing = {"saved": None, "draft": None}
    return json.dumps({"time_s": 1, "before": nothing, "after": nothing | {"saved": frame}})


def test_without_the_weights_the_work_is_done_by_hand(page, sleep_clip, tmp_path):
    with running("studio", sleep_clip, "--out", tmp_path, LIDWATCH_MODELS=str(tmp_path)) as studio:
        assert urlsplit(studio.address).hostname == "127.0.0.1"
        page.goto(studio.address)
        expect(page.locator("#analysis")).to_contain_text("No signals.")
        expect(page.locator("#hint")).to_have_text("Click the middle of one eye")
        for x in (450, 600):
            page.mouse.click(x, 300)
        page.keyboard.press("s")
        page.keyboard.press("t")
        expect(page.locator("#training")).to_contain_text("Trained on 1 frame")


def test_only_its_own_page_and_video_are_served(open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    frame = saving(address)
    assert request(address.partition("?")[0], "/api/pictures?second=0")[0] == 401
    assert request(address, "/", host="other.example")[0] == 403
    assert request(address, "/api/pictures?second=0", origin="http://other.example")[0] == 403
    assert request(address, "/api/frames", "POST", frame, origin="null")[0] == 403
    assert request(address, "/api/frames", "POST", frame, **{"x-workspace": "another"})[0] == 503
    assert session.workspace.annotations.frames == []
    assert (
        request(address, "/api/frames", "POST", frame, origin=address.partition("/?")[0])[0] == 200
    )
    for path in (
        "/scripts/../app.py",
        "/scripts/..%2Fapp.py",
        "/scripts/studio.html",
        "/docs",
        f"/{sleep_clip}",
    ):
        assert request(address, path)[0] == 404


@pytest.mark.parametrize(
    "change",
    [{"scale_px": float("nan")}, {"vertices_px": [[0, 0]]}, {"shape": [0]}, {"time_s": 2}],
)
def test_a_frame_that_is_not_whole_is_refused(open_studio, sleep_clip, change):
    session, address = open_studio(sleep_clip)
    assert request(address, "/api/frames", "POST", saving(address, **change))[0] in (400, 422)
    assert load_annotations(session.workspace.annotations_path).frames == []
