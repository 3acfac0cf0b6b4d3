"""From a fit of the whole face to the openings, the mask's units and Eq. 2–4."""

from math import isnan, nan

import cv2
import numpy as np

from lidwatch.mask import Action, MaskFit, angles_deg, lid_gaps, mouth_gap, mouth_ratio
from lidwatch.mask.equations import INNER_LIPS, LEFT_LID_PAIRS, MOUTH_CORNERS, RIGHT_LID_PAIRS, span
from lidwatch.observation import FaceObservation, Floats, Gray, Sight
from lidwatch.tracking.aam.fitting import Fit
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.parts import Reading, eye_place, mouth_place
from lidwatch.tracking.aam.shape import EYE_CORNERS
from lidwatch.tracking.sight import sight_of

# A finger can pass for a shut eye, but not for the brow and the cheek around one. So a part is
# believed by its surroundings' match plus half of its own, and a shut eye must prove the most.
_OPEN_EYE_PROOF, _SHUT_EYE_PROOF, _MOUTH_PROOF = 0.98, 1.06, 0.85
_PROOF_AFTER_HIDDEN = 0.06
_SHUT_APERTURE = 0.12
_MIN_PART_MATCH = 0.55
_CONTRASTS = (0.15, 2.5)
_FAR_EYE_YAW_DEG, _NEAR_EYE_YAW_DEG = 30.0, 70.0  # a foreshortened eye is easily misplaced
_MIN_EYE_WIDTH_PX = 6.0
_MOUTH = 2
_GLARE_PATCH = (40, 32)


class Measurer:
    """Triples are the right eye's value, the left eye's and the mouth's."""

    def __init__(self, model: AamModel) -> None:
        self._model, self._rig = model, model.shape.rig
        self._sights = [Sight.NO_FACE] * 3

    def measure(self, fit: Fit, gray: Gray, time_s: float) -> tuple[FaceObservation, MaskFit]:
        """The frame's observation, and the mask with its lids and jaw set."""
        model, pose, view = self._model, fit.face.pose, fit.view
        mask_fit, vertices = model.shape.mask_fit(fit.face), model.shape.vertices(fit.face.weights)
        points_px = pose.project(vertices)
        in_view_px, camera = view.locate(points_px), pose.camera() @ view.linear
        yaw_deg, pitch_deg, roll_deg = angles_deg(pose.rotation)
        eyes_px = points_px[EYE_CORNERS].mean(axis=1)
        eye_widths = [span(vertices, corners) for corners in EYE_CORNERS.tolist()]
        eye_width_px = pose.scale_px * (eye_widths[0] + eye_widths[1]) / 2

        sights, apertures, gazes = self._sights, [nan, nan], []
        for eye, (side, lids) in enumerate(((1, RIGHT_LID_PAIRS[1]), (-1, LEFT_LID_PAIRS[1]))):
            # Turning toward image right takes the person's left eye behind the nose.
            is_turned_away = not -_FAR_EYE_YAW_DEG < side * yaw_deg < _NEAR_EYE_YAW_DEG
            if is_turned_away or eye_width_px < _MIN_EYE_WIDTH_PX:
                sights[eye] = Sight.TURNED_AWAY if is_turned_away else Sight.TOO_SMALL
                continue
            reading = model.eye.read(view.picture, eye_place(in_view_px, camera, eye))
            proof = _OPEN_EYE_PROOF if reading.opening > _SHUT_APERTURE else _SHUT_EYE_PROOF
            is_visible = self._is_visible(eye, reading, fit, proof)
            sights[eye] = _sight(gray, fit, eyes_px[eye], is_visible)
            if not sights[eye]:
                apertures[eye] = reading.opening
                gap = reading.opening * eye_widths[eye]
                mask_fit.actions[eye] += self._rig.change_for_gap(vertices, eye, lids, gap)
                if not isnan(reading.traits[0]):
                    gazes.append((side * reading.traits[0], reading.traits[1]))

        mouth = model.mouth.read(view.picture, mouth_place(in_view_px, camera))
        is_visible = self._is_visible(_MOUTH, mouth, fit, _MOUTH_PROOF)
        sights[_MOUTH] = _sight(gray, fit, points_px[INNER_LIPS[1]], is_visible)
        if not sights[_MOUTH]:
            gap = mouth.opening * span(vertices, MOUTH_CORNERS)
            jaw = Action.JAW_DROP
            mask_fit.actions[jaw] += self._rig.change_for_gap(vertices, jaw, INNER_LIPS, gap)

        vertices = self._rig.deform(mask_fit.shape, mask_fit.actions)
        right_gap, left_gap = lid_gaps(vertices)
        if_mouth = nan if sights[_MOUTH] else 1.0
        observation = FaceObservation(
            time_s,
            sight_left=sights[1],
            sight_right=sights[0],
            sight_mouth=sights[_MOUTH],
            aperture_left=apertures[1],
            aperture_right=apertures[0],
            mouth_gap=mouth_gap(vertices) * if_mouth,
            lid_gap_right=nan if sights[0] else right_gap,
            lid_gap_left=nan if sights[1] else left_gap,
            mouth_ratio=mouth_ratio(vertices) * if_mouth,
            yaw_deg=yaw_deg,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            gaze_yaw_deg=(gazes[0][0] + gazes[-1][0]) / 2 if gazes else nan,
            gaze_pitch_deg=(gazes[0][1] + gazes[-1][1]) / 2 if gazes else nan,
            brow_lowering=mask_fit.actions[Action.BROW_LOWERER],
            lip_stretch=mask_fit.actions[Action.LIP_STRETCHER] * if_mouth,
            face_x_px=(eyes_px[0][0] + eyes_px[1][0]) / 2,
            face_y_px=(eyes_px[0][1] + eyes_px[1][1]) / 2,
            eye_width_px=eye_width_px,
            fit_age_s=0.0,
            grin_probability=mouth.traits[0] * if_mouth,
        )
        return observation, mask_fit

    def _is_visible(self, part: int, reading: Reading, fit: Fit, proof: float) -> bool:
        proof += _PROOF_AFTER_HIDDEN * (self._sights[part] == Sight.COVERED)
        return (
            not isnan(reading.opening)
            and reading.match >= _MIN_PART_MATCH
            and fit.part_matches[part] + reading.match / 2 >= proof
            and _CONTRASTS[0] < reading.contrast < _CONTRASTS[1]
        )


def _sight(gray: Gray, fit: Fit, at_px: Floats, is_visible: bool) -> Sight:
    patch = cv2.getRectSubPix(fit.view.picture, _GLARE_PATCH, fit.view.locate(at_px).tolist())
    return sight_of(gray, at_px[0], at_px[1], np.asarray(patch, np.uint8), is_visible)
