"""Real eyes and mouths of the training sets, cut out level and at one size, with their labels."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import atan2, nan
from pathlib import Path

import cv2
import numpy as np

from lidwatch.models.store import MEDIAPIPE
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.neural.mesh import EYE_LEFT, EYE_RIGHT
from lidwatch.tracking.neural.network import Network, as_input, cut_patch, placement
from tools.faces import Face, zipped_gray

CROP_SIDE, CROP_FEATURE_PX = 96, 32.0
CROP_SIZE, CROP_MIDDLE = (CROP_SIDE, CROP_SIDE), (CROP_SIDE - 1) / 2
# In a head's order of points: the lower lid from corner to corner, and the upper lid likewise.
LOWER_LID, UPPER_LID = list(range(9)), [0, *range(9, 16), 8]
OPEN_APERTURE = 0.1  # about where people start to call an eye open
INCLUIT_SHUT_S = (4.9, 8.7)
_IRIS_MODEL = "mediapipe/modules/iris_landmark/iris_landmark.tflite"


@dataclass
class Crop:
    """A feature in the middle of a picture three times its width."""

    gray: Gray
    person: str
    source: str
    aperture: float = nan
    """The opening over the feature's width, if known."""
    is_open: float = nan
    """1 or 0, if the set says."""
    trust: float = 1.0
    """How far `aperture` is to be believed."""
    lids: Floats | None = None
    """The 16 points around the opening, if they are good enough to move the lid by."""


def open_or_shut(aperture: float) -> float:
    """1 or 0 where anyone would agree, and NaN for a slit."""
    return 1.0 if aperture > 0.14 else 0.0 if aperture < 0.03 else nan


def _level_crop(gray: Gray, outline: Floats, width_px: float, angle: float) -> tuple[Gray, Floats]:
    middle = outline[[0, 8]].mean(axis=0)
    to_frame = placement(*middle, width_px / CROP_FEATURE_PX, angle, CROP_SIZE)
    inside = cv2.transform(outline[None], cv2.invertAffineTransform(to_frame))[0]
    return cut_patch(gray, to_frame, CROP_SIZE), inside


def _gap(lids: Floats) -> float:
    return float(lids[4, 1] - lids[12, 1]) / CROP_FEATURE_PX


def _turn(face: Face) -> float:
    """The sine of the yaw, positive when the person's left side is the far one."""
    across = face.mesh.points[263] - face.mesh.points[33]
    return across[2] / np.linalg.norm(across)


def _eyes_of(face: Face) -> Iterator[tuple[str, Crop]]:
    width_px, angle = face.mesh.eye_width_px(), face.mesh.region.angle
    for side, points, far in (("right", EYE_RIGHT, -1), ("left", EYE_LEFT, 1)):
        if far * _turn(face) < 0.6:
            gray, lids = _level_crop(face.gray, face.mesh.points[points[:16], :2], width_px, angle)
            source = face.person.rstrip("0123456789") if face.person[0].isalpha() else "zju"
            yield side, Crop(gray, face.person, source, _gap(lids), lids=lids)


def _shut(crop: Crop) -> Crop:
    return replace(crop, aperture=0.0, is_open=0.0, lids=None)


def face_eyes(faces: list[Face]) -> Iterator[Crop]:
    """Eyes whose aperture is the mesh's where it is open, and 0 where the labels say shut."""
    clips = defaultdict(list)
    for face in faces:
        for side, crop in _eyes_of(face):
            if crop.source == "zju":
                if face.labels.get("annotated") == "1":
                    clips[face.clip, side].append((crop, face.labels))
            elif (
                face.clip == "long_closure" and INCLUIT_SHUT_S[0] < face.time_s < INCLUIT_SHUT_S[1]
            ):
                yield _shut(crop)
            elif crop.aperture > 0.2 and int(face.labels.get("tilt_deg", 0)) > -60:
                yield replace(crop, is_open=1.0)
            elif crop.aperture > 0.11 and int(face.labels.get("tilt_deg", 0)) < 0:
                yield replace(crop, lids=None)  # told to look down, so really looking down
    for eyes in clips.values():
        yield from _zju_eyes(eyes)


def _zju_eyes(eyes: list[tuple[Crop, dict[str, str]]]) -> Iterator[Crop]:
    gaps = np.array([crop.aperture for crop, _ in eyes])
    blinking = np.array([row["blink_id"] != "-1" for _, row in eyes])
    shut = np.array([row["left_closed"] == row["right_closed"] == "1" for _, row in eyes])
    open_gap = np.median(gaps[~blinking])
    shut_gap = np.median(gaps[shut]) if shut.any() else 0.4 * open_gap
    for (crop, _), gap, is_blinking, is_shut in zip(eyes, gaps, blinking, shut, strict=True):
        if is_shut:
            yield _shut(crop)
        elif not is_blinking:
            yield replace(crop, is_open=1.0, aperture=(gap + open_gap) / 2)
        elif shut_gap < 0.75 * open_gap:  # the mesh follows these lids, if not all the way
            share = np.clip((gap - shut_gap) / (open_gap - shut_gap), 0.25, 1.1)
            yield replace(crop, aperture=share * open_gap, trust=0.5, lids=None)


def mrl_pictures(data: Path) -> Iterator[tuple[str, bool, Gray]]:
    """Each MRL picture's person, whether it is labelled open, and the picture."""
    with zipfile.ZipFile(data / "mrl.zip") as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".png"):
                person, _, _, _, is_open, *_ = Path(name).stem.split("_")
                yield person, is_open == "1", zipped_gray(archive, name)


def mrl_eyes(data: Path) -> Iterator[Crop]:
    """MRL's eyes. MediaPipe's iris network finds their corners and lids, where it is consistent."""
    network = Network(MEDIAPIPE.read([_IRIS_MODEL])[_IRIS_MODEL])
    for person, is_open, gray in mrl_pictures(data):
        side_px = len(gray)
        middle, width_px = np.full(2, side_px / 2), side_px / 2
        for _ in range(2):
            outline, doubt = _iris_outline(network, gray, middle, width_px)
            middle = np.clip(outline[[0, 8]].mean(axis=0), 0.3 * side_px, 0.7 * side_px)
            width_px = np.clip(np.ptp(outline[:, 0]), 0.5 * side_px, 0.8 * side_px)
        picture, lids = _level_crop(gray, outline, width_px, 0.0)
        crop = Crop(picture, person, "mrl", is_open=float(is_open))
        if not is_open:  # MRL calls a slit closed too
            yield replace(_shut(crop), trust=0.6 if _gap(lids) < 0.14 else 0.25)
        elif doubt < 0.05 and _gap(lids) > 0.15:
            yield replace(crop, aperture=_gap(lids), trust=0.4, lids=lids)
        else:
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


def face_mouths(faces: list[Face]) -> Iterator[Crop]:
    """Mouths, which need no label but that they are there."""
    for face in faces:
        corners = face.mesh.points[[61, 291]]
        run, rise, _ = corners[1] - corners[0]
        middle = face.mesh.points[[13, 14], :2].mean(axis=0)
        scale = np.linalg.norm(corners[1] - corners[0]) / CROP_FEATURE_PX
        gray = cut_patch(
            face.gray, placement(*middle, scale, atan2(rise, run), CROP_SIZE), CROP_SIZE
        )
        if abs(_turn(face)) < 0.8:
            yield Crop(gray, face.person, "pointing" if "pan_deg" in face.labels else "video")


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
            yield Crop(cut_patch(face.gray, to_frame, CROP_SIZE), face.person, "featureless")
            count -= 1
