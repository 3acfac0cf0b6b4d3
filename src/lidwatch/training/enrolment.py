"""Learning a face from a video unaided: the neural tracker labels a few varied frames."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from math import isfinite, nan
from typing import Any

import cv2
import numpy as np

from lidwatch.mask import MaskFitter, Rig
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.models import weights_folder
from lidwatch.observation import FaceObservation, Gray, Sight, stack
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame, Video
from lidwatch.tracking.aam.search import habit_of, region_of
from lidwatch.tracking.aam.shape import Pose
from lidwatch.tracking.neural.correspondence import MESH_IDS, VERTEX_IDS
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh
from lidwatch.tracking.neural.tracker import NeuralTracker
from lidwatch.training.example import Example
from lidwatch.training.placing import MaskPlacer
from lidwatch.training.variety import varied_frames

_FIRST_SHARE, _STRETCH_S = 0.25, 2.5
_FRAMES_PER_EXAMPLE, _MIN_EXAMPLES, _MAX_EXAMPLES = 10, 40, 120
_FACE_FRAMES = 300  # to find, where the sampled stretches showed nobody
_REACH_UNITS = 2.0  # of the picture that is kept around the mask's origin
_MAX_PX_PER_UNIT, _MAX_KEPT_BYTES = 140, 60_000_000
_SURELY_VISIBLE = 0.02
_COVERED_EYES: dict[str, Any] = {
    "sight_left": Sight.COVERED,
    "sight_right": Sight.COVERED,
    "aperture_left": nan,
    "aperture_right": nan,
}
_MISSED_GAP = 0.25  # in mouth widths


def label_video(
    video: Video, settings: TrackingSettings, rig: Rig, watch_s: float
) -> list[Example]:
    """Examples from about `watch_s` of the video, spread over its length, if it shows a face."""
    tracker = NeuralTracker(settings.model_copy(update={"model": None}))
    shortlist = _Shortlist()
    for frame in _sampled_frames(video, watch_s):
        shortlist.watch(frame, tracker)
    if not shortlist.faces and video.facts.stated_length_s > watch_s:
        for frame in video.frames():
            shortlist.watch(frame, tracker)
            if shortlist.faces >= _FACE_FRAMES:
                break
    count = min(max(shortlist.faces // _FRAMES_PER_EXAMPLE, _MIN_EXAMPLES), _MAX_EXAMPLES)
    labeller = _Labeller(rig)
    return [own for sighting in shortlist.best(count) if (own := labeller.label(sighting))]


def _sampled_frames(video: Video, watch_s: float) -> Iterator[Frame]:
    start_s, last_s = video.facts.start_s, video.facts.stated_end_s
    if last_s is None or last_s - start_s <= watch_s:
        yield from video.frames(start_s, start_s + 1.5 * watch_s)
        return
    first_s = _FIRST_SHARE * watch_s
    yield from video.frames(start_s, start_s + first_s)
    count = int((watch_s - first_s) / _STRETCH_S)
    edges_s = np.linspace(start_s + first_s, last_s, count + 1).tolist()
    # The last stretch stays at the very end, where a driver is sleepiest.
    cheap_s = [own for own in video.cheap_starts_s() if own < edges_s[-2]]
    for free_s, end_s in pairwise(edges_s):
        latest_s = end_s - _STRETCH_S
        from_s = max((own for own in cheap_s if free_s <= own <= latest_s), default=latest_s)
        frames = video.frames(from_s, from_s + _STRETCH_S)
        yield from (replace(frame, after_break=True) for frame in islice(frames, 1))
        yield from frames


class _Sighting:
    """A tracked frame, cut down to the head at no more pixels than the mesh can use."""

    def __init__(self, frame: Frame, observation: FaceObservation, pose: Pose) -> None:
        self.observation, self.habit = observation, habit_of(pose, frame.gray.shape[1])
        reach_px = _REACH_UNITS * pose.scale_px
        corners_px = np.maximum(pose.origin_px + np.array([[-reach_px], [reach_px]]), 0).astype(int)
        (left, top), (right, bottom) = corners_px
        self.head, shrink = frame.gray[top:bottom, left:right], 1
        while pose.scale_px / shrink > _MAX_PX_PER_UNIT and self.head.size:
            self.head, shrink = np.asarray(cv2.pyrDown(self.head), np.uint8), 2 * shrink
        self.head = self.head.copy()
        self.pose = Pose(
            pose.rotation, pose.scale_px / shrink, (pose.origin_px - corners_px[0]) / shrink
        )


class _Shortlist:
    """Keeps the most varied frames so far, so that a video is decoded once and memory is flat."""

    def __init__(self) -> None:
        self._kept: list[_Sighting] = []
        self._bytes = self.faces = 0

    def watch(self, frame: Frame, tracker: NeuralTracker) -> None:
        observation = tracker.observe(frame)
        if not isfinite(observation.yaw_deg) or not (fit := tracker.mask_fit()):
            return
        if observation.covered_probability > _SURELY_VISIBLE:  # a lens must not be learnt as an eye
            observation = observation._replace(**_COVERED_EYES)
        sighting = _Sighting(frame, observation, Pose(fit.rotation, fit.scale_px, fit.origin_px))
        if not sighting.head.size:
            return
        self._kept.append(sighting)
        self._bytes += sighting.head.nbytes
        self.faces += 1
        if self._bytes > _MAX_KEPT_BYTES and len(self._kept) >= 2 * _MAX_EXAMPLES:
            self._kept = sorted(self.best(_MAX_EXAMPLES), key=lambda own: own.observation.time_s)
            self._bytes = sum(own.head.nbytes for own in self._kept)

    def best(self, count: int) -> list[_Sighting]:
        rows = varied_frames(stack([own.observation for own in self._kept]), count)
        return [self._kept[row] for row in rows]


class _Labeller:
    """The tracker's mask is up to a second old, so each chosen frame gets its own mesh."""

    def __init__(self, rig: Rig) -> None:
        self._mesh, self._placer = FaceMesh(weights_folder()), MaskPlacer(rig)
        self._fitter = MaskFitter(rig, VERTEX_IDS)

    def label(self, sighting: _Sighting) -> Example | None:
        seen = sighting.observation
        region = region_of(sighting.pose)
        mesh = self._mesh.settle_with_room_to_yawn(sighting.head, region)
        if mesh is None:
            return None
        example = self._example(sighting.head, mesh)
        if abs(example.mouth_gap - seen.mouth_gap) > _MISSED_GAP:
            return None  # the mesh has lost the lips, so its points would teach a wrong shape
        return replace(
            example.cut_out(),
            apertures=(seen.aperture_right, seen.aperture_left),
            mouth_gap=seen.mouth_gap,
            gaze_deg=(seen.gaze_yaw_deg, seen.gaze_pitch_deg),
            grin_probability=seen.grin_probability,
            habit=sighting.habit,
        )

    def _example(self, gray: Gray, mesh: Mesh) -> Example:
        fit, points_px = self._fitter.fit(mesh.points[MESH_IDS]), np.full((VERTEX_COUNT, 2), np.nan)
        points_px[VERTEX_IDS] = mesh.points[MESH_IDS, :2]
        return self._placer.example(
            gray, points_px, Pose(fit.rotation, fit.scale_px, fit.origin_px)
        )
