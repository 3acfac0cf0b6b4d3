"""The AAM tracker: each frame's fit starts from the last, and its residual says when it is lost."""

from math import inf

import cv2
import numpy as np

from lidwatch.mask import MaskFit
from lidwatch.observation import EYE_WIDTHS, FaceObservation, Gray, Sight, SignalSource
from lidwatch.sources.video import Frame
from lidwatch.tracking.aam.fitting import Fit, Fitter
from lidwatch.tracking.aam.measuring import Measurer
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.search import FOUND_SHARE, SURE_SHARE, FaceSearch
from lidwatch.tracking.aam.shape import EYE_CORNERS
from lidwatch.tracking.aam.view import SAMPLE_LINEARLY
from lidwatch.tracking.identity import LOOK_ANCHORS, LOOK_SIZE, Identity
from lidwatch.tracking.lamp import Lamp
from lidwatch.tracking.sight import is_dark

_LOST_SHARE = 0.22
_SMALL_MOVE = 0.06  # in mask units: further, the finest resolution may have gone astray
_SUDDEN_DROP = 0.04
_DOUBT_EVERY_S = 1.0
_LOOK_EVERY_S = 0.5
_OPEN_APERTURE, _CALM_MOUTH_GAP = 0.15, 0.2
_NOSE_WINGS = (59, 26)


class AamTracker:
    """Needs nothing but its model."""

    def __init__(self, model: AamModel, model_name: str, seat: str = "auto") -> None:
        self.source = SignalSource("aam", model_name, EYE_WIDTHS)
        self.rig = model.shape.rig
        self.notes: list[str] = []
        self._shape, self._fitter = model.shape, Fitter(model.shape, model.levels)
        self._search, self._measurer = FaceSearch(model, self._fitter, seat), Measurer(model)
        self._lamp, self._identity = Lamp(), Identity()
        self._lost, self._found, self._sure = map(
            model.match_at, (_LOST_SHARE, FOUND_SHARE, SURE_SHARE)
        )
        self._fit: Fit | None = None
        self._mask_fit: MaskFit | None = None
        self._doubted_s = self._looked_s = -inf

    def observe(self, frame: Frame) -> FaceObservation:
        """Measure the next frame."""
        time_s, gray, identity = frame.time_s, frame.gray, self._identity
        self._mask_fit = None
        if frame.sight or self._lamp.is_off(frame):
            return FaceObservation.unseen(time_s, frame.sight or Sight.DARK, identity.track_id)
        fit = self._fit = self._track(frame)
        if fit is None:
            identity.interrupt()
            why = Sight.DARK if is_dark(gray) else Sight.NO_FACE
            return FaceObservation.unseen(time_s, why, identity.track_id)
        pose = fit.face.pose
        self._search.follow(fit.face, gray, time_s)
        self._lamp.watch(pose.origin_px[0], pose.origin_px[1], 0.6 * pose.scale_px)
        seen, self._mask_fit = self._measurer.measure(fit, gray, time_s)
        if frame.after_break or (seen.sight_left and seen.sight_right):
            identity.interrupt()
        if time_s - self._looked_s >= _LOOK_EVERY_S and _is_calm(seen):
            self._looked_s = time_s
            identity.see(self._upper_face(fit), time_s, seen.yaw_deg, seen.pitch_deg)
        return seen._replace(track_id=identity.track_id)

    def mask_fit(self) -> MaskFit | None:
        """The mask on the frame just observed, if a face was found."""
        return self._mask_fit

    def _track(self, frame: Frame) -> Fit | None:
        gray, time_s, before = frame.gray, frame.time_s, self._fit
        if before is None or frame.after_break:
            self._doubted_s = time_s
            return self._search.find(gray, time_s, frame.after_break)
        fit = self._fitter.refine(gray, before)
        if fit.moved > _SMALL_MOVE or fit.match < before.match - _SUDDEN_DROP:
            fit = _better(fit, self._fitter.fit(gray, before.face))
        has_slipped = fit.match < min(self._found, before.match - _SUDDEN_DROP)
        # A poor match may be an occlusion, or a mask that settled on the wrong features.
        if has_slipped or (fit.match < self._sure and time_s - self._doubted_s >= _DOUBT_EVERY_S):
            self._doubted_s = time_s
            fit = _better(fit, self._search.find(gray, time_s, at_once=has_slipped))
        return fit if fit.match >= self._lost else None

    def _upper_face(self, fit: Fit) -> Gray:
        points_px = fit.view.locate(self._shape.points_px(fit.face))
        anchors = points_px[[*EYE_CORNERS, _NOSE_WINGS]].mean(axis=1).astype(np.float32)
        to_view = cv2.getAffineTransform(LOOK_ANCHORS, anchors)
        smooth = cv2.GaussianBlur(fit.view.picture, (3, 3), 0)
        return np.asarray(
            cv2.warpAffine(smooth, to_view, LOOK_SIZE, None, SAMPLE_LINEARLY), np.uint8
        )


def _better(fit: Fit, other: Fit | None) -> Fit:
    return other if other and other.match > fit.match else fit


def _is_calm(seen: FaceObservation) -> bool:
    aperture = (seen.aperture_left + seen.aperture_right) / 2
    return aperture > _OPEN_APERTURE and not seen.mouth_gap >= _CALM_MOUTH_GAP
