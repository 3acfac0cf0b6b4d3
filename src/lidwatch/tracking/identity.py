"""Noticing that the driver has changed, or has put glasses on or taken them off."""

from math import inf, isnan, radians

import numpy as np

from lidwatch.models.bundled import FACE_READER
from lidwatch.observation import FaceObservation, Floats, Sight
from lidwatch.sources.video import Frame
from lidwatch.tracking.neural.network import cut_patch, placement
from lidwatch.tracking.neural.readers import (
    EMBEDDING_SIZE,
    FACE_EYE_WIDTH_PX,
    FACE_PATCH_SIZE,
    PatchReader,
)

_LOOK_EVERY_S = 0.45
_OPEN_APERTURE, _CALM_MOUTH_GAP = 0.1, 0.25
# Cosines between embeddings. One driver's best match is seldom under the first, for long.
_SAME_LIKENESS, _STRANGER_LIKENESS, _NEW_VIEW_LIKENESS = 0.8, 0.65, 0.9
_CHANGED_AFTER_S, _LONGEST_DOUBT_S = 2.5, 20.0
_KNOWN_POSE_DEG, _NEW_POSE_WEIGHT = 15.0, 0.15
_MAX_VIEWS, _MAX_PEOPLE = 48, 8


class _Person:
    """The different views that one face has shown, under each light and from each side."""

    def __init__(self, track_id: int) -> None:
        self.track_id = track_id
        self.embeddings, self.poses_deg = np.empty((0, EMBEDDING_SIZE)), np.empty((0, 2))

    def likeness(self, embedding: Floats) -> float:
        return float((self.embeddings @ embedding).max(initial=-1))

    def has_shown(self, pose_deg: Floats) -> bool:
        return bool(np.hypot(*(self.poses_deg - pose_deg).T).min() < _KNOWN_POSE_DEG)

    def add(self, embedding: Floats, pose_deg: Floats) -> None:
        if self.likeness(embedding) >= _NEW_VIEW_LIKENESS:
            return
        self.embeddings = np.vstack([self.embeddings, embedding])
        self.poses_deg = np.vstack([self.poses_deg, pose_deg])
        if len(self.embeddings) > _MAX_VIEWS:  # the view that another stands in for best goes
            twin = np.triu(self.embeddings @ self.embeddings.T, 1).max(axis=1).argmax()
            self.embeddings = np.delete(self.embeddings, twin, axis=0)
            self.poses_deg = np.delete(self.poses_deg, twin, axis=0)


class Identity:
    """Numbers each person, and gives one who comes back their number back.

    Nobody changes seats or glasses while their eyes are followed, so every view seen meanwhile is
    learnt. After a break, it is the same driver unless no view matches for some seconds.
    """

    def __init__(self) -> None:
        self._reader = PatchReader(FACE_READER, FACE_PATCH_SIZE, 1, EMBEDDING_SIZE)
        self._people = [_Person(0)]
        """The driver is the last."""
        self._doubted: list[tuple[Floats, Floats]] | None = None
        """The views since a break, until it is known whose they are."""
        self._last: tuple[Floats, Floats] | None = None
        self._looked_s, self._stranger_s, self._newest_id = -inf, 0.0, 0

    @property
    def track_id(self) -> int:
        """The driver's number."""
        return self._people[-1].track_id

    def interrupt(self) -> None:
        """The face was lost, covered or cut to."""
        self._doubted = self._doubted or []

    def follow(
        self, frame: Frame, seen: FaceObservation, camera_roll: float = 0.0
    ) -> FaceObservation:
        """Take what a tracker saw in a frame, and give it back with the driver's number."""
        sights = (seen.sight_left, seen.sight_right)
        if frame.after_break or isnan(seen.yaw_deg) or sights == (Sight.COVERED, Sight.COVERED):
            self.interrupt()
        # On a fixed grid, so that a tracker that starts late falls into step with one that did not.
        elif seen.time_s // _LOOK_EVERY_S != self._looked_s // _LOOK_EVERY_S and _is_calm(seen):
            self._looked_s = seen.time_s
            scale, angle = (
                seen.eye_width_px / FACE_EYE_WIDTH_PX,
                radians(seen.roll_deg) + camera_roll,
            )
            to_frame = placement(seen.face_x_px, seen.face_y_px, scale, angle, FACE_PATCH_SIZE)
            embedding = np.array(
                self._reader.read(cut_patch(frame.gray, to_frame, FACE_PATCH_SIZE))[0]
            )
            self._see(
                embedding / np.linalg.norm(embedding), np.array([seen.yaw_deg, seen.pitch_deg])
            )
        return seen._replace(track_id=self.track_id) if self.track_id else seen

    def _see(self, embedding: Floats, pose_deg: Floats) -> None:
        driver, last, self._last = self._people[-1], self._last, (embedding, pose_deg)
        likeness = driver.likeness(embedding)
        is_steady = last and np.hypot(*(last[1] - pose_deg)) < _KNOWN_POSE_DEG
        if is_steady and likeness < _SAME_LIKENESS:  # more than a turn explains, so perhaps a cut
            self.interrupt()
        if self._doubted is None or last is None or likeness >= _SAME_LIKENESS:
            self._accept(driver, [*(self._doubted or []), (embedding, pose_deg)])
            return
        self._doubted.append((embedding, pose_deg))
        strangeness = min((_SAME_LIKENESS - likeness) / (_SAME_LIKENESS - _STRANGER_LIKENESS), 1)
        weight = 1 if driver.has_shown(pose_deg) else _NEW_POSE_WEIGHT
        self._stranger_s += _LOOK_EVERY_S * strangeness * weight
        if self._stranger_s >= _CHANGED_AFTER_S:
            self._accept(self._whoever_showed(embedding), self._doubted[-3:])
        elif len(self._doubted) * _LOOK_EVERY_S > _LONGEST_DOUBT_S:
            self._accept(driver, self._doubted)

    def _whoever_showed(self, embedding: Floats) -> _Person:
        known = max(self._people, key=lambda person: person.likeness(embedding))
        if known.likeness(embedding) >= _SAME_LIKENESS:
            return known
        self._newest_id += 1
        return _Person(self._newest_id)

    def _accept(self, driver: _Person, views: list[tuple[Floats, Floats]]) -> None:
        for view in views:
            driver.add(*view)
        self._people = [*(own for own in self._people if own is not driver), driver][-_MAX_PEOPLE:]
        self._doubted, self._stranger_s = None, 0.0


def _is_calm(seen: FaceObservation) -> bool:
    is_open = (seen.aperture_left + seen.aperture_right) / 2 > _OPEN_APERTURE
    return is_open and not seen.mouth_gap >= _CALM_MOUTH_GAP
