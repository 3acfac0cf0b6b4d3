"""From a fit of the whole face to the openings, the mask's units and Eq. 2–4."""

from dataclasses import replace
from math import isnan, nan

import cv2
import numpy as np

from lidwatch.mask import Action, angles_deg, lid_gaps, mouth_gap, mouth_ratio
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
_LIDS, _SIDES = (RIGHT_LID_PAIRS[1], LEFT_LID_PAIRS[1]), (1, -1)
_ROWS_TO_THE_EYES = 96  # of a view
_STEADY_MATCH, _STEADY_OPENING = 0.08, 0.08


class FittedFace:
    """What one fit settles, the mouth included. The eyes can be read again in later frames.

    Triples are the right eye's value, the left eye's and the mouth's.
    """

    def __init__(
        self, model: AamModel, fit: Fit, gray: Gray, time_s: float, before: "FittedFace | None"
    ) -> None:
        self._model, self._rig, self.fit, self.time_s = model, model.shape.rig, fit, time_s
        self._sights: list[Sight] = list(before._sights) if before else [Sight.NO_FACE] * 3
        pose, view = fit.face.pose, fit.view
        self._vertices = vertices = model.shape.vertices(fit.face.weights)
        points_px = pose.project(vertices)
        in_view_px, camera = view.locate(points_px), pose.camera() @ view.linear
        self._angles_deg = angles_deg(pose.rotation)
        self._eyes_px = points_px[EYE_CORNERS].sum(axis=1) / 2
        self._eye_widths = [span(vertices, corners) for corners in EYE_CORNERS.tolist()]
        self._eye_width_px = pose.scale_px * sum(self._eye_widths) / 2
        self._eye_places = {}
        for eye, side in enumerate(_SIDES):
            # Turning toward image right takes the person's left eye behind the nose.
            if not -_FAR_EYE_YAW_DEG < side * self._angles_deg[0] < _NEAR_EYE_YAW_DEG:
                self._sights[eye] = Sight.TURNED_AWAY
            elif self._eye_width_px < _MIN_EYE_WIDTH_PX:
                self._sights[eye] = Sight.TOO_SMALL
            else:
                self._eye_places[eye] = eye_place(in_view_px, camera, eye)

        self._lidless = self.mask_fit = model.shape.mask_fit(fit.face)
        self._mouth = mouth = model.mouth.read(view.picture, mouth_place(in_view_px, camera))
        self._judge(_MOUTH, mouth, _MOUTH_PROOF, gray, points_px[INNER_LIPS[1]])
        if not self._sights[_MOUTH]:
            gap, jaw = mouth.opening * span(vertices, MOUTH_CORNERS), Action.JAW_DROP
            self._lidless.actions[jaw] += self._rig.change_for_gap(vertices, jaw, INNER_LIPS, gap)
        self._eyes = self._read_eyes(view.picture)
        for eye, reading in self._eyes.items():
            proof = _OPEN_EYE_PROOF if reading.opening > _SHUT_APERTURE else _SHUT_EYE_PROOF
            self._judge(eye, reading, proof, gray, self._eyes_px[eye])
        self.observation = self._observe(self._eyes, time_s)
        """Of the last frame that was read, as is `mask_fit`."""

    def follow(self, gray: Gray, time_s: float) -> bool:
        """Read the eyes in a later frame. False if they have changed too much for this fit."""
        if not self._eyes or any(self._sights[eye] for eye in self._eyes):
            return False
        eyes = self._read_eyes(self.fit.view.cut(gray, _ROWS_TO_THE_EYES))
        is_steady = all(
            now.match > then.match - _STEADY_MATCH
            and abs(now.opening - then.opening) < _STEADY_OPENING
            for now, then in zip(eyes.values(), self._eyes.values(), strict=True)
        )
        if is_steady:
            self.observation = self._observe(eyes, time_s)
        return is_steady

    def _read_eyes(self, picture: Gray) -> dict[int, Reading]:
        return {eye: self._model.eye.read(picture, at) for eye, at in self._eye_places.items()}

    def _judge(self, part: int, reading: Reading, proof: float, gray: Gray, at_px: Floats) -> None:
        proof += _PROOF_AFTER_HIDDEN * (self._sights[part] == Sight.COVERED)
        is_visible = (
            not isnan(reading.opening)
            and reading.match >= _MIN_PART_MATCH
            and self.fit.part_matches[part] + reading.match / 2 >= proof
            and _CONTRASTS[0] < reading.contrast < _CONTRASTS[1]
        )
        view = self.fit.view
        patch = cv2.getRectSubPix(view.picture, _GLARE_PATCH, view.locate(at_px).tolist())
        self._sights[part] = sight_of(
            gray, at_px[0], at_px[1], np.asarray(patch, np.uint8), is_visible
        )

    def _observe(self, eyes: dict[int, Reading], time_s: float) -> FaceObservation:
        sights, actions = self._sights, self._lidless.actions.copy()
        apertures, gazes = [nan, nan], []
        for eye, reading in eyes.items():
            if not sights[eye]:
                apertures[eye], gap = reading.opening, reading.opening * self._eye_widths[eye]
                actions[eye] += self._rig.change_for_gap(self._vertices, eye, _LIDS[eye], gap)
                if not isnan(reading.traits[0]):
                    gazes.append((_SIDES[eye] * reading.traits[0], reading.traits[1]))
        self.mask_fit = replace(self._lidless, actions=actions)
        vertices = self._rig.deform(self.mask_fit.shape, actions)
        right_gap, left_gap = lid_gaps(vertices)
        (right_x, right_y), (left_x, left_y) = self._eyes_px.tolist()
        if_mouth = nan if sights[_MOUTH] else 1.0
        return FaceObservation(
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
            yaw_deg=self._angles_deg[0],
            pitch_deg=self._angles_deg[1],
            roll_deg=self._angles_deg[2],
            gaze_yaw_deg=(gazes[0][0] + gazes[-1][0]) / 2 if gazes else nan,
            gaze_pitch_deg=(gazes[0][1] + gazes[-1][1]) / 2 if gazes else nan,
            brow_lowering=actions[Action.BROW_LOWERER],
            lip_stretch=actions[Action.LIP_STRETCHER] * if_mouth,
            face_x_px=(right_x + left_x) / 2,
            face_y_px=(right_y + left_y) / 2,
            eye_width_px=self._eye_width_px,
            fit_age_s=time_s - self.time_s,
            grin_probability=self._mouth.traits[0] * if_mouth,
        )
