"""The neural tracker: the mesh on key frames, and the eye reader on every frame."""

import hashlib
from dataclasses import replace
from math import hypot, log, nan

from lidwatch.mask import Action, MaskFit, MaskFitter, load_rig
from lidwatch.models import weights_folder
from lidwatch.observation import EYE_WIDTHS, FaceObservation, Sight, SignalSource
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame
from lidwatch.tracking.identity import Identity
from lidwatch.tracking.lamp import Lamp
from lidwatch.tracking.neural.correspondence import VERTEX_IDS
from lidwatch.tracking.neural.eyes import Eyes
from lidwatch.tracking.neural.key_frame import KeyFrame
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh
from lidwatch.tracking.neural.mouth import Mouth
from lidwatch.tracking.neural.readers import EYE_READER
from lidwatch.tracking.neural.search import DriverSearch
from lidwatch.tracking.seat import Region
from lidwatch.tracking.sight import is_dark

_KEY_FRAME_EVERY_S = 0.91
_MOVING_KEY_FRAME_EVERY_S, _BLIND_KEY_FRAME_EVERY_S = 0.19, 0.32
_MOVED_EYE_WIDTHS = 0.35
# Apertures, in eye widths.
_SURELY_SHUT, _SLIT, _OPEN = 0.01, 0.05, 0.11
_STEADY_CHANGE, _GAZE_CHANGE = 0.025, 0.08
_CALM_MOUTH_GAP = 0.2


class NeuralTracker:
    """Takes a key frame when the head or the gaze has moved, an eye is lost, or time has passed."""

    def __init__(self, settings: TrackingSettings) -> None:
        reader = settings.model or EYE_READER
        self._eyes = Eyes(reader)
        model = hashlib.sha256(reader.read_bytes()).hexdigest()[:12]
        self.source = SignalSource("neural", model, EYE_WIDTHS)
        self.rig = load_rig(settings.mask)
        weights = weights_folder()
        self._mesh, self._fitter = FaceMesh(weights), MaskFitter(self.rig, VERTEX_IDS)
        self._search = DriverSearch(weights, self._mesh, settings.seat)
        self._mouth = Mouth(self._mesh, self._fitter)
        self._lamp, self._identity = Lamp(), Identity()
        self._key: KeyFrame | None = None
        self._gaze_deg, self._gaze_aperture = (nan, nan), nan
        self._is_gaze_stale = False

    @property
    def is_settled(self) -> bool:
        """Whether the mask's shape has been learnt, after which only the last seconds matter."""
        return self._fitter.is_settled

    def observe(self, frame: Frame) -> FaceObservation:
        """Measure the next frame."""
        time_s, gray, eyes, key = frame.time_s, frame.gray, self._eyes, self._key
        if frame.sight or self._lamp.is_off(frame):
            return FaceObservation.unseen(
                time_s, frame.sight or Sight.DARK, self._identity.track_id
            )
        before = eyes.aperture
        if (
            key
            and not (frame.after_break or self._is_due(key, time_s))
            and eyes.read(gray, key)
            and self._mouth.follow(gray, key, time_s, eyes.shift_px)
        ):
            # Lids at rest at another height have followed the gaze, or have all but shut.
            self._is_gaze_stale = (
                abs(eyes.aperture - before) < _STEADY_CHANGE
                and eyes.aperture > _SURELY_SHUT
                and not abs(eyes.aperture - self._gaze_aperture) < _GAZE_CHANGE
            )
        elif not (key := self._take_key_frame(frame, before)):
            why = Sight.DARK if is_dark(gray) else Sight.NO_FACE
            return FaceObservation.unseen(time_s, why, self._identity.track_id)
        return self._observation(key, time_s)

    def mask_fit(self) -> MaskFit | None:
        """The mask on the frame just observed, if a face was found."""
        key, actions = self._key, self._mouth.actions.copy()
        if key is None:
            return None
        for eye, aperture in enumerate(self._eyes.apertures):
            if aperture == aperture:
                actions[eye] = 1 - aperture / key.resting_apertures[eye]
        return replace(key.fit, origin_px=key.fit.origin_px + self._eyes.shift_px, actions=actions)

    def _is_due(self, key: KeyFrame, time_s: float) -> bool:
        age_s = time_s - key.time_s
        if age_s < _MOVING_KEY_FRAME_EVERY_S:
            return False
        if (
            self._is_gaze_stale
            or hypot(*self._eyes.shift_px) > _MOVED_EYE_WIDTHS * key.eye_width_px
        ):
            return True
        if self._mouth.is_wide or Sight.SEEN not in self._eyes.sights:
            return age_s >= _BLIND_KEY_FRAME_EVERY_S
        # On a fixed grid, so that a tracker that starts late falls into step with one that did not.
        tick_s = time_s // _KEY_FRAME_EVERY_S * _KEY_FRAME_EVERY_S
        return tick_s - key.time_s >= _BLIND_KEY_FRAME_EVERY_S

    def _take_key_frame(self, frame: Frame, aperture_before: float) -> KeyFrame | None:
        gray, time_s, eyes, mesh = frame.gray, frame.time_s, self._eyes, self._locate(frame)
        if mesh is None:
            self._key = None
            self._identity.interrupt()
            return None
        key = self._key = KeyFrame(time_s, mesh, self._fitter)
        self._search.follow(key.region, gray, time_s)
        self._lamp.watch(key.region.x_px, key.region.y_px, key.region.side_px / 4)
        eyes.restart(key)
        eyes.read(gray, key)
        self._mouth.restart(gray, key)
        self._is_gaze_stale = False
        # In a blink the mesh takes the iris down with the lid, so the gaze before it stands.
        seen = [eye for eye, sight in enumerate(eyes.sights) if not sight]
        if not seen:
            self._gaze_deg, self._gaze_aperture = (nan, nan), nan
        elif (
            eyes.aperture > _SLIT and not abs(eyes.aperture - aperture_before) > 2 * _STEADY_CHANGE
        ):
            self._gaze_deg, self._gaze_aperture = key.gaze_deg(seen), eyes.aperture
        if frame.after_break or eyes.sights == [Sight.COVERED, Sight.COVERED]:
            self._identity.interrupt()
        is_calm = len(seen) == 2 and eyes.aperture > _OPEN and self._mouth.gap < _CALM_MOUTH_GAP
        if is_calm and self._identity.see(key.upper_face(gray), time_s, key.yaw_deg, key.pitch_deg):
            self._fitter.forget_person()
        return key

    def _locate(self, frame: Frame) -> Mesh | None:
        if self._key is None or frame.after_break:
            return self._search.find(
                frame.gray, frame.time_s, at_once=frame.after_break or self._lamp.has_come_on
            )
        (x_px, y_px, side_px, angle), (by_x, by_y) = self._key.region, self._eyes.shift_px
        expected = Region(x_px + by_x, y_px + by_y, side_px, angle)
        mesh = self._mesh.locate(frame.gray, expected)
        if mesh and not _is_framed(mesh.region, expected):
            mesh = self._mesh.settle(frame.gray, mesh.region)
        elif mesh and self._mouth.is_wide and mesh.lip_gap() < 0.7 * self._key.mesh.lip_gap():
            # The mouth has shut, or the mesh has lost the chin.
            mesh = self._mesh.settle_with_room_to_yawn(frame.gray, mesh.region)
        if mesh is None or not _is_framed(mesh.region, expected, slack=2):
            self._identity.interrupt()
        return mesh or self._search.find(frame.gray, frame.time_s, at_once=True)

    def _observation(self, key: KeyFrame, time_s: float) -> FaceObservation:
        eyes, mouth = self._eyes, self._mouth
        (right, left), ((right_x, right_y), (left_x, left_y)) = eyes.apertures, key.eye_centres
        return FaceObservation(
            time_s,
            eyes.sights[1],
            eyes.sights[0],
            mouth.sight,
            self._identity.track_id,
            left,
            right,
            mouth.gap,
            right * key.lid_gaps_per_aperture[0],
            left * key.lid_gaps_per_aperture[1],
            mouth.ratio,
            key.yaw_deg,
            key.pitch_deg,
            key.roll_deg,
            *self._gaze_deg,
            key.fit.actions[Action.BROW_LOWERER],
            mouth.stretch,
            (right_x + left_x) / 2 + eyes.shift_px[0],
            (right_y + left_y) / 2 + eyes.shift_px[1],
            key.eye_width_px,
            time_s - key.time_s,
        )


def _is_framed(face: Region, looked_at: Region, slack: float = 1) -> bool:
    """Whether the face lay well in the mesh's crop; if not, its points are rough."""
    off_px = hypot(face.x_px - looked_at.x_px, face.y_px - looked_at.y_px)
    growth = abs(log(face.side_px / looked_at.side_px))
    return off_px < 0.08 * slack * face.side_px and growth < 0.16 * slack
