"""Choosing a few frames that show all that a face does."""

from collections.abc import Sequence

import numpy as np

from lidwatch.observation import Observations, Sight
from lidwatch.training.example import Example

# A difference of this much makes a frame worth learning from.
_NOTICEABLE = {
    "aperture_left": 0.09,
    "aperture_right": 0.09,
    "mouth_gap": 0.1,
    "yaw_deg": 7.0,
    "pitch_deg": 6.0,
    "roll_deg": 12.0,
    "gaze_yaw_deg": 15.0,
    "gaze_pitch_deg": 12.0,
    "lip_stretch": 0.5,
    "grin_probability": 0.5,
}
_TIME_STEPS = 4  # light and looks drift, so the start and the end differ by this many
_HIDDEN_SHARE = 0.5
SHUT_APERTURE, _OPEN_APERTURE = 0.06, 0.15
_RESTING_GAP, _YAWN_GAP = 0.1, 0.4


def varied_frames(observations: Observations, count: int) -> list[int]:
    """Up to `count` rows of the block: a resting face, shut eyes and a full yawn where it has them,
    then each as unlike the rest as can be."""
    usable = np.isfinite(observations["yaw_deg"])
    for parts in (("sight_left", "sight_right"), ("sight_mouth",)):
        sights = [observations[name] for name in parts]
        is_clear = usable & np.isin(sights, (Sight.SEEN, Sight.TURNED_AWAY)).all(axis=0)
        # A hand must not become part of the face, but a mask that is always worn must.
        if is_clear.sum() >= min(_HIDDEN_SHARE * usable.sum(), count):
            usable = is_clear
    rows = np.flatnonzero(usable)
    if not len(rows):
        return []
    seen = observations[rows]
    traits = [seen[name] / step for name, step in _NOTICEABLE.items()]
    traits.append(np.linspace(0, _TIME_STEPS, len(rows)))
    filled = [
        np.nan_to_num(trait, nan=np.nanmedian(trait))
        for trait in traits
        if np.isfinite(trait).any()
    ]
    table = np.column_stack(filled)
    return [int(rows[row]) for row in farthest_first(table, count, _essential_rows(seen, table))]


def _essential_rows(seen: Observations, traits: np.ndarray) -> list[int]:
    """The most ordinary row of each kind that a model must have seen."""
    oddness = np.square(traits - np.median(traits, axis=0)).sum(axis=1)
    aperture, gap = np.fmax(seen["aperture_left"], seen["aperture_right"]), seen["mouth_gap"]
    narrowest, widest = np.fmin.reduce(aperture), np.fmax.reduce(gap)
    kinds = (
        (aperture > _OPEN_APERTURE) & (gap < max(np.fmin.reduce(gap) + 0.03, _RESTING_GAP / 2)),
        aperture < min(narrowest + 0.02, SHUT_APERTURE),
        gap > max(0.85 * widest, _YAWN_GAP),
    )
    chosen = (np.flatnonzero(kind)[oddness[kind].argmin()] for kind in kinds if kind.any())
    return list(dict.fromkeys(map(int, chosen)))


def what_is_lacking(examples: Sequence[Example]) -> list[str]:
    """A warning, if a resting face, shut eyes or a yawn is shown by no example."""
    apertures = np.array([np.fmax(*own.apertures) for own in examples])
    gaps = np.array([own.mouth_gap for own in examples])
    wanted = {
        "the eyes open": apertures > _OPEN_APERTURE,
        "the eyes shut": apertures < SHUT_APERTURE,
        "the mouth at rest": gaps < _RESTING_GAP,
        "a full yawn": gaps > _YAWN_GAP,
    }
    lacking = " or ".join(what for what, is_shown in wanted.items() if not is_shown.any())
    return [f"No picture shows {lacking}, so the model may misread that."] if lacking else []


def farthest_first(rows: np.ndarray, count: int, first: Sequence[int] = ()) -> list[int]:
    """`first`, or the row nearest the median; then again and again the farthest from those."""
    if not len(rows):
        return []
    rows = rows - np.median(rows, axis=0)
    squares = np.square(rows).sum(axis=1)
    chosen, distances = [*first] or [int(squares.argmin())], np.full(len(rows), np.inf)
    for number in range(min(count, len(rows)) - 1):
        last = chosen[number]
        distances = np.minimum(distances, squares + squares[last] - 2 * (rows @ rows[last]))
        distances[last] = -np.inf
        if number + 1 == len(chosen):
            chosen.append(int(distances.argmax()))
    return chosen[:count]
