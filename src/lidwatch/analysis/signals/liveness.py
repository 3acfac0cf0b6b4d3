"""Telling a living face from a photograph, or from a picture that has stopped under a clock."""

from math import nan

import numpy as np

from lidwatch.observation import MAX_STEP_S, Flags, Observations

_LIFELESS_AFTER_S = 8.0
_LID_MOVE, _HEAD_MOVE = 0.04, 0.04  # in eye widths: twice what the tracker reads into a still


class Liveness:
    """Times how long neither the lids nor the head have moved. A table has no head to judge by."""

    def __init__(self) -> None:
        self._still_s = self._seen_s = 0.0
        self._aperture, self._place_px = nan, complex(nan)

    def is_lifeless(self, block: Observations) -> Flags:
        """Whether the face had stopped by each sample of the next block."""
        is_lifeless = np.zeros(len(block), bool)
        apertures = np.fmax(block["aperture_left"], block["aperture_right"])
        rows = np.flatnonzero(np.isfinite(apertures + block["eye_width_px"]))
        names = ("time_s", "face_x_px", "face_y_px", "eye_width_px")
        columns = (rows, apertures[rows], *(block[name][rows] for name in names))
        for row, aperture, time_s, x_px, y_px, eye_width_px in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if (
                abs(aperture - self._aperture) < _LID_MOVE
                and abs(complex(x_px, y_px) - self._place_px) < _HEAD_MOVE * eye_width_px
            ):
                self._still_s += min(time_s - self._seen_s, MAX_STEP_S)
                is_lifeless[row] = self._still_s > _LIFELESS_AFTER_S
            else:
                self._still_s, self._aperture, self._place_px = 0.0, aperture, complex(x_px, y_px)
            self._seen_s = time_s
        return is_lifeless
