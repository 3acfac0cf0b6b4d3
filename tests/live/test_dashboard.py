import os
import re
import socket
import urllib.error
import urllib.request

import cv2
import numpy as np
from playwright.sync_api import expect

from benchmarks.live_rig import MonitorProcess, wait_for
from lidwatch.live.dashboard import Dashboard
from lidwatch.serving import serving

PATIENCE_MS = 60_000
TOKEN = "0123456789abcdef"


def address_of(monitor):
    def address():
        assert monitor.process.poll() is None, monitor.errors
        return re.search(r"(http://[\d.:]+/)\?token=(\S+)", "".join(monitor.errors))

    return wait_for(address).groups()


def get(address, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(address, headers=headers)) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def test_dashboard_shows_the_driver_and_then_that_it_is_cut_off(page, naps_clip, tmp_path):
    clip = tmp_path / "<b>naps.mp4"
    clip.symlink_to(naps_clip)
    with MonitorProcess(clip, "--pace", 1.5) as monitor:
        address, token = address_of(monitor)
        page.goto(f"{address}?token={token}")
        expect(page.locator("h1")).to_contain_text("<b>naps.mp4")
        expect(page.locator("#verdict.danger")).to_contain_text("MICROSLEEP", timeout=PATIENCE_MS)
        expect(page.locator("#alerts")).to_contain_text("eyes shut for")
        expect(page.locator("#headline")).to_have_text("Learning", timeout=PATIENCE_MS)
        expect(page.locator("#perclos")).to_have_text(re.compile(r"\d\d\.\d%"), timeout=PATIENCE_MS)
        expect(page.locator("#aecs_s")).to_have_text(re.compile(r"\d+ ms"), timeout=PATIENCE_MS)
        expect(page.locator("#yawns_per_min")).to_have_text("0.0")
        page.wait_for_function("document.getElementById('picture').naturalWidth === 640")
        eyes = page.evaluate("document.getElementById('traces').data[0].y")
        assert min(eyes) <= 0.2 < 0.9 < max(eyes)
        jpeg = np.frombuffer(get(f"{address}picture.jpg?token={token}")[1], np.uint8)
        _, green, red = cv2.split(cv2.imdecode(jpeg, cv2.IMREAD_COLOR).astype(np.int16))
        assert np.sum(green - red > 25) > 1000  # the mask, on a grey picture
        assert monitor.end() == 0
    expect(page.locator("#headline")).to_have_text("No connection", timeout=PATIENCE_MS)
    expect(page.locator("#perclos")).to_have_text("–")


def test_dashboard_is_guarded_and_a_slow_browser_holds_nothing_up(naps_clip):
    with MonitorProcess(naps_clip, "--pace", 4) as monitor, socket.socket() as slow:
        address, token = address_of(monitor)
        assert [get(address + path)[0] for path in ("", "state", "picture.jpg")] == [401] * 3
        assert address.startswith("http://127.0.0.1:")
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        slow.connect(("127.0.0.1", int(address.strip("/").rpartition(":")[2])))
        slow.sendall(
            f"GET /plotly.js?token={token} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 3
        )
        assert slow.recv(12) == b"HTTP/1.1 200"
        assert get(f"{address}picture.jpg?token={token}", Host="fleet.example")[0] == 403
        assert get(f"{address}state?token={token}", Origin="http://fleet.example")[0] == 403
        assert get(f"{address}state?after_s=soon&token={token}")[0] == 400
        before = len(monitor.messages(type="alert"))
        wait_for(lambda: len(monitor.messages(type="alert")) >= before + 2)
        assert b"microsleep" in get(f"{address}state?token={token}")[1]
        assert monitor.end() == 0


def test_the_chart_works_whatever_the_system_calls_a_script(page, monkeypatch):
    monkeypatch.setattr("starlette.responses.guess_type", lambda *_: ("text/plain", None))
    with serving(Dashboard(monitor=None).app, "dashboard") as site:
        answer = page.request.get(site.address.replace("?", "plotly.js?"))
    assert answer.headers["content-type"].startswith("text/javascript")


def test_with_a_token_only_its_holder_gets_in(page, naps_clip):
    with MonitorProcess(naps_clip, env=os.environ | {"LIDWATCH_DASHBOARD_TOKEN": TOKEN}) as monitor:
        address, _ = address_of(monitor)
        assert [get(address + path)[0] for path in ("", "state", "picture.jpg")] == [401] * 3
        page.goto(f"{address}?token={TOKEN}")
        expect(page.locator("#picture")).to_be_visible(timeout=PATIENCE_MS)
        assert TOKEN not in page.url + "".join(monitor.errors)
