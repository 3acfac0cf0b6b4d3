import http.server
import itertools
import os
import threading
import time
from contextlib import closing, contextmanager

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.live_rig import (
    PASSWORD,
    MonitorProcess,
    RtspCamera,
    free_port,
    wait_for,
    write_camera_clip,
)
from lidwatch import LidwatchError, Result, Settings, demo
from lidwatch.live.monitor import Monitor
from lidwatch.live.sources import CameraSource, open_source
from lidwatch.sources.camera import Camera, CameraAwayError, CameraFeed, CameraSettings, feed
from lidwatch.sources.camera.connection import LoginRefusedError
from lidwatch.sources.camera.devices import Device, device_address
from lidwatch.sources.camera.live_clock import MAX_LAG_S, LiveClock
from lidwatch.sources.video import Frame
from tests.live.tls import issue
from tests.support import program


@pytest.fixture(scope="module")
def camera_clip(face, tmp_path_factory):
    program("ffmpeg")
    path = tmp_path_factory.mktemp("camera") / "camera.mp4"
    return write_camera_clip(path, face, demo.awake(3) + demo.closure(1.6), demo.SIZE_PX)


@pytest.fixture
def camera(tmp_path, camera_clip):
    with RtspCamera(tmp_path, camera_clip, program("mediamtx")) as server:
        yield server


@contextmanager
def http_camera(content_type, chunks, length=None, identity=None):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            try:
                for chunk in chunks():
                    self.wfile.write(chunk)
                    time.sleep(1 / 30)
            except ConnectionError:
                pass

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if identity:
            identity.secure(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http{'s' * bool(identity)}://127.0.0.1:{server.server_port}/video.m3u8?password={PASSWORD}"
        server.shutdown()


def mjpeg(pictures):
    for picture in pictures:
        jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
        yield b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
            len(jpeg),
            jpeg,
        )


def first_alert(source, problems, fault_s):
    alerts, deadline_s = [], time.monotonic() + 60

    class Listener:
        def take(self, tick):
            alerts.extend(tick.update.alerts)

    settings = Settings.model_validate({"alerts": {"fault_s": fault_s}})
    monitor = Monitor(source, settings, None, "cab", problems)
    monitor.run([Listener()], lambda: bool(alerts) or time.monotonic() > deadline_s)
    return alerts[0]


def test_rtsp_alerts_survives_outages_and_leaks_no_password(camera, tmp_path):
    out = tmp_path / "out"
    with MonitorProcess(camera.address, "--out", out, "--set", "alerts.fault_s=0.7") as monitor:
        assert monitor.wait_for(kind="microsleep")["reason"].startswith("eyes shut")
        for cut, mend in ((camera.kill, camera.start), (camera.stall, camera.resume)):
            cut_s = time.monotonic()
            cut()
            assert "no_frames" in monitor.wait_for(cut_s, kind="fault")["reason"]
            assert monitor.wait_for(cut_s, state="no_picture")
            mended_s = time.monotonic()
            mend()
            monitor.wait_for(mended_s, state="learning", problems={})
            wait_for(lambda: "fault" not in monitor.messages(type="status")[-1]["standing"])
        assert monitor.end() == 0

    (folder,) = out.iterdir()
    result = Result(folder)
    assert result.events.filter(kind="unseen", reason="no_frames").height >= 2
    assert result.frames["time_s"][0] == 0
    assert result.frames["time_s"].diff().min() > 0
    assert result.summary.input.name == f"rtsp://127.0.0.1:{camera.port}"
    assert any("camera:" in line for line in monitor.errors)
    written = b"".join(path.name.encode() + path.read_bytes() for path in folder.iterdir())
    assert PASSWORD.encode() not in written + f"{folder}{monitor.lines}{monitor.errors}".encode()


def test_a_wrong_password_is_one_line_without_it(camera):
    source = camera.address.replace(PASSWORD, "wrong-4711")
    with MonitorProcess("--no-dashboard", env=os.environ | {"LIDWATCH_SOURCE": source}) as monitor:
        assert monitor.end(None) == 1
    (line,) = monitor.errors
    assert "refused the user name or password" in line
    assert "4711" not in line


def test_mjpeg_over_http_is_measured_and_a_frozen_picture_is_a_fault(face, problems):
    def pictures():
        return mjpeg(itertools.chain(face[:10], itertools.repeat(face[10])))

    with http_camera("multipart/x-mixed-replace; boundary=x", pictures) as address:
        alert = first_alert(open_source(address), problems, fault_s=0.7)
    assert alert.kind == "fault"
    assert alert.reason.endswith("frozen")


def test_a_camera_is_turned_and_cropped_as_the_settings_say(face):
    view = Settings.model_validate({"input": {"rotate_deg": 90, "region": "0,10,100,200"}})
    with (
        http_camera("multipart/x-mixed-replace; boundary=x", lambda: mjpeg(face)) as address,
        closing(open_source(address, view).arrivals(lambda: False)) as arrivals,
    ):
        picture = next(frame.gray for _, frame, _ in arrivals if frame)
    assert np.abs(picture - np.rot90(face[0], -1)[10:210, :100].astype(int)).mean() < 8


def test_mpeg_ts_over_http_is_read(camera_clip, tmp_path):
    path = tmp_path / "camera.ts"
    with av.open(str(camera_clip)) as clip, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(clip.streams.video[0])
        for packet in filter(lambda packet: packet.size, clip.demux()):
            packet.stream = stream
            output.mux(packet)
    with http_camera("video/mp2t", lambda: np.array_split(np.fromfile(path, "u1"), 150)) as address:
        camera = Camera(address)
        with closing(camera.frames()) as frames:
            times_s = [frame.time_s for frame in itertools.islice(frames, 10)]
    assert (camera.facts.codec, camera.facts.width_px) == ("h264", 360)
    assert np.all(np.diff(times_s) > 0)


def test_files_and_playlists_over_http_are_refused(camera_clip):
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\npart.ts\n"
    for content_type, content, cause in (
        ("application/vnd.apple.mpegurl", playlist, "HLS comes seconds too late"),
        ("video/mp4", camera_clip.read_bytes(), "a file, not a live stream"),
    ):
        with http_camera(content_type, [content].copy, len(content)) as address:
            with pytest.raises(LidwatchError, match=cause) as caught:
                next(Camera(address).frames())
            assert PASSWORD not in str(caught.value)


class ScriptedCamera:
    """Sends some frames at once, and then hangs as a driver can."""

    name, arrived_s = "scripted", 0.0

    def __init__(self, pictures):
        self._pictures, self.has_sent = pictures, threading.Event()

    def check(self):
        pass

    def frames(self):
        for picture in self._pictures:
            self.arrived_s = time.monotonic()
            yield Frame(self.arrived_s, picture)
            time.sleep(0.002)
        self.has_sent.set()
        time.sleep(120)


def test_the_watchdog_needs_nothing_of_a_hung_reader(face, problems):
    alert = first_alert(CameraSource(ScriptedCamera(face[:3]), print), problems, fault_s=0.5)
    assert (alert.kind, alert.reason[-9:]) == ("fault", "no_frames")


def test_a_reader_that_hangs_in_the_driver_is_left_for_a_new_one(face, monkeypatch):
    monkeypatch.setattr(feed, "HUNG_S", 0.3)
    troubles = []
    source = CameraFeed(ScriptedCamera(face[:1]), troubles.append)
    with closing(source.arrivals(lambda: False)) as arrivals:
        frames = (frame for _, frame, _ in arrivals if frame)
        assert next(frames).time_s + 0.3 < next(frames).time_s
    assert troubles[0] is None
    assert "driver hangs" in str(troubles[1])


@pytest.mark.parametrize(
    ("error", "is_retried_soon"), [(CameraAwayError, True), (LoginRefusedError, False)]
)
def test_a_refused_password_is_not_tried_until_the_camera_locks(error, is_retried_soon):
    class Refusing(ScriptedCamera):
        def frames(self):
            raise error("no")

    troubles = []
    source = CameraFeed(Refusing([]), troubles.append, waits_out=(Exception,))
    end_s = time.monotonic() + 2
    list(source.arrivals(lambda: bool(troubles) and time.monotonic() > end_s))
    assert (len(troubles) > 1) == is_retried_soon


@pytest.fixture(params=["https", "rtsps"])
def secure_camera(request, face, camera_clip, tmp_path):
    """Gives a running camera's address and its authority, for a certificate with some name."""

    @contextmanager
    def run(name):
        identity = issue(tmp_path / "tls", name)
        if request.param == "https":
            kind = "multipart/x-mixed-replace; boundary=x"
            with http_camera(kind, lambda: mjpeg(face), identity=identity) as address:
                yield address, identity.authority
            return
        port = free_port()
        tls = {
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{port}",
            "rtspServerKey": str(identity.key),
            "rtspServerCert": str(identity.certificate),
        }
        with RtspCamera(tmp_path, camera_clip, program("mediamtx"), **tls):
            yield f"rtsps://cab:{PASSWORD}@127.0.0.1:{port}/driver", identity.authority

    return run


def first_picture(address, *options, ca_file=None):
    with closing(Camera(address, CameraSettings(options, ca_file)).frames()) as frames:
        return next(frames).gray


@pytest.mark.filterwarnings("error")
def test_a_cameras_certificate_is_checked_against_the_authority(secure_camera, tmp_path):
    with secure_camera("IP:127.0.0.1") as (address, authority):
        for wrong in (None, issue(tmp_path / "other").authority):
            with pytest.raises(LidwatchError, match=r"not trusted.*--ca-file") as caught:
                first_picture(address, ca_file=wrong)
            assert PASSWORD not in str(caught.value)
        assert first_picture(address, ca_file=authority).shape == (288, 360)
        assert first_picture(address, "tls_verify=0").shape == (288, 360)


def test_a_cameras_certificate_must_have_its_name(secure_camera):
    with secure_camera("DNS:cab.example") as (address, authority):
        with pytest.raises(LidwatchError, match="mismatch"):
            first_picture(address, ca_file=authority)
        assert first_picture(address, "verifyhost=cab.example", ca_file=authority).any()


def test_a_misspelt_option_of_a_network_camera_is_refused():
    with pytest.raises(LidwatchError, match="Did you mean rtsp_transport"):
        Camera("rtsp://127.0.0.1/a", CameraSettings(["rtsp_transprot=udp"])).check()


def test_unattended_a_misspelt_option_is_a_fault_and_not_silence():
    options = (
        "--camera-option",
        "rtsp_transprot=udp",
        "--set",
        "alerts.fault_s=0.5",
        "--unattended",
    )
    with MonitorProcess(f"rtsp://127.0.0.1:{free_port()}/a", *options) as monitor:
        assert "Did you mean" in monitor.wait_for(type="status")["problems"]["camera"]
        assert monitor.wait_for(kind="fault")


def test_a_slow_consumer_gets_the_newest_frame(face):
    camera = ScriptedCamera(face[:100])
    source = CameraFeed(camera, print)
    with closing(source.arrivals(lambda: False)) as arrivals:
        next(arrivals)
        camera.has_sent.wait(60)
        time.sleep(0.2)
        assert next(arrivals).frame.gray is face[99]
    assert source.dropped_frames == 98


@given(st.lists(st.floats(0, MAX_LAG_S), min_size=2, max_size=50))
def test_live_clock_keeps_the_cameras_steps_through_jitter(delays_s):
    clock = LiveClock()
    taken_s = [clock.taken_s(n / 30, 500 + n / 30 + late) for n, late in enumerate([0, *delays_s])]
    assert np.diff(taken_s) == pytest.approx(1 / 30)


@given(st.lists(st.tuples(st.floats(0, 100), st.floats(0, 5)), min_size=1, max_size=50))
def test_live_clock_stays_with_the_machine_whatever_the_stamps(steps_s):
    clock = LiveClock()
    for stamp_s, arrived_s in np.cumsum(steps_s, axis=0).tolist():
        assert arrived_s - MAX_LAG_S <= clock.taken_s(stamp_s, arrived_s) <= arrived_s


@pytest.mark.parametrize(
    ("driver", "names", "wanted", "address"),
    [
        ("v4l2", ["/dev/video0", "/dev/video10", "/dev/video9"], "infrared", "/dev/video9"),
        ("avfoundation", ["0", "1", "2"], "INFRA", "1:none"),
        ("avfoundation", ["0", "1", "2"], "2", "2:none"),
        ("dshow", ["@a", "@b", "@c"], "0", "video=@a"),
        ("dshow", ["@a", "@b", "@c"], "Infrared Cam", "video=@b"),
    ],
)
def test_cameras_are_found_by_number_or_name(driver, names, wanted, address):
    devices = list(map(Device, names, ["Lid camera", "Infrared Cam", "Infrared Cam"]))
    assert device_address(wanted, devices, driver) == address


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("987", "987: no such file or camera"),
        ("missing.mp4", "missing.mp4: no such file or camera"),
        (" ", "empty"),
        ("rtps://cab:hush@127.0.0.1/a", "must start with rtsp://"),
        ("cab:hush@127.0.0.1/a", "no such file or camera"),
        ("127.0.0.1/user=cab&password=hush", "no such file or camera"),
        ("rtsp://cab:hush/1@127.0.0.1/a", "%2F"),
        ("rtsp://cab:12#hush@127.0.0.1/a", "%23"),
        ("rtsp://cab:[hush@127.0.0.1/a", "%5B"),
        ("rtsp://cab:hush", "host:port"),
    ],
)
def test_a_mistyped_source_is_explained_without_its_password(source, cause):
    with pytest.raises(LidwatchError, match=cause) as caught:
        open_source(source)
    assert "hush" not in str(caught.value)
