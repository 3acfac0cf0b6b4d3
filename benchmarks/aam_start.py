"""Haar and Gabor against ZJU's eye corners: `python -m benchmarks.aam_start DATA`.

Haar succeeds if its largest box holds both eyes, and is from 1.6 to 4 eye distances wide. Gabor
succeeds if, in that box, both eyes are found within a share of the eye distance.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from lidwatch.observation import Floats, Gray
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.aam.gabor import find_eyes
from lidwatch.tracking.aam.haar import REGION_PER_BOX, HaarDetector
from lidwatch.tracking.aam.morphology import enhance, stretch
from tools.faces import read_rows

EVERY_FRAMES = 15
LIGHTS = {"Normal": (1, 0), "A quarter (staged)": (1 / 4, 1.5), "A twelfth (staged)": (1 / 12, 2.0)}
"""Gain, and the deviation of fresh noise."""
IMPROVEMENTS = {"none": lambda gray: gray, "levels only": stretch, "morphology and levels": enhance}


def tagged_eyes(data: Path) -> Iterator[tuple[Gray, Floats]]:
    """Frames, each with the middle of both eyes from image left to right."""
    rows = read_rows(data / "zju/frames.csv")
    for path in sorted(data.glob("zju/*.avi")):
        lines = path.with_suffix(".tag").read_text("latin-1").splitlines()
        fields = [line.split(":") for line in lines if line.count(":") == 18]
        corners = {own[0]: np.array(own[11:], float).reshape(2, 2, 2) for own in fields}
        eyes = {
            int(row["decoded_index"]): corners[row["tag_frame"]].mean(axis=1)
            for row in rows
            if (row["clip"], row["is_repeat"]) == (path.stem, "0") and row["tag_frame"] in corners
        }
        for index, frame in enumerate(VideoFile(path).frames()):
            if index % EVERY_FRAMES == 1 and index in eyes and eyes[index].min() > 0:
                yield frame.gray.copy(), eyes[index][eyes[index][:, 0].argsort()]


def eye_error(detector: HaarDetector, gray: Gray, eyes_px: Floats) -> float:
    """The worse eye's error over the eye distance; infinite if Haar missed the face."""
    picture, scale = detector.prepare(gray)
    eyes_px = eyes_px / scale
    apart_px = np.linalg.norm(eyes_px[1] - eyes_px[0])
    for face in detector.find(picture)[:1]:
        box_px = face.side_px / REGION_PER_BOX
        if np.abs(eyes_px - face[:2]).max() < box_px / 2 and 1.6 < box_px / apart_px < 4:
            return np.linalg.norm(find_eyes(picture, face) - eyes_px, axis=1).max() / apart_px
    return np.inf


def rows(data: Path) -> Iterator[tuple[object, ...]]:
    frames, rng = list(tagged_eyes(data)), np.random.default_rng(0)
    for light, (gain, noise) in LIGHTS.items():
        lit = [
            (
                np.rint(gray * gain + rng.normal(0, noise, gray.shape))
                .clip(0, 255)
                .astype(np.uint8),
                eyes,
            )
            for gray, eyes in frames
        ]
        for name, improve in IMPROVEMENTS.items():
            detector = HaarDetector(improve)
            errors = np.array([eye_error(detector, *frame) for frame in lit])
            shares = (f"{np.mean(errors < limit):.1%}" for limit in (np.inf, 0.25, 0.1))
            yield light, name, len(errors), *shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cv2.setNumThreads(1)
    header = ("Light", "Improvement", "Frames", "Haar", "Then Gabor, 0.25", "Then Gabor, 0.1")
    print_table(header, rows(parser.parse_args().data))
