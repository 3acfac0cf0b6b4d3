"""Staged footage as cameras really deliver it."""

import numpy as np
import pytest

import lidwatch
from lidwatch import demo
from lidwatch.demo.staging import write_clip
from lidwatch.pipeline.videos import video_of
from tests.support import run_lidwatch
from tests.video.conftest import run_ffmpeg

FRAME_S = 1 / demo.FPS


def assert_same_events(found, expected):
    assert found["kind"].to_list() == expected["kind"].to_list() == ["blink", "long_closure"]
    for column in ("start_s", "end_s", "closed_s"):
        assert found[column].to_list() == pytest.approx(expected[column].to_list(), abs=FRAME_S)


@pytest.fixture(scope="module")
def plain(sleep_clip):
    return lidwatch.analyze(sleep_clip)


def test_chunks_get_a_hint_and_joined_give_the_uncut_files_events(sleep_clip, tmp_path):
    whole, card = tmp_path / "whole.mp4", tmp_path / "card"
    card.mkdir()
    run_ffmpeg("-i", sleep_clip, "-g", 30, "-preset", "ultrafast", "-crf", 16, whole)
    cuts = "-c copy -f segment -segment_times 4.9,6.9 -reset_timestamps 1 -segment_start_number 9"
    run_ffmpeg("-i", whole, *cuts.split(), card / "REC%d.mp4")
    apart = run_lidwatch("analyze", card, "--out", tmp_path / "out", "--no-report")
    assert "REC9.mp4 to REC11.mp4 look like consecutive chunks" in apart.stdout
    joined = run_lidwatch("analyze", card, "--join", "--out", tmp_path / "out", "--no-report")
    assert "look like" not in joined.stdout
    result, uncut = lidwatch.Result(tmp_path / "out/REC9"), lidwatch.analyze(whole)
    assert result.events.equals(uncut.events)
    assert result.alerts.equals(uncut.alerts)
    assert len(list(video_of(result.summary).frames())) == result.summary.totals.frames
    assert str(tmp_path) not in str(result.summary.for_sharing())


def test_recordings_of_other_people_get_no_hint(face, tmp_path):
    for name, shift_px in (("p1.mp4", 0), ("p2.mp4", 40)):
        pictures = (np.roll(face[number], shift_px, axis=1) for number in demo.awake(1))
        write_clip(tmp_path / name, pictures, demo.FPS)
    assert lidwatch.analyze_many(tmp_path, tmp_path / "out", report=False).notes == []


def test_the_stream_with_the_face_is_taken_unaided(sleep_clip, plain, tmp_path):
    road = "-f lavfi -i testsrc2=s=640x360:d=10 -map 1 -map 0 -c:v:1 copy -preset ultrafast"
    run_ffmpeg("-i", sleep_clip, *road.split(), tmp_path / "dashcam.mp4")
    result = lidwatch.analyze(tmp_path / "dashcam.mp4")
    assert result.events.equals(plain.events)
    assert "stream 1 shows a face best" in result.verdict.notes[0]
    assert lidwatch.analyze(tmp_path / "dashcam.mp4", stream=0, end=1).summary.totals.coverage == 0


def test_a_region_takes_the_smaller_face_of_a_turned_quad_view(face, sleep_clip, plain, tmp_path):
    write_clip(tmp_path / "other.mp4", (face[number] for number in demo.awake(10)), demo.FPS)
    layout = "[1]scale=540:432,pad=900:576[a];[a][0]overlay=540:288:shortest=1,transpose=2"
    inputs = ("-i", sleep_clip, "-i", tmp_path / "other.mp4", "-filter_complex", layout)
    run_ffmpeg(*inputs, "-preset", "ultrafast", "-crf", 14, tmp_path / "quad.mp4")
    result = lidwatch.analyze(tmp_path / "quad.mp4", region=(540, 288, 360, 288), rotate=90)
    assert_same_events(result.events, plain.events)
    assert result.verdict.notes == []


def test_a_start_keeps_the_recordings_times_in_the_tables_and_the_overlay(
    sleep_clip, plain, tmp_path
):
    result = lidwatch.analyze(sleep_clip, tmp_path / "part", start=1, end=9, overlay=True)
    assert_same_events(result.events, plain.events)
    assert result.frames["time_s"][0] == 1
    assert (result.summary.totals.frames, result.summary.totals.duration_s) == (240, 8)
    assert result.summary.totals.coverage > 0.99
    assert len(list(video_of(result.summary).frames())) == 240
