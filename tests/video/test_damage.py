"""Damaged video says what was lost, and no wrong picture is believed."""

import pytest

from lidwatch import LidwatchError
from lidwatch.observation import Sight
from lidwatch.sources.video import VideoFile, open_video
from tests.video.pattern import FPS, FRAMES, number_of

DROP = "-vf select=not(between(n\\,30\\,59))"


def believed(video):
    """The numbers of the frames that are trusted, once each is known to show its own time."""
    frames = [frame for frame in video.frames() if not frame.sight]
    numbers = [number_of(frame.gray) for frame in frames]
    assert numbers == [round(frame.time_s * FPS) for frame in frames]
    return numbers


@pytest.mark.parametrize("name", ["dropped.mp4", "dropped.avi"])
def test_dropped_frames_leave_a_hole(convert, name):
    video = VideoFile(convert(name, f"{DROP} -vsync vfr -q:v 2"))
    assert believed(video) == [*range(30), *range(60, FRAMES)]
    assert video.facts.notes == [
        "Frames are missing in 1 place(s), first at 1.0 s: 1.0 s were lost and count as unseen."
    ]


def test_drops_padded_with_repeats_are_frozen(convert):
    video = VideoFile(convert("padded.mkv", f"{DROP},fps={FPS} -c:v ffv1"))
    frozen = [round(frame.time_s * FPS) for frame in video.frames() if frame.sight == Sight.FROZEN]
    assert frozen == list(range(37, 60))
    assert video.facts.notes == [
        "The picture froze, first at 1.2 s. Frames that count as unseen: 23."
    ]


def test_a_clock_that_jumps_ahead_leaves_a_hole(convert, tmp_path):
    parts = [convert("first.ts"), convert("later.ts", "-c copy -output_ts_offset 600")]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    video = VideoFile(joined)
    later = list(video.frames())[FRAMES]
    assert (later.time_s, later.after_break) == (pytest.approx(600, abs=0.1), True)
    (note,) = video.facts.notes
    assert "597.0 s were lost" in note


@pytest.mark.parametrize(
    ("name", "options"), [("cut.mp4", "-movflags +faststart"), ("cut.mkv", "")]
)
def test_a_file_cut_short_says_how_much_is_gone(convert, name, options):
    path = convert(name, f"-c copy {options}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = VideoFile(path)
    assert 30 < len(believed(video)) < 50
    assert "cut short" in video.facts.notes[0]
    assert "of a stated 3.0 s" in video.facts.notes[0]


@pytest.mark.parametrize("name", ["whole.mp4", "whole.ts"])
def test_damage_costs_only_the_frames_up_to_the_next_key_frame(convert, spoil, name):
    video = VideoFile(spoil(convert(name)))
    assert set() < set(range(FRAMES)) - set(believed(video)) <= set(range(44, 60))
    assert "damaged" in video.facts.notes[0]


def test_missing_and_unreadable_images_are_counted(convert, tmp_path):
    convert("%03d.png", "-start_number 0")
    (tmp_path / "010.png").unlink()
    (tmp_path / "011.png").unlink()
    (tmp_path / "050.png").write_text("not a picture")
    video = open_video(tmp_path, FPS)
    assert believed(video) == [number for number in range(FRAMES) if number not in (10, 11, 50)]
    assert video.facts.notes == ["Frames were lost: 2 missing from the numbering, 1 unreadable."]


@pytest.mark.parametrize("leap_s", [200_000, 1_700_000_000])
def test_a_clock_that_is_set_in_mid_recording_leaves_no_hole(convert, leap_s):
    options = f"-vf setpts=PTS+gte(N\\,30)*{leap_s}/TB -vsync passthrough -c:v ffv1"
    video = VideoFile(convert("set.mkv", options))
    assert believed(video) == list(range(FRAMES))
    (note,) = video.facts.notes
    assert "leap ahead 1 time(s), first at 1.0 s" in note


def test_an_image_numbered_far_past_the_rest_is_refused_by_name(convert, tmp_path):
    convert("%d.png", "-frames:v 6")
    (tmp_path / "6.png").rename(tmp_path / "1000000000.png")
    with pytest.raises(LidwatchError, match=r"1000000000\.png: its number is 999,999,995 past"):
        open_video(tmp_path, FPS)
