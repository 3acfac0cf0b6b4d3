"""One labelled face, cut out as the tracker would see it."""

from dataclasses import dataclass, replace
from math import nan
from typing import Self

import numpy as np

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.shape import Pose
from lidwatch.tracking.aam.view import VIEW_ORIGIN_PX, VIEW_PX_PER_UNIT, VIEW_SIZE, FaceView

_FLIP_X = np.diag([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Example:
    """Pairs are the right eye's value and then the left eye's."""

    picture: Gray
    pose: Pose
    points_px: Floats
    """All the mask's vertices, in `picture`."""
    apertures: tuple[float, float]
    """In eye widths; NaN for an eye that cannot be seen."""
    mouth_gap: float
    """NaN if the mouth cannot be seen."""
    gaze_deg: tuple[float, float] = (nan, nan)
    grin_probability: float = nan
    habit: Floats | None = None
    """Its row of `AamModel.habits`, if it comes from a camera that stays in place."""

    def cut_out(self) -> Self:
        """The same face in a small upright picture of its own."""
        view, pose = FaceView(self.picture, self.pose), self.pose
        sides = (pose.camera() @ view.linear / (VIEW_PX_PER_UNIT, -VIEW_PX_PER_UNIT)).T
        return replace(
            self,
            picture=view.picture,
            pose=Pose(np.vstack([sides, np.cross(*sides)]), VIEW_PX_PER_UNIT, VIEW_ORIGIN_PX),
            points_px=view.locate(self.points_px),
        )

    def mirrored(self, twins: np.ndarray) -> Self:
        """A cut-out face's mirror image. `twins` has each vertex's number on the other side."""
        return replace(
            self,
            # The origin's column is one past the middle.
            picture=np.roll(self.picture[:, ::-1], 1, axis=1),
            pose=self.pose._replace(rotation=_FLIP_X @ self.pose.rotation @ _FLIP_X),
            points_px=self.points_px[twins] * (-1, 1) + (VIEW_SIZE[0], 0),
            apertures=self.apertures[::-1],
            gaze_deg=(-self.gaze_deg[0], self.gaze_deg[1]),
            habit=None,
        )
