"""Drawn eyes. They give what the real sets lack: exact apertures, downward looks, many faces."""

import numpy as np

from tools.crops import Crop, drawn_state
from tools.drawing import Rng, X, Y, blob, blur, mix, ridge, step, strokes, texture


def render_eye(rng: Rng) -> Crop:
    uniform = rng.uniform
    half_width = uniform(0.43, 0.56) * (uniform(0.6, 1) if rng.random() < 0.25 else 1)
    rest = uniform(0.16, 0.44)
    is_looking_down = rng.random() < 0.3
    gaze_x, gaze_y = (
        rng.normal(0, 0.11),
        uniform(0.06, 0.2) if is_looking_down else rng.normal(-0.04, 0.03),
    )
    if is_looking_down:
        aperture = max(0.07, rest * uniform(0.2, 0.6))
    else:
        aperture = rest * rng.choice(
            [0, uniform(0.1, 0.9), uniform(0.9, 1.15)], p=[0.38, 0.27, 0.35]
        )
    # From below the lids bow upward; from above, or shut, they sag.
    sag = uniform(-0.07, 0.15) + (0.05 if is_looking_down else 0) - 0.03 * (aperture == 0)
    across = X[:1] / half_width
    within = np.clip(1 - across**2, 0, None)
    slant = uniform(-0.12, 0.08) * X[:1]
    lower = slant + sag * within * (1 + uniform(-0.3, 0.3) * across)
    upper = lower - aperture * within ** uniform(0.65, 1.1) * (1 + uniform(-0.3, 0.3) * across)

    tone = uniform(0.25, 0.8)
    skin = tone * _skin(rng, upper, lower, slant - (rest - sag) * within, across)
    opening = step(Y - upper, 0.02) * step(lower - Y, 0.02) * np.minimum((lower - upper) * 40, 1)
    eyeball = _eyeball(rng, tone, gaze_x * half_width * 2, gaze_y + sag - 0.09, upper)
    picture = mix(skin, eyeball, opening)
    picture = picture * _lashes(rng, upper, lower, half_width, aperture / rest)
    gray = np.clip(255 * blur(picture.astype(np.float32), uniform(0.5, 1.1)), 0, 255).astype(
        np.uint8
    )
    return Crop(gray, "rendered", "rendered", aperture, drawn_state(aperture, is_looking_down))


def _skin(rng: Rng, upper, lower, resting_upper, across):
    uniform = rng.uniform
    shade = 1 + uniform(0, 0.08) * texture(rng, 24) + uniform(0, 0.04) * texture(rng, 6)
    shade = shade + uniform(0, 0.035) * texture(rng, 2)
    shade *= 1 - uniform(0, 0.55) * blob(
        uniform(-0.2, 0.2), uniform(-0.25, 0), uniform(0.5, 0.9), uniform(0.25, 0.5)
    )
    shade *= 1 + uniform(-0.3, 0.4) * blob(
        uniform(-0.1, 0.1), upper.min() - 0.1, 0.3, 0.12
    )  # the lid's bulge
    shade *= 1 - uniform(0, 0.5) * blob(
        uniform(0.55, 0.8), uniform(-0.15, 0.1), uniform(0.1, 0.25), 0.4
    )  # the nose
    near = step(1.1 - np.abs(across), 0.25)
    crease = resting_upper - uniform(0.05, 0.2) * np.clip(1.3 - across**2, 0, None)
    shade *= 1 - max(0, uniform(-0.15, 0.5)) * near * ridge(Y - crease, uniform(0.015, 0.06))
    for _ in range(rng.integers(3)):  # bags and wrinkles
        bag = lower + uniform(0.08, 0.35) * np.clip(1.3 - across**2, 0, None)
        shade *= 1 - uniform(0, 0.25) * near * ridge(Y - bag, uniform(0.015, 0.08))
    brow = (
        Y
        + uniform(0.38, 0.85)
        - uniform(0, 0.3) * (X - uniform(-0.3, 0.2)) ** 2
        - uniform(-0.15, 0.15) * X
    )
    hair = step(uniform(0.04, 0.15) - np.abs(brow), uniform(0.03, 0.1)) * step(
        uniform(0.6, 0.9) - np.abs(X), 0.2
    )
    shade *= 1 - uniform(0, 0.8) * hair * np.clip(0.85 + 0.2 * texture(rng, 2), 0, 1)
    if rng.random() < 0.3:  # the face ends beside the eye
        beyond = step(-uniform(0.55, 1) - X + uniform(-0.3, 0.3) * Y, uniform(0.02, 0.15))
        shade = mix(shade, uniform(0.1, 1.8) + 0.1 * texture(rng, 6), beyond)
    return shade


def _eyeball(rng: Rng, tone: float, iris_x: float, iris_y: float, upper):
    uniform = rng.uniform
    white = tone * uniform(0.6, 1.5) + (0.3 * rng.random() if tone < 0.4 else 0)
    ball = white * (1 - uniform(0, 1.6) * X**2)
    radius = np.hypot((X - iris_x) * uniform(1, 1.2), Y - iris_y)
    iris_radius, pupil_radius = uniform(0.18, 0.24), uniform(0.05, 0.13)
    iris = white * rng.choice([uniform(0.08, 0.4), uniform(0.4, 0.85)], p=[0.65, 0.35])
    ball = mix(
        ball,
        iris * (1 - 0.3 * ridge(radius - iris_radius, 0.04)),
        step(iris_radius - radius, 0.025),
    )
    pupil = (
        uniform(0.6, 1.1) if rng.random() < 0.08 else iris * uniform(0.1, 0.6)
    )  # infrared can light it
    ball = mix(ball, pupil, step(pupil_radius - radius, 0.02))
    ball *= 1 - uniform(0.1, 0.7) * ridge(Y - upper, uniform(0.04, 0.14))
    for _ in range(rng.integers(3)):
        size = uniform(0.015, 0.045)
        ball += uniform(0.2, 1.2) * blob(
            iris_x + rng.normal(0, 0.06), iris_y + rng.normal(0, 0.05), size, size
        )
    return ball


def _lashes(rng: Rng, upper, lower, half_width: float, openness: float):
    uniform = rng.uniform
    along = step(half_width * 1.03 - np.abs(X[:1]), 0.06)
    is_made_up = rng.random() < 0.2
    thickness = uniform(0.035, 0.07) if is_made_up else uniform(0.015, 0.045)
    taper = np.clip(1 - 0.6 * (X[:1] / half_width) ** 2, 0.3, 1)
    darkness = uniform(0.7, 0.92) if is_made_up else uniform(0.25, 0.8)
    hang = thickness * (0.5 - 1.3 * min(openness * 2, 1))
    light = 1 - darkness * along * ridge((Y - upper - hang) / taper, thickness)
    light *= 1 - uniform(-0.15, 0.6 if is_made_up else 0.25) * along * ridge(
        Y - lower - 0.02, 0.025
    )
    roots_x = uniform(-half_width, half_width, 26)
    roots = np.column_stack([roots_x, np.interp(roots_x, X[0], upper[0])])
    reach = uniform(0.03, 0.17) * (1 - uniform(1.2, 2) * min(openness, 1))
    tips = roots + np.column_stack(
        [roots_x * 0.2 + rng.normal(0, 0.02, 26), reach * uniform(0.6, 1, 26)]
    )
    return light * (1 - darkness * uniform(0, 0.7) * strokes(np.stack([roots, tips], axis=1)))
