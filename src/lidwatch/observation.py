"""What a tracker reports about one frame. Every later stage works from these alone."""

from collections.abc import Sequence
from enum import IntEnum
from math import nan
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Gray: TypeAlias = NDArray[np.uint8]
Span: TypeAlias = tuple[float, float]
"""A start and an end in seconds."""
Observations: TypeAlias = NDArray[np.void]
"""A block of `FaceObservation`s in time order, as a structured array of `OBSERVATION_DTYPE`."""


class Sight(IntEnum):
    """Whether something was seen and, if not, why. Results store the numbers: only add to them."""

    SEEN = 0
    NO_FACE = 1
    COVERED = 2
    TURNED_AWAY = 3
    DARK = 4
    GLARE = 5
    OUT_OF_FRAME = 6
    DAMAGED = 7
    FROZEN = 8
    NO_FRAMES = 9
    NO_DATA = 10
    TOO_SMALL = 11
    ARTEFACT = 12

    @property
    def reason(self) -> str:
        """The name used in results, such as `no_face`."""
        return self.name.lower()


class EyeState(IntEnum):
    """What the eyes are doing. Lowered lids follow a look down, and leave a slit."""

    OPEN = 0
    SHUT = 1
    LOWERED = 2
    COVERED = 3


class FaceObservation(NamedTuple):
    """One frame's measurements. NaN is unknown; left and right are the person's own."""

    time_s: float
    sight_left: int = Sight.NO_FACE
    sight_right: int = Sight.NO_FACE
    sight_mouth: int = Sight.NO_FACE
    track_id: int = 0
    """Changes when the person or their eyewear does, and not when the face is merely lost."""
    aperture_left: float = nan
    """Lid opening as the eye's appearance shows it, over the eye's width. A table's own unit."""
    aperture_right: float = nan
    mouth_gap: float = nan
    """Gap between the inner lips, over the mouth's width."""
    lid_gap_right: float = nan
    """The paper's Eq. 2, in mask units."""
    lid_gap_left: float = nan
    """The paper's Eq. 3."""
    mouth_ratio: float = nan
    """The paper's Eq. 4."""
    yaw_deg: float = nan
    """Positive toward image right."""
    pitch_deg: float = nan
    """Positive up."""
    roll_deg: float = nan
    """Positive clockwise in the picture."""
    gaze_yaw_deg: float = nan
    """The eyes' direction within the head, signed as the head's."""
    gaze_pitch_deg: float = nan
    brow_lowering: float = nan
    """The mask's AUV3."""
    lip_stretch: float = nan
    """The mask's AUV2."""
    face_x_px: float = nan
    """The point midway between the eyes."""
    face_y_px: float = nan
    eye_width_px: float = nan
    fit_age_s: float = nan
    """Time since the mask's pose was last fitted."""
    shut_probability: float = nan
    """Of the `EyeState`s, for both eyes together and from this frame alone. The rest is open."""
    lowered_probability: float = nan
    covered_probability: float = nan
    grin_probability: float = nan
    """That the lips are parted by a grin or a laugh."""
    faces: float = nan
    """How many were in view when they were last counted, the driver's included."""

    @classmethod
    def unseen(cls, time_s: float, why: Sight, track_id: int = 0) -> "FaceObservation":
        """A frame on which nothing could be measured."""
        return cls(time_s, why, why, why, track_id)


class SignalSource(NamedTuple):
    """What measured the eyes. Levels learnt with one source mean nothing to another."""

    tracker: str
    """`neural`, `aam` or `table`."""
    model: str
    unit: str
    """`EYE_WIDTHS` if 0 is shut and about 0.3 is open; anything else has unknown levels."""


EYE_WIDTHS = "eye widths"
MAX_STEP_S = 0.25
"""Samples further apart than this have a hole between them."""
ROUNDING_S = 1e-5
"""Of the times in a result's tables."""

_NOT_FLOAT32 = {"time_s": "f8", "track_id": "i4"} | {
    name: "u1" for name in FaceObservation._fields if name.startswith("sight_")
}
OBSERVATION_DTYPE = np.dtype(
    [(name, _NOT_FLOAT32.get(name, "f4")) for name in FaceObservation._fields]
)


def stack(observations: Sequence[FaceObservation]) -> Observations:
    """Single observations as one block."""
    return np.array(observations, OBSERVATION_DTYPE)


def unseen_block(time_s: Floats, why: Sight) -> Observations:
    """A block with nothing measured, for a reader to fill in."""
    block = stack([FaceObservation.unseen(0.0, why)]).repeat(len(time_s))
    block["time_s"] = time_s
    return block
