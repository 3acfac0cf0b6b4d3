"""Each kind of training input, good and bad, and the model's file."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from lidwatch import LidwatchError, demo
from lidwatch.demo.staging import write_clip
from lidwatch.mask import load_rig
from lidwatch.observation import FaceObservation, Sight, stack
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.aam.model import load_model
from lidwatch.training import train, varied_frames
from lidwatch.training.annotations import Annotations, FrameAnnotation, save_annotations
from lidwatch.training.enrolment import label_video
from lidwatch.training.landmarks import SCHEMES, as_vertices, read_points
from tests.aam.support import OPEN, SHUT, aperture, fitted, track
from tests.scoring.stories import during, observed, times


def pts_text(points_px, row="{:.3f} {:.3f}"):
    rows = "\n".join(row.format(*point) for point in points_px + 1)
    return f"version: 1\nn_points: {len(points_px)}\n{{\n{rows}\n}}\n"


def asf_text(points_px, shape):
    shares = (points_px + 0.5) / shape[::-1]
    rows = "\n".join(f"0\t0\t{x:.8f}\t{y:.8f}\t{n}\t0\t0" for n, (x, y) in enumerate(shares))
    return f"# number of model points\n{len(shares)}\n\n{rows}\n\n# host image\na.png\n"


def in_scheme(vertices_px, count):
    """The points that a person would mark in this scheme."""
    points_px = np.tile(vertices_px[5], (count, 1))
    for vertex, points in sorted(SCHEMES[count].items(), key=lambda own: -len(own[1])):
        points_px[points] = vertices_px[vertex]
    return points_px


def assert_reads_a_blink(model, face):
    opened, shut = aperture(track(model, [face[OPEN + 5]] * 3 + [face[SHUT]] * 3))[[2, 5]]
    assert 0.2 < opened < 0.45
    assert shut < 0.3 * opened


@pytest.mark.parametrize(("suffix", "count"), [(".pts", 68), (".ASF", 73), (".pts", 113)])
def test_images_with_points_train_a_tracker(model, face, tmp_path, suffix, count):
    (tmp_path / "set").mkdir()
    for number in (125, 140, 160):
        image, gray = tmp_path / "set" / f"{number}.png", face[number]
        cv2.imwrite(str(image), gray)
        points_px = in_scheme(fitted(model, gray)[1], count)
        text = pts_text(points_px) if suffix == ".pts" else asf_text(points_px, gray.shape)
        image.with_suffix(suffix).write_text(text)
    assert train([tmp_path], tmp_path / "model.npz").pictures == 3
    assert_reads_a_blink(load_model(tmp_path / "model.npz"), face)


def test_one_annotated_frame_trains_a_tracker(model, face, awake_clip, tmp_path):
    saved = FrameAnnotation.of(1.0, *fitted(model, face[demo.OPEN_FRAMES[30]]))
    path, steps = tmp_path / "a.annotations.json", []
    save_annotations(Annotations(video=awake_clip, frames=[saved]), path)
    trained = train([path], tmp_path / "model.npz", progress=lambda *step: steps.append(step))
    assert_reads_a_blink(trained, face)
    assert steps == [(1, 2), (2, 2)]
    for frames, cause in (
        ([], "no saved frame"),
        ([saved.model_copy(update={"time_s": 9})], "no frame at"),
    ):
        save_annotations(Annotations(video=awake_clip, frames=frames), path)
        with pytest.raises(LidwatchError, match=cause):
            train([path], tmp_path / "other.npz")


def test_training_twice_gives_the_same_model(awake_clip, model_file, tmp_path):
    train([awake_clip], tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == model_file.read_bytes()


def test_a_long_video_is_sampled_over_its_length(face, tmp_path):
    class Counted(VideoFile):
        read_s = ()

        def frames(self, *span_s):
            for frame in super().frames(*span_s):
                self.read_s += (frame.time_s,)
                yield frame

    numbers = demo.awake(38) + demo.closure(1) + demo.awake(0.3)
    write_clip(tmp_path / "long.mp4", (face[number] for number in numbers), demo.FPS)
    video = Counted(tmp_path / "long.mp4")
    examples = label_video(video, TrackingSettings(), load_rig(), watch_s=8)
    assert len(video.read_s) <= 8 * demo.FPS
    assert min(max(own.apertures) for own in examples) < 0.05


def test_varied_frames_hold_the_rare_ones_and_no_hidden_face():
    usual = FaceObservation(0, 0, 0, 0, 0, 0.3, 0.3, 0.0, yaw_deg=0, pitch_deg=0, roll_deg=0)
    rows = [usual] * 200
    rows[20] = usual._replace(aperture_left=0, aperture_right=0)
    rows[90], rows[150] = usual._replace(mouth_gap=0.8), usual._replace(yaw_deg=40)
    rows[60] = usual._replace(yaw_deg=-40, sight_left=Sight.COVERED, aperture_left=np.nan)
    rows[70] = FaceObservation(0)
    chosen = varied_frames(stack(rows), 6)
    assert len(set(chosen)) == 6
    assert set(chosen) & {20, 60, 70, 90, 150} == {20, 90, 150}
    assert varied_frames(stack([FaceObservation(0)]), 5) == varied_frames(stack([]), 5) == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda points: pts_text(points).replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda points: pts_text(points, "{:.3f},{:.3f}").upper().encode("utf-8-sig"),
        lambda points: pts_text(points, "{:.3f}, {:.3f} ").encode(),
        lambda points: pts_text(points, "{:.3f};{:.3f}").replace(".", ",").encode(),
    ],
)
def test_points_read_the_same_however_they_were_saved(tmp_path, saved):
    points_px = np.random.default_rng(0).uniform(0, 200, (68, 2))
    (tmp_path / "a.pts").write_bytes(saved(points_px))
    assert read_points(tmp_path / "a.pts", (200, 200)) == pytest.approx(points_px, abs=1e-3)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda points: "", "a count and that many points"),
        (lambda points: pts_text(points)[:-40], "a count and that many points"),
        (lambda points: pts_text(points * np.nan), "a count and that many points"),
        (lambda points: pts_text(points[:5]), "it has 5 points"),
        (lambda points: pts_text(points / 360), "pixels apart"),
        (lambda points: pts_text(points * 4), "outside the picture"),
    ],
)
def test_bad_points_are_refused_by_name(model, face, tmp_path, spoil, cause):
    cv2.imwrite(str(tmp_path / "a.png"), face[OPEN])
    (tmp_path / "a.pts").write_text(spoil(in_scheme(fitted(model, face[OPEN])[1], 68)))
    with pytest.raises(LidwatchError, match=rf"a\.pts: .*{cause}"):
        train([tmp_path / "a.png"], tmp_path / "model.npz")
    assert not (tmp_path / "model.npz").exists()


def test_unmarked_vertices_are_unknown():
    vertices_px = as_vertices(np.arange(136.0).reshape(68, 2), "points")
    assert vertices_px[54].tolist() == [75, 76]
    assert np.isnan(vertices_px[0]).all()


def test_inputs_without_a_face_are_refused(face, tmp_path):
    write_clip(tmp_path / "empty.mp4", [np.full((120, 160), 90, np.uint8)] * 5, demo.FPS)
    cv2.imwrite(str(tmp_path / "lone.png"), face[OPEN])
    for name, cause in (("empty.mp4", "no face"), ("lone.png", r"\.pts"), ("gone", "no such file")):
        with pytest.raises(LidwatchError, match=cause):
            train([tmp_path / name], tmp_path / "model.npz")


def test_training_overwrites_nothing_but_a_model(awake_clip):
    before = awake_clip.read_bytes()
    with pytest.raises(LidwatchError, match="not a model"):
        train([awake_clip], awake_clip)
    assert awake_clip.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lidwatch_aam_format_version": 2}, "newer lidwatch"),
        ({"habits": np.array([{}], object)}, "damaged"),
        ({"mean_1": np.zeros(3)}, "damaged"),
        ({"triangles": np.full((4, 3), 113)}, "damaged"),
        ({"vertices": np.full((113, 3), np.nan)}, "damaged"),
        ({"eye_looks": np.zeros((0, 432)), "eye_labels": np.zeros((0, 4))}, "damaged"),
    ],
)
def test_an_altered_model_is_refused(model_file, tmp_path, change, cause):
    np.savez(tmp_path / "bad.npz", **{**np.load(model_file), **change})
    with pytest.raises(LidwatchError, match=cause):
        load_model(tmp_path / "bad.npz")


def test_other_files_are_no_model(model_file, tmp_path):
    whole = model_file.read_bytes()
    for content in (b"", pickle.dumps({}), whole[:-100], whole[:9000] + bytes(99) + whole[9099:]):
        (tmp_path / "bad.npz").write_bytes(content)
        with pytest.raises(LidwatchError, match="not an AAM, or it is damaged"):
            load_model(tmp_path / "bad.npz")
    with pytest.raises(LidwatchError, match="No such file"):
        load_model(tmp_path / "gone.npz")


def test_a_model_needs_no_habits(model, face):
    assert_reads_a_blink(replace(model, habits=model.habits[:0]), face)


def test_the_first_suggestions_are_a_resting_face_shut_eyes_and_a_full_yawn():
    time_s = times(60)
    rng = np.random.default_rng(0)
    gap = np.where(during(time_s, (3, 4)), 0.0, np.where(during(time_s, (40, 43)), 0.8, 0.2))
    block = observed(time_s, 1.0 - during(time_s, (20, 20.2)), mouth_gap=gap)
    block["yaw_deg"] = rng.normal(0, 25, len(block))
    resting, shut, yawn = block[varied_frames(block, 3)]
    assert (resting["mouth_gap"], shut["aperture_left"]) == (0, 0)
    assert yawn["mouth_gap"] == pytest.approx(0.8)
