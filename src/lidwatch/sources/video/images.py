"""Reading a folder of numbered images as a video."""

import re
from bisect import bisect_left
from collections.abc import Generator
from itertools import pairwise
from math import inf
from pathlib import Path

import av
from av.video.frame import VideoFrame

from lidwatch.errors import LidwatchError, WrongKindError
from lidwatch.observation import Sight
from lidwatch.sources.video.clock import is_clock_jump
from lidwatch.sources.video.container import open_container
from lidwatch.sources.video.frame import Frame, VideoFacts
from lidwatch.sources.video.freeze import FROZEN_AFTER_S, FreezeDetector
from lidwatch.sources.video.losses import Loss, distrusted
from lidwatch.sources.video.picture import PictureReader, check_frame_size
from lidwatch.sources.video.view import WHOLE_PICTURE, View
from lidwatch.wording import natural_key

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"})


def list_images(folder: Path) -> list[Path]:
    """The folder's images in natural order: 2 comes before 10."""
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    return sorted(images, key=lambda path: natural_key(path.stem))


def read_image(path: Path) -> Frame:
    """One still image, as a frame at time 0."""
    return PictureReader().read(_decode(path), 0.0, 0.0)[0]


class ImageFolder:
    """Images taken `fps` times a second. A skipped number is a dropped frame."""

    def __init__(self, folder: Path, fps: float | None, view: View = WHOLE_PICTURE) -> None:
        self._paths, self._view = list_images(folder), view
        if not self._paths:
            raise LidwatchError(
                f"{folder}: it holds no recording. Give a folder of videos, images or tables."
            )
        if fps is None:
            raise WrongKindError(
                f"{folder}: images have no times. Give their frame rate with --fps."
            )
        self._step_s = 1 / fps
        self._numbers = _frame_numbers(self._paths)
        for at, (before, number) in enumerate(pairwise(self._numbers), 1):
            if is_clock_jump(before * self._step_s, number * self._step_s):
                raise LidwatchError(
                    f"{self._paths[at]}: its number is {number - before:,} past the one before, "
                    "which is no run of dropped frames. Remove or renumber it."
                )
        self.facts = VideoFacts("images", stated_duration_s=(self._numbers[-1] + 1) / fps)

    def cheap_starts_s(self) -> list[float]:
        """None is cheaper than another."""
        return []

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`. An unreadable image is dropped."""
        pictures, freeze, is_first = PictureReader(view=self._view), FreezeDetector(), True
        losses = self.facts.losses = []
        run_up, first, stop = (
            bisect_left(self._numbers, time_s, key=lambda number: number * self._step_s)
            for time_s in (start_s - 2 * FROZEN_AFTER_S, start_s, end_s)
        )
        for at in range(run_up, stop):
            time_s, is_wanted = self._numbers[at] * self._step_s, at >= first
            if is_wanted and (missing := self._numbers[at] - self._numbers[at - 1] - 1) > 0:
                losses.append(Loss("missing_images", time_s, missing))
            try:
                picture = _decode(self._paths[at])
            except LidwatchError:
                losses += [Loss("bad_image", time_s)] * is_wanted
                continue
            frame = pictures.read(picture, time_s, self._step_s)[0]
            frame.sight = Sight.DAMAGED if picture.is_corrupt else Sight.SEEN
            freeze.check(frame)
            if is_wanted:
                if frame.sight:
                    losses.append(distrusted(frame.sight, time_s))
                self.facts.height_px, self.facts.width_px = frame.gray.shape
                frame.after_break, is_first = frame.after_break or is_first, False
                yield frame
        if is_first and (first, stop) == (0, len(self._paths)):
            _decode(self._paths[0])  # says why not one could be read
        if stop == len(self._paths):
            losses.append(Loss("end", (self._numbers[-1] + 1) * self._step_s))


def _decode(path: Path) -> VideoFrame:
    try:
        # Without `pattern_type`, a per cent sign in the name would read other files.
        options = {"pattern_type": "none"}
        with open_container(str(path.absolute()), options, "image2") as container:
            stream = container.streams.video[0]
            check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
            return next(container.decode(stream))
    except (av.FFmpegError, StopIteration, IndexError) as error:
        raise LidwatchError(f"{path}: it cannot be read as an image. Save it again.") from error


def _frame_numbers(paths: list[Path]) -> list[int]:
    """Numbers from the names if they count frames, and not milliseconds or clips; else 0, 1, 2…"""
    found = [re.findall(r"\d+", path.stem) for path in paths]
    if all(found):
        numbers = [int(digits[-1]) for digits in found]
        steps = sorted(later - earlier for earlier, later in pairwise(numbers))
        if steps and steps[0] == steps[len(steps) // 2] == 1:
            return [number - numbers[0] for number in numbers]
    return list(range(len(paths)))
