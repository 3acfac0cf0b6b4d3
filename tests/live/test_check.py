import json
import socket

import av
import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from lidwatch import LidwatchError
from lidwatch.cli.app import app
from lidwatch.demo.staging import write_clip
from lidwatch.live.check import check_source
from lidwatch.live.sources import open_source
from lidwatch.settings import TrackingSettings
from tests.support import run_lidwatch


def tilted(picture):
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D((180, 144), 22, 1), (360, 288))


def with_passenger(picture):
    passenger = cv2.copyMakeBorder(
        cv2.resize(picture, (288, 230)), 29, 29, 0, 0, cv2.BORDER_REPLICATE
    )
    return np.hstack([picture, passenger])


def test_a_good_camera_passes_and_its_view_can_be_saved(sleep_clip, tmp_path):
    run = run_lidwatch("check", sleep_clip, "--json", "--picture", tmp_path / "view.jpg")
    findings = {finding["topic"]: finding for finding in json.loads(run.stdout)}
    assert run.returncode == 0
    assert set(findings) >= {"frame rate", "eye size", "exposure", "angle", "seat"}
    assert {finding["verdict"] for finding in findings.values()} == {"good"}
    assert findings["frame rate"]["value"] == pytest.approx(30)
    assert findings["eye size"]["value"] == pytest.approx(26, abs=4)
    assert cv2.imread(str(tmp_path / "view.jpg")).shape == (288, 360, 3)


@pytest.mark.parametrize(
    ("spoil", "fps", "topic", "advice"),
    [
        (np.copy, 10, "frame rate", "30 frames a second"),
        (lambda picture: cv2.resize(picture, (160, 128)), 30, "eye size", "closer"),
        (lambda picture: picture // 4, 30, "exposure", "infrared lamp"),
        (lambda picture: cv2.convertScaleAbs(picture, alpha=1.6), 30, "exposure", "Shorten"),
        (tilted, 30, "angle", "upright"),
        (lambda picture: picture[95:], 30, "framing", "middle"),
        (with_passenger, 30, "seat", "--seat left"),
    ],
)
def test_each_fault_gets_its_advice(face, tmp_path, spoil, fps, topic, advice):
    write_clip(tmp_path / "view.mp4", map(spoil, face[120:150]), fps)
    source = open_source(str(tmp_path / "view.mp4"), pace=0)
    findings = check_source(source, TrackingSettings(), seconds=6)
    assert advice in {finding.topic: finding.advice for finding in findings}[topic]


def test_a_camera_that_shows_no_face_fails(tmp_path):
    write_clip(tmp_path / "roof.mp4", [np.full((240, 320), 120, np.uint8)] * 20, 30, noise=4)
    run = run_lidwatch("check", tmp_path / "roof.mp4")
    assert run.returncode == 1
    assert "Aim the camera at the driver" in run.stdout


@pytest.fixture(scope="module")
def dashcam(nap_clip, tmp_path_factory):
    """Stream 0 is the road. Stream 1 lies on its side, with a passenger beside the driver."""
    path = tmp_path_factory.mktemp("dashcam") / "dashcam.mp4"
    with av.open(str(nap_clip)) as nap, av.open(str(path), "w") as output:
        pictures = [frame.to_ndarray(format="gray") for frame in nap.decode(video=0)]
        streams = [output.add_stream("libx264", 30, width=288, height=720) for _ in range(2)]
        for number, picture in enumerate(pictures):
            cab = np.rot90(np.hstack([pictures[number % 12], picture]))
            for stream, view in zip(streams, (np.full_like(cab, 60 + number), cab), strict=True):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(view.copy(), "gray")))
        for stream in streams:
            output.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("words", "alerts"),
    [
        ("--region 360,0,360,288", 1),
        ("--region 0,0,360,288 --stream 1", 0),
        ("--region 360,0,360,288 --stream 0", 0),
    ],
)
def test_a_monitor_looks_where_it_is_told(dashcam, capfd, words, alerts):
    options = f"--rotate 90 --pace 0 --mute --no-dashboard {words}".split()
    assert CliRunner().invoke(app, ["monitor", str(dashcam), *options]).exit_code == 0
    assert capfd.readouterr().out.count("MICROSLEEP") == alerts


def test_check_takes_the_view_and_a_start(dashcam, tmp_path):
    def view(start):
        words = f"--rotate 90 --region 360,0,360,288 --stream 0 --seconds 1 --start {start}".split()
        picture = tmp_path / f"{len(start)}.png"
        CliRunner().invoke(app, ["check", str(dashcam), *words, "--picture", str(picture)])
        return cv2.imread(str(picture))

    early, late = view("0"), view("0:00.5")
    assert early.shape == (288, 360, 3)
    assert late.mean() - early.mean() == pytest.approx(15, abs=3)  # the road brightens each frame


def test_a_camera_has_no_start_to_choose():
    with socket.create_server(("127.0.0.1", 0)) as camera:
        address = f"rtsp://127.0.0.1:{camera.getsockname()[1]}/a"
        error = CliRunner().invoke(app, ["check", address, "--start", "5"]).exception
    assert isinstance(error, LidwatchError)
    assert "do not apply to a camera" in str(error)
