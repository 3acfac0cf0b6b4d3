"""Train the eye or the mouth reader: `python -m tools.train_readers eye DATA WORK [--fold N]`.

WORK keeps the patches between runs. With `--fold` it gets a reader that is trained without a third
of the people, for the benchmarks to score on them. Without, the shipped reader is replaced.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from lidwatch.tracking.neural import readers
from tools import crops, samples
from tools.faces import FOLDS, Face, fit_faces, fold_of
from tools.quantising import quantised
from tools.reader_network import make_network, to_litert
from tools.rendered_eyes import render_eye

SHARES = {
    "eye": {
        "rendered": 0.27,
        "mrl": 0.33,
        "zju": 0.23,
        "pointing": 0.09,
        "incluit": 0.03,
        "featureless": 0.05,
    },
    "mouth": {"video": 0.5, "pointing": 0.42, "featureless": 0.08},
}
PATCHES = {"eye": 800_000, "mouth": 120_000}
STEPS = {"eye": 28_000, "mouth": 3_000}
BATCH = 256
SLIT_APERTURE = 0.06  # a fifth of a usual open eye
OUTPUT_SCALES = torch.tensor([0.1, 1.0, 0.1, 0.1])


def gather_crops(feature: str, faces: list[Face], data: Path, rng: np.random.Generator) -> dict:
    """Crops by source, then by state, then by person, so that each can be drawn evenly."""
    found = [*crops.featureless_crops(faces, rng, 12_000)]
    found += (
        [*crops.face_eyes(faces), *crops.mrl_eyes(data)]
        if feature == "eye"
        else crops.face_mouths(faces)
    )
    groups = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for crop in found:
        groups[crop.source][str(crop.is_open)][crop.person].append(crop)
    return {
        source: [list(people.values()) for people in states.values()]
        for source, states in groups.items()
    }


def draw_crop(rng: np.random.Generator, states: list) -> crops.Crop:
    # Square roots favour rare states and people without wearing their few pictures out.
    for _ in range(2):
        sizes = np.sqrt(
            [sum(map(len, group)) if isinstance(group[0], list) else len(group) for group in states]
        )
        states = states[np.searchsorted(sizes.cumsum(), rng.uniform(0, sizes.sum()))]
    return states[rng.integers(len(states))]


def make_patches(feature: str, groups: dict, rng: np.random.Generator, count: int) -> dict:
    patches = np.zeros((count, *readers.PATCH_SIZE[::-1]), np.uint8)
    labels, folds = np.zeros((count, len(samples.LABELS)), np.float32), np.zeros(count, np.int8)
    sources = np.sort(rng.choice(list(SHARES[feature]), count, p=list(SHARES[feature].values())))
    rendered = None
    for index, source in enumerate(sources):
        if source == "rendered":
            crop = rendered = render_eye(rng) if rendered is None or index % 3 == 0 else rendered
        else:
            crop = draw_crop(rng, groups[source])
        if crop.lids is not None and rng.random() < 0.4:
            crop = samples.with_lid_moved(rng, crop)
        if feature == "mouth" and source != "featureless":
            crop = samples.with_mouth_varied(rng, crop)
        scene = draw_crop(rng, groups["featureless"]).gray
        patches[index], labels[index] = samples.make_sample(rng, crop, scene, feature == "eye")
        folds[index] = fold_of(crop.person)
    return {"patches": patches, "labels": labels, "folds": folds}


def known_mean(losses: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
    return (losses * label.isfinite()).mean()


def border_loss(above: torch.Tensor, should_be_above: torch.Tensor) -> torch.Tensor:
    """Cross-entropy with a bound, because some labels are wrong."""
    return -torch.log(0.03 + torch.sigmoid((2 * should_be_above - 1) * above / 0.015))


def loss_of(outputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    aperture, visible_logit, *offsets = (outputs * OUTPUT_SCALES).unbind(1)
    known = dict(zip(samples.LABELS, labels.unbind(1), strict=True))
    true = dict(zip(samples.LABELS, labels.nan_to_num().unbind(1), strict=True))
    # A shut eye may read anywhere below 0, so that noise cannot open it.
    error = torch.where(true["aperture"] == 0, aperture.relu(), aperture - true["aperture"])
    size = functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.02, reduction="none")
    is_slit = (true["aperture"] > SLIT_APERTURE).float()
    # Two borders matter most: shut against a slit, and closed against open as people label them.
    slit = border_loss(aperture - readers.SHUT_BORDER, is_slit) * true["trust"]
    opened = border_loss(aperture - crops.OPEN_APERTURE, true["is_open"])
    seen = functional.binary_cross_entropy_with_logits(
        visible_logit, true["is_visible"], reduction="none"
    )
    misplaced = (offsets[0] - true["offset_x"]).abs() + (offsets[1] - true["offset_y"]).abs()
    return (
        12 * known_mean(size * true["trust"], known["aperture"])
        + known_mean(slit, known["aperture"])
        + 0.7 * known_mean(opened, known["is_open"])
        + known_mean(seen, known["is_visible"])
        + 2.5 * known_mean(misplaced, known["offset_x"])
    )


def standardised(patches: torch.Tensor) -> torch.Tensor:
    """A batch as `PatchReader` feeds it."""
    pictures = torch.from_numpy(readers.LOG_LEVELS)[patches[:, None].int()]
    pictures -= pictures.mean((2, 3), keepdim=True)
    return pictures / (
        pictures.square().mean((2, 3), keepdim=True).sqrt() + readers.DEVIATION_FLOOR
    )


def train(pool: dict, chosen: np.ndarray, steps: int) -> bytes:
    torch.manual_seed(0)
    network = make_network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=steps, pct_start=0.1
    )
    patches, all_labels, rows = map(torch.from_numpy, (pool["patches"], pool["labels"], chosen))
    running = 0.0
    for number in range(steps):
        batch = rows[torch.randint(len(rows), (BATCH,))]
        pictures, labels = standardised(patches[batch]), all_labels[batch]
        pictures[::2] = pictures[::2].flip(-1)
        labels[::2, samples.LABELS.index("offset_x")] *= -1
        with torch.autocast("cpu", torch.bfloat16):
            features = network[:-1](pictures.contiguous(memory_format=torch.channels_last))
        loss = loss_of(network[-1](features.float()).flatten(1), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        running += 0.01 * (loss.item() - running)
        if number % 1000 == 999:
            print(f"step {number + 1} of {steps}: loss {running:.3f}", flush=True)
    examples = standardised(patches[rows[:: len(rows) // 2000]]).permute(0, 2, 3, 1)
    return quantised(to_litert(network, OUTPUT_SCALES), examples.numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feature", choices=list(SHARES))
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--fold", type=int, choices=range(FOLDS))
    options = parser.parse_args()
    feature, stored = options.feature, options.work / f"{options.feature}_patches.npz"
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    if not stored.exists():
        rng = np.random.default_rng(0)
        groups = gather_crops(feature, list(fit_faces(options.data)), options.data, rng)
        options.work.mkdir(parents=True, exist_ok=True)
        np.savez(stored, **make_patches(feature, groups, rng, PATCHES[feature]))
    pool = dict(np.load(stored))
    if options.fold is None:
        target = readers.EYE_READER if feature == "eye" else readers.MOUTH_READER
    else:
        target = options.work / f"{feature}_reader_fold{options.fold}.tflite"
    target.write_bytes(train(pool, np.flatnonzero(pool["folds"] != options.fold), STEPS[feature]))


if __name__ == "__main__":
    main()
