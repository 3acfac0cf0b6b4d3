import os
import re
import socket

import cv2
import numpy as np
from playwright.sync_api import expect

from benchmarks.live_rig import MonitorProcess, free_port, wait_for
from lidwatch.analysis.alerts import Alert
from lidwatch.live import rigging
from lidwatch.live.banners import banners_of
from lidwatch.live.dashboard import Dashboard
from lidwatch.live.health import stoppers_of
from lidwatch.serving import serving
from lidwatch.settings import MonitorSettings
from tests.live.support import get, replay

PATIENCE_MS = 60_000
TOKEN = "0123456789abcdef"


def address_of(monitor):
    def address():
        assert monitor.process.poll() is None, monitor.errors
        return re.search(r"(http://[\d.:]+/)\?token=(\S+)", "".join(monitor.errors))

    return wait_for(address).groups()


def test_dashboard_shows_the_driver_and_then_that_it_is_cut_off(page, naps_clip, tmp_path):
    clip = tmp_path / "<b>naps.mp4"
    clip.symlink_to(naps_clip)
    with MonitorProcess(clip, "--pace", 1.5, "--port", 0) as monitor:
        address, token = address_of(monitor)
        page.goto(f"{address}?token={token}")
        expect(page.locator("h1")).to_contain_text("<b>naps.mp4")
        expect(page.locator(".verdict.danger")).to_contain_text("MICROSLEEP", timeout=PATIENCE_MS)
        expect(page.locator("#alerts")).to_contain_text("Eyes shut for")
        expect(page.locator("#banners h2")).to_have_text(["Muted", "Learning"], timeout=PATIENCE_MS)
        expect(page.locator("#perclos")).to_have_text(re.compile(r"\d\d\.\d%"), timeout=PATIENCE_MS)
        expect(page.locator("#aecs_s")).to_have_text(re.compile(r"\d+ ms"), timeout=PATIENCE_MS)
        expect(page.locator("#yawns_per_min")).to_have_text("0.0")
        page.wait_for_function("document.getElementById('picture').naturalWidth === 640")
        page.wait_for_function("document.getElementById('traces').data?.[0].y.length > 90")
        eyes = page.evaluate("document.getElementById('traces').data[0].y")
        assert min(eyes) <= 0.2 < 0.9 < max(eyes)
        jpeg = np.frombuffer(get(f"{address}picture.jpg?token={token}")[1], np.uint8)
        _, green, red = cv2.split(cv2.imdecode(jpeg, cv2.IMREAD_COLOR).astype(np.int16))
        assert np.sum(green - red > 25) > 1000  # the mask, on a grey picture
        assert monitor.end() == 0
    expect(page.locator("#banners h2")).to_have_text(["No connection"], timeout=PATIENCE_MS)
    expect(page.locator("#perclos")).to_have_text("–")


def test_dashboard_is_guarded_and_a_slow_browser_holds_nothing_up(naps_clip):
    with MonitorProcess(naps_clip, "--pace", 4, "--port", 0) as monitor, socket.socket() as slow:
        address, token = address_of(monitor)
        assert [get(address + path)[0] for path in ("", "state", "picture.jpg")] == [401] * 3
        assert wait_for(lambda: get(f"{address}healthz")[0] == 200)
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
    with MonitorProcess(
        naps_clip, "--port", 0, env=os.environ | {"LIDWATCH_DASHBOARD_TOKEN": TOKEN}
    ) as monitor:
        address, _ = address_of(monitor)
        assert [get(address + path)[0] for path in ("", "state", "picture.jpg")] == [401] * 3
        page.goto(f"{address}?token={TOKEN}")
        expect(page.locator("#picture")).to_be_visible(timeout=PATIENCE_MS)
        assert TOKEN not in page.url + "".join(monitor.errors)


def test_a_restarted_monitor_comes_back_at_the_same_address(nap_clip, capfd, monkeypatch):
    ports = [free_port(), free_port()]
    monkeypatch.setattr(rigging, "USUAL_PORTS", ports)

    def address():
        replay(nap_clip, dashboard=True)
        return re.search(r"http://\S+", capfd.readouterr().err)[0]

    first = address()
    assert first == address()
    with socket.create_server(("127.0.0.1", ports[0])):  # as a second monitor finds it
        assert address() == first.replace(str(ports[0]), str(ports[1]))


def test_on_a_phone_what_stops_the_alarm_is_on_top_through_a_restart(page, naps_clip, tmp_path):
    port, headlines = free_port(), page.locator("#banners h2")
    page.set_viewport_size({"width": 360, "height": 640})
    with MonitorProcess(naps_clip, "--port", port, "--device", "old") as monitor:
        page.goto("{}?token={}".format(*address_of(monitor)))
        expect(page.locator("h1")).to_contain_text("old naps.mp4", timeout=PATIENCE_MS)
    expect(headlines).to_have_text(["No connection"], timeout=PATIENCE_MS)

    faults = ("--unattended", "--hook", "false", "--profile", tmp_path / ("long" * 30))
    with MonitorProcess("--port", port, "--device", "new", "--set", "alerts.fault_s=0.3", *faults):
        expected = ["No picture", "The alarm cannot be heard"]
        expect(headlines).to_have_text(expected, timeout=PATIENCE_MS)
        expect(page.locator("#alerts")).to_contain_text("frames were missing")
        expect(page.locator("#problems")).to_contain_text("The driver's profile")
        assert page.title() == "No picture · new · lidwatch"
        assert not re.search(r"no_frames|no_picture|\bold\b", page.inner_text("body"))
        expect(headlines.last).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_standing_alert_hides_nothing_that_stops_the_alarm():
    drowsy, live = [Alert(9, "drowsy", "drowsiness 0.74")], MonitorSettings()

    def headlines(has_picture, standing, problems):
        stoppers = stoppers_of(has_picture, standing, problems, live)
        status = {"state": "learning" if has_picture else "no_picture"}
        return [banner.headline for banner in banners_of(stoppers, standing, status, live)]

    assert headlines(True, drowsy, {}) == ["DROWSY"]
    assert headlines(False, drowsy, {}) == ["No picture", "DROWSY"]
    assert headlines(True, [], {"mqtt": "away"}) == ["Learning"]
    assert headlines(True, [], {"sound": "no speaker"}) == ["The alarm cannot be heard"]
    fault = Alert(9, "fault", "eyes unseen for 5 s: covered")
    assert headlines(True, [*drowsy, fault], {}) == ["The eyes cannot be seen", "DROWSY"]
