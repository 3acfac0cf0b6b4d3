"""OpenFace 2's CSV files, as observations."""

import re
from collections.abc import Sequence

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import Floats, Observations, Sight, SignalSource, unseen_block
from lidwatch.sources.tables import Table, column_key

MIN_CONFIDENCE = 0.75
_SHUT_AU45 = 3.0  # of 5; the person's own closed level is learnt from there
# An eye's corner, two upper-lid points, other corner and two lower-lid points: right eye, left eye.
_FACE_EYES = (range(36, 42), range(42, 48))
_OWN_EYES = (range(8, 20, 2), range(36, 48, 2))
_LIP_CORNERS, _INNER_LIPS = (48, 54), (62, 66)
_POSE = (("pitch_deg", "pose_Rx", -1), ("yaw_deg", "pose_Ry", -1), ("roll_deg", "pose_Rz", 1))
_KEYS = re.compile(r"frame|timestamp|confidence|success|pose_r[xyz]|au45_r")
_LANDMARKS = re.compile(r"[xy]_(3[6-9]|4[0-8]|54|62|66)|eye_lmk_[xy]_(8|1[02468]|3[68]|4[0246])")


def is_openface(keys: Sequence[str]) -> bool:
    """Whether a header with these column keys is OpenFace's."""
    return {"frame", "timestamp", "confidence", "success"} <= set(keys)


def is_openface_column(name: str) -> bool:
    """Whether a column is read. Letter case counts: `x_36` is in pixels, and `X_36` in mm."""
    return bool(_KEYS.fullmatch(column_key(name)) or _LANDMARKS.fullmatch(name))


def read_openface(table: Table) -> tuple[Observations, SignalSource]:
    """The lids from the landmarks or else the blink unit, with mouth and pose, but no times."""
    is_found = (table.numbers("success") == 1) & (table.numbers("confidence") >= MIN_CONFIDENCE)
    block, (right, left, unit) = unseen_block(np.zeros(len(table)), Sight.NO_FACE), _eyes(table)
    mouth = np.full(len(table), np.nan)
    if "x_66" in table:
        mouth = _ratio(_span(table, "", *_INNER_LIPS), _span(table, "", *_LIP_CORNERS))
    for sight, field, values in (
        ("sight_right", "aperture_right", right),
        ("sight_left", "aperture_left", left),
        ("sight_mouth", "mouth_gap", mouth),
    ):
        block[field][is_found] = values[is_found]
        block[sight][is_found] = np.where(np.isnan(values), Sight.NO_DATA, Sight.SEEN)[is_found]
    for field, column, sign in _POSE:
        if column in table:
            block[field][is_found] = sign * np.degrees(table.numbers(column))[is_found]
    return block, SignalSource("table", "OpenFace", unit)


def _eyes(table: Table) -> tuple[Floats, Floats, str]:
    for prefix, eyes in (("", _FACE_EYES), ("eye_lmk_", _OWN_EYES)):
        if f"{prefix}x_{eyes[0][0]}" in table:
            right, left = (_aspect_ratio(table, prefix, points) for points in eyes)
            return right, left, "eye aspect ratio"
    if "AU45_r" not in table:
        raise LidwatchError(
            f"{table.path}: this OpenFace file has nothing on the eyes. Run OpenFace with -2Dfp."
        )
    opening = np.clip(1 - table.numbers("AU45_r") / _SHUT_AU45, 0, 1)
    return opening, opening, "AU45_r"


def _aspect_ratio(table: Table, prefix: str, points: range) -> Floats:
    corner, upper, other_upper, other_corner, other_lower, lower = points
    gaps = _span(table, prefix, upper, lower) + _span(table, prefix, other_upper, other_lower)
    return _ratio(gaps / 2, _span(table, prefix, corner, other_corner))


def _span(table: Table, prefix: str, first: int, second: int) -> Floats:
    across, down = (
        table.numbers(f"{prefix}{axis}_{first}") - table.numbers(f"{prefix}{axis}_{second}")
        for axis in "xy"
    )
    return np.asarray(np.hypot(across, down))


def _ratio(gap: Floats, width: Floats) -> Floats:
    return gap / np.where(width > 0, width, np.nan)
