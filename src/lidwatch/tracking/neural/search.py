"""Finding the driver's face, whichever way up the camera is, and watching who else is in view."""

from cmath import phase, rect
from math import inf, pi, radians
from pathlib import Path

from lidwatch.observation import Gray
from lidwatch.tracking.neural.detector import FaceDetector, whole_frame
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh
from lidwatch.tracking.seat import Region, Seat

_NEAR_EVERY_S, _EVERYWHERE_EVERY_S = 0.12, 0.5
_MAX_TRIES = 3
# The mesh's presence logit is about 20 on a face, 6 on one upside down, and under 5 on an ear.
_CLEAR_LOGIT, _UPRIGHT_LOGIT, _CLEARLY_BETTER_LOGIT = 8.0, 19.0, 5.0
_MAX_HEAD_ROLL = radians(60)


class DriverSearch:
    """Looks in the driver's seat often, and over the whole picture now and then."""

    def __init__(self, weights: Path, mesh: FaceMesh, side: str) -> None:
        self._detector, self._mesh, self.seat = FaceDetector(weights), mesh, Seat(side)
        self._near_s = self._everywhere_s = -inf
        self.camera_roll = 0.0
        """How the picture is turned from upright: whole quarter turns clockwise, in radians."""
        self._is_roll_known = False

    def find(self, gray: Gray, time_s: float, at_once: bool) -> Mesh | None:
        """The driver's face, if a search is due and finds it."""
        if not at_once and time_s - self._near_s < _NEAR_EVERY_S:
            return None
        self._near_s, last = time_s, self.seat.driver
        if last:
            around = Region(last.x_px, last.y_px, 2 * last.side_px, self.camera_roll)
            if found := self._confirm(self._detector.find_large(gray, around), gray, time_s):
                return found
            # The mesh sees faces that the detector misses: masked, tilted, half out of the picture.
            found = self._mesh.settle(gray, last)
            is_face = found and found.presence_logit > _CLEAR_LOGIT / 2  # not an empty seat
            if found and is_face and self.seat.candidates([found.region], gray, time_s):
                return found
        if not at_once and time_s - self._everywhere_s < _EVERYWHERE_EVERY_S:
            return None
        self._everywhere_s = time_s
        return self._upright(self._anywhere(gray, time_s), gray, time_s)

    def survey(self, driver: Mesh, gray: Gray, time_s: float) -> Mesh:
        """Note where the followed face is, and now and then who else is in view.

        Gives the face to follow from now on, which is another if it has the better claim.
        """
        self.seat.occupy(driver.region, gray, time_s)
        if not self.seat.is_survey_due(time_s):
            return driver
        driver = self._upright(driver, gray, time_s) or driver
        whole = whole_frame(gray)._replace(angle=self.camera_roll)
        others = self.seat.others(self._detector.find_small(gray, whole))[:_MAX_TRIES]
        faces = {
            found.region: found
            for other in others
            if (found := self._mesh.settle(gray, other)) and found.presence_logit > _CLEAR_LOGIT
        }
        if rival := self.seat.note_others(list(faces), time_s):
            self.seat.occupy(rival, gray, time_s)
            return faces[rival]
        return driver

    def _anywhere(self, gray: Gray, time_s: float) -> Mesh | None:
        best = None
        for faces in self._detector.sweep(gray, self.camera_roll):
            best = _clearer(best, self._confirm(faces, gray, time_s))
            if best and best.presence_logit >= _UPRIGHT_LOGIT:
                break
        return best

    def _confirm(self, faces: list[Region], gray: Gray, time_s: float) -> Mesh | None:
        """The likeliest driver of `faces` that is clearly a face, or else the clearest."""
        best = None
        for face in self.seat.candidates(faces, gray, time_s)[:_MAX_TRIES]:
            best = _clearer(best, self._mesh.settle(gray, face))
            if best and best.presence_logit > _CLEAR_LOGIT:
                break
        return best

    def _upright(self, found: Mesh | None, gray: Gray, time_s: float) -> Mesh | None:
        """Until a face has been seen beyond doubt, the picture's other three sides are tried."""
        if self._is_roll_known:
            return found
        if not found or found.presence_logit < _UPRIGHT_LOGIT:
            to_beat = (
                max(found.presence_logit if found else 0, _CLEAR_LOGIT) + _CLEARLY_BETTER_LOGIT
            )
            for quarters in (2, 1, 3):
                faces = next(self._detector.sweep(gray, self.camera_roll + quarters * pi / 2))
                if (other := self._confirm(faces, gray, time_s)) and other.presence_logit > to_beat:
                    found, to_beat = other, other.presence_logit
        if found:
            self._is_roll_known = found.presence_logit >= _UPRIGHT_LOGIT
            if abs(phase(rect(1, found.region.angle - self.camera_roll))) > _MAX_HEAD_ROLL:
                self.camera_roll = round(found.region.angle / (pi / 2)) * pi / 2
        return found


def _clearer(first: Mesh | None, second: Mesh | None) -> Mesh | None:
    return max(filter(None, (first, second)), key=lambda mesh: mesh.presence_logit, default=None)
