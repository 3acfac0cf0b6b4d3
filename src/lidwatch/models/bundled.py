"""The networks that this project trains and ships, and the id of what they measure."""

import hashlib
from functools import cache
from pathlib import Path

EYE_READER, MOUTH_READER, FACE_READER = (
    Path(__file__).with_name(f"{feature}_reader.tflite") for feature in ("eye", "mouth", "face")
)
TRACKING_REVISION = 3
"""Raise it whenever the same frames would give other observations with the same networks."""


def model_name(model: Path) -> str:
    """What a profile and a result call a network or an AAM."""
    return hashlib.sha256(model.read_bytes()).hexdigest()[:12]


def enrolled_name() -> str:
    """What they call any AAM that enrols itself: all take their levels from the eye reader."""
    return f"enrolled by {model_name(EYE_READER)}"


@cache
def measurement_id() -> str:
    """Changes with whatever in lidwatch turns frames into observations."""
    names = map(model_name, (EYE_READER, MOUTH_READER, FACE_READER))
    return "-".join([str(TRACKING_REVISION), *(name[:6] for name in names)])
