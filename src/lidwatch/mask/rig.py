"""A mask made ready to pose: g = R s (mean + S σ + A α) + t."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import asin, atan2, cos, degrees, radians, sin
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lidwatch.errors import LidwatchError
from lidwatch.mask.wfm import Mask, read_wfm
from lidwatch.observation import Floats

BUNDLED_MASK = Path(__file__).with_name("face.wfm")
VERTEX_COUNT = 113


class Action(IntEnum):
    """The animation units that lidwatch fits. AUV6 is split, so that each eye has its own."""

    RIGHT_EYE_CLOSED = 0
    LEFT_EYE_CLOSED = 1
    JAW_DROP = 2
    LIP_STRETCHER = 3
    BROW_LOWERER = 4
    UPPER_LIP_RAISER = 5
    LIP_CORNER_DEPRESSOR = 6
    OUTER_BROW_RAISER = 7


@dataclass(slots=True)
class MaskFit:
    """One pose and expression of one face."""

    rotation: Floats
    scale_px: float
    """Pixels per mask unit."""
    origin_px: Floats
    """Where the mask's origin lies in the picture."""
    shape: Floats
    actions: Floats


class Rig:
    """A Candide-3 mask with its units as arrays of (unit, vertex, axis)."""

    def __init__(self, mask: Mask, name: object = "the mask") -> None:
        if len(mask.vertices) != VERTEX_COUNT:
            raise LidwatchError(
                f"{name}: it has {len(mask.vertices)} vertices. Give a mask with Candide-3's 113."
            )
        self.mask = mask
        self.shape_basis = np.array([unit.offsets for unit in mask.shape_units]).reshape(
            -1, VERTEX_COUNT, 3
        )
        self.action_basis = np.array([_action_offsets(mask, action, name) for action in Action])

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """Each side of a triangle, once, as two vertex numbers."""
        sides = self.mask.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        return np.unique(np.sort(sides, axis=1), axis=0)

    def deform(self, shape: Floats, actions: Floats) -> Floats:
        """The vertices in the mask's own frame, free of head pose."""
        size = VERTEX_COUNT * 3
        offsets = shape @ self.shape_basis.reshape(-1, size)
        offsets += actions @ self.action_basis.reshape(-1, size)
        return self.mask.vertices + offsets.reshape(-1, 3)

    def change_for_gap(
        self, vertices: Floats, action: int, pair: tuple[int, int], gap: float
    ) -> float:
        """How far to move a unit to put the upper and the lower vertex of `pair` `gap` apart."""
        upper, lower = pair
        heights, travels = vertices[:, 1], self.action_basis[action, :, 1]
        return float((gap - heights[upper] + heights[lower]) / (travels[upper] - travels[lower]))

    def project(self, fit: MaskFit) -> Floats:
        """The vertices in picture pixels, where y points down."""
        turned = self.deform(fit.shape, fit.actions) @ fit.rotation[:2].T
        return np.asarray(turned * (fit.scale_px, -fit.scale_px) + fit.origin_px)


def load_rig(path: Path | None = None) -> Rig:
    """The mask in `path`, or the bundled one."""
    return Rig(read_wfm(path or BUNDLED_MASK), path)


def _action_offsets(mask: Mask, action: Action, name: object) -> Floats:
    # Files number their units differently, so only the name identifies one.
    is_eye = action in (Action.RIGHT_EYE_CLOSED, Action.LEFT_EYE_CLOSED)
    wanted = "eyes closed" if is_eye else action.name.lower().replace("_", " ")
    unit = next((unit for unit in mask.animation_units if wanted in unit.name.lower()), None)
    if unit is None:
        if action <= Action.JAW_DROP:
            raise LidwatchError(f"{name}: no animation unit is named {wanted!r}. Use Candide-3.")
        return np.zeros_like(mask.vertices)
    if is_eye:
        on_this_side = (mask.vertices[:, :1] > 0) == (action == Action.LEFT_EYE_CLOSED)
        return np.asarray(unit.offsets * on_this_side)
    return unit.offsets


def rotation_from_deg(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Floats:
    """Yaw is toward image right, pitch up, and roll clockwise in the picture."""
    yaw, pitch, roll = radians(yaw_deg), radians(pitch_deg), radians(roll_deg)
    about_y = np.array([[cos(yaw), 0, sin(yaw)], [0, 1, 0], [-sin(yaw), 0, cos(yaw)]])
    about_x = np.array([[1, 0, 0], [0, cos(pitch), sin(pitch)], [0, -sin(pitch), cos(pitch)]])
    about_z = np.array([[cos(roll), sin(roll), 0], [-sin(roll), cos(roll), 0], [0, 0, 1]])
    return np.asarray(about_y @ about_x @ about_z)


def angles_deg(rotation: Floats) -> tuple[float, float, float]:
    """Yaw, pitch and roll: the inverse of `rotation_from_deg`."""
    (_, _, ahead_x), (side_y, up_y, ahead_y), (_, _, ahead_z) = rotation.tolist()
    return (
        degrees(atan2(ahead_x, ahead_z)),
        degrees(asin(max(-1.0, min(1.0, ahead_y)))),
        degrees(atan2(-side_y, up_y)),
    )
