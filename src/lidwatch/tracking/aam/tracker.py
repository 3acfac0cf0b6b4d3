"""The AAM tracker: each frame's fit starts from the last, and its residual says when it is lost."""

from math import inf

from lidwatch.mask import MaskFit
from lidwatch.observation import EYE_WIDTHS, FaceObservation, Sight, SignalSource
from lidwatch.sources.video import Frame
from lidwatch.tracking.aam.fitting import Fit, Fitter
from lidwatch.tracking.aam.measuring import FittedFace
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.search import FOUND_SHARE, SURE_SHARE, FaceSearch
from lidwatch.tracking.identity import Identity
from lidwatch.tracking.sight import is_dark
from lidwatch.tracking.strobe import StrobeFilter

_LOST_SHARE = 0.22
_SMALL_MOVE = 0.06  # in mask units: further, the finest resolution may have gone astray
_SUDDEN_DROP = 0.04
_FIT_EVERY_S = 0.09  # while the eyes keep still in the last fit
_DOUBT_EVERY_S, _RAREST_DOUBT_S = 1.0, 4.0


class AamTracker:
    """Needs nothing but its model."""

    def __init__(self, model: AamModel, model_name: str, seat: str = "auto") -> None:
        self.source = SignalSource("aam", model_name, EYE_WIDTHS)
        self.rig = model.shape.rig
        self.notes: list[str] = []
        self._model, self._fitter = model, Fitter(model.shape, model.levels)
        self._search = FaceSearch(model, self._fitter, seat)
        self._strobe, self._identity = StrobeFilter(), Identity()
        self._lost, self._found, self._sure = map(
            model.match_at, (_LOST_SHARE, FOUND_SHARE, SURE_SHARE)
        )
        self._face: FittedFace | None = None
        self._mask_fit: MaskFit | None = None
        self._doubted_s, self._doubt_every_s = -inf, _DOUBT_EVERY_S

    def observe(self, frame: Frame) -> FaceObservation:
        """Measure the next frame."""
        time_s, gray, identity, face = frame.time_s, frame.gray, self._identity, self._face
        self._mask_fit = None
        if frame.sight or self._strobe.is_off(frame):
            return FaceObservation.unseen(time_s, frame.sight or Sight.DARK, identity.track_id)
        is_fresh = face and not frame.after_break and time_s - face.time_s < _FIT_EVERY_S
        if not (face and is_fresh and face.follow(gray, time_s)):
            face = self._face = self._fit_anew(frame)
        if face is None:
            why = Sight.DARK if is_dark(gray) else Sight.NO_FACE
            return identity.follow(frame, FaceObservation.unseen(time_s, why))
        self._mask_fit = face.mask_fit
        return identity.follow(frame, face.observation)

    def mask_fit(self) -> MaskFit | None:
        """The mask on the frame just observed, if a face was found."""
        return self._mask_fit

    def _fit_anew(self, frame: Frame) -> FittedFace | None:
        if (fit := self._track(frame)) is None:
            return None
        pose = fit.face.pose
        self._search.follow(fit.face, frame.gray, frame.time_s)
        self._strobe.watch(pose.origin_px[0], pose.origin_px[1], 0.6 * pose.scale_px)
        return FittedFace(self._model, fit, frame.gray, frame.time_s, self._face)

    def _track(self, frame: Frame) -> Fit | None:
        gray, time_s = frame.gray, frame.time_s
        if self._face is None or frame.after_break:
            self._doubted_s, self._doubt_every_s = time_s, _DOUBT_EVERY_S
            return self._search.find(gray, time_s, frame.after_break)
        before = self._face.fit
        fit = self._fitter.refine(gray, before)
        if fit.moved > _SMALL_MOVE or fit.match < before.match - _SUDDEN_DROP:
            fit = _better(fit, self._fitter.fit(gray, before.face))
        has_slipped = fit.match < min(self._found, before.match - _SUDDEN_DROP)
        # A poor match may be an occlusion, or a mask that settled on the wrong features.
        if fit.match >= self._sure:
            self._doubt_every_s = _DOUBT_EVERY_S
        elif has_slipped or time_s - self._doubted_s >= self._doubt_every_s:
            self._doubted_s = time_s
            self._doubt_every_s = min(2 * self._doubt_every_s, _RAREST_DOUBT_S)
            fit = _better(fit, self._search.find(gray, time_s, at_once=has_slipped))
        return fit if fit.match >= self._lost else None


def _better(fit: Fit, other: Fit | None) -> Fit:
    return other if other and other.match > fit.match else fit
