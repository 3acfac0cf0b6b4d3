"""Train the face reader: `python -m tools.train_face_reader DATA WORK`.

It tells whether two pictures of an upper face show one driver. Most people have one picture, so
the mesh's depth is used to turn the head and to light it from elsewhere. WORK gets the reader.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scipy.interpolate import griddata
from torch import nn
from torch.nn import functional

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.neural import readers
from lidwatch.tracking.neural.network import cut_patch, placement
from tools import fitting
from tools.command import Training
from tools.crops import CROP_FEATURE_PX, CROP_MIDDLE, CROP_SIZE, turn_of
from tools.drawing import Rng, X, Y, blob, blur, mix, rounded_box, step, strokes, texture
from tools.faces import Face, kept
from tools.reader_network import make_network
from tools.samples import degrade

CHANNELS = (24, 48, 64, 96, 192)
_EYE_WIDTH_PX = CROP_FEATURE_PX / 2.15
_MARGIN, _SHARPNESS = 0.2, 24


@dataclass
class Head:
    """A face whose eyes lie level, one feature width apart, around the crop's middle."""

    gray: Gray
    depth_px: Floats


def head_of(face: Face) -> Head:
    mesh = face.mesh
    scale = mesh.eye_width_px() / _EYE_WIDTH_PX
    to_frame = placement(*mesh.eye_centres().mean(axis=0), scale, mesh.region.angle, CROP_SIZE)
    points = cv2.transform(mesh.points[None, :468, :2], cv2.invertAffineTransform(to_frame))[0]
    grid = tuple(np.mgrid[:96:3, :96:3][::-1] + 1)
    inside, nearest = (
        griddata(points, mesh.points[:468, 2] / scale, grid, way) for way in ("linear", "nearest")
    )
    coarse = np.where(np.isnan(inside), nearest, inside).astype(np.float32)
    depth_px = blur(cv2.resize(coarse, CROP_SIZE), 1.5)
    depth_px -= depth_px[48, [32, 64]].mean()  # the head turns about the eyes
    return Head(cut_patch(face.gray, to_frame, CROP_SIZE), depth_px)


def with_glasses(rng: Rng, head: Head) -> Head:
    """Glasses change the lids' levels, so their wearer counts as someone else."""
    shape = rng.uniform(0.33, 0.46), rng.uniform(0.2, 0.36), rng.uniform(2, 5)
    lenses = [rounded_box(side / 2, 0.04, *shape) for side in (-1, 1)]
    rims = strokes(lenses, rng.integers(1, 4), closed=True)
    gray = mix(head.gray.astype(np.float32), head.gray.mean() * rng.uniform(0.05, 0.5), rims)
    return Head(gray.astype(np.uint8), head.depth_px)


def make_sample(rng: Rng, head: Head) -> Gray:
    """The head under another light, turned a little, with other lids and brows."""
    picture, depth_px = head.gray.astype(np.float32), head.depth_px
    if rng.random() < 0.6:  # take some of the picture's own light away
        picture *= (picture.mean() / (blur(picture, 7) + 5)) ** np.float32(rng.uniform(0, 0.9))
    if rng.random() < 0.8:
        down, across = np.gradient(depth_px)
        x, y = rng.normal(0, (1.3, 0.8)).tolist()
        facing = (1 + x * across + y * down) / np.sqrt(
            (1 + across**2 + down**2) * (1 + x * x + y * y)
        )
        picture *= rng.uniform(0.05, 0.7) + facing.clip(0)
    if rng.random() < 0.3:  # a pillar's or a visor's shadow
        x, y = rng.normal(0, 1, 2).tolist()
        edge = x * X + y * Y + rng.uniform(-0.6, 0.6) + 0.02 * depth_px * rng.normal()
        picture *= 1 - rng.uniform(0.2, 0.7) * step(edge, rng.uniform(0.03, 0.4))
    if rng.random() < 0.3:
        lids = blob(-0.5, 0, 0.25, 0.1) + blob(0.5, 0, 0.25, 0.1)
        picture = mix(picture, blur(picture, 3), np.minimum(2 * lids, 1))
    yaw, pitch = rng.normal(0, (0.22, 0.16))
    eyes = blob(-0.5, 0, 0.3, 0.22) + blob(0.5, 0, 0.3, 0.22)
    brows = rng.normal(0, 0.8) * blob(0, -0.4, 1, 0.25)
    across_px = yaw * depth_px + 0.25 * texture(rng, 24)
    down_px = pitch * depth_px + rng.uniform(-0.2, 0.6) * eyes * Y * CROP_FEATURE_PX + brows
    columns, rows = (
        (axis * CROP_FEATURE_PX + CROP_MIDDLE + by_px).astype(np.float32)
        for axis, by_px in ((X, across_px), (Y, down_px))
    )
    picture = cv2.remap(
        picture.astype(np.float32), columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    scale = _EYE_WIDTH_PX / readers.FACE_EYE_WIDTH_PX * np.exp(rng.normal(0, 0.05))
    middle = rng.normal(CROP_MIDDLE, 1.2, 2)
    to_crop = placement(*middle, scale, rng.normal(0, 0.06), readers.FACE_PATCH_SIZE)
    to_crop[0, :2] *= (narrowing := np.exp(rng.normal(0, 0.06)))
    to_crop[0, 2] = middle[0] + narrowing * (to_crop[0, 2] - middle[0])
    return degrade(rng, cut_patch(picture, to_crop, readers.FACE_PATCH_SIZE), severity=0.6)


def make_patches(faces: list[Face], rng: Rng, count: int) -> tuple[np.ndarray, np.ndarray]:
    looks: dict[object, list[Head]] = {}
    for face in faces:
        is_level = abs(int(face.labels.get("tilt_deg", 0))) <= 30
        if face.is_well_found and is_level and abs(turn_of(face)) < 0.6:
            # A cab has several drivers, and Pointing'04's second series has other glasses.
            clip = face.name[:12] if face.source == "trucks" else face.labels.get("series")
            looks.setdefault((face.person, clip), []).append(head_of(face))
    people = list(looks.values())
    people += [[with_glasses(rng, heads[0])] for heads in people[::8]]
    weights = np.array([len(heads) ** 0.7 for heads in people])
    numbers = rng.choice(len(people), count, p=weights / weights.sum())
    heads = (people[number][rng.integers(len(people[number]))] for number in numbers)
    return np.array([make_sample(rng, head) for head in heads]), numbers


class CosineMarginLoss(nn.Module):
    """Each embedding must lie nearer to its own person's than to any other's, by a margin."""

    def __init__(self, people: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.1 * torch.randn(people, readers.EMBEDDING_SIZE))

    def forward(self, embeddings: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
        cosines = functional.normalize(embeddings) @ functional.normalize(self.centres).T
        cosines[torch.arange(len(people)), people] -= _MARGIN
        return functional.cross_entropy(_SHARPNESS * cosines, people)


def main() -> None:
    run, sources = Training(__doc__), ("fairface", "trucks", "pointing04", "nitymed")
    patches, people = kept(
        run.work / "face_patches.pickle",
        lambda: make_patches(run.faces(*sources), run.rng, 400_000),
    )
    network = make_network(CHANNELS, readers.FACE_PATCH_SIZE, readers.EMBEDDING_SIZE)
    fitting.fit(network, patches, people, 7_000, 256, 5e-3, CosineMarginLoss(people.max() + 1))
    run.write("face", fitting.as_reader(network, patches, measures=0))


if __name__ == "__main__":
    main()
