"""Soft shapes and textures on a crop-sized canvas, for rendered eyes and their obstacles."""

from functools import cache

import cv2
import numpy as np

from tools.crops import CROP_FEATURE_PX, CROP_MIDDLE, CROP_SIDE

Rng = np.random.Generator
# Each pixel's place, in feature widths from the middle.
Y, X = ((np.mgrid[:CROP_SIDE, :CROP_SIDE] - CROP_MIDDLE) / CROP_FEATURE_PX).astype(np.float32)
_FIXED_POINT_BITS = 4


def step(signed_distance, softness: float):
    """1 where the distance is well above 0, and 0 where it is well below."""
    return np.clip(signed_distance * np.float32(0.5 / softness) + np.float32(0.5), 0, 1)


def ridge(distance, width: float):
    return np.exp(-np.square(distance * np.float32(1 / width)))


def blob(x: float, y: float, width: float, height: float):
    return ridge(X[:1] - x, width) * ridge(Y[:, :1] - y, height)


def mix(under, over, share):
    return under + (over - under) * share


def blur(picture, sigma_px: float):
    return cv2.GaussianBlur(picture, (0, 0), sigma_px)


@cache
def _noise_sheet(grain_px: int):
    sheet = blur(
        np.random.default_rng(grain_px).standard_normal((512, 512), np.float32), grain_px / 2
    )
    return sheet / sheet.std()


def texture(rng: Rng, grain_px: int):
    """Noise with a deviation of 1 and blotches about `grain_px` across."""
    top, left = rng.integers(512 - CROP_SIDE, size=2)
    return _noise_sheet(grain_px)[top : top + CROP_SIDE, left : left + CROP_SIDE]


def strokes(lines, thickness_px: int = 1, closed: bool = False):
    """Polylines given in feature widths, as a share of each pixel. Thickness 0 fills them."""
    canvas = np.zeros((CROP_SIDE, CROP_SIDE), np.uint8)
    points = ((np.asarray(lines) * CROP_FEATURE_PX + CROP_MIDDLE) * 2**_FIXED_POINT_BITS).astype(
        np.int32
    )
    if thickness_px:
        cv2.polylines(
            canvas, list(points), closed, 255, thickness_px, cv2.LINE_AA, _FIXED_POINT_BITS
        )
    else:
        cv2.fillPoly(canvas, list(points), 255, cv2.LINE_AA, _FIXED_POINT_BITS)
    return canvas * np.float32(1 / 255)


def rounded_box(x: float, y: float, half_width: float, half_height: float, squareness: float):
    """An outline between an ellipse (squareness 2) and a box."""
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False) + 0.1
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return np.sign(circle) * np.abs(circle) ** (2 / squareness) * (half_width, half_height) + (x, y)
