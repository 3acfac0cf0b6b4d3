"""What a key frame settles until the next: the mask's fit, the gaze, and where the eyes are."""

from cmath import rect
from math import asin, cos, degrees, hypot, sin

import numpy as np

from lidwatch.mask import Action, MaskFitter, angles_deg, lid_gaps, rotation_from_deg
from lidwatch.mask.equations import (
    LEFT_EYE_CORNERS,
    LEFT_LID_PAIRS,
    RIGHT_EYE_CORNERS,
    RIGHT_LID_PAIRS,
    span,
)
from lidwatch.tracking.neural.correspondence import MESH_IDS
from lidwatch.tracking.neural.mesh import IRIS_LEFT, IRIS_RIGHT, Mesh

_EYEBALL_RADIUS = 0.43  # in eye widths: 12 mm of 28
# The iris stands this far before the eye's corners, so it seems to move when only the head turns.
_IRIS_PROTRUSION = 0.15  # from Pointing'04, whose people kept their eyes still in their heads
# The lids and the corners of the eye follow a look up or down, and so hide part of it. A judgement.
_VERTICAL_GAZE_GAIN = 1.5
_BEHIND_LIDS_DEG = 8.0  # the mesh keeps the iris in a slit, though most of it is below. Likewise.
_FAR_EYE_YAW_DEG, _NEAR_EYE_YAW_DEG = 42.0, 75.0
# The head turns on the neck, which carries the eyes along. Fitted on 17 clips of real movement.
_YAW_DEG_PER_EYE_WIDTH, _PITCH_DEG_PER_EYE_WIDTH = 10.0, 13.0
_REACH_EYE_WIDTHS = 0.55  # so a jolt that moves the head without turning it reads as 7° at most


class KeyFrame:
    """Pairs are the right eye's value and then the left eye's."""

    def __init__(self, time_s: float, mesh: Mesh, fitter: MaskFitter, camera_roll: float) -> None:
        self.time_s, self.mesh = time_s, mesh
        self.region = mesh.region
        self.fit = fit = fitter.fit(mesh.points[MESH_IDS])
        upright = rotation_from_deg(0, 0, -degrees(camera_roll)) @ fit.rotation
        self.yaw_deg, self.pitch_deg, self.roll_deg = angles_deg(upright)
        self.eye_centres: list[list[float]] = mesh.eye_centres().tolist()
        self.eye_width_px = mesh.eye_width_px()
        self._to_eye_widths = rect(1 / self.eye_width_px, -mesh.region.angle)
        # Turning toward image right takes the person's left eye behind the nose.
        self.is_turned_away = [
            not -_FAR_EYE_YAW_DEG < side * self.yaw_deg < _NEAR_EYE_YAW_DEG for side in (1, -1)
        ]
        resting = fitter.rig.deform(fit.shape, np.zeros(len(Action)))
        self.resting_apertures = (
            span(resting, RIGHT_LID_PAIRS[1]) / span(resting, RIGHT_EYE_CORNERS),
            span(resting, LEFT_LID_PAIRS[1]) / span(resting, LEFT_EYE_CORNERS),
        )
        self.lid_gaps_per_aperture = [
            gap / aperture
            for gap, aperture in zip(lid_gaps(resting), self.resting_apertures, strict=True)
        ]
        """Eq. 2 and 3 are linear in each eye's AUV6, and so in the aperture that sets that unit."""

    def is_outrun(self, shift_px: complex) -> bool:
        """Whether the eyes have moved too far for `turn_deg` to follow."""
        return abs(shift_px) > _REACH_EYE_WIDTHS * self.eye_width_px

    def turn_deg(self, shift_px: complex) -> tuple[float, float]:
        """The yaw and the pitch that the head has likely added, if the eyes have moved so far."""
        shift = shift_px * self._to_eye_widths
        shift /= max(1, abs(shift) / _REACH_EYE_WIDTHS)
        return _YAW_DEG_PER_EYE_WIDTH * shift.real, -_PITCH_DEG_PER_EYE_WIDTH * shift.imag

    def gaze_deg(self, eyes: list[int], lowered_probability: float) -> tuple[float, float]:
        """The mean angle of these eyes' irises from the middle of the eye: right, and up."""
        irises = self.mesh.points[[IRIS_RIGHT, IRIS_LEFT], :2].tolist()
        x, y = (
            sum(irises[eye][axis] - self.eye_centres[eye][axis] for eye in eyes) / len(eyes)
            for axis in (0, 1)
        )
        ahead_x, ahead_up = self.fit.rotation[:2, 2].tolist()
        x -= _IRIS_PROTRUSION * self.eye_width_px * ahead_x
        y += _IRIS_PROTRUSION * self.eye_width_px * ahead_up
        radius_px = max(_EYEBALL_RADIUS * self.eye_width_px, hypot(x, y) + 1e-6)
        along, across = cos(self.region.angle) / radius_px, sin(self.region.angle) / radius_px
        right, up = x * along + y * across, x * across - y * along
        hidden_deg = _BEHIND_LIDS_DEG * lowered_probability
        return degrees(asin(right)), _VERTICAL_GAZE_GAIN * degrees(asin(up)) - hidden_deg
