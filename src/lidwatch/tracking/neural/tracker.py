"""The neural tracker: the mesh on key frames, and the eye reader on every frame."""

from dataclasses import replace
from math import hypot, isnan, log, nan

import numpy as np

from lidwatch.mask import Action, MaskFit, MaskFitter, load_rig
from lidwatch.models import weights_folder
from lidwatch.models.bundled import EYE_READER, model_name
from lidwatch.observation import EYE_WIDTHS, EyeState, FaceObservation, Sight, SignalSource
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame
from lidwatch.tracking.identity import Identity
from lidwatch.tracking.neural.correspondence import VERTEX_IDS
from lidwatch.tracking.neural.eyes import Eyes
from lidwatch.tracking.neural.key_frame import KeyFrame
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh
from lidwatch.tracking.neural.mouth import Mouth
from lidwatch.tracking.neural.search import DriverSearch
from lidwatch.tracking.seat import Region
from lidwatch.tracking.sight import is_dark
from lidwatch.tracking.strobe import StrobeFilter

_KEY_FRAME_EVERY_S = 0.91
_MOVING_KEY_FRAME_EVERY_S, _BLIND_KEY_FRAME_EVERY_S = 0.19, 0.32
_STEADY_CHANGE, _GAZE_CHANGE = 0.025, 0.08  # of the aperture, in eye widths
_LOST_CHIN_GAP = 0.25  # a mesh that has the mouth this much narrower has been cut off at the chin


class NeuralTracker:
    """Takes a key frame when the head or the gaze has moved, an eye is lost, or time has passed."""

    def __init__(self, settings: TrackingSettings) -> None:
        reader = settings.model or EYE_READER
        self._eyes = Eyes(reader)
        self.source = SignalSource("neural", model_name(reader), EYE_WIDTHS)
        self.rig = load_rig(settings.mask)
        weights = weights_folder()
        self._mesh, self._fitter = FaceMesh(weights), MaskFitter(self.rig, VERTEX_IDS)
        self._search = DriverSearch(weights, self._mesh, settings.seat)
        self._mouth = Mouth(self.rig)
        self._strobe, self._identity = StrobeFilter(), Identity()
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
        track_id = self._identity.track_id
        if frame.sight or self._strobe.is_off(frame):
            return FaceObservation.unseen(time_s, frame.sight or Sight.DARK, track_id)
        before = eyes.aperture
        is_fresh = key and not (frame.after_break or self._is_due(key, time_s))
        if key and is_fresh and eyes.read(gray, key, time_s):
            # Lids at rest at another height have followed the gaze.
            self._is_gaze_stale = (
                abs(eyes.aperture - before) < _STEADY_CHANGE
                and eyes.shows_iris
                and not abs(eyes.aperture - self._gaze_aperture) < _GAZE_CHANGE
            )
        elif not (key := self._take_key_frame(frame, before)):
            why = Sight.DARK if is_dark(gray) else Sight.NO_FACE
            return self._identity.follow(frame, FaceObservation.unseen(time_s, why))
        self._mouth.read(gray, key, time_s, eyes.shift_px)
        seen = self._identity.follow(
            frame, self._observation(key, time_s), self._search.camera_roll
        )
        if seen.track_id != track_id:
            self._fitter.forget_person()
        return seen

    def mask_fit(self) -> MaskFit | None:
        """The mask on the frame just observed, if a face was found."""
        key, shift_px = self._key, self._eyes.shift_px
        if key is None:
            return None
        actions = key.fit.actions.copy()
        actions[Action.JAW_DROP] = self._mouth.jaw_drop
        for eye, aperture in enumerate(self._eyes.apertures):
            if not isnan(aperture):
                actions[eye] = 1 - aperture / key.resting_apertures[eye]
        origin_px = key.fit.origin_px + np.array([shift_px.real, shift_px.imag])
        return replace(key.fit, origin_px=origin_px, actions=actions)

    def _is_due(self, key: KeyFrame, time_s: float) -> bool:
        age_s = time_s - key.time_s
        if age_s < _MOVING_KEY_FRAME_EVERY_S:
            return False
        if self._is_gaze_stale or key.is_outrun(self._eyes.shift_px):
            return True
        if Sight.SEEN not in self._eyes.sights:
            return age_s >= _BLIND_KEY_FRAME_EVERY_S
        # On a fixed grid, so that a tracker that starts late falls into step with one that did not.
        tick_s = time_s // _KEY_FRAME_EVERY_S * _KEY_FRAME_EVERY_S
        return tick_s - key.time_s >= _BLIND_KEY_FRAME_EVERY_S

    def _take_key_frame(self, frame: Frame, aperture_before: float) -> KeyFrame | None:
        gray, time_s, eyes, mesh = frame.gray, frame.time_s, self._eyes, self._locate(frame)
        if mesh is None:
            self._key = None
            return None
        elected = self._search.survey(mesh, gray, time_s)
        key = self._key = KeyFrame(time_s, elected, self._fitter, self._search.camera_roll)
        self._strobe.watch(key.region.x_px, key.region.y_px, key.region.side_px / 4)
        eyes.restart(key)
        eyes.read(gray, key, time_s)
        self._mouth.restart(key)
        self._is_gaze_stale = False
        # In a blink the mesh takes the iris down with the lid, so the gaze before it stands.
        seen = [eye for eye, sight in enumerate(eyes.sights) if not sight]
        if not seen:
            self._gaze_deg, self._gaze_aperture = (nan, nan), nan
        elif eyes.shows_iris and not abs(eyes.aperture - aperture_before) > 2 * _STEADY_CHANGE:
            self._gaze_deg = key.gaze_deg(seen, eyes.probabilities[EyeState.LOWERED])
            self._gaze_aperture = eyes.aperture
        return key

    def _locate(self, frame: Frame) -> Mesh | None:
        if self._key is None or frame.after_break:
            return self._search.find(
                frame.gray, frame.time_s, at_once=frame.after_break or self._strobe.has_come_on
            )
        (x_px, y_px, side_px, angle), shift_px = self._key.region, self._eyes.shift_px
        expected = Region(x_px + shift_px.real, y_px + shift_px.imag, side_px, angle)
        mesh = self._mesh.locate(frame.gray, expected)
        if mesh and not _is_framed(mesh.region, expected):
            mesh = self._mesh.settle(frame.gray, mesh.region)
        elif mesh and self._mouth.gap - mesh.lip_gap() > _LOST_CHIN_GAP:
            mesh = self._mesh.settle_with_room_to_yawn(frame.gray, mesh.region)
        return mesh or self._search.find(frame.gray, frame.time_s, at_once=True)

    def _observation(self, key: KeyFrame, time_s: float) -> FaceObservation:
        eyes, mouth = self._eyes, self._mouth
        (right, left), ((right_x, right_y), (left_x, left_y)) = eyes.apertures, key.eye_centres
        _, shut, lowered, covered = eyes.probabilities
        yaw_deg, pitch_deg = key.turn_deg(eyes.shift_px)
        return FaceObservation(
            time_s,
            sight_left=eyes.sights[1],
            sight_right=eyes.sights[0],
            sight_mouth=mouth.sight,
            aperture_left=left,
            aperture_right=right,
            mouth_gap=mouth.gap,
            lid_gap_right=right * key.lid_gaps_per_aperture[0],
            lid_gap_left=left * key.lid_gaps_per_aperture[1],
            mouth_ratio=mouth.ratio,
            yaw_deg=key.yaw_deg + yaw_deg,
            pitch_deg=key.pitch_deg + pitch_deg,
            roll_deg=key.roll_deg + eyes.tilt_deg,
            gaze_yaw_deg=self._gaze_deg[0],
            gaze_pitch_deg=self._gaze_deg[1],
            brow_lowering=key.fit.actions[Action.BROW_LOWERER],
            lip_stretch=mouth.stretch,
            face_x_px=(right_x + left_x) / 2 + eyes.shift_px.real,
            face_y_px=(right_y + left_y) / 2 + eyes.shift_px.imag,
            eye_width_px=key.eye_width_px,
            fit_age_s=time_s - key.time_s,
            shut_probability=shut,
            lowered_probability=lowered,
            covered_probability=covered,
            grin_probability=mouth.grin,
            faces=self._search.seat.faces,
        )


def _is_framed(face: Region, looked_at: Region) -> bool:
    """Whether the face lay well in the mesh's crop; if not, its points are rough."""
    off_px = hypot(face.x_px - looked_at.x_px, face.y_px - looked_at.y_px)
    growth = abs(log(face.side_px / looked_at.side_px))
    return off_px < 0.08 * face.side_px and growth < 0.16
