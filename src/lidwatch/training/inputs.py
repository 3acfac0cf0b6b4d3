"""Any input of `lidwatch train` as labelled faces."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.mask import Rig
from lidwatch.observation import Floats, Gray
from lidwatch.settings import Settings
from lidwatch.sources.video import View, open_video
from lidwatch.sources.video.images import IMAGE_SUFFIXES, list_images, read_image
from lidwatch.store.identity import identify
from lidwatch.tracking.aam.search import habit_of
from lidwatch.tracking.aam.shape import Pose
from lidwatch.tracking.footage import open_footage
from lidwatch.training.annotations import load_annotations
from lidwatch.training.example import Example
from lidwatch.training.landmarks import LANDMARK_SUFFIXES, as_vertices, read_points
from lidwatch.training.placing import MaskPlacer

_WATCH_S = 180.0
_SAME_FRAME_S = 0.004


def read_examples(path: Path, settings: Settings, rig: Rig) -> Iterator[Example]:
    """The faces of a video, an annotation file, or images with points: a folder, or one."""
    if not path.exists():
        raise LidwatchError(f"{path}: no such file or folder. Check the path.")
    placer, suffix = MaskPlacer(rig), path.suffix.lower()
    if marked := _marked_images(path):
        yield from (_still(image, points, placer) for image, points in marked)
    elif path.is_file() and suffix == ".json":
        yield from _annotated(path, placer)
    elif path.is_file() and suffix in (*IMAGE_SUFFIXES, *LANDMARK_SUFFIXES):
        raise LidwatchError(
            f"{path}: an image needs a .pts or .asf file of the same name. Put the two together."
        )
    else:
        from lidwatch.training.enrolment import label_video  # only this needs the neural networks

        video = open_footage([path], settings)
        if not (examples := label_video(video, settings.tracking, rig, _WATCH_S)):
            raise LidwatchError(
                f"{path}: no face was found to learn from. Mark one with `lidwatch studio`."
            )
        yield from examples


def _marked_images(path: Path) -> list[tuple[Path, Path]]:
    """Each image that has points, with their file."""
    if path.is_dir():
        points = [own for own in path.rglob("*") if own.suffix.lower() in LANDMARK_SUFFIXES]
    elif path.suffix.lower() in (*IMAGE_SUFFIXES, *LANDMARK_SUFFIXES):
        points = [
            own
            for own in path.parent.iterdir()
            if own.stem == path.stem and own.suffix.lower() in LANDMARK_SUFFIXES
        ]
    else:
        return []
    points_of = {own.with_suffix(""): own for own in points if not own.name.startswith(".")}
    return [
        (image, points_of[image.with_suffix("")])
        for folder in sorted({own.parent for own in points})
        for image in list_images(folder)
        if image.with_suffix("") in points_of
    ]


def _still(image: Path, points: Path, placer: MaskPlacer) -> Example:
    gray = read_image(image).gray
    vertices_px = as_vertices(read_points(points, gray.shape), points)
    _check_on_picture(vertices_px, gray, points)
    return placer.example(gray, vertices_px).cut_out()


def _annotated(path: Path, placer: MaskPlacer) -> Iterator[Example]:
    annotations = load_annotations(path)
    if not annotations.frames:
        raise LidwatchError(f"{path}: it has no saved frame. Save one or more in the studio.")
    view = View(annotations.rotate_deg, annotations.region)
    video = open_video(annotations.video, annotations.fps, annotations.stream, view)
    if annotations.content_id not in (None, identify(annotations.video).content_id):
        raise LidwatchError(
            f"{path}: {annotations.video} is another recording now. Put the original back."
        )
    for saved in annotations.frames:
        frame = next(video.frames(max(0.0, saved.time_s - _SAME_FRAME_S)), None)
        if frame is None:
            raise LidwatchError(
                f"{path}: its video has no frame at {saved.time_s:.2f} s. Put the original back."
            )
        _check_on_picture(saved.vertices, frame.gray, f"{path}, at {saved.time_s:.2f} s")
        pose = Pose(saved.fit.rotation, saved.scale_px, saved.fit.origin_px)
        example = placer.example(frame.gray, saved.vertices, pose).cut_out()
        yield replace(example, habit=habit_of(pose, frame.gray.shape[1]))


def _check_on_picture(vertices_px: Floats, gray: Gray, name: object) -> None:
    marked_px = vertices_px[vertices_px[:, 0] == vertices_px[:, 0]]
    if ((marked_px >= 0) & (marked_px < gray.shape[::-1])).all(axis=1).mean() < 0.5:
        raise LidwatchError(
            f"{name}: most points lie outside the picture. Was it resized after they were marked?"
        )
