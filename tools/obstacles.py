"""What comes between a camera and an eye or mouth. Each gives its picture and its opacity."""

import cv2
import numpy as np

from lidwatch.observation import Gray
from tools.drawing import Rng, X, Y, blob, blur, mix, ridge, rounded_box, step, strokes, texture


def _turned(rng: Rng, spread: float):
    angle = float(rng.choice([rng.normal(0, 0.35), rng.uniform(0, 3.2)]) + np.pi * rng.integers(2))
    x, y = X - np.float32(rng.normal(0, spread)), Y - np.float32(rng.normal(0, spread))
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    return x * cos + y * sin, y * cos - x * sin


def fingers(rng: Rng, skin: float, spread: float, scene: Gray):
    """The crease between two fingers is what most resembles a shut eye."""
    uniform = rng.uniform
    along, across = _turned(rng, spread)
    width, count = uniform(0.4, 0.9), rng.integers(2, 6)
    place = (across + uniform(-0.08, 0.08) * along**2) / width + np.float32(
        count / 2 + uniform(-0.5, 0.5)
    )
    off_axis = 2 * (place % 1) - 1
    tips = (
        uniform(0.6, 2.5, 8).astype(np.float32)[np.clip(place, 0, 7).astype(int)]
        - 0.3 * off_axis**2
    )
    opacity = step(np.minimum(place, count - place), 0.06) * step(tips - along, 0.05)
    shade = 1 - uniform(0.05, 0.4) * off_axis**2 + uniform(-0.12, 0.12) * np.sin(np.pi * off_axis)
    shade *= 1 - uniform(0.1, 0.8) * ridge(1 - np.abs(off_axis), uniform(0.08, 0.3)) * np.clip(
        1 + 0.3 * texture(rng, 24), 0, 1.2
    )
    shade *= 1 - uniform(0, 0.2) * ridge(along - uniform(-1, 1), 0.06)  # a knuckle
    return skin * uniform(0.7, 1.4) * shade * (
        1 + 0.05 * texture(rng, 24) + 0.02 * texture(rng, 6)
    ), opacity


def sheet(rng: Rng, skin: float, spread: float, scene: Gray):
    """A patch, cloth mask, cup, visor or sleeve: plain, pleated or patterned."""
    uniform = rng.uniform
    x, y = rng.normal(0, spread, 2)
    outline = rounded_box(x, y, uniform(0.6, 2.2), uniform(0.33, 1.3), rng.choice([2, 4, 30]))
    level = rng.choice(
        [skin * uniform(0.85, 1.2), uniform(0, 255), uniform(0, 30)], p=[0.5, 0.3, 0.2]
    )
    shade = scene / (scene.mean() + 1) if rng.random() < 0.35 else np.ones_like(X)
    if rng.random() < 0.5:
        shade += uniform(0, 0.15) * texture(rng, 24) + uniform(0, 0.08) * texture(
            rng, rng.choice([2, 6])
        )
    if rng.random() < 0.2:
        shade += uniform(0, 0.15) * np.sin(_turned(rng, 1)[1] * uniform(8, 25))
    return level * shade, blur(strokes([outline], 0), uniform(0.3, 3))


def palm(rng: Rng, skin: float, spread: float, scene: Gray):
    """A flat hand with faint creases, any of which may pass for closed lips."""
    uniform = rng.uniform
    outline = rounded_box(
        *rng.normal(0, spread, 2), uniform(0.6, 1.4), uniform(0.5, 1.1), rng.choice([3, 30])
    )
    top, left = rng.integers(64, size=2)
    shade = cv2.resize(scene[top : top + 32, left : left + 32].astype(np.float32) + 20, X.shape)
    _, across = _turned(rng, 0.5)
    creases = ridge((across + 9) % uniform(0.25, 0.6) - 0.1, uniform(0.015, 0.05))
    level = skin * uniform(0.8, 1.3) * shade / shade.mean() * (1 - uniform(0.1, 0.6) * creases)
    return level, blur(strokes([outline], 0), uniform(0.3, 2))


def fringe(rng: Rng, skin: float, spread: float, scene: Gray):
    uniform = rng.uniform
    strands = texture(rng, 2)[rng.integers(96)]
    columns = (np.arange(96) + Y * uniform(-25, 25) + Y**2 * uniform(-8, 8)).astype(int) % 96
    ends = uniform(0.2, 1.2) - spread * uniform(0, 1.5) + 0.1 * strands[columns]
    level = (
        skin
        * uniform(0.1, 1.1)
        * (1 + uniform(0.05, 0.25) * strands[columns] + 0.1 * texture(rng, 24))
    )
    return level, step(ends - Y, 0.1)


def _reflection(rng: Rng, scene: Gray):
    """A window's or the road's light, from 0 to 1: a real picture, shrunk as by a curved lens."""
    if rng.random() < 0.3:
        return np.clip(texture(rng, rng.choice([6, 24, 24])) - rng.uniform(-0.5, 2), 0, 1)
    small = cv2.resize(scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    picture = (
        np.block([[small, small[::-1]], [small.T, small[:, ::-1]]]) if rng.random() < 0.5 else scene
    )
    levels = (picture.astype(np.float32) - np.float32(picture.mean())) / np.float32(
        picture.std() + 1
    )
    return step(levels - rng.uniform(-0.3, 1), rng.uniform(0.3, 1.5))


def _lens(rng: Rng):
    uniform = rng.uniform
    return rounded_box(
        rng.normal(0, 0.13),
        rng.normal(0.08, 0.13),
        uniform(0.72, 1.1),
        uniform(0.4, 0.75),
        uniform(2, 5),
    )


def sunglasses(rng: Rng, skin: float, spread: float, scene: Gray):
    uniform = rng.uniform
    mirrored = rng.choice([uniform(0, 0.3), uniform(0.3, 2)]) * _reflection(rng, scene)
    level = skin * (uniform(0.02, 0.45) * (1 + uniform(-0.4, 0.4) * Y) + mirrored)
    if rng.random() < 0.3:  # the horizon, mirrored
        level += (
            skin * uniform(0, 0.4) * step(uniform(-0.3, 0.3) - Y + uniform(-0.3, 0.3) * X**2, 0.05)
        )
    lens = _lens(rng)
    rim = strokes([lens], rng.integers(1, 6), closed=True)
    return mix(level, skin * uniform(0, 1.3) ** 2, rim), np.maximum(
        strokes([lens], 0) * uniform(0.98, 1), rim
    )


def glare(rng: Rng, skin: float, spread: float, scene: Gray):
    size = rng.uniform(0.3, 0.9) if spread < 0.5 else rng.uniform(0.04, 0.25)
    spot = blob(*rng.normal(0, min(spread, 0.4), 2), size * rng.uniform(1, 1.6), size)
    return np.full_like(X, min(255, skin * rng.uniform(1.5, 4))), np.minimum(
        spot * rng.uniform(1, 4), 1
    )


def with_spectacles(rng: Rng, picture, skin: float, scene: Gray):
    """Clear glasses: a rim, a tint and a veil of reflections, through which the eye still shows."""
    uniform = rng.uniform
    lens = _lens(rng)
    veil = uniform(0, 0.8) * _reflection(rng, scene) * rng.integers(2)
    through = picture * uniform(0.55, 1) + skin * veil
    picture = mix(picture, through, strokes([lens], 0))
    rim = strokes([lens], rng.integers(1, 7), closed=True)
    if rng.random() < 0.3:
        rim *= step(-Y, 0.1)  # half-rimmed
    return mix(
        picture,
        skin * rng.choice([uniform(0.05, 0.6), uniform(0.6, 1.8)], p=[0.75, 0.25]),
        rim * uniform(0.6, 1),
    )


def with_reflection(rng: Rng, picture, skin: float, scene: Gray):
    """Real sunglasses that mirror a windscreen: a bright band with things in it."""
    uniform = rng.uniform
    window = rounded_box(
        *rng.normal(0, 0.2, 2), uniform(0.3, 0.9), uniform(0.1, 0.45), uniform(2, 8)
    )
    is_lens = step(uniform(0.5, 0.9) * skin - blur(picture, 1.5), 0.15 * skin + 1)
    mirrored = blur(strokes([window], 0), uniform(0.4, 2)) * (0.25 + _reflection(rng, scene))
    return picture + skin * uniform(0.15, 0.9) * mirrored * is_lens


def put_before(rng: Rng, picture, obstacle, skin: float, scene: Gray):
    """The picture behind an obstacle that is on the feature or beside it, and its opacity."""
    cover, opacity = obstacle(rng, skin, rng.choice([0.2, 1.1]), scene)
    shadow = 1 - rng.uniform(0, 0.4) * np.roll(blur(opacity, 2), rng.integers(4), axis=0)
    return mix(picture * shadow if rng.random() < 0.5 else picture, cover, opacity), opacity
