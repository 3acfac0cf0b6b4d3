import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lidwatch.training.annotations import load_annotations
from tests.studio.user import go_to, wait_until_stored


def request(address, path, method="GET", body=None, **headers):
    headers["authorization"] = f"Bearer {address.partition('token=')[2]}"
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, path, body, {"content-type": "application/json"} | headers)
        answer = connection.getresponse()
        return answer.status, answer.read()


@contextmanager
def studio_process(video, *options, **environment):
    """The real command, which is killed without warning when the block ends."""
    command = [sys.executable, "-m", "lidwatch", "studio", video, "--no-browser", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def test_a_killed_studio_loses_nothing(page, sleep_clip, tmp_path):
    video = shutil.copy(sleep_clip, tmp_path / "drive.mp4")
    path = tmp_path / "drive.studio/drive.annotations.json"
    with studio_process(video) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        page.goto(address)
        expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
        go_to(page, 1, "Pre-fitted")
        page.keyboard.press("s")
        go_to(page, 1.5, "Pre-fitted")
        page.keyboard.press(".")
        wait_until_stored(page)
    annotations = load_annotations(path)
    assert [frame.time_s for frame in annotations.frames + annotations.drafts] == [1, 1.5]

    page.keyboard.press("s")
    port = str(urlsplit(address).port)
    expect(page.locator("#storing")).to_contain_text(f"Start it again with --port {port}")
    expect(page.locator("#frame-state")).to_have_text("Edited, not saved")
    with studio_process(video, "--port", port):
        expect(page.locator("#frame-state")).to_have_text("Saved")
    assert [frame.time_s for frame in load_annotations(path).frames] == [1, 1.5]


def test_without_the_weights_the_work_is_done_by_hand(page, sleep_clip, tmp_path):
    with studio_process(sleep_clip, "--out", tmp_path, LIDWATCH_MODELS=str(tmp_path)) as address:
        page.goto(address)
        expect(page.locator("#analysis")).to_contain_text("No signals.")
        expect(page.locator("#hint")).to_have_text("Click the middle of one eye")
        for x in (450, 600):
            page.mouse.click(x, 300)
        page.keyboard.press("s")
        page.keyboard.press("t")
        expect(page.locator("#training")).to_contain_text("Trained on 1 frame")


def test_only_its_own_page_and_video_are_served(open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    frame = request(address, "/api/prefit?time_s=1")[1]
    assert request(address.partition("?")[0], "/api/pictures?second=0")[0] == 401
    assert request(address, "/", host="other.example")[0] == 403
    assert request(address, "/api/pictures?second=0", origin="http://other.example")[0] == 403
    assert request(address, "/api/frame", "PUT", frame, origin="null")[0] == 403
    assert request(address, "/api/frame", "PUT", frame, **{"x-workspace": "another"})[0] == 503
    assert session.workspace.annotations.frames == []
    assert request(address, "/api/frame", "PUT", frame, origin=address.partition("/?")[0])[0] == 200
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
    [{"scale_px": float("nan")}, {"vertices_px": [[0, 0]]}, {"shape": [0]}, {"time_s": -1}],
)
def test_a_frame_that_is_not_whole_is_refused(open_studio, sleep_clip, change):
    session, address = open_studio(sleep_clip)
    frame = json.loads(request(address, "/api/prefit?time_s=1")[1]) | change
    assert request(address, "/api/frame", "PUT", json.dumps(frame))[0] in (400, 422)
    assert load_annotations(session.workspace.annotations_path).frames == []
