"""The real commands against a mock driver, with freed memory overwritten."""

import json
import re
import subprocess
import sys
import time
import urllib.request

import cv2
import numpy as np
import pytest

from benchmarks.live_rig import MonitorProcess, wait_for
from lidwatch import demo
from lidwatch.sources.video import VideoFile
from tests.support import is_private, program, run_lidwatch

SIZE = "360x288"
# Prints what the first frames are, once the camera has been closed under them.
READ = """
import itertools, json, sys
from lidwatch.sources.camera import Camera, CameraSettings
camera = Camera(sys.argv[1], CameraSettings(sys.argv[2:]))
stream = camera.frames()
frames = list(itertools.islice(stream, 12))
stream.close()
print(json.dumps({
    "codec": camera.facts.codec,
    "size": [frames[0].gray.shape[::-1], frames[0].bgr().shape[1::-1]],
    "levels": [frame.gray.mean() for frame in frames],
    "step_s": min(b.time_s - a.time_s for a, b in itertools.pairwise(frames)),
}))
"""


def read(webcam, *options):
    command = [sys.executable, "-c", READ, webcam.path, *options]
    return json.loads(subprocess.check_output(command, env=webcam.env, timeout=120))


def check(webcam, *options):
    return run_lidwatch("check", webcam.path, "--seconds", 1, *options, env=webcam.env)


def test_the_mock_is_a_camera_to_ffmpeg_too(webcam, face):
    webcam.offer(f"GREY {SIZE} 30")
    options = f"-v error -f v4l2 -video_size {SIZE} -i {webcam.path} -frames 1 -f rawvideo -"
    raw = subprocess.check_output([program("ffmpeg"), *options.split()], env=webcam.env, timeout=60)
    assert raw == face[demo.awake(0.4)[0]].tobytes()


@pytest.mark.parametrize("fourcc", ["GREY", "YUYV", "MJPG", "Y10_"])
def test_check_sees_the_face_and_saves_it_privately(webcam, face, tmp_path, fourcc):
    webcam.offer(f"{fourcc} {SIZE} 30")
    run = check(webcam, "--json", "--picture", tmp_path / "view.png")
    assert run.stderr == ""
    verdicts = {finding["topic"]: finding["verdict"] for finding in json.loads(run.stdout)}
    # A busy machine may lower the frame rate.
    assert run.returncode == int("bad" in verdicts.values())
    assert [verdicts[topic] for topic in ("eye size", "angle", "framing")] == ["good"] * 3
    view = cv2.imread(str(tmp_path / "view.png"), cv2.IMREAD_GRAYSCALE)
    assert np.median(cv2.absdiff(view, face[160])) < 15  # the mask is drawn on it
    assert is_private(tmp_path / "view.png")


@pytest.mark.parametrize("fourcc", ["GREY", "YUYV", "MJPG"])
def test_an_unplugged_or_stalled_camera_is_a_fault_and_then_measured_again(webcam, fourcc):
    webcam.offer(f"{fourcc} {SIZE} 30")
    options = ("--set", "alerts.fault_s=0.7", "--no-dashboard")
    with MonitorProcess(webcam.path, *options, env=webcam.env) as monitor:
        monitor.wait_for(state="learning")
        for cut, mend, causes in (
            (webcam.unplug, webcam.plug_in, ("unplugged", "no such file or camera")),
            (webcam.stall, webcam.resume, ("sends no pictures",)),
        ):
            cut_s = time.monotonic()
            cut()
            assert "no_frames" in monitor.wait_for(cut_s, kind="fault")["reason"]
            wait_for(lambda causes=causes: causes[-1] in monitor.errors[-1])
            assert all(cause in "".join(monitor.errors) for cause in causes)
            time.sleep(0.5)  # the worst moment: it has just been opened again, and is still dead
            mended_s = time.monotonic()
            mend()
            status = monitor.wait_for(mended_s, state="learning", problems={})
            assert status["eye_openness"] > 0.5
            assert status["read_s"] - mended_s < 5
            wait_for(lambda: "fault" not in monitor.messages(type="status")[-1]["standing"])
        assert monitor.end() == 0


def test_a_study_is_recorded_across_an_unplugging(webcam, tmp_path):
    webcam.offer(f"YUYV {SIZE} 30")
    options = f"study run --no-open --person p --session 1 --tasks kss --camera {webcam.path}"
    command = [sys.executable, "-m", "lidwatch", *options.split(), "--out", tmp_path]
    pipes, video = (
        {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE},
        tmp_path / "p-1/camera.mkv",
    )
    with subprocess.Popen(command, env=webcam.env, text=True, **pipes) as study:
        try:
            address = re.search(r"http://\S+", study.stdout.readline())[0]
            webcam.unplug()
            assert "unplugged" in study.stderr.readline()
            time.sleep(1)
            size = video.stat().st_size
            webcam.plug_in()
            for _ in range(2):  # the first growth may be of frames from before
                size = wait_for(lambda size=size: (now := video.stat().st_size) > size and now)
            urllib.request.urlopen(address.replace("?", "finish?"), b"").close()
            assert study.wait(60) == 0
        finally:
            study.kill()
    assert np.diff([frame.time_s for frame in VideoFile(video).frames()]).max() > 0.9
    assert is_private(video)


@pytest.mark.parametrize(
    ("options", "codec", "size", "fps"),
    [
        ((), "mjpeg", [800, 600], 30),
        (("video_size=320x240",), "rawvideo", [320, 240], 30),
        (("input_format=yuyv422", "framerate=10"), "rawvideo", [800, 600], 10),
    ],
)
def test_the_nearest_mode_that_it_has_is_taken(webcam, options, codec, size, fps):
    webcam.offer(
        "YUYV 320x240 30",
        "YUYV 800x600 5",
        "YUYV 800x600 10",
        "MJPG 800x600 30",
        "MJPG 1280x720 30",
    )
    found = read(webcam, *options)
    assert (found["codec"], found["size"][0]) == (codec, size)
    assert 1 / found["step_s"] > 0.9 * fps


@pytest.mark.parametrize(
    ("fourcc", "state"), [("NV12", "multiplanar"), ("YUYV", "flawed"), ("Y10_", "flawed")]
)
def test_padded_rows_planes_and_broken_frames_leave_the_picture_true(webcam, face, fourcc, state):
    webcam.offer(f"{fourcc} {SIZE} 30", padding_px=24)
    webcam.become(state)
    found = read(webcam)
    assert found["size"] == [[360, 288]] * 2
    assert found["levels"] == pytest.approx([face[160].mean()] * 12, rel=0.1)


def test_a_dim_picture_in_ten_bits_stays_dim(webcam):
    webcam.pictures = [picture // 5 for picture in webcam.pictures]
    webcam.offer(f"Y10_ {SIZE} 30")
    assert read(webcam)["levels"][0] == pytest.approx(webcam.pictures[0].mean(), rel=0.1)


@pytest.mark.parametrize(
    ("fourcc", "state", "option", "cause"),
    [
        ("GREY", "busy", "framerate=30", "another program is using it"),
        ("GREY", "forbidden", "framerate=30", "Join the group video"),
        ("GREY", "metadata", "framerate=30", "holds only metadata"),
        ("Y10P", "fine", "framerate=30", "it sends Y10P, which cannot be read"),
        ("GREY", "fine", "input_format=mjpeg", "it sends gray, not mjpeg"),
        ("GREY", "fine", "videosize=1280x720", "no option videosize. Did you mean video_size?"),
        ("GREY", "fine", "video_size=large", "write it as 1280x720"),
        ("GREY", "fine", "framerate=0/0", "give a number"),
    ],
)
def test_a_camera_that_will_not_open_is_one_line_with_the_cause(
    webcam, fourcc, state, option, cause
):
    webcam.offer(f"{fourcc} 64x48 30")
    webcam.become(state)
    run = check(webcam, "--camera-option", option)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert cause in run.stderr
