"""The automatic pre-fit: the mask laid on the neural mesh."""

import threading
from dataclasses import replace
from functools import cached_property
from math import isfinite

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.mask import MaskFitter, Rig
from lidwatch.mask import equations as eq
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.models import weights_folder
from lidwatch.observation import Floats, Gray
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame
from lidwatch.studio.units import in_units, pose_of
from lidwatch.tracking.aam.search import region_of
from lidwatch.tracking.neural.correspondence import MESH_IDS, VERTEX_IDS
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh
from lidwatch.training.annotations import FrameAnnotation
from lidwatch.training.example import Example
from lidwatch.training.placing import MaskPlacer

_EYES = ((eq.RIGHT_LID_PAIRS[1], eq.RIGHT_EYE_CORNERS), (eq.LEFT_LID_PAIRS[1], eq.LEFT_EYE_CORNERS))


class Prefitter:
    """The same frame always gets the same mask."""

    def __init__(self, rig: Rig, settings: TrackingSettings) -> None:
        self._rig, self._placer, self._lock = rig, MaskPlacer(rig), threading.Lock()
        self._settings = TrackingSettings(mask=settings.mask, seat=settings.seat)

    def fit(self, time_s: float, gray: Gray) -> FrameAnnotation | None:
        """The mask on the driver's face, if one is found."""
        with self._lock:
            if isinstance(self._mesh, LidwatchError):
                raise LidwatchError(f"There is no pre-fit. {self._mesh}")
            tracker = make_tracker(self._settings)
            seen = tracker.observe(Frame(0.0, gray, after_break=True))
            if (found := tracker.mask_fit()) is None:
                return None
            region = region_of(pose_of(found))
            if (mesh := self._mesh.settle_with_room_to_yawn(gray, region)) is None:
                return None
        pose = pose_of(MaskFitter(self._rig, VERTEX_IDS).fit(mesh.points[MESH_IDS]))
        example = self._placer.example(gray, _vertices_px(mesh), pose)
        return self._with_lids(time_s, example, (seen.aperture_right, seen.aperture_left))

    @cached_property
    def _mesh(self) -> FaceMesh | LidwatchError:
        """A failure is kept too: offline, each try to fetch the weights would be a long wait."""
        try:
            return FaceMesh(weights_folder())
        except LidwatchError as error:
            return error

    def _with_lids(
        self, time_s: float, example: Example, apertures: tuple[float, float]
    ) -> FrameAnnotation:
        """The mesh never quite shuts an eye, so the lids go where the eye reader sees them."""
        rig, fit = self._rig, in_units(self._placer, example.pose, example.points_px)
        vertices, actions = rig.deform(fit.shape, fit.actions), fit.actions.copy()
        for eye, ((upper, lower), corners) in enumerate(_EYES):
            if isfinite(change := apertures[eye] - example.apertures[eye]):
                travel = rig.action_basis[eye, upper, 1] - rig.action_basis[eye, lower, 1]
                actions[eye] += change * eq.span(vertices, corners) / travel
        with_lids = replace(fit, actions=actions)
        moved_px = rig.project(with_lids) - rig.project(fit)
        return FrameAnnotation.of(time_s, with_lids, example.points_px + moved_px)


def _vertices_px(mesh: Mesh) -> Floats:
    vertices_px = np.full((VERTEX_COUNT, 2), np.nan)
    vertices_px[VERTEX_IDS] = mesh.points[MESH_IDS, :2]
    return vertices_px
