"""Stretches that are read apart add up to one full reading."""

from itertools import pairwise
from math import inf

import pytest

from lidwatch.sources.video import open_video
from lidwatch.sources.video.decoding import StreamDecoder
from tests.video.pattern import FPS


def read(video, *span_s):
    frames = [(f.time_s, f.sight, f.sight or f.gray.tobytes()) for f in video.frames(*span_s)]
    return frames, [loss for loss in video.facts.losses if loss.kind != "end"]


def assert_stretches_add_up(path):
    video = open_video(path, FPS)
    frames, losses = read(video)
    end_s = frames[-1][0]
    cuts_s = [0, 0.4 * end_s, frames[len(frames) * 3 // 4][0], 0.9 * end_s, end_s + 5, inf]
    stretches = [read(video, *span_s) for span_s in pairwise(cuts_s)]
    assert [frame for own, _ in stretches for frame in own] == frames
    assert sorted(loss for _, own in stretches for loss in own) == sorted(losses)
    assert stretches[-1] == ([], [])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("late.mp4", "-c copy -output_ts_offset 100"),
        ("plain.mkv", "-c copy"),
        ("plain.ts", "-c copy"),
        ("raw.h264", "-c copy"),
        ("b_frames.avi", "-c:v libx264 -bf 2 -g 15"),
        ("open_gop.mpg", "-c:v mpeg2video -bf 2 -g 12 -q:v 2"),
        ("dropped.mp4", "-vf select=not(between(n\\,30\\,59)) -vsync vfr -g 10"),
        ("frozen.mkv", "-vf select=not(between(n\\,20\\,59)),fps=30 -c:v ffv1"),
    ],
)
def test_stretches_of_a_file(convert, name, options):
    assert_stretches_add_up(convert(name, options))


def test_stretches_of_a_damaged_file(clean, spoil):
    assert_stretches_add_up(spoil(clean))


def test_stretches_of_a_file_whose_clock_starts_again(convert):
    path = convert("twice.ts")
    path.write_bytes(2 * path.read_bytes())
    assert_stretches_add_up(path)


def test_stretches_of_an_image_folder(convert, tmp_path):
    convert("%03d.png", "")
    (tmp_path / "040.png").unlink()
    assert_stretches_add_up(tmp_path)


@pytest.fixture
def decoded(monkeypatch):
    pictures, frames_of = [], StreamDecoder._frames_of
    monkeypatch.setattr(
        StreamDecoder, "_frames_of", lambda *given: pictures.append(1) or frames_of(*given)
    )
    return pictures


@pytest.mark.parametrize("name", ["indexed.mp4", "without_index.ts"])
def test_what_comes_before_a_stretch_is_not_decoded(convert, decoded, name):
    frames = list(open_video(convert(name)).frames(2.79))
    assert len(frames) == 6
    assert frames[0].after_break
    assert len(decoded) <= 46


@pytest.mark.parametrize("name", ["indexed.mp4", "indexed.mkv"])
def test_a_cheap_start_costs_little_more_than_its_run_up(convert, decoded, name):
    video = open_video(
        convert(name, "-vf tpad=stop_duration=6:stop_mode=clone -g 100 -sc_threshold 0")
    )
    starts_s = video.cheap_starts_s()
    assert starts_s == pytest.approx([1.2, 4.53, 7.87], abs=0.1)
    for start_s in starts_s:
        decoded.clear()
        next(video.frames(start_s))
        assert len(decoded) < 40
