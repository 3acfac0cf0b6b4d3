"""Train the eye reader: `python -m tools.train_eye_reader DATA WORK [--seed N]`.

A teacher learns from the graded eyes and then judges every eye. The reader learns from the mean
of the teacher's judgement and the grade. WORK keeps each stage between runs, and gets the reader.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from lidwatch.observation import EyeState
from lidwatch.tracking.neural import readers
from lidwatch.tracking.neural.network import cut_patch, placement
from tools import crops, fitting, samples
from tools.command import Training
from tools.crops import Crop
from tools.drawing import Rng, mix
from tools.faces import Face, kept
from tools.grades import EYE_GRADES, eye_grades
from tools.people import part_of
from tools.reader_network import make_network
from tools.rendered_eyes import render_eye
from tools.teacher import Teacher

CHANNELS = (24, 48, 64, 64, 96)
OUTPUTS = 3 + len(EyeState)
# The share of the patches that comes from each set, and within it from each likeliest state.
SHARES = {
    "fairface": (0.27, 0.1, 0.04, 0.08),
    "trucks": (0.055, 0.03, 0.02, 0.004),
    "zju": (0.025, 0.035, 0, 0),
    "nitymed": (0.015, 0.006, 0.002, 0),
    "mrl": (0.05, 0.045, 0, 0),
    "mrl-glasses": (0.025, 0.04, 0, 0),
    "eye-crops": (0.012, 0.045, 0, 0),
    "pointing04": (0.012, 0, 0.006, 0),
    "featureless": (0, 0, 0, 0.025),
    "rendered": (0.058, 0, 0, 0),
}
_FAR_EYE_TURN = (0.5, 0.75)  # the nose starts to hide the far eye, and has hidden it


def graded_eyes(face: Face, grades: list[str]) -> list[Crop]:
    """A face's eyes, each with the mean of its grades, or with no state if they are unclear."""
    eyes = list(crops.face_eyes(face))
    known = [EYE_GRADES[grade] for grade in grades if grade != "unclear"]
    for eye in eyes if known else ():
        hidden = np.interp(eye.turn, _FAR_EYE_TURN, [0, 1])
        eye.state = mix(np.mean(known, axis=0), np.array(EYE_GRADES["covered"]), hidden)
    return eyes


def _implied_grades(face: Face) -> list[str]:
    if face.labels.get("annotated") == "1":  # ZJU's own tags
        is_shut = face.labels["left_closed"] == face.labels["right_closed"] == "1"
        return ["shut"] if is_shut else ["open"] if face.labels["blink_id"] == "-1" else []
    # Every FairFace face that any judge doubted was graded, so the rest are open.
    return ["open"] if face.source == "fairface" and face.is_well_found else []


def gather(run: Training) -> list[Crop]:
    """The eyes of the people in training."""
    faces = run.faces("fairface", "trucks", "zju", "nitymed", "pointing04")
    grades = eye_grades(run.data)
    found = [
        eye
        for face in faces
        for eye in graded_eyes(face, grades.get((face.source, face.name)) or _implied_grades(face))
    ]
    for source in ("mrl", "mrl-glasses", "eye-crops"):
        eyes = kept(run.work / f"{source}_eyes.pickle", partial(crops.lone_eyes, run.data, source))
        found += [eye for eye in eyes if part_of(eye.person) == "training"]
    well_found = [face for face in faces if face.is_well_found]
    return [*found, *crops.featureless_crops(well_found, run.rng, 12_000)]


def plain_patches(eyes: list[Crop]) -> np.ndarray:
    """Each crop as the tracker would cut it."""
    scale = crops.CROP_FEATURE_PX / readers.EYE_WIDTH_PX
    to_crop = placement(crops.CROP_MIDDLE, crops.CROP_MIDDLE, scale, 0, readers.EYE_PATCH_SIZE)
    return np.array([cut_patch(eye.gray, to_crop, readers.EYE_PATCH_SIZE) for eye in eyes])


def make_patches(eyes: list[Crop], rng: Rng, count: int) -> tuple[np.ndarray, np.ndarray]:
    groups = defaultdict(list)
    for eye in eyes:
        if eye.state is not None:
            groups[eye.source, eye.state.argmax()].append(eye)
    shares = {
        (source, state): share
        for source, own in SHARES.items()
        for state, share in enumerate(own)
        if share and (source == "rendered" or groups[source, state])
    }
    patches = np.zeros((count, *readers.EYE_PATCH_SIZE[::-1]), np.uint8)
    labels, index = np.zeros((count, OUTPUTS), np.float32), 0
    scenes = groups["featureless", EyeState.COVERED]
    amounts = rng.multinomial(count, np.array([*shares.values()]) / sum(shares.values()))
    for key, amount in zip(shares, amounts, strict=True):
        group = groups[key] or [render_eye(rng) for _ in range(amount // 3)]
        # Narrow open eyes are the ones that pass for shut, so they are drawn more often.
        weights = np.array([2.0 if 0 < eye.gap < 0.2 and not key[1] else 1.0 for eye in group])
        for number in rng.choice(len(group), amount, p=weights / weights.sum()):
            eye = group[number]
            is_movable = eye.lids is not None and eye.state[EyeState.OPEN] > 0.9 and eye.gap > 0.2
            if is_movable and abs(eye.turn) < 0.4 and rng.random() < 0.2:
                eye = samples.with_lid_moved(rng, eye)
            scene = scenes[rng.integers(len(scenes))].gray
            patches[index], labels[index] = samples.make_sample(rng, eye, scene)
            index += 1
    return patches, labels


def train_teacher(eyes: list[Crop], rng: Rng, steps: int = 4000) -> torch.nn.Module:
    return fitting.fit(Teacher(OUTPUTS), *make_patches(eyes, rng, 50 * steps), steps, 64, 1.5e-3)


def taught(eyes: list[Crop], teacher: torch.nn.Module) -> list[Crop]:
    """The eyes with the teacher's judgement mixed into their states and their gaps."""
    real = [eye for eye in eyes if eye.source != "featureless"]
    judged = [eye for eye in eyes if eye.source == "featureless"]
    for eye, labels in zip(real, fitting.predict(teacher, plain_patches(real)), strict=True):
        state = labels[3:] if eye.state is None else (labels[3:] + eye.state) / 2
        gap = labels[readers.OPENING] / max(1 - labels[3 + EyeState.SHUT], 0.2)
        judged.append(replace(eye, state=state, gap=max(np.nanmean([eye.gap, gap]), 0)))
    return judged


def main() -> None:
    run = Training(__doc__)

    def pool() -> tuple[np.ndarray, np.ndarray]:
        eyes = gather(run)
        (teacher,) = kept(run.work / "eye_teacher.pickle", lambda: [train_teacher(eyes, run.rng)])
        return make_patches(taught(eyes, teacher), run.rng, 1_000_000)

    patches, labels = kept(run.work / "eye_patches.pickle", pool)
    network = make_network(CHANNELS, readers.EYE_PATCH_SIZE, OUTPUTS)
    fitting.fit(network, patches, labels, 24_000, 256, 4e-3)
    run.write("eye", fitting.as_reader(network, patches))


if __name__ == "__main__":
    main()
