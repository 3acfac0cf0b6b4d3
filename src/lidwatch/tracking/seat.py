"""Which of the faces in view is the driver's."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.observation import Gray

_SAME_SEAT = 0.75  # of a region's side, which is about one and a half heads
_VACANT_S = 10.0  # then a face elsewhere, unless a passenger's, means that the camera was moved
_MAX_OTHERS = 8
_CLEARLY_LARGER = 1.25
_SURVEY_EVERY_S, _FIRST_SURVEYS_EVERY_S, _KEEN_SURVEY_EVERY_S = 10.0, 2.0, 1.0
_LONGEST_CONTEST_S = 30.0
_LONGEST_STEP_S = 1.0
_PART_OF_PICTURE = {
    "left": (0, 0.5),
    "centre": (0.25, 0.75),
    "right": (0.5, 1),
    "auto": (-inf, inf),
}


class Region(NamedTuple):
    """A square around a face, turned clockwise by `angle` radians."""

    x_px: float
    y_px: float
    side_px: float
    angle: float = 0.0


@dataclass(eq=False)
class _Occupant:
    """A place in the picture where a face has been seen."""

    region: Region
    since_s: float = inf
    """From when it has been there at every survey."""
    followed_s: float = 0.0
    """How long it has been taken for the driver's."""


class Seat:
    """Elects the driver: the largest face, whose claim then grows with the time it is followed."""

    def __init__(self, side: str) -> None:
        self._part = _PART_OF_PICTURE[side]
        self._driver: _Occupant | None = None
        self._others: list[_Occupant] = []
        self._seen_s = self._surveyed_s = -inf
        self._scene: Gray | None = None
        self._is_contested = False
        self.faces = 1
        """How many were in view at the last survey."""

    @property
    def driver(self) -> Region | None:
        """Where the driver was last seen."""
        return self._driver.region if self._driver else None

    def occupy(self, face: Region, gray: Gray, time_s: float) -> None:
        """Note where the driver is."""
        if self._driver and (other := self._other_at(face)):
            self._others[self._others.index(other)], self._driver = self._driver, other
        driver = self._driver = self._driver or _Occupant(face)
        driver.region, driver.since_s = face, inf
        driver.followed_s += min(time_s - self._seen_s, _LONGEST_STEP_S)
        self._seen_s, self._scene = time_s, gray

    def is_survey_due(self, time_s: float) -> bool:
        """Whether to look for other faces. The times are fixed, wherever a tracker started."""
        is_new = self._driver is None or self._driver.followed_s < _SURVEY_EVERY_S
        every_s = _FIRST_SURVEYS_EVERY_S if is_new else _SURVEY_EVERY_S
        every_s = _KEEN_SURVEY_EVERY_S if self._is_contested else every_s
        return time_s // every_s != self._surveyed_s // every_s

    def others(self, faces: Sequence[Region]) -> list[Region]:
        """Those of `faces` that are not the driver's."""
        return [face for face in faces if not (self.driver and _is_near(face, self.driver, 0.4))]

    def note_others(self, faces: Sequence[Region], time_s: float) -> Region | None:
        """Take a survey's faces. Gives the one that should take the driver's place, if any."""
        present = []
        for face in self.others(faces):
            other = self._other_at(face) or _Occupant(face)
            other.region, other.since_s = face, min(other.since_s, time_s)
            present.append(other)
        absent = [other for other in self._others if other not in present]
        for other in absent:
            other.since_s = inf
        self._others = [*absent, *present][-_MAX_OTHERS:]
        self._surveyed_s, self.faces = time_s, 1 + len(present)
        rivals = [other for other in present if self._has_better_claim(other)]
        self._is_contested = bool(rivals)
        assert self._driver
        # A passenger who leans toward the camera for a moment must not take an old driver's place.
        wait_s = min(max(self._driver.followed_s / 4, _KEEN_SURVEY_EVERY_S / 2), _LONGEST_CONTEST_S)
        for rival in rivals:
            if time_s - rival.since_s >= wait_s:
                return rival.region
        return None

    def candidates(self, faces: Sequence[Region], gray: Gray, time_s: float) -> list[Region]:
        """Those of `faces` that may be the lost driver, the likeliest first."""
        if self._scene is not None and self._scene.shape != gray.shape:
            self._driver, self._others, self._scene = None, [], None
        allowed = [face for face in faces if self._is_in_part(face, gray)]
        allowed.sort(key=lambda face: -face.side_px)
        driver, vacant_s = self._driver, time_s - self._seen_s
        if driver is None or not allowed:
            return allowed
        # Whoever has been gone for longer than they were there was not the driver.
        if vacant_s <= max(driver.followed_s, _VACANT_S):
            allowed = [face for face in allowed if not self._other_at(face)]
        seated = [face for face in allowed if _is_near(face, driver.region, _SAME_SEAT)]
        is_new_view = vacant_s > _VACANT_S or not _is_same_scene(self._scene, gray)
        return seated or (allowed if is_new_view else [])

    def _is_in_part(self, face: Region, gray: Gray) -> bool:
        return bool(self._part[0] <= face.x_px / gray.shape[1] <= self._part[1])

    def _has_better_claim(self, other: _Occupant) -> bool:
        driver = self._driver
        assert driver
        assert self._scene is not None
        size = other.region.side_px / driver.region.side_px
        was_driver = other.followed_s > driver.followed_s
        return self._is_in_part(other.region, self._scene) and size > (
            1 / _CLEARLY_LARGER if was_driver else _CLEARLY_LARGER
        )

    def _other_at(self, face: Region) -> _Occupant | None:
        """Whose place `face` is in, unless it is the driver's."""
        to_driver_px = _distance_px(face, self.driver) if self.driver else inf
        for other in self._others:
            is_nearer = _distance_px(face, other.region) < to_driver_px
            if is_nearer and _is_near(face, other.region, _SAME_SEAT):
                return other
        return None


def _distance_px(first: Region, second: Region) -> float:
    return hypot(first.x_px - second.x_px, first.y_px - second.y_px)


def _is_near(face: Region, place: Region, sides: float) -> bool:
    return (
        _distance_px(face, place) < sides * place.side_px and 0.5 < face.side_px / place.side_px < 2
    )


def _is_same_scene(before: Gray | None, now: Gray) -> bool:
    if before is None:
        return False
    first, second = (
        cv2.resize(gray[::4, ::4], (24, 18), interpolation=cv2.INTER_AREA) for gray in (before, now)
    )
    # A driver who leaves changes their own part of the picture; a new view changes most of it.
    return bool(np.mean(cv2.absdiff(first, second) < 12) > 0.45)
