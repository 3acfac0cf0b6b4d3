"""What a finished result gives the event view: its events, its traces and where the eyes are."""

from base64 import b64encode

import numpy as np
import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.observation import Observations, stack
from lidwatch.store.folder import FRAMES
from lidwatch.store.result import StoredResult
from lidwatch.store.tables import join
from lidwatch.studio.proposals import proposals_of

Document = dict[str, object]
_TRACES = ("eye_openness", "mouth_openness", "yaw_deg", "pitch_deg")
_EYE_PLACES = ("face_x_px", "face_y_px", "eye_width_px")
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")
_PLACES_PER_S = 5


def signals(result: StoredResult) -> Document:
    """All that the event view shows of a result, with the series as packed floats."""
    if lacking := [name for name in (*_TRACES, *_ANGLES) if name not in result.frames]:
        raise LidwatchError(
            f"{result.folder / FRAMES}: it lacks {lacking[0]}. `lidwatch rescore` remakes it."
        )
    frames, totals = from_usual_pose(result.frames), result.summary.totals
    return {
        "span_s": (totals.start_s, totals.end_s),
        "signals": _series(frames, _TRACES),
        "eyes": _series(_eye_places(result), _EYE_PLACES),
        "found": proposals_of(result).events,
        "notes": result.summary.notes,
    }


def from_usual_pose(frames: pl.DataFrame) -> pl.DataFrame:
    """A result's frames with the head's angles from their medians, as cameras sit to one side."""
    return frames.with_columns(pl.col(_ANGLES) - pl.col(_ANGLES).median())


def packed(content: np.ndarray | bytes) -> str:
    """As base 64."""
    return b64encode(bytes(content)).decode()


def _eye_places(result: StoredResult) -> Observations:
    """A few observations a second of those that have a face."""
    try:
        observations = join(result.observations.blocks())
    except LidwatchError:  # only the close-up needs them
        return stack([])
    seen = observations[observations["eye_width_px"] > 0]
    return seen[np.unique((seen["time_s"] * _PLACES_PER_S).astype(int), return_index=True)[1]]


def _series(table: pl.DataFrame | Observations, names: tuple[str, ...]) -> Document:
    return {
        "time_s": packed(np.ascontiguousarray(table["time_s"], "<f8")),
        "traces": {name: packed(np.ascontiguousarray(table[name], "<f4")) for name in names},
    }
