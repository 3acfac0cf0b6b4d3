"""Train the mouth reader: `python -m tools.train_mouth_reader DATA WORK [--seed N]`.

The gap is the mesh's, but for the faces on which it was seen to be wrong. WORK gets the reader.
"""

from collections import defaultdict
from dataclasses import replace
from math import nan

import cv2
import numpy as np

from lidwatch.observation import Gray
from lidwatch.tracking.neural import readers
from lidwatch.tracking.neural.mouth import MouthState
from lidwatch.tracking.neural.network import cut_patch, placement
from tools import fitting, obstacles
from tools.command import Training
from tools.crops import CROP_FEATURE_PX, CROP_MIDDLE, CROP_SIZE, Crop, featureless_crops
from tools.drawing import Rng, X, Y, blob, blur, mix, rounded_box, step, strokes, texture
from tools.faces import Face, kept
from tools.grades import own_grades
from tools.reader_network import make_network
from tools.samples import degrade

CHANNELS = (16, 32, 48, 48, 64)
OUTPUTS = readers.FIRST_LOGIT + len(MouthState)
SHARES = {
    ("fairface", "closed"): 0.22,
    ("fairface", "open"): 0.24,
    ("fairface", "grinning"): 0.14,
    ("fairface", "covered"): 0.04,
    ("trucks", "closed"): 0.08,
    ("trucks", "open"): 0.05,
    ("trucks", "covered"): 0.04,
    ("nitymed", "closed"): 0.04,
    ("nitymed", "open"): 0.09,
    ("pointing04", "closed"): 0.04,
    ("featureless", "covered"): 0.02,
}
_STATES = np.eye(len(MouthState))
_UPPER_LIP_Y = -0.2
_LIPS_AREA = blob(0, -0.1, 0.3, 0.15) / blob(0, -0.1, 0.3, 0.15).sum()


def _grin_by_looks(face: Face, crop: Gray, gap: float) -> float:
    """Among the graded faces, a grin is wide beside the eyes' outer corners, or full of teeth."""
    points, top = face.mesh.points, round(CROP_MIDDLE + _UPPER_LIP_Y * CROP_FEATURE_PX)
    lips, eyes = (np.linalg.norm(np.diff(points[at], axis=0)) for at in ([61, 291], [33, 263]))
    inside = crop[top : top + 1 + round(gap * CROP_FEATURE_PX), 42:54].mean()
    teeth = np.interp(inside / (crop[24:60, 24:72].mean() + 1), [0.9, 1.15], [0, 1])
    wide = np.interp(lips / eyes, [0.59, 0.68], [0, 1])
    return max(
        wide * np.interp(gap, [0.03, 0.1], [0, 1]), teeth * np.interp(gap, [0.1, 0.2], [0, 1])
    )


def mouth_of(face: Face, grade: str | None) -> Crop:
    mesh, (place, width_px) = face.mesh, face.mesh.mouth_place_px()
    scale, gap = width_px / CROP_FEATURE_PX, 0.0 if grade == "closed" else mesh.lip_gap()
    to_frame = placement(place.real, place.imag, scale, mesh.region.angle, CROP_SIZE)
    gray = cut_patch(face.gray, to_frame, CROP_SIZE)
    if grade == "covered":
        state = _STATES[MouthState.COVERED]
    else:
        is_ungraded = grade is None and face.source == "fairface"
        grin = _grin_by_looks(face, gray, gap) if is_ungraded else grade == "grinning"
        state = mix(_STATES[MouthState.PLAIN], _STATES[MouthState.GRINNING], grin)
    return Crop(gray, face.person, face.source, gap, state)


def gather(run: Training) -> dict[tuple[str, str], list[Crop]]:
    groups, grades = defaultdict(list), own_grades("mouth")
    faces = run.faces("pointing04", "nitymed", "trucks", "fairface")
    faces = [face for face in faces if face.is_well_found]
    for face in faces:
        if (grade := grades.get((face.source, face.name))) != "unclear":
            mouth = mouth_of(face, grade)
            kind = MouthState(mouth.state.argmax()).name.lower()
            kind = kind if kind != "plain" else "open" if mouth.gap > 0.12 else "closed"
            groups[face.source, kind].append(mouth)
    groups["featureless", "covered"] = [
        replace(crop, state=_STATES[MouthState.COVERED])
        for crop in featureless_crops(faces, run.rng, 5000)
    ]
    return groups


def with_jaw_dropped(rng: Rng, mouth: Crop) -> Crop:
    """An open mouth opened further, since few real ones are as wide as a yawn."""
    gap = min(mouth.gap * rng.uniform(1.2, 2.5), 1.1)
    below = Y - _UPPER_LIP_Y
    pull = np.interp(below, [0.15 * mouth.gap, gap], [0, gap - mouth.gap]) * blob(0, 0, 1.3, 9)
    columns, rows = (axis * CROP_FEATURE_PX + CROP_MIDDLE for axis in (X, Y - pull))
    gray = cv2.remap(mouth.gray, columns, rows.astype(np.float32), cv2.INTER_LINEAR)
    return replace(mouth, gray=gray, gap=gap)


def with_fuller_lips(rng: Rng, mouth: Crop) -> Crop:
    """Full lips, often in a dark beard, which must not pass for an open mouth."""
    uniform, below = rng.uniform, Y - _UPPER_LIP_Y
    upper, lower = uniform(0, 0.14, 2)
    knots = np.array([-0.7, -0.12 - upper, 0, mouth.gap, mouth.gap + 0.16 + lower, mouth.gap + 1])
    pull = np.interp(below, knots, [0, -upper, 0, 0, lower, 0]) * blob(0, 0, 0.6, 9)
    columns, rows = (axis * CROP_FEATURE_PX + CROP_MIDDLE for axis in (X, Y - pull))
    picture = cv2.remap(mouth.gray, columns, rows.astype(np.float32), cv2.INTER_LINEAR)
    around = np.hypot(X / uniform(0.5, 0.65), (below - 0.1) / uniform(0.35, 0.5))
    beard = (
        step(around - 1, 0.1)
        * step(uniform(1.25, 1.6) - around, 0.1)
        * step(uniform(-0.1, 0.9) - below, 0.1)
    )
    shade = 1 - beard * max(uniform(-0.5, 0.8), 0) * (1 + 0.2 * texture(rng, 2))
    return replace(mouth, gray=(picture * shade).clip(0, 255).astype(np.uint8))


def _lent(rng: Rng, skin: float, spread: float, covered_mouth: Gray):
    """An obstacle: whatever covers a real mouth, most often a hand, turned and moved."""
    x, y = rng.normal(0, spread * 0.7, 2)
    middle = CROP_MIDDLE, CROP_MIDDLE + 0.3 * CROP_FEATURE_PX
    move = cv2.getRotationMatrix2D(middle, rng.normal(0, 40), rng.uniform(0.8, 1.3))
    move[:, 2] += np.array([x, y]) * CROP_FEATURE_PX
    outline = rounded_box(0, 0.3, rng.uniform(0.6, 1.2), rng.uniform(0.6, 0.9), 3)
    level = skin * rng.uniform(0.75, 1.25) / (covered_mouth[32:80, 24:72].mean() + 1)
    layers = (covered_mouth * np.float32(level), blur(strokes([outline], 0), rng.uniform(0.5, 2)))
    return tuple(cv2.warpAffine(layer, move, CROP_SIZE) for layer in layers)


def make_sample(rng: Rng, mouth: Crop, scene: Gray, hand: Gray) -> tuple[Gray, list[float]]:
    """A patch and its right outputs. `hand` is a real covered mouth, whose cover may be lent."""
    picture, state = mouth.gray.astype(np.float32), mouth.state
    skin = float(picture[24:72:4, 24:72:4].mean())
    if rng.random() < 0.45:
        obstacle = rng.choice([obstacles.fingers, obstacles.sheet, obstacles.palm, _lent, _lent])
        behind = hand if obstacle is _lent else scene
        picture, opacity = obstacles.put_before(rng, picture, obstacle, skin, behind)
        hidden = np.interp(np.vdot(opacity, _LIPS_AREA), [0.35, 0.7], [0, 1])
        state = mix(state, _STATES[MouthState.COVERED], hidden)
    if rng.random() < 0.3:  # many faces end at the chin, which must not pass for a sign of a yawn
        edge = rng.integers(62, 90)
        picture[edge:] = picture[edge]
    size, scale = readers.MOUTH_PATCH_SIZE, CROP_FEATURE_PX / readers.MOUTH_WIDTH_PX
    shift = np.clip(rng.normal(0, rng.choice([0.05, 0.14]), 2), -0.35, 0.35)
    middle, angle = CROP_MIDDLE + shift * CROP_FEATURE_PX, rng.normal(0, 0.12)
    to_crop = placement(*middle, scale * np.exp(rng.normal(0, 0.1)), angle, size)
    patch = degrade(rng, cut_patch(picture, to_crop, size), severity=0.5)
    offset = np.linalg.solve(to_crop[:, :2], -shift * CROP_FEATURE_PX) / readers.MOUTH_WIDTH_PX
    return patch, [
        *([nan] * 3 if state[MouthState.COVERED] > 0.2 else [mouth.gap, *offset]),
        *state,
    ]


def make_patches(groups: dict, rng: Rng, count: int) -> tuple[np.ndarray, np.ndarray]:
    scenes, hands = groups["featureless", "covered"], groups["fairface", "covered"] * 3
    hands += groups["trucks", "covered"][::2]
    made = []
    for key, share in SHARES.items():
        group = groups[key]
        weights = np.array([mouth.gap if key[1] in ("open", "grinning") else 1 for mouth in group])
        for number in rng.choice(len(group), round(share * count), p=weights / weights.sum()):
            mouth = group[number]
            is_hollow = key[1] == "open" and mouth.state[MouthState.PLAIN] > 0.9
            if is_hollow and 0.2 < mouth.gap < 0.7 and rng.random() < 0.45:
                mouth = with_jaw_dropped(rng, mouth)
            if key[1] != "covered" and rng.random() < 0.25:
                mouth = with_fuller_lips(rng, mouth)
            scene, hand = (own[rng.integers(len(own))].gray for own in (scenes, hands))
            made.append(make_sample(rng, mouth, scene, hand))
    patches, labels = zip(*made, strict=True)
    return np.array(patches), np.array(labels, np.float32)


def main() -> None:
    run = Training(__doc__)
    patches, labels = kept(
        run.work / "mouth_patches.pickle", lambda: make_patches(gather(run), run.rng, 400_000)
    )
    network = make_network(CHANNELS, readers.MOUTH_PATCH_SIZE, OUTPUTS)
    fitting.fit(network, patches, labels, 16_000, 128, 4e-3)
    run.write("mouth", fitting.as_reader(network, patches))


if __name__ == "__main__":
    main()
