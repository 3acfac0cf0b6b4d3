"""Noticing that the driver has changed, or has put glasses on or taken them off."""

from math import inf, nan, radians
from typing import NamedTuple

import numpy as np

from lidwatch.models.bundled import FACE_READER
from lidwatch.observation import FaceObservation, Floats, Gray, Sight
from lidwatch.sources.video import Frame
from lidwatch.tracking.neural.network import cut_patch, placement
from lidwatch.tracking.neural.readers import (
    EMBEDDING_SIZE,
    FACE_EYE_WIDTH_PX,
    FACE_PATCH_SIZE,
    PatchReader,
)

_LOOK_EVERY_S = 0.45
_JUMP_EYE_WIDTHS = 2.0  # no head moves this far from one frame to the next
_OPEN_APERTURE, _CALM_MOUTH_GAP = 0.1, 0.25
# Cosines between embeddings. Over the first, a view is the driver's beyond doubt.
_SAME_LIKENESS, _NEW_VIEW_LIKENESS = 0.78, 0.9
# Where a view starts to count as a stranger's and where it counts in full, by whether the driver
# has been seen in that pose. Likewise, what two looks in a row fall under at a cut.
_STRANGER_LIKENESSES = {True: (_SAME_LIKENESS, 0.55), False: (0.6, 0.3)}
_CUT_LIKENESS = {True: 0.52, False: 0.15}
_CHANGED_AFTER_S, _LONGEST_DOUBT_S = 2.5, 20.0
_KNOWN_POSE_DEG = 15.0
_MAX_VIEWS, _MAX_PEOPLE = 48, 8


class _View(NamedTuple):
    embedding: Floats
    pose_deg: complex
    """The yaw, plus the pitch times j."""
    is_calm: bool
    """Whether both eyes are open and the mouth is at rest. Anyone looks different in a yawn."""


class _Person:
    """The different views that one face has shown, under each light and from each side."""

    def __init__(self, track_id: int) -> None:
        self.track_id = track_id
        self._views: list[_View] = []
        self._embeddings = np.empty((0, EMBEDDING_SIZE))

    @property
    def is_known(self) -> bool:
        return any(view.is_calm for view in self._views)

    def likeness(self, view: _View) -> float:
        return float((self._embeddings @ view.embedding).max(initial=-1))

    def has_shown(self, pose_deg: complex) -> bool:
        return any(abs(view.pose_deg - pose_deg) < _KNOWN_POSE_DEG for view in self._views)

    def add(self, view: _View) -> None:
        if self.likeness(view) >= _NEW_VIEW_LIKENESS and (self.is_known or not view.is_calm):
            return
        if len(self._views) == _MAX_VIEWS:  # the view that another stands in for best makes room
            likenesses = np.triu(self._embeddings @ self._embeddings.T, 1)
            del self._views[likenesses.max(axis=1).argmax()]
        self._views.append(view)
        self._embeddings = np.array([own.embedding for own in self._views])


class Identity:
    """Numbers each person, and gives one who comes back their number back.

    Nobody changes seats or glasses while their eyes are followed, so every view seen meanwhile is
    learnt. After a break, it is the same driver unless no view matches for some seconds.
    """

    def __init__(self) -> None:
        self._reader = PatchReader(FACE_READER, FACE_PATCH_SIZE, 1, EMBEDDING_SIZE)
        self._people = [_Person(0)]
        """The driver is the last."""
        self._doubted: list[_View] | None = None
        """The views since a break, until it is known whose they are."""
        self._last: _View | None = None
        self._place_px = complex(nan)
        self._looked_s, self._stranger_s, self._newest_id = -inf, 0.0, 0

    @property
    def track_id(self) -> int:
        """The driver's number."""
        return self._people[-1].track_id

    def _interrupt(self) -> None:
        """The face was lost, covered or cut to."""
        self._doubted = self._doubted or []

    def follow(
        self, frame: Frame, seen: FaceObservation, camera_roll: float = 0.0
    ) -> FaceObservation:
        """Take what a tracker saw in a frame, and give it back with the driver's number."""
        sights = (seen.sight_left, seen.sight_right)
        before_px, self._place_px = self._place_px, complex(seen.face_x_px, seen.face_y_px)
        is_in_place = abs(self._place_px - before_px) < _JUMP_EYE_WIDTHS * seen.eye_width_px
        if frame.after_break or not is_in_place or sights == (Sight.COVERED, Sight.COVERED):
            self._interrupt()
        # On a fixed grid, so that a tracker that starts late falls into step with one that did not.
        elif seen.time_s // _LOOK_EVERY_S != self._looked_s // _LOOK_EVERY_S:
            self._looked_s = seen.time_s
            self._see(self._view(frame.gray, seen, camera_roll))
        return seen._replace(track_id=self.track_id) if self.track_id else seen

    def _view(self, gray: Gray, seen: FaceObservation, camera_roll: float) -> _View:
        scale, angle = seen.eye_width_px / FACE_EYE_WIDTH_PX, radians(seen.roll_deg) + camera_roll
        to_frame = placement(seen.face_x_px, seen.face_y_px, scale, angle, FACE_PATCH_SIZE)
        embedding = np.array(self._reader.read(cut_patch(gray, to_frame, FACE_PATCH_SIZE))[0])
        is_open = (seen.aperture_left + seen.aperture_right) / 2 > _OPEN_APERTURE
        return _View(
            embedding / np.linalg.norm(embedding),
            complex(seen.yaw_deg, seen.pitch_deg),
            is_open and not seen.mouth_gap >= _CALM_MOUTH_GAP,
        )

    def _see(self, view: _View) -> None:
        driver, last, self._last = self._people[-1], self._last, view
        if last and _is_cut(last, view):
            self._interrupt()
        likeness = driver.likeness(view)
        if self._doubted is None or likeness >= _SAME_LIKENESS or not driver.is_known:
            self._accept(driver, [*(self._doubted or []), view])
            return
        self._doubted.append(view)
        if view.is_calm:
            high, low = _STRANGER_LIKENESSES[driver.has_shown(view.pose_deg)]
            self._stranger_s += _LOOK_EVERY_S * min(max((high - likeness) / (high - low), 0), 1)
        if self._stranger_s >= _CHANGED_AFTER_S:
            self._accept(self._whoever_showed(view), self._doubted[-3:])
        elif len(self._doubted) * _LOOK_EVERY_S > _LONGEST_DOUBT_S:
            self._accept(driver, self._doubted)

    def _whoever_showed(self, view: _View) -> _Person:
        known = max(self._people, key=lambda person: person.likeness(view))
        if known.likeness(view) >= _SAME_LIKENESS:
            return known
        self._newest_id += 1
        return _Person(self._newest_id)

    def _accept(self, driver: _Person, views: list[_View]) -> None:
        for view in views:
            driver.add(view)
        self._people = [*(own for own in self._people if own is not driver), driver][-_MAX_PEOPLE:]
        self._doubted, self._stranger_s = None, 0.0


def _is_cut(before: _View, after: _View) -> bool:
    """Whether a face has changed more from one look to the next than a turn or a yawn explains."""
    is_steady = abs(before.pose_deg - after.pose_deg) < _KNOWN_POSE_DEG
    limit = _CUT_LIKENESS[is_steady and before.is_calm and after.is_calm]
    return bool(before.embedding @ after.embedding < limit)
