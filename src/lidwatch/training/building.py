"""From labelled faces to a whole model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

import cv2
import numpy as np

from lidwatch.mask import Rig
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.fitting import Fitter
from lidwatch.tracking.aam.model import HALVINGS, AamModel
from lidwatch.tracking.aam.parts import EYE, MOUTH, Layout, Part, describe, eye_place, mouth_place
from lidwatch.tracking.aam.shape import Face
from lidwatch.training.appearances import lay_texels, learn_appearance
from lidwatch.training.example import Example
from lidwatch.training.expressions import (
    MIN_APERTURE_TO_LOWER,
    with_jaw_dropped,
    with_lids_lowered,
)
from lidwatch.training.shapes import learn_shape
from lidwatch.training.variety import SHUT_APERTURE, farthest_first

# Among too many open eyes, some open one resembles any shut one.
_MIN_DRAWN, _MAX_DRAWN, _MAX_OPEN_EYED = 60, 400, 200
_JAWS_IN_FACES = 8
_BLURS_PX = (0.3, 1.6)
_SHARES_OPEN = (0.0, 0.6, 0.0, 0.35, 0.0, 0.8, 0.0)
_JAW_DROPS = (0.6, 0.15, 0.9, 0.3, 0.45, 1.1, 0.75)
_MAX_GAP_TO_DROP = 0.15
_MAX_LOOKS = 600
_HABITS, _DECOYS = 8, 11

Look = tuple[Gray, Floats, Sequence[float]]
"""A picture, a part's place in it, and the part's opening and traits."""


def build_model(rig: Rig, examples: Sequence[Example]) -> AamModel:
    """The same cut-out examples always give the same model."""
    rng, twins = np.random.default_rng(0), _twins(rig)
    count = min(max(len(examples), _MIN_DRAWN), _MAX_DRAWN)
    open_eyed = [own for own in examples if _is_open_eyed(own)]
    lids = [
        with_lids_lowered(own, share, rng)
        for own, share in zip(_spread(open_eyed, count), cycle(_SHARES_OPEN))
    ]
    close_lipped = [own for own in examples if own.mouth_gap <= _MAX_GAP_TO_DROP]
    jaws = [
        with_jaw_dropped(own, gap, rig, rng)
        for own, gap in zip(_spread(close_lipped, count // 2), cycle(_JAW_DROPS))
    ]
    drawn = 2 + len(examples) // 2
    faces = [*examples, *lids[:drawn:2], *jaws[: min(drawn, _JAWS_IN_FACES)]]
    faces += [own.mirrored(twins) for own in faces]
    eyes = [own for own in examples if not _is_open_eyed(own)]
    eyes += [*open_eyed[:: 1 + len(open_eyed) // _MAX_OPEN_EYED], *lids]
    mouths = [*examples, *jaws]
    shape = learn_shape(rig, faces)
    levels = tuple(learn_appearance(lay_texels(rig, halvings), faces) for halvings in HALVINGS)
    return AamModel(
        shape,
        levels,
        _learn_part(EYE, _eye_looks(eyes, rng)),
        _learn_part(MOUTH, _mouth_looks([*mouths, *(own.mirrored(twins) for own in mouths)])),
        _habits(examples),
        _chance_match(Fitter(shape, levels), len(shape.modes), examples, rng),
        len(examples),
        sum(np.fmax(*own.apertures) < SHUT_APERTURE for own in examples),
    )


def _is_open_eyed(example: Example) -> bool:
    return bool(np.fmax(*example.apertures) >= MIN_APERTURE_TO_LOWER)


def _spread(examples: Sequence[Example], count: int) -> Iterator[Example]:
    """`count` of them, from first to last and round again if there are too few."""
    return islice(cycle(examples[:: max(1, len(examples) // count)]), count)


def _twins(rig: Rig) -> np.ndarray:
    # Lips that touch are told apart with the jaw dropped.
    vertices = rig.deform(np.zeros(len(rig.shape_basis)), np.full(len(rig.action_basis), 0.3))
    apart = np.square(vertices[:, None] * (-1, 1, 1) - vertices).sum(axis=2)
    return np.asarray(apart.argmin(axis=1))


def _eye_looks(examples: Iterable[Example], rng: np.random.Generator) -> Iterator[Look]:
    for own in examples:
        picture = own.picture
        if own.habit is None:  # a photograph, and sharper than a cab's camera will be
            picture = np.asarray(
                cv2.GaussianBlur(picture, (0, 0), rng.uniform(*_BLURS_PX)), np.uint8
            )
        for eye, side in enumerate((1, -1)):
            labels = (own.apertures[eye], side * own.gaze_deg[0], own.gaze_deg[1])
            yield picture, eye_place(own.points_px, own.pose.camera(), eye), labels


def _mouth_looks(examples: Iterable[Example]) -> Iterator[Look]:
    for own in examples:
        place = mouth_place(own.points_px, own.pose.camera())
        yield own.picture, place, (own.mouth_gap, own.grin_probability, np.nan)


def _learn_part(layout: Layout, given: Iterable[Look]) -> Part:
    looks, labels = [], []
    for picture, place, (opening, *traits) in given:
        (look,), (contrast,) = describe(layout.cut(picture, place), layout)
        looks.append(look)
        labels.append([opening, contrast, *traits])
    rows = np.array(looks, np.float32)
    kept = farthest_first(rows, _MAX_LOOKS) if len(rows) > _MAX_LOOKS else slice(None)
    return Part(layout, rows[kept], np.array(labels, np.float32)[kept])


def _chance_match(
    fitter: Fitter, modes: int, examples: Sequence[Example], rng: np.random.Generator
) -> float:
    """The median match with the model's own pictures, upside down and out of place."""
    matches = []
    for own in _spread(examples, _DECOYS):
        decoy = np.roll(own.picture[::-1], rng.integers(-40, 40, 2), (0, 1))
        matches.append(fitter.fit(decoy, Face(own.pose, np.zeros(modes))).match)
    return float(np.median(matches))


def _habits(examples: Sequence[Example]) -> Floats:
    habits = np.array([own.habit for own in examples if own.habit is not None]).reshape(-1, 6)
    return habits[farthest_first(habits / (0.05, 0.05, 0.05, 15, 15, 15), _HABITS)]
