import shutil
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from lidwatch.demo.staging import write_clip
from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import Label, load_labels
from lidwatch.mask import MaskFit, load_rig, rotation_from_deg
from lidwatch.settings import InputSettings, Settings, TrackingSettings
from lidwatch.sources.video import open_video
from lidwatch.studio.changes import EventChange, FrameChange, FrameWork, PersonChange
from lidwatch.studio.frame_cache import FrameCache
from lidwatch.studio.prefit import Prefitter
from lidwatch.studio.session import open_session
from lidwatch.studio.units import pose_of
from lidwatch.studio.workspace import open_workspace
from lidwatch.training import train
from lidwatch.training.annotations import FrameAnnotation, load_annotations
from lidwatch.training.example import Example
from lidwatch.training.inputs import read_examples

NO_WORK = FrameWork(saved=None, draft=None)
RELEASED = Path(__file__).parents[1] / "released/0.1.0"


def refused(video, settings, message):
    with pytest.raises(LidwatchError, match=message), open_workspace(video, settings, None):
        pass


@pytest.fixture
def worked_on(tmp_path):
    """A video whose studio folder holds one saved frame."""
    rig, video = load_rig(), tmp_path / "first/a.mp4"
    units = np.linspace(-1, 1, len(rig.shape_basis)), np.linspace(0, 1, len(rig.action_basis))
    fit = MaskFit(rotation_from_deg(20, -5, 8), 60.0, np.array([100.0, 90.0]), *units)
    video.parent.mkdir()
    video.touch()
    with open_workspace(video, Settings(), None) as workspace:
        saved = FrameWork(saved=FrameAnnotation.of(1.5, fit, rig.project(fit)), draft=None)
        workspace.change_frame(FrameChange(time_s=1.5, before=NO_WORK, after=saved))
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
    refused(namesake, Settings(), r"belongs to .*a\.mp4")
    refused(worked_on, Settings(input=InputSettings(fps=25)), "made without --fps")
    refused(worked_on, Settings(input=InputSettings(region="0,0,99,99")), "made without --region")
    refused(worked_on, Settings(input=InputSettings(rotate_deg=90)), "made with --rotate 0")
    refused(worked_on, Settings(input=InputSettings(stream=1)), "made with --stream 0")
    with open_workspace(worked_on, Settings(), None):
        refused(worked_on, Settings(), "another studio has it open")
    assert path.read_bytes() == before
    path.write_bytes(before[:-50])
    refused(worked_on, Settings(), "not annotations that this lidwatch reads")
    assert path.read_bytes() == before[:-50]


def test_another_video_under_the_same_name_inherits_nothing(worked_on):
    folder = worked_on.with_suffix(".studio")
    worked_on.write_bytes(b"another")
    refused(worked_on, Settings(), "made on another recording")
    renamed = worked_on.rename(worked_on.with_suffix(".avi"))
    refused(renamed, Settings(), "made on another recording")

    (folder / "a.annotations.json").unlink()
    with open_workspace(renamed, Settings(), None) as workspace:
        blink = Label(kind="blink", start_s=1, end_s=2)
        adding = EventChange(field="events", before=None, after=blink)
        workspace.label_file("a.avi", 9).change(adding, None)
    refused(renamed, Settings(input=InputSettings(rotate_deg=180)), "made with --rotate 0")
    (folder / "a.annotations.json").unlink()
    renamed.write_bytes(b"a third")
    refused(renamed, Settings(), r"a\.labels\.json: it was made on another recording")


def test_work_from_the_first_release_opens_whole_and_only_on_its_video(tmp_path, sleep_clip):
    folder = shutil.copytree(RELEASED / "drawn.studio", tmp_path / "drawn.studio")
    shutil.copytree(RELEASED / "results/drawn", folder / "drawn.signals")
    frames = load_annotations(folder / "drawn.annotations.json").frames
    labels = load_labels(folder / "drawn.labels.json")
    video = shutil.copy(sleep_clip, tmp_path / "drawn.mp4")
    refused(video, Settings(), "made on another recording")
    shutil.copy(RELEASED / "drawn.mp4", video)
    with open_workspace(video, Settings(), None) as workspace:
        assert workspace.annotations.frames == frames
        opened = workspace.label_file("drawn.mp4", 12).read()
    assert (opened.events, opened.person, opened.watched_s) == (labels.events, "Zoë", (0, 12))


def test_another_tracker_proposes_its_own_events(tmp_path):
    aam = TrackingSettings(tracker="aam", model=RELEASED / "aam.npz")
    proposed = []
    for settings in (Settings(), Settings(tracking=aam)):
        with open_session(RELEASED / "drawn.mp4", settings, tmp_path) as session:
            while session.analysis.state.status == "running":
                time.sleep(0.05)
            naming = PersonChange(field="person", before="", after="Zoë")
            labels = session.label_file.change(naming, session.proposals())
            proposed.append([label.span_s for label in labels.events])
            assert proposed[-1] == [own[1:3] for own in session.proposals().events] != []
    assert proposed[0] != proposed[1]


def test_training_sees_the_pictures_that_were_annotated(face, tmp_path):
    video = tmp_path / "turned.mp4"
    write_clip(video, (np.rot90(own).copy() for own in face[:10]), 30)
    settings = Settings(input=InputSettings(rotate_deg=90, region=(40, 10, 300, 270)))
    with open_session(video, settings) as session:
        gray = session.frame_cache.gray_at(0.2)
        frame = Prefitter(session.rig, settings.tracking).fit(0.2, gray)
        saved = FrameWork(saved=frame, draft=None)
        session.workspace.change_frame(FrameChange(time_s=0.2, before=NO_WORK, after=saved))
    path = session.workspace.annotations_path
    (example,) = read_examples(path, Settings(), session.rig)
    annotated = Example(gray, pose_of(frame.fit), frame.vertices, (0, 0), 0).cut_out()
    assert np.abs(annotated.picture.astype(float) - example.picture).mean() < 2

    write_clip(video, (np.rot90(own).copy() for own in face[100:110]), 30)
    with pytest.raises(LidwatchError, match="is another recording now"):
        train([path], tmp_path / "model.npz")
    with pytest.raises(LidwatchError, match="moved or changed"):
        session.frame_cache.second(1)


def test_what_is_no_video_leaves_no_folder(tmp_path):
    (tmp_path / "a.mp4").write_text("notes")
    with (
        pytest.raises(LidwatchError, match="not a video"),
        open_session(tmp_path / "a.mp4", Settings()),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_seconds_in_any_order_hold_each_frame_once(sleep_clip):
    frame_cache, frames = (
        FrameCache(open_video(sleep_clip), sleep_clip),
        list(open_video(sleep_clip).frames()),
    )
    seconds = {
        second: frame_cache.second(second) for second in (7, 8, 2, 0, 1, 11, 9, 10, 3, 4, 6, 5)
    }
    times_s = [picture.time_s for second in sorted(seconds) for picture in seconds[second]]
    assert times_s == pytest.approx([frame.time_s for frame in frames], abs=1e-6)
    assert cv2.absdiff(frame_cache.gray_at(times_s[140]), frames[140].gray).mean() < 2
