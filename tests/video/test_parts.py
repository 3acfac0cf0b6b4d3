"""Chunks, spans, regions, turns and streams, read as the plain file would be."""

from math import inf

import numpy as np
import pytest

from lidwatch.demo.staging import write_clip
from lidwatch.errors import LidwatchError
from lidwatch.observation import Sight
from lidwatch.settings import load_settings
from lidwatch.sources.video import VideoFile, decoding
from lidwatch.tracking.footage import open_chunks
from tests.video.conftest import run_ffmpeg
from tests.video.pattern import FPS, FRAMES, HEIGHT, WIDTH, number_of, numbered_picture


def footage(paths, **wanted):
    overrides = {f"input.{name}": value for name, value in wanted.items()}
    return open_chunks(paths, load_settings(overrides=overrides).input)


def read(video, *span_s):
    return [(number_of(frame.gray), frame.time_s) for frame in video.frames(*span_s)]


def assert_are(frames, numbers):
    assert [number for number, _ in frames] == list(numbers)
    assert [time_s for _, time_s in frames] == pytest.approx(np.divide(numbers, FPS), abs=2e-3)


def split(clean, folder, suffix, resets=1):
    options = f"-c copy -f segment -segment_time 0.99 -reset_timestamps {resets}".split()
    annex_b = ["-bsf:v", "h264_mp4toannexb"] * (suffix == "avi")
    run_ffmpeg("-i", clean, *annex_b, *options, folder / f"%d.{suffix}")
    return sorted(folder.glob(f"*.{suffix}"))


@pytest.mark.parametrize("resets", [0, 1])
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_chunks_read_as_the_uncut_file(suffix, resets, clean, tmp_path, request):
    if (suffix, resets) == ("avi", 0):
        reason = "AVI cannot start late, so FFmpeg pads each chunk with dropped frames"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    chunks = split(clean, tmp_path, suffix, resets)
    video = footage(chunks)
    assert len(chunks) == 3
    assert_are(read(video), range(FRAMES))
    assert (video.facts.notes, video.facts.lost_until_s) == ([], None)
    assert [frame.after_break for frame in video.frames()] == [True] + [False] * (FRAMES - 1)
    assert_are(read(footage(chunks, start_s=2.25)), range(68, FRAMES))
    assert_are(read(footage(chunks, start_s=0.75, end_s=1.25)), range(23, 38))


def test_a_late_chunk_alone_is_not_taken_for_cut_short(clean, tmp_path):
    video = VideoFile(split(clean, tmp_path, "mkv", resets=0)[-1])
    assert len(list(video.frames())) == FPS
    assert video.facts.notes == []


def test_a_clock_that_runs_on_tells_of_a_missing_chunk(clean, tmp_path):
    first, _, last = split(clean, tmp_path, "ts", resets=0)
    video = footage([first, last])
    assert_are(read(video), [*range(30), *range(60, 90)])
    assert "1.0 s were lost" in video.facts.notes[0]


def test_a_chunk_that_is_cut_short_does_not_shift_the_next(clean, tmp_path):
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(clean.read_bytes()[: clean.stat().st_size // 2])
    video = footage([cut, clean])
    assert [frame.time_s for frame in video.frames()][-FRAMES] == pytest.approx(3.0)
    assert any("count as unseen" in note for note in video.facts.notes)
    assert next(footage([cut, clean], start_s=4).frames()).time_s == pytest.approx(4.0)


def test_a_late_start_decodes_little_before_it(clean, monkeypatch):
    decoded, tick = [], decoding.Clock.tick
    monkeypatch.setattr(decoding.Clock, "tick", lambda *own: decoded.append(1) or tick(*own))
    assert_are(read(footage([clean], start_s="0:02.5")), range(75, FRAMES))
    assert len(decoded) <= 15 + 1.5 * FPS + 1


def test_an_end_within_a_hole_is_lost_time(tmp_path):
    pictures = (None if 30 <= n < 75 else numbered_picture(n) for n in range(FRAMES))
    write_clip(tmp_path / "hole.mp4", pictures, FPS)
    video = footage([tmp_path / "hole.mp4"], end_s=2)
    assert_are(read(video, 0, inf), range(30))
    assert video.facts.lost_until_s == 2


@pytest.mark.parametrize(
    ("degrees", "undo"), [(90, "transpose=2"), (-90, "transpose=1"), (180, "hflip,vflip")]
)
def test_a_region_is_of_the_upright_picture(degrees, undo, convert):
    path = convert("turned.mp4", f"-vf pad={2 * WIDTH}:{2 * HEIGHT}:{WIDTH}:{HEIGHT},{undo}")
    video = footage([path], rotate_deg=degrees, region=f"{WIDTH}, {HEIGHT}, {WIDTH}, {HEIGHT}")
    assert_are(read(video), range(FRAMES))
    assert next(video.frames()).bgr().shape == (HEIGHT, WIDTH, 3)


def test_one_frozen_quadrant_is_frozen(tmp_path, convert):
    still = numbered_picture(7)
    pictures = (np.hstack([numbered_picture(number), still]) for number in range(FRAMES))
    write_clip(tmp_path / "quad.mp4", pictures, FPS, noise=0)
    path = tmp_path / "quad.mp4"
    frames = list(footage([path], region=(WIDTH + 16, 0, WIDTH - 16, HEIGHT)).frames())
    assert frames[-1].sight == Sight.FROZEN


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"start_s": "1:00"}, "it lasts 3.0 s, so nothing follows the start at 1 min 00 s"),
        ({"start_s": "1:75"}, r"give seconds or \[h:\]m:ss"),
        ({"start_s": "1,500"}, "give seconds"),
        ({"start_s": 2, "end_s": 1}, "is not after the start"),
        ({"region": "0,0,64"}, "give four numbers"),
        ({"region": "200,0,64,64"}, "lies outside the upright picture of 128×64"),
        ({"rotate_deg": 45}, "give 90, 180 or 270"),
        ({"stream": 1}, "it has 1 video stream, so there is no stream 1"),
    ],
)
def test_a_part_that_cannot_be_is_refused(wanted, message, clean):
    with pytest.raises(LidwatchError, match=message):
        read(footage([clean], **wanted))
