"""From an awkward file of a real face to its events."""

import pytest

import lidwatch
from lidwatch.output.verdict import judge

H264 = "-c:v libx264 -preset ultrafast -crf 18"


@pytest.fixture(scope="module")
def expected(sleep_clip):
    result = lidwatch.analyze(sleep_clip)
    assert result.events["kind"].to_list() == ["blink", "long_closure"]
    return result


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b_frames.avi", "-c:v libx264 -preset veryfast -crf 18 -bf 2"),
        ("infrared.nut", "-vf format=gray16le,lut=c0=val/64 -c:v rawvideo"),
        ("full_range.avi", "-c:v mjpeg -q:v 2"),
        ("wide_pixels.mp4", f"-vf scale=240:288,setsar=3/2 {H264}"),
    ],
)
def test_a_sound_file_gives_the_clean_files_events(convert, sleep_clip, expected, name, options):
    result = lidwatch.analyze(convert(name, options, sleep_clip))
    assert result.events["kind"].equals(expected.events["kind"])
    assert result.alerts["kind"].equals(expected.alerts["kind"])
    for column in ("start_s", "end_s"):
        assert (result.events[column] - expected.events[column]).abs().max() < 0.07


def test_lost_time_is_unseen_and_the_summary_says_so(convert, sleep_clip):
    path = convert(
        "dropped.mp4", f"-vf select=not(between(t\\,3\\,4)) -vsync vfr {H264}", sleep_clip
    )
    result = lidwatch.analyze(path)
    (unseen,) = result.events.filter(kind="unseen")["start_s", "end_s", "reason"].rows()
    assert unseen == (pytest.approx(3, abs=0.05), pytest.approx(4, abs=0.05), "no_frames")
    assert "were lost" in result.summary.notes[0]


def test_a_video_without_a_face_never_reports_an_alert_driver(clean):
    result = lidwatch.analyze(clean)
    assert judge(result.summary).level == "unknown"
    assert "No face was found" in result.summary.notes[0]
    assert result.frames["eye_openness"].is_null().all()
    assert result.windows["coverage", "perclos", "drowsiness"].rows() == [(0, None, None)]


@pytest.mark.parametrize(
    ("name", "options"), [("cut.mp4", f"{H264} -movflags +faststart"), ("cut.avi", "-c:v mjpeg")]
)
def test_the_end_that_a_file_has_lost_is_unseen(convert, sleep_clip, expected, name, options):
    path = convert(name, options, sleep_clip)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    result = lidwatch.analyze(path, overlay=name == "cut.avi")
    for totals in (result.summary.totals, lidwatch.rescore(result).summary.totals):
        assert totals.duration_s == pytest.approx(expected.summary.totals.duration_s, abs=0.1)
        assert totals.coverage < 0.45
        assert totals.unseen_s["no_frames"] > 5.5
    assert result.verdict.level == "unknown"
