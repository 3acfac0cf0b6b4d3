"""Real eyes of the training sets, cut out level and at one size, with their labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path

import cv2
import numpy as np

from lidwatch.models.store import MEDIAPIPE
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.neural.mesh import EYE_LEFT, EYE_RIGHT
from lidwatch.tracking.neural.network import Network, as_input, cut_patch, placement
from tools.faces import Face, stills
from tools.grades import EYE_GRADES

CROP_SIDE, CROP_FEATURE_PX = 96, 32.0
CROP_SIZE, CROP_MIDDLE = (CROP_SIDE, CROP_SIDE), (CROP_SIDE - 1) / 2
# In a head's order of points: the lower lid from corner to corner, and the upper lid likewise.
LOWER_LID, UPPER_LID = list(range(9)), [0, *range(9, 16), 8]
_IRIS_MODEL = "mediapipe/modules/iris_landmark/iris_landmark.tflite"


@dataclass
class Crop:
    """An eye in the middle of a picture three times its width."""

    gray: Gray
    person: str
    source: str
    gap: float = nan
    """The lids' gap over the eye's width, if known. Landmarks leave one on a shut eye too."""
    state: Floats | None = None
    """The shares of open, shut, lowered and covered, if known."""
    lids: Floats | None = None
    """The 16 points around the opening."""
    name: str = ""
    """The picture's file."""
    turn: float = 0.0
    """The sine of the head's yaw, positive if this eye is the far one."""


def drawn_state(gap: float, is_looking_down: bool) -> Floats:
    """The state of an eye whose gap is exact, because it was drawn."""
    shut = np.interp(gap, [0.025, 0.07], [1, 0])
    lowered = np.interp(gap, [0.14, 0.22], [0.8 if is_looking_down else 0.4, 0])
    return np.array([(1 - shut) * (1 - lowered), shut, (1 - shut) * lowered, 0])


def _level_crop(gray: Gray, outline: Floats, width_px: float, angle: float) -> tuple[Gray, Floats]:
    middle = outline[[0, 8]].mean(axis=0)
    to_frame = placement(*middle, width_px / CROP_FEATURE_PX, angle, CROP_SIZE)
    inside = cv2.transform(outline[None], cv2.invertAffineTransform(to_frame))[0]
    return cut_patch(gray, to_frame, CROP_SIZE), inside


def _gap(lids: Floats) -> float:
    return float(lids[4, 1] - lids[12, 1]) / CROP_FEATURE_PX


def turn_of(face: Face) -> float:
    """The sine of the yaw, positive when the person's left side is the far one."""
    across = face.mesh.points[263] - face.mesh.points[33]
    return across[2] / np.linalg.norm(across)


def face_eyes(face: Face) -> Iterator[Crop]:
    """The right eye and the left eye, with no state yet."""
    width_px, angle = face.mesh.eye_width_px(), face.mesh.region.angle
    for points, far in ((EYE_RIGHT, -1), (EYE_LEFT, 1)):
        gray, lids = _level_crop(face.gray, face.mesh.points[points[:16], :2], width_px, angle)
        turn = far * turn_of(face)
        yield Crop(gray, face.person, face.source, _gap(lids), None, lids, face.name, turn)


def is_labelled_open(name: str) -> bool:
    """What the name of a picture of MRL or of the eye crops says."""
    return name.startswith("open/") or Path(name).stem.split("_")[4:5] == ["1"]


def lone_eyes(data: Path, source: str) -> Iterator[Crop]:
    """Pictures of one eye. MediaPipe's iris network finds the lids, where it is consistent."""
    network = Network(MEDIAPIPE.read([_IRIS_MODEL])[_IRIS_MODEL])
    for person, name, gray, _ in stills(data, source):
        side_px = len(gray)
        middle, width_px = np.array(gray.shape[::-1]) / 2, side_px / 2
        for _ in range(2):
            outline, doubt = _iris_outline(network, gray, middle, width_px)
            middle = np.clip(outline[[0, 8]].mean(axis=0), 0.3 * side_px, 0.7 * side_px)
            width_px = np.clip(np.ptp(outline[:, 0]), 0.5 * side_px, 0.8 * side_px)
        picture, lids = _level_crop(gray, outline, width_px, 0.0)
        state = np.array(EYE_GRADES["open" if is_labelled_open(name) else "shut"])
        crop = Crop(picture, person, source, state=state, name=name)
        if doubt < 0.05:
            crop.gap, crop.lids = _gap(lids), lids
        yield crop


def _iris_outline(network: Network, gray: Gray, middle: Floats, width_px: float):
    """The eye's outline, and by how many eye widths the picture and its mirror image disagree."""
    to_frame = placement(*middle, 2.3 * width_px / 64, 0.0, (64, 64))
    patch = cut_patch(gray, to_frame, (64, 64))
    gain = 0.13 / (np.minimum(patch, np.percentile(patch, 97)).std() + 0.5)
    found = [
        network(as_input(view, gain, 0.5 - gain * np.median(patch)).clip(0, 1))[0].reshape(-1, 3)[
            :16, :2
        ]
        for view in (patch, cv2.flip(patch, 1))
    ]
    mirrored = (found[1] * (-1, 1) + (63, 0))[[*range(8, -1, -1), *range(15, 8, -1)]]
    doubt = np.abs(found[0] - mirrored)[:, 1].mean() * 2.3 / 64
    return cv2.transform(((found[0] + mirrored) / 2)[None], to_frame)[0], doubt


def featureless_crops(faces: list[Face], rng: np.random.Generator, count: int) -> Iterator[Crop]:
    """Skin, brows, rims of glasses, hair, clothes and rooms: anywhere but on eyes and lips."""
    while count:
        face = faces[rng.integers(len(faces))]
        width_px = face.mesh.eye_width_px()
        features = face.mesh.points[[159, 386, 61, 13, 291], :2]
        # Half lie close to an eye, where a tracker that has lost it will look.
        is_near = rng.random() < 0.5
        middle = features[rng.integers(2)] + rng.normal(0, (0.8 if is_near else 3) * width_px, 2)
        is_inside = (middle > 0).all() and (middle < face.gray.shape[::-1]).all()
        if is_inside and np.linalg.norm(features - middle, axis=1).min() > 0.85 * width_px:
            scale = width_px / CROP_FEATURE_PX * rng.uniform(0.7, 1.3)
            to_frame = placement(
                *middle, scale, 0 if is_near else rng.uniform(-3.2, 3.2), CROP_SIZE
            )
            gray = cut_patch(face.gray, to_frame, CROP_SIZE)
            yield Crop(gray, face.person, "featureless", state=np.array(EYE_GRADES["covered"]))
            count -= 1
