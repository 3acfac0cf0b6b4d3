"""Each way that cameras and editors store sound video gives the same pictures at the same times."""

import shutil

import av
import numpy as np
import pytest

from lidwatch.sources.video import VideoFile, open_video
from tests.video.pattern import FPS, FRAMES, HEIGHT, WIDTH, number_of

H264 = "-c:v libx264 -preset ultrafast"


def assert_is_clean(video, numbers=range(FRAMES)):
    frames = list(video.frames())
    assert [number_of(frame.gray) for frame in frames] == list(numbers)
    times_s = (np.array(numbers) - numbers[0]) / FPS
    assert [frame.time_s for frame in frames] == pytest.approx(times_s, abs=1e-3)
    assert not any(frame.sight for frame in frames)
    assert video.facts.notes == []
    assert video.facts.width_px / video.facts.height_px == pytest.approx(WIDTH / HEIGHT, rel=0.02)
    assert number_of(frames[5].bgr()[..., 1]) == numbers[5]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mkv", "-c copy"),
        ("plain.ts", "-c copy"),
        ("late_start.mp4", "-c copy -output_ts_offset 100"),
        ("wrapping_clock.ts", "-c copy -output_ts_offset 95441"),
        ("b_frames.avi", "-c:v libx264 -bf 2 -b_strategy 0"),
        (
            "hevc_10_bit.mp4",
            "-c:v libx265 -preset ultrafast -x265-params log-level=none -pix_fmt yuv420p10le",
        ),
        ("odd_size.mkv", "-vf scale=127:63 -c:v ffv1 -pix_fmt yuv444p"),
        ("no_duration.webm", "-c:v libvpx -deadline realtime -b:v 1M -live 1"),
        ("full_range.avi", "-c:v mjpeg -q:v 3"),
        ("packed_yuyv.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("rgb.mkv", "-c:v png"),
        ("grey_8.mkv", "-c:v ffv1 -pix_fmt gray"),
        ("grey_16.mkv", "-c:v ffv1 -pix_fmt gray16le"),
        ("grey_16_with_10_used.mkv", "-vf format=gray16le,lut=c0=val/64 -c:v ffv1"),
        ("wide_pixels.mp4", f"-vf scale=64:64,setsar=2 {H264}"),
    ],
)
def test_a_container_or_pixel_format_changes_nothing(convert, name, options):
    assert_is_clean(VideoFile(convert(name, options)))


@pytest.mark.parametrize("offset_s", [0, 100.1, 95441])
def test_where_the_clock_starts_changes_no_time_by_even_a_bit(convert, clean, offset_s):
    moved = convert("moved.ts", f"-c copy -output_ts_offset {offset_s}")
    own, others = ([frame.time_s for frame in VideoFile(path).frames()] for path in (clean, moved))
    assert own == others


def test_a_pixel_aspect_that_only_the_container_states_is_applied(convert):
    squeezed = convert("squeezed.mp4", f"-vf scale=64:64,setsar=1 {H264}")
    assert_is_clean(VideoFile(convert("wide.mkv", "-c copy -aspect 2", squeezed)))


@pytest.mark.parametrize(
    ("stored_as", "matrix"),
    [
        ("transpose=clock", (0, -1, 1, 0)),
        ("transpose=cclock", (0, 1, -1, 0)),
        ("hflip,vflip", (-1, 0, 0, -1)),
        ("hflip", (-1, 0, 0, 1)),
        ("vflip", (1, 0, 0, -1)),
        ("transpose=cclock_flip", (0, 1, 1, 0)),
    ],
)
def test_a_turned_or_mirrored_picture_is_put_right(convert, stored_as, matrix):
    path = convert("turned.mp4", f"-vf {stored_as} {H264}")
    content, (a, b, c, d) = bytearray(path.read_bytes()), matrix
    at = content.rindex(b"tkhd") + 44  # the track header's display matrix, in 16.16 fixed point
    content[at : at + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    path.write_bytes(content)
    assert_is_clean(VideoFile(path))


def test_a_variable_frame_rate_keeps_its_true_times(convert):
    path = convert("uneven.mp4", f"-vf select=lt(n\\,30)+not(mod(n\\,3)) -vsync vfr {H264}")
    assert_is_clean(VideoFile(path), [*range(30), *range(30, FRAMES, 3)])


def test_a_cut_made_without_encoding_starts_at_the_cut(convert):
    assert_is_clean(VideoFile(convert("cut.mp4", before="-ss 0.7")), range(21, FRAMES))


@pytest.mark.parametrize("first", ["top", "bottom"])
def test_interlaced_fields_are_frames_of_their_own(convert, first):
    order = f"{first[0]}ff"
    options = f"-vf tinterlace=interleave_{first},setfield={order} -c:v libx264 -crf 10"
    path = convert("interlaced.ts", f"{options} -flags +ildct+ilme -x264-params {order}=1")
    assert_is_clean(VideoFile(path))


def test_cover_art_is_not_taken_for_the_video(convert, clean):
    cover = convert("cover.png", "-frames:v 1 -vf scale=640:320")
    options = f"-i {clean} -map 0 -map 1 -c copy -disposition:v:0 attached_pic"
    assert_is_clean(VideoFile(convert("covered.mp4", options, cover)))


def test_a_track_of_one_still_is_not_taken_for_the_video(convert, clean):
    cover = convert("cover.png", "-frames:v 1 -vf scale=640:320")
    assert_is_clean(VideoFile(convert("two.mkv", f"-i {clean} -map 0 -map 1 -c copy", cover)))


def test_a_raw_stream_is_timed_by_the_rate_given(convert):
    assert_is_clean(VideoFile(convert("raw.h264"), fps=FPS))


def test_a_rate_given_does_not_override_real_timestamps(clean):
    assert_is_clean(VideoFile(clean, fps=10))


@pytest.mark.parametrize("name", ["cam:1.mp4", "50%d.mp4", "Fahrer ü 運転.mp4", "-i.mp4"])
def test_a_name_is_only_a_name(clean, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clean, tmp_path / name)
    assert_is_clean(open_video((tmp_path / name).relative_to(tmp_path)))


def test_images_are_read_in_natural_order(convert, tmp_path):
    convert("frame%d.png", "-pix_fmt gray")
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_name(f"%d {path.name}"))
    assert_is_clean(open_video(tmp_path, FPS))


def test_joined_streams_run_on_and_a_new_size_is_a_break(convert, tmp_path):
    parts = [convert("small.ts"), convert("large.ts", f"-vf scale=256:128 {H264}")]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    video = VideoFile(joined)
    frames = list(video.frames())
    assert [number_of(frame.gray) for frame in frames] == 2 * list(range(FRAMES))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(2 * FRAMES) / FPS)
    assert [at for at, frame in enumerate(frames) if frame.after_break] == [0, FRAMES]
    assert not any(frame.sight for frame in frames)
    assert video.facts.notes == [
        "The timestamps jump back 1 time(s); the parts were put end to end."
    ]


def test_the_decoders_own_memory_cannot_be_written_to(clean):
    frames = list(VideoFile(clean).frames())
    with pytest.raises(ValueError, match="read-only"):
        frames[0].gray[0, 0] = 0
    with av.open(str(clean)) as container:
        assert (
            frames[0].gray.tobytes()
            == next(container.decode(video=0)).to_ndarray()[:HEIGHT].tobytes()
        )


def test_tags_that_are_not_utf_8_do_no_harm(convert):
    path = convert("tagged.mkv", "-c copy -metadata title=CafX -metadata:s:v title=CafX")
    path.write_bytes(path.read_bytes().replace(b"CafX", "Café".encode("cp1252")))
    assert_is_clean(open_video(path))
