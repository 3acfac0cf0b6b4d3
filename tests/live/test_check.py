import json

import cv2
import numpy as np
import pytest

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
