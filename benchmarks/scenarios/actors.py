"""People whose real frames can be cut into a story: a stretch with open eyes, and one blink."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.datasets import zju_clips
from lidwatch import demo
from lidwatch.models import weights_folder
from lidwatch.observation import Floats, Gray
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.neural.detector import FaceDetector
from lidwatch.tracking.neural.mesh import FaceMesh, locate_in_still


@dataclass
class Actor:
    name: str
    open: Sequence[Gray]
    """Frames that run up to the blink."""
    closing: Sequence[Gray]
    shut: Gray
    reopening: Sequence[Gray]

    @cached_property
    def points(self) -> Floats:
        return face_points(self.open[-1])


def face_points(gray: Gray) -> Floats:
    """The mesh's points, only to know where to put things."""
    weights = weights_folder()
    return locate_in_still(gray, FaceDetector(weights), FaceMesh(weights)).points[:, :2]


def pictures_of(path: Path) -> list[Gray]:
    return [frame.gray.copy() for frame in VideoFile(path).frames()]


def cut_actor(name: str, pictures: Sequence[Gray], numbers: Sequence[int]) -> Actor:
    """From the numbers of a blink's first frame, its first and last shut frames, and its last."""
    first, shut, still_shut, last = numbers
    return Actor(
        name,
        pictures[max(0, first - 12) : first],
        pictures[first:shut],
        pictures[(shut + still_shut) // 2],
        pictures[still_shut + 1 : last + 1],
    )


def talking_face_actor(pictures: Sequence[Gray]) -> Actor:
    return cut_actor("Talking Face", pictures, (168, 170, 171, 178))


def cast(data: Path) -> list[Actor]:
    """Talking Face, and each ZJU person who has a labelled shut frame, every other in glasses."""
    actors = {"": talking_face_actor(demo.talking_face())}
    for clip in zju_clips(data):
        if (
            clip.person in actors
            or clip.has_glasses != bool(len(actors) % 2)
            or "_U" in clip.path.stem
        ):
            continue
        frames = list(VideoFile(clip.path).frames())
        times_s = np.array([frame.time_s for frame in frames])
        for (start_s, end_s), (_, before_s) in zip(
            clip.blinks, [(0, 0), *clip.blinks], strict=False
        ):
            shut_s = clip.time_s[clip.is_shut & (clip.time_s >= start_s) & (clip.time_s <= end_s)]
            if len(shut_s) and start_s - before_s > 0.7:
                moments_s = (start_s, shut_s[0], shut_s[-1], end_s)
                numbers = [np.abs(times_s - at_s).argmin() for at_s in moments_s]
                actors[clip.person] = cut_actor(
                    clip.person, [frame.gray for frame in frames], numbers
                )
                break
    return list(actors.values())
