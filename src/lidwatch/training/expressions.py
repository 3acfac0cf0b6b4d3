"""Shut eyes and yawns drawn onto a real face, for the many trainings that saw neither."""

from dataclasses import replace

import cv2
import numpy as np

from lidwatch.mask import Action, Rig
from lidwatch.mask.equations import INNER_LIPS, LEFT_LID_PAIRS, MOUTH_CORNERS, RIGHT_LID_PAIRS
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.shape import EYE_CORNERS
from lidwatch.tracking.aam.view import VIEW_SIZE, Singles
from lidwatch.training.example import Example

_Y, _X = np.indices(VIEW_SIZE[::-1], np.float32)
MIN_APERTURE_TO_LOWER = 0.15


def with_lids_lowered(example: Example, share_open: float, rng: np.random.Generator) -> Example:
    """The skin above each open eye is drawn down over it, with the lashes at its edge."""
    picture, apertures = example.picture.copy(), list(example.apertures)
    lashes, stretch, sag = rng.uniform(-0.2, 0.6), rng.uniform(0.1, 0.3), rng.uniform(-0.17, 0.05)
    smoothing = rng.uniform(0, 1)
    for eye, (_, lids, _) in enumerate((RIGHT_LID_PAIRS, LEFT_LID_PAIRS)):
        if not apertures[eye] >= MIN_APERTURE_TO_LOWER:
            continue
        apertures[eye] *= share_open
        corners_px, lids_px = example.points_px[EYE_CORNERS[eye]], example.points_px[list(lids)]
        width_px = 0.27 * example.pose.scale_px
        area = _around(corners_px.mean(axis=0), width_px)
        x, y = _X[area], _Y[area]
        line, bulge = _arch(corners_px, x, overhang=1.12)
        upper, lower = (line + bulge * (at_y - corners_px[:, 1].mean()) for _, at_y in lids_px)
        shut = 1 - share_open
        gap = np.maximum(lower - upper, 0)
        fall = shut * np.maximum(gap + bulge * width_px * sag, 0.3 * gap)
        edge, lash_px = upper + fall, 0.13 * width_px
        above = np.maximum(edge - y - lash_px, 0)
        source_y = y - fall * np.clip(1 - above / (fall + stretch * width_px), 0, 1)
        lid = _remap(example.picture, x, source_y)
        # A lowered lid has no fold, so it is as bright as the skin around the eye.
        skin = cv2.blur(cv2.dilate(example.picture[area], np.ones((9, 3), np.uint8)), (5, 5))
        on_lid = bulge * _ramp(above, 1.5) * _ramp(y - upper + 0.3 * width_px, 0.3 * width_px)
        lid += (0.9 * skin - lid) * smoothing * shut * on_lid
        lid *= 1 - lashes * shut * bulge**0.5 * np.exp(-np.square((y - edge + 0.5) / lash_px)) * 0.7
        covers = _ramp(edge - y + 1 + shut, 1.5)
        picture[area] = (picture[area] * (1 - covers) + lid * covers).clip(0, 255)
    return replace(
        example,
        picture=picture,
        apertures=(apertures[0], apertures[1]),
        gaze_deg=example.gaze_deg if share_open > 0.6 else (np.nan, np.nan),
    )


def with_jaw_dropped(example: Example, gap: float, rig: Rig, rng: np.random.Generator) -> Example:
    """The lower lip and the chin are moved down by `gap` mouth widths, over a dark hollow."""
    points_px, travels = example.points_px, rig.action_basis[Action.JAW_DROP]
    corners_px, lip_px = points_px[list(MOUTH_CORNERS)], points_px[INNER_LIPS[1]]
    width_px = 0.47 * example.pose.scale_px
    drop_px = float(gap * width_px * rng.uniform(0.85, 1))
    line, bulge = _arch(corners_px, _X, overhang=1.05)
    bulge **= rng.uniform(0.4, 0.7)
    parting = line + bulge * (lip_px[1] - 1 - corners_px[:, 1].mean())
    rise = rng.uniform(0, 0.15) * drop_px * bulge
    jaw = 0.75 * np.exp(-np.square((_X - lip_px[0]) / (1.5 * width_px)))
    below = _Y - parting - drop_px * bulge
    to_jaw = _ramp(below, 0.7 * width_px)
    fall = drop_px * (bulge * (1 - to_jaw) + jaw * to_jaw)
    lift = rise * _ramp(_Y - parting + 0.5 * width_px, 0.4 * width_px)
    skin = _remap(example.picture, _X, np.where(parting < _Y, _Y - fall, _Y + lift))
    level = float(np.median(example.picture[_around(lip_px, 0.5 * width_px)]))
    depth = (_Y - parting + rise) / (drop_px * bulge + rise + 1e-3)
    hollow = rng.uniform(0.1, 0.45) + rng.uniform(0, 0.6) * _ramp(
        depth - rng.uniform(0.3, 0.7), 0.3
    )
    for from_lip in (_Y - parting + rise, -below):
        if rng.random() < 0.4:
            teeth = _ramp(rng.uniform(0.05, 0.17) * width_px - from_lip, 1.5) * bulge**2
            hollow += (rng.uniform(0.6, 1.3) - hollow) * teeth
    inside = _ramp(np.minimum(_Y - parting + rise, -below), 1.5)
    moves_px = np.outer(travels[:, 1] / travels[INNER_LIPS[1], 1], (0, drop_px))
    return replace(
        example,
        picture=(skin * (1 - inside) + level * hollow * inside).clip(0, 255).astype(np.uint8),
        points_px=points_px + moves_px,
        mouth_gap=example.mouth_gap + gap,
        grin_probability=0.0,
    )


def _around(middle_px: Floats, reach_px: float) -> tuple[slice, slice]:
    x, y = np.clip(middle_px, reach_px, np.subtract(VIEW_SIZE, reach_px))
    return slice(int(y - reach_px), int(y + reach_px)), slice(int(x - reach_px), int(x + reach_px))


def _arch(corners_px: Floats, x: Singles, overhang: float) -> tuple[Singles, Singles]:
    """At each x: the height of the line through the corners, and an arch from 0 to 1 on it."""
    (first_x, first_y), (second_x, second_y) = sorted(corners_px.tolist())
    along = (2 * x[:1] - first_x - second_x) / max(second_x - first_x, 1)
    line = (first_y + second_y) / 2 + along.clip(-1, 1) * (second_y - first_y) / 2
    return line, np.maximum(1 - np.square(along / overhang), 0)


def _ramp(values: Singles, length: float) -> Singles:
    return np.asarray(np.clip(values / length, 0, 1))


def _remap(picture: Gray, x: Singles, y: Singles) -> Singles:
    moved = cv2.remap(
        picture, x, y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    return moved.astype(np.float32)
