"""What is done to real frames: other light, other cameras, and things in the way."""

from collections.abc import Callable

import cv2
import numpy as np

from lidwatch.observation import Floats, Gray

Effect = Callable[[Gray], Gray]
RIGHT_EYE, LEFT_EYE, MOUTH = [33, 133], [362, 263], [61, 291]
BOTH_EYES, CHEEK = [33, 263], 205


def unchanged(gray: Gray) -> Gray:
    return gray


def levels(gain: float, offset: float = 0) -> Effect:
    return lambda gray: cv2.addWeighted(gray, gain, gray, 0, offset)


def side_light(points: Floats) -> Effect:
    def effect(gray: Gray) -> Gray:
        across = (np.arange(gray.shape[1]) - points[168, 0]) / _eye_px(points)
        return (gray * (0.22 + 0.78 / (1 + np.exp(-4 * across)))).astype(np.uint8)

    return effect


def glints(points: Floats) -> Effect:
    """A lamp mirrored in each lens, just off the eye."""

    def effect(gray: Gray) -> Gray:
        light = np.zeros_like(gray)
        for eye in (RIGHT_EYE, LEFT_EYE):
            at = points[eye].mean(axis=0) + np.array([0.4, 0.35]) * _eye_px(points)
            cv2.circle(light, at.astype(int).tolist(), round(0.16 * _eye_px(points)), 255, -1)
        return cv2.add(gray, cv2.GaussianBlur(light, (0, 0), 0.06 * _eye_px(points)))

    return effect


def cover(points: Floats, feature: list[int], look: str, height: float = 0.6) -> Effect:
    """A `patch` of skin colour, a `hand` made of cheek, `dark` glasses, `hair` or `cloth`."""
    reach = _eye_px(points) * np.array([0.4, height])
    left, top = (points[feature].min(axis=0) - reach).astype(int).clip(0)
    right, bottom = (points[feature].max(axis=0) + reach).astype(int)

    def effect(gray: Gray) -> Gray:
        gray, (x, y), half = gray.copy(), points[CHEEK].astype(int), round(0.3 * _eye_px(points))
        cheek, area = (
            gray[y - 2 * half : y, x - half : x + half].copy(),
            gray[top:bottom, left:right],
        )
        if look == "hand":
            area[:] = cv2.resize(cheek, area.shape[::-1])
            for row in np.arange(0.3 * half, len(area), 2.1 * half).astype(int):
                cv2.line(
                    area, (0, row), (area.shape[1], row + half), 0.6 * cheek.mean(), 1, cv2.LINE_AA
                )
        elif look == "hair":
            area[:] = cv2.resize(
                np.random.default_rng(0).integers(15, 80, (3, area.shape[1] // 2), np.uint8),
                area.shape[::-1],
            )
        else:
            area[:] = {"patch": cheek.mean(), "dark": 18, "cloth": 205}[look]
        return gray

    return effect


def narrow_eyes(points: Floats, share: float) -> Effect:
    """Squeeze the band of the eyes to `share` of its height."""
    middle_px, reach_px = points[[*RIGHT_EYE, *LEFT_EYE]].mean(axis=0), _eye_px(points)
    slope = np.polyfit(*points[BOTH_EYES].T, 1)[0]

    def effect(gray: Gray) -> Gray:
        rows, columns = np.mgrid[: gray.shape[0], : gray.shape[1]].astype(np.float32)
        below = (rows - middle_px[1] - slope * (columns - middle_px[0])) / reach_px
        pull = np.interp(
            below, [-1, -0.25 * share, 0.25 * share, 1], np.array([0, -0.25, 0.25, 0]) * (1 - share)
        )
        return cv2.remap(
            gray, columns, (rows + pull * reach_px).astype(np.float32), cv2.INTER_LINEAR
        )

    return effect


def from_the_side(gray: Gray) -> Gray:
    """Foreshortened and tilted, as a flat picture would be from 40° off."""
    height, width = gray.shape
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    seen = np.array([[0.14, -0.06], [0.9, 0.14], [0.86, 0.98], [0.08, 1.04]], np.float32)
    size = np.array([width, height], np.float32)
    warp = cv2.getPerspectiveTransform(corners * size, seen * size)
    return cv2.warpPerspective(gray, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)


def at_wide_edge(gray: Gray) -> Gray:
    """In the corner of a wide frame, where such a lens stretches a face outward and tilts it."""
    height, width = gray.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    seen = np.array([[900, 370], [1330, 410], [1390, 790], [890, 680]], np.float32)
    warp = cv2.getPerspectiveTransform(corners, seen)
    return cv2.warpPerspective(gray, warp, (1280, 720), borderValue=70)


def placed(size: tuple[int, int], left: float, top: float, zoom: float = 1) -> Effect:
    """The picture on a grey canvas of `size`."""
    return lambda gray: cv2.warpAffine(
        gray, np.array([[zoom, 0, left], [0, zoom, top]], float), size, borderValue=70
    )


def _eye_px(points: Floats) -> float:
    return 0.3 * np.linalg.norm(points[33] - points[263])
