"""What cannot be used is refused in one line that names the file, the cause and the cure."""

import os
import re

import pytest

import lidwatch
from lidwatch import LidwatchError
from lidwatch.sources.video.picture import check_frame_size
from tests.support import run_lidwatch


@pytest.fixture
def unusable(convert, clean, tmp_path):
    """Each file, with words of its cause and of its cure."""

    def holding(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    whole = convert("index_at_end.mp4").read_bytes()
    header = clean.read_bytes()[: clean.read_bytes().index(b"mdat") + 4]
    sound = convert("sound.m4a", "-t 0.2", "anullsrc", "-f lavfi")
    cover = convert("cover.png", "-frames:v 1")
    for name in ("images", "nothing"):
        (tmp_path / name).mkdir()
    convert("images/%d.png", "-frames:v 3")
    playlist = (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{convert('part.ts')}\n#EXT-X-ENDLIST\n"
    )
    return {
        tmp_path / "absent.mp4": "no such file.*Check",
        holding("empty.mp4", b""): "empty.*Copy",
        holding("no_index.mp4", whole[: len(whole) // 2]): "no index.*Copy",
        holding("no_pictures.mp4", header): "not one frame.*Copy",
        holding("text.mp4", b"Minutes of the meeting\n" * 20): "not a video.*Give",
        holding("list.m3u8", playlist.encode()): "playlist.*Give",
        holding("list.mp4", b"ffconcat version 1.0\nfile part.ts\n"): "playlist.*Give",
        sound: "no video.*Give",
        convert("song.mp3", f"-i {cover} -map 0 -map 1 -c:v copy", sound): "no video.*Give",
        cover: "still picture.*Give",
        convert("raw.h264"): "no timestamps.*--fps",
        tmp_path / "images": "no times.*--fps",
        tmp_path / "nothing": "no recording.*Give",
        holding("labels.csv", b"frame,label\n1,0\n"): "no header.*--time-column",
    }


def test_each_unusable_input_gets_one_line_and_no_result(unusable, tmp_path):
    run = run_lidwatch("analyze", *unusable, "--out", tmp_path / "out")
    assert run.returncode == 1
    lines = run.stderr.splitlines()
    assert len(lines) == len(unusable)
    for path, words in unusable.items():
        pattern = f"lidwatch: {re.escape(str(path))}: .*{words}"
        assert any(re.match(pattern, line) for line in lines), path
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "index.html",
        "recordings.csv",
    ]


def test_a_lone_unusable_file_leaves_nothing_behind(tmp_path):
    (tmp_path / "empty.mp4").touch()
    run = run_lidwatch("analyze", "empty.mp4", "--out", "out", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr == "lidwatch: empty.mp4: the file is empty. Copy it from the camera again.\n"
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "camera.mp4")
    with pytest.raises(LidwatchError, match="device or a pipe"):
        lidwatch.analyze(tmp_path / "camera.mp4")


def test_frames_past_the_limit_are_refused_from_the_header(tmp_path):
    check_frame_size("8K", 8192, 4320)
    (tmp_path / "huge.y4m").write_text("YUV4MPEG2 W9000 H5000 F30:1 Cmono\n")
    with pytest.raises(LidwatchError, match="9000×5000 frames are past the limit"):
        lidwatch.analyze(tmp_path / "huge.y4m")
