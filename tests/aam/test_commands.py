"""The AAM as users run it."""

import os

import numpy as np
import pytest

import lidwatch
from lidwatch import demo
from lidwatch.demo.staging import write_clip
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings, TrackingSettings
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.neural.eyes import Eyes
from lidwatch.tracking.neural.mesh import FaceMesh
from tests.support import run_lidwatch

ENROLLING = Settings(tracking=TrackingSettings(tracker="aam"))


def assert_finds_the_sleep(result):
    assert result.events["kind"].to_list() == ["blink", "long_closure"]
    assert result.alerts["kind"].to_list() == ["microsleep", "sleep"]
    assert result.alerts["time_s"].to_list() == pytest.approx([5.5, 7.5], abs=0.2)


def test_a_trained_model_needs_no_downloaded_weights(awake_clip, sleep_clip, tmp_path):
    model = tmp_path / "driver.npz"
    said = run_lidwatch("train", awake_clip, "--out", model).stdout
    assert "Learnt from 40 picture" in said
    assert "No picture shows the eyes shut or a full yawn" in said
    (tmp_path / "none").mkdir()
    bare = os.environ | {"LIDWATCH_MODELS": str(tmp_path / "none"), "PYTHONPROFILEIMPORTTIME": "1"}
    options = ("--tracker", "aam", "--model", model, "--out", tmp_path, "--no-report")
    run = run_lidwatch("analyze", sleep_clip, *options, env=bare)
    assert run.returncode == 0, run.stderr
    assert "lidwatch.tracking.aam.fitting" in run.stderr
    assert "lidwatch.tracking.neural.mesh" not in run.stderr
    assert "enrolled" not in run.stdout
    assert_finds_the_sleep(lidwatch.Result(tmp_path / "sleep"))


def test_it_enrols_itself_says_so_and_takes_another_clips_profile(face, sleep_clip, tmp_path):
    write_clip(tmp_path / "rested.mp4", (face[number] for number in demo.awake(3)), demo.FPS)
    profile = lidwatch.calibrate(tmp_path / "rested.mp4", ENROLLING)
    result = lidwatch.analyze(sleep_clip, settings=ENROLLING, profile=profile)
    assert profile.tracker == "aam"
    assert any("enrolled itself" in note for note in result.summary.notes)
    assert_finds_the_sleep(result)


def test_after_enrolment_neither_the_mesh_nor_the_eye_reader_runs(awake_clip, monkeypatch):
    video = VideoFile(awake_clip)
    tracker = make_tracker(ENROLLING.tracking, video)
    monkeypatch.delattr(FaceMesh, "locate")
    monkeypatch.delattr(Eyes, "read")
    assert np.isfinite([tracker.observe(frame).aperture_left for frame in video.frames()]).all()


def test_a_live_source_needs_a_model(model_file, face):
    with pytest.raises(lidwatch.LidwatchError, match="lidwatch train"):
        lidwatch.Stream(ENROLLING)
    stream = lidwatch.Stream(Settings(tracking=TrackingSettings(tracker="aam", model=model_file)))
    numbers = demo.awake(1) + demo.closure(1.5)
    updates = [stream.push(face[number], at / demo.FPS) for at, number in enumerate(numbers)]
    assert [alert.kind for update in updates for alert in update.alerts] == ["microsleep"]
