"""Starting the AAM, at first and whenever it is lost."""

from collections.abc import Iterator
from math import inf, radians

import numpy as np

from lidwatch.mask import angles_deg, rotation_from_deg
from lidwatch.observation import Floats, Gray
from lidwatch.tracking.aam.fitting import Fit, Fitter
from lidwatch.tracking.aam.gabor import find_eyes
from lidwatch.tracking.aam.haar import HaarDetector
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.shape import Face, Pose
from lidwatch.tracking.seat import Region, Seat

FOUND_SHARE, SURE_SHARE = 0.32, 0.62
"""Of the way from a chance match to perfect: this is the face, and no better fit is sought."""
_REGION_UNITS = 2.4
_SEARCH_EVERY_S, _DETECT_EVERY_S = 0.09, 0.35
_PASSENGERS_EVERY_S = 10.0
_MAX_FACES, _HABITS_A_SEARCH = 2, 3


def region_of(pose: Pose) -> Region:
    """The square around a head."""
    roll = radians(angles_deg(pose.rotation)[2])
    return Region(pose.origin_px[0], pose.origin_px[1], _REGION_UNITS * pose.scale_px, roll)


def habit_of(pose: Pose, frame_width_px: int) -> Floats:
    """A pose as a row of `AamModel.habits`."""
    place = np.append(pose.origin_px, pose.scale_px) / frame_width_px
    return np.append(place, angles_deg(pose.rotation))


class FaceSearch:
    """Haar and Gabor propose places for the mask, and the AAM's residual decides."""

    def __init__(self, model: AamModel, fitter: Fitter, side: str) -> None:
        self._model, self._fitter = model, fitter
        self._haar, self._seat = HaarDetector(), Seat(side)
        self._last: Face | None = None
        self._searched_s = self._detected_s = self._everywhere_s = -inf
        self._habit = 0

    def find(self, gray: Gray, time_s: float, at_once: bool) -> Fit | None:
        """The driver's face, if a search is due and finds it."""
        if not at_once and time_s - self._searched_s < _SEARCH_EVERY_S:
            return None
        self._searched_s, best = time_s, None
        for start in self._starts(gray, time_s, at_once):
            fit = self._fitter.fit(gray, start)
            is_better = fit.match > (best.match if best else self._model.match_at(FOUND_SHARE))
            if is_better and self._seat.candidates([region_of(fit.face.pose)], gray, time_s):
                best = fit
                if fit.match >= self._model.match_at(SURE_SHARE):
                    break
        return best

    def follow(self, face: Face, gray: Gray, time_s: float) -> None:
        """Note where the driver is, and now and then who else is in view."""
        self._last = face
        self._seat.occupy(region_of(face.pose), gray, time_s)
        if time_s - self._everywhere_s >= _PASSENGERS_EVERY_S:
            self._everywhere_s = time_s
            picture, scale = self._haar.prepare(gray)
            faces = self._haar.find(picture, region_of(face.pose).side_px / scale)
            # The model knows one face, so no other is taken for the driver's while that is seen.
            self._seat.note_others([_scaled(other, scale) for other in faces], time_s)

    def _starts(self, gray: Gray, time_s: float, at_once: bool) -> Iterator[Face]:
        shape, habits = self._model.shape, self._model.habits
        at_rest = np.zeros(len(shape.modes))
        if self._last:
            yield Face(self._last.pose, at_rest)
        if not at_once and time_s - self._detected_s < _DETECT_EVERY_S:
            return
        self._detected_s, (picture, scale) = time_s, self._haar.prepare(gray)
        faces = [_scaled(face, scale) for face in self._haar.find(picture)]
        for face in self._seat.candidates(faces, gray, time_s)[:_MAX_FACES]:
            eyes_px = find_eyes(picture, _scaled(face, 1 / scale)) * scale
            yield shape.place(eyes_px)
            if len(habits):
                yield shape.place(eyes_px, *habits[0, 3:5])
        # The cascade misses heads that are turned, tilted or partly hidden.
        for _ in habits if at_once else habits[:_HABITS_A_SEARCH]:
            habit = habits[self._habit % len(habits)]
            self._habit += 1
            x_px, y_px, scale_px = habit[:3] * gray.shape[1]
            pose = Pose(rotation_from_deg(*habit[3:]), scale_px, np.array([x_px, y_px]))
            yield Face(pose, at_rest)


def _scaled(face: Region, scale: float) -> Region:
    return Region(face.x_px * scale, face.y_px * scale, face.side_px * scale)
