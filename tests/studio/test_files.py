import shutil

import cv2
import numpy as np
import pytest

from lidwatch.errors import LidwatchError
from lidwatch.mask import MaskFit, load_rig, rotation_from_deg
from lidwatch.settings import InputSettings, Settings
from lidwatch.sources.video import open_video
from lidwatch.studio.frame_cache import FrameCache
from lidwatch.studio.session import open_session
from lidwatch.studio.workspace import open_workspace
from lidwatch.training.annotations import FrameAnnotation, load_annotations


@pytest.fixture
def worked_on(tmp_path):
    """A video whose studio folder holds one saved frame."""
    rig, video = load_rig(), tmp_path / "first/a.mp4"
    units = np.linspace(-1, 1, len(rig.shape_basis)), np.linspace(0, 1, len(rig.action_basis))
    fit = MaskFit(rotation_from_deg(20, -5, 8), 60.0, np.array([100.0, 90.0]), *units)
    video.parent.mkdir()
    video.touch()
    with open_workspace(video, Settings(), None) as workspace:
        workspace.save_frame(FrameAnnotation.of(1.5, fit, rig.project(fit)))
    return video


def test_annotations_move_with_their_video(worked_on, tmp_path):
    moved = shutil.move(worked_on.parent, tmp_path / "second")
    annotations = load_annotations(moved / "a.studio/a.annotations.json")
    (frame,) = annotations.frames
    assert annotations.video == moved / "a.mp4"
    assert load_rig().project(frame.fit) == pytest.approx(frame.vertices, abs=0.001)


def test_work_is_never_taken_over_or_overwritten(worked_on):
    path = worked_on.parent / "a.studio/a.annotations.json"
    before, namesake = path.read_bytes(), shutil.copy(worked_on, worked_on.with_suffix(".avi"))

    def refused(video, settings, message):
        with pytest.raises(LidwatchError, match=message), open_workspace(video, settings, None):
            pass

    refused(namesake, Settings(), r"belongs to .*a\.mp4")
    refused(worked_on, Settings(input=InputSettings(fps=25)), "made without --fps")
    with open_workspace(worked_on, Settings(), None):
        refused(worked_on, Settings(), "another studio has it open")
    assert path.read_bytes() == before
    path.write_bytes(before[:-50])
    refused(worked_on, Settings(), "not annotations that this lidwatch reads")
    assert path.read_bytes() == before[:-50]


def test_what_is_no_video_leaves_no_folder(tmp_path):
    (tmp_path / "a.mp4").write_text("notes")
    with (
        pytest.raises(LidwatchError, match="not a video"),
        open_session(tmp_path / "a.mp4", Settings()),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_seconds_in_any_order_hold_each_frame_once(sleep_clip):
    frame_cache, frames = FrameCache(open_video(sleep_clip)), list(open_video(sleep_clip).frames())
    seconds = {
        second: frame_cache.second(second) for second in (7, 8, 2, 0, 1, 11, 9, 10, 3, 4, 6, 5)
    }
    times_s = [picture.time_s for second in sorted(seconds) for picture in seconds[second]]
    assert times_s == pytest.approx([frame.time_s for frame in frames], abs=1e-6)
    assert cv2.absdiff(frame_cache.gray_at(times_s[140]), frames[140].gray).mean() < 2
