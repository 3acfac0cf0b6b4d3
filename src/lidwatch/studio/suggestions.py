"""Which frames are worth annotating, and why."""

import numpy as np
from pydantic import BaseModel

from lidwatch.output.result import Result
from lidwatch.studio.findings import from_usual_pose
from lidwatch.studio.frame_cache import rounded_s
from lidwatch.training import varied_frames

MAX_SUGGESTIONS = 60
_FACE_EYE_WIDTHS = 7
_EYES_ABOVE_MIDDLE = 0.12  # of the face's square
_TURN_DEG, _NOD_DEG = 12.0, 9.0
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")


class Suggestion(BaseModel):
    """A frame to annotate."""

    time_s: float
    reason: str
    face_px: tuple[int, int, int] = (0, 0, 0)
    """The middle and the side of a square around the face; all 0 if none was found."""


def suggest(result: Result) -> list[Suggestion]:
    """A resting face, shut eyes and a yawn first, then each as unlike the rest as can be."""
    observations = np.concatenate(list(result.observations.blocks()))
    rows = varied_frames(observations, MAX_SUGGESTIONS)
    if not rows:
        spread = dict.fromkeys(int(len(observations) * share) for share in _ever_finer_shares())
        return [
            Suggestion(time_s=rounded_s(observations["time_s"][row]), reason="no face found")
            for row in spread
        ]
    frames, suggestions = from_usual_pose(result.frames), []
    for row, seen in zip(rows, observations[rows], strict=True):
        side_px = _FACE_EYE_WIDTHS * seen["eye_width_px"]
        middle_y_px = seen["face_y_px"] + _EYES_ABOVE_MIDDLE * side_px
        suggestions.append(
            Suggestion(
                time_s=rounded_s(seen["time_s"]),
                reason=_reason(frames.row(row, named=True)),
                face_px=(int(seen["face_x_px"]), int(middle_y_px), int(side_px)),
            )
        )
    return suggestions


def _ever_finer_shares() -> list[float]:
    """Steps of the golden ratio: any first few are spread evenly."""
    return [(0.618034 * number) % 1 for number in range(MAX_SUGGESTIONS)]


def _reason(frame: dict[str, float | None]) -> str:
    eye, mouth, yaw_deg, pitch_deg, roll_deg = (
        np.nan if (value := frame[name]) is None else value
        for name in ("eye_openness", "mouth_openness", *_ANGLES)
    )
    traits = {
        "eyes shut": eye <= 0.25,
        "eyes half shut": 0.25 < eye < 0.7,
        "mouth wide": mouth >= 0.3,
        "mouth open": 0.12 < mouth < 0.3,
        "turned": abs(yaw_deg) > _TURN_DEG,
        "head up": pitch_deg > _NOD_DEG,
        "head down": pitch_deg < -_NOD_DEG,
        "tilted": abs(roll_deg) > _NOD_DEG,
    }
    return ", ".join([trait for trait, holds in traits.items() if holds][:2]) or "usual"
