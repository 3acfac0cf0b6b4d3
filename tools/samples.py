"""Training patches: a crop with its lid moved, things put before it, and a bad camera's faults."""

from dataclasses import replace
from math import nan

import cv2
import numpy as np

from lidwatch.observation import EyeState, Floats, Gray
from lidwatch.tracking.neural.network import cut_patch, placement
from lidwatch.tracking.neural.readers import EYE_PATCH_SIZE, EYE_WIDTH_PX
from tools import obstacles
from tools.crops import CROP_FEATURE_PX, CROP_MIDDLE, LOWER_LID, UPPER_LID, Crop, drawn_state
from tools.drawing import Rng, X, Y, blob, blur, mix, step
from tools.grades import EYE_GRADES

EYE_OBSTACLES = (
    [obstacles.fingers] * 3
    + [obstacles.sheet, obstacles.sunglasses] * 2
    + [obstacles.fringe, obstacles.glare]
)
_SEVERITIES = {"rendered": 1.0, "fairface": 0.45}  # most of FairFace is blurred already
_FEATURE_AREA = blob(0, 0, 0.3, 0.12) / blob(0, 0, 0.3, 0.12).sum()


def lower_lid(gray: Gray, lids: Floats, closure: float) -> Gray:
    """The picture with the upper lid's skin drawn down over `closure` of the opening."""
    rows, columns = np.mgrid[: gray.shape[0], : gray.shape[1]].astype(np.float32)
    upper, lower = (
        np.interp(columns[0], *lids[lid][np.argsort(lids[lid, 0])].T)
        for lid in (UPPER_LID, LOWER_LID)
    )
    width_px = np.ptp(lids[:, 0])
    drop = closure * np.clip(lower - upper, 0, None)
    margin = upper + 0.01 * width_px  # the lashes come down with the lid
    pull = np.clip(1 - (margin + drop - 0.11 * width_px - rows) / (0.22 * width_px + drop), 0, 1)
    lid = cv2.remap(gray, columns, (rows - drop * pull).astype(np.float32), cv2.INTER_LINEAR)
    return mix(gray.astype(np.float32), lid, np.clip(margin + drop - rows + 0.5, 0, 1)).astype(
        np.uint8
    )


def with_lid_moved(rng: Rng, crop: Crop) -> Crop:
    """Drooping, narrowed, looking down through a slit, or shut: few real eyes are in between."""
    aperture = rng.choice([rng.uniform(0.13, 0.25), rng.uniform(0.07, 0.13), 0], p=[0.3, 0.4, 0.3])
    if aperture >= crop.gap:
        return crop
    share = aperture / crop.gap
    squeeze = max(share, rng.uniform(0.4, 0.9)) if rng.random() < 0.5 else 1.0
    gray = lower_lid(crop.gray, crop.lids, 1 - share / squeeze if aperture else 1.05)
    # A squint raises the lower lid too, and a downward look takes both lids down with it.
    below, half_gap = Y - rng.uniform(-0.1, 0.05), crop.gap / 2
    knots = np.array([-0.7, -half_gap * squeeze, half_gap * squeeze, 0.6])
    pull = np.interp(below, knots, np.array([0, -1, 1, 0]) * half_gap * (1 - squeeze)) * blob(
        0, 0, 0.9, 9
    )
    sag = max(0, rng.uniform(-0.06, 0.12)) * blob(0, 0.05, 0.38, 0.35)
    columns, rows = (axis * CROP_FEATURE_PX + CROP_MIDDLE for axis in (X, Y + pull - sag))
    gray = cv2.remap(gray, columns, rows.astype(np.float32), cv2.INTER_LINEAR)
    return replace(crop, gray=gray, gap=aperture, state=drawn_state(aperture, squeeze == 1))


def make_sample(rng: Rng, crop: Crop, scene: Gray) -> tuple[Gray, list[float]]:
    """A patch, and the eye reader's right outputs or NaN. `scene` is what glass may mirror."""
    picture, skin = crop.gray.astype(np.float32), float(crop.gray[32:80:4, 24:72:4].mean())
    state, hidden_share = crop.state, 0.0
    if state[EyeState.COVERED] < 0.5:
        if rng.random() < (0.35 if crop.source == "rendered" else 0.2):
            picture = obstacles.with_spectacles(rng, picture, skin, scene)
        if rng.random() < 0.2:
            obstacle = rng.choice(EYE_OBSTACLES)
            picture, opacity = obstacles.put_before(rng, picture, obstacle, skin, scene)
            hidden_share = float(np.vdot(opacity, _FEATURE_AREA))
    elif crop.source != "featureless" and rng.random() < 0.5:  # sunglasses, before another view
        picture = obstacles.with_reflection(rng, picture, float(crop.gray[80:].mean()), scene)
    covered = np.array(EYE_GRADES["covered"])
    state = mix(state, covered, np.interp(hidden_share, [0.35, 0.8], [0, 1]))

    # Strong lenses shrink an eye.
    zoom = rng.uniform(0.62, 0.85) if rng.random() < 0.12 else float(np.exp(rng.normal(0, 0.1)))
    shift = np.clip(rng.normal(0, rng.choice([0.04, 0.12]), 2), -0.3, 0.3) * CROP_FEATURE_PX
    if state[EyeState.COVERED] > 0.9:  # the mesh wanders to a cover's edge
        shift += rng.normal(0, 0.2, 2) * CROP_FEATURE_PX
    to_crop = placement(
        0, 0, CROP_FEATURE_PX / EYE_WIDTH_PX / zoom, rng.normal(0, 0.12), EYE_PATCH_SIZE
    )
    is_turned = abs(crop.turn) < 0.3 and rng.random() < 0.2
    middle = (np.array(EYE_PATCH_SIZE) - 1) / 2
    to_crop[:, 0] *= rng.uniform(1, 1.4) if is_turned else rng.uniform(0.92, 1.08)  # yaw
    to_crop[:, 2] = CROP_MIDDLE + shift - to_crop[:, :2] @ middle
    offset = np.linalg.solve(to_crop[:, :2], -shift) / EYE_WIDTH_PX
    patch = cut_patch(picture.astype(np.float32), to_crop, EYE_PATCH_SIZE)
    patch = degrade(rng, patch, severity=_SEVERITIES.get(crop.source, 0.6))
    if state[EyeState.COVERED] > 0.2:
        return patch, [nan, nan, nan, *state]
    # The opening to expect: none if the eye is shut, whatever gap its landmarks leave.
    shut = state[EyeState.SHUT]
    return patch, [0.0 if shut > 0.9 else crop.gap * (1 - shut), *offset, *state]


def degrade(rng: Rng, patch, severity: float) -> Gray:
    """Light, lens, sensor and codec."""
    uniform, (height, width) = rng.uniform, patch.shape

    def happens(chance: float) -> bool:
        return rng.random() < chance * severity

    patch = np.maximum(patch, 0)
    patch = patch / (patch.mean() + 1)
    if happens(0.5):  # hard side light, or the edge of a shadow
        slope = rng.normal(0, 1, 2).astype(np.float32)
        side = slope[0] * X[:height, 24 : 24 + width] + slope[1] * Y[32 : 32 + height, :width]
        patch = patch * (1 - uniform(0, 0.7) * step(side + uniform(-0.5, 0.5), uniform(0.05, 1)))
    patch = patch ** np.float32(np.exp(rng.normal(0, 0.3)))
    if happens(0.2):  # washed out
        patch = np.minimum(patch, np.quantile(patch, uniform(0.35, 0.9)))
    if happens(0.2):
        patch = cv2.blur(patch, rng.integers(1, 4, 2).tolist())
    scale = uniform(0.3, 0.85) if happens(0.7) else 1.0
    small = cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if happens(0.2):
        small = small + uniform(0, 1.5) * (small - blur(small, 1.2))  # a camera's sharpening
    contrast = float(np.exp(uniform(np.log(2.5), np.log(45))))
    small = (small - small.mean()) * (contrast / max(small.std(), 0.04)) + max(
        2.5 * contrast, uniform(20, 160)
    )
    noise = contrast * abs(rng.normal(0, 0.16 * severity)) + uniform(0, 0.4)
    gray = np.clip(
        small + noise * rng.standard_normal(small.shape, np.float32) + 0.5, 0, 255
    ).astype(np.uint8)
    if contrast > 8 and happens(0.4):
        _, packed = cv2.imencode(
            ".jpg", gray, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        )
        gray = cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(gray, (width, height))
