"""The AAM tracker: each frame's fit starts from the last, and its residual says when it is lost."""

from math import inf

from lidwatch.mask import MaskFit
from lidwatch.observation import EYE_WIDTHS, FaceObservation, Sight, SignalSource
from lidwatch.sources.video import Frame
from lidwatch.tracking.aam.fitting import Fit, Fitter
from lidwatch.tracking.aam.measuring import Measurer
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.search import FOUND_SHARE, SURE_SHARE, FaceSearch
from lidwatch.tracking.identity import Identity
from lidwatch.tracking.sight import is_dark
from lidwatch.tracking.strobe import StrobeFilter

_LOST_SHARE = 0.22
_SMALL_MOVE = 0.06  # in mask units: further, the finest resolution may have gone astray
_SUDDEN_DROP = 0.04
_DOUBT_EVERY_S = 1.0


class AamTracker:
    """Needs nothing but its model."""

    def __init__(self, model: AamModel, model_name: str, seat: str = "auto") -> None:
        self.source = SignalSource("aam", model_name, EYE_WIDTHS)
        self.rig = model.shape.rig
        self.notes: list[str] = []
        self._shape, self._fitter = model.shape, Fitter(model.shape, model.levels)
        self._search, self._measurer = FaceSearch(model, self._fitter, seat), Measurer(model)
        self._strobe, self._identity = StrobeFilter(), Identity()
        self._lost, self._found, self._sure = map(
            model.match_at, (_LOST_SHARE, FOUND_SHARE, SURE_SHARE)
        )
        self._fit: Fit | None = None
        self._mask_fit: MaskFit | None = None
        self._doubted_s = -inf

    def observe(self, frame: Frame) -> FaceObservation:
        """Measure the next frame."""
        time_s, gray, identity = frame.time_s, frame.gray, self._identity
        self._mask_fit = None
        if frame.sight or self._strobe.is_off(frame):
            return FaceObservation.unseen(time_s, frame.sight or Sight.DARK, identity.track_id)
        fit = self._fit = self._track(frame)
        if fit is None:
            why = Sight.DARK if is_dark(gray) else Sight.NO_FACE
            return identity.follow(frame, FaceObservation.unseen(time_s, why))
        pose = fit.face.pose
        self._search.follow(fit.face, gray, time_s)
        self._strobe.watch(pose.origin_px[0], pose.origin_px[1], 0.6 * pose.scale_px)
        seen, self._mask_fit = self._measurer.measure(fit, gray, time_s)
        return identity.follow(frame, seen)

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


def _better(fit: Fit, other: Fit | None) -> Fit:
    return other if other and other.match > fit.match else fit
