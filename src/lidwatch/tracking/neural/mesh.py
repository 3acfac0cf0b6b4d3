"""MediaPipe's attention mesh: 468 points, with lids, irises and lips refined by their own heads."""

from cmath import rect
from dataclasses import dataclass
from math import atan2, cos, dist, hypot, log2, sin
from pathlib import Path

import cv2
import numpy as np

from lidwatch.observation import Floats, Gray
from lidwatch.tracking.neural.detector import FaceDetector
from lidwatch.tracking.neural.network import (
    SAMPLE_LINEARLY,
    Network,
    Tensor,
    as_input,
    cut_patch,
    placement,
)
from lidwatch.tracking.seat import Region

# The mesh points that each head refines, in the order of its output.
# fmt: off
LIPS = np.array([
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407])
EYE_RIGHT = np.array([
    33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173, 130, 25, 110, 24,
    23, 22, 26, 112, 243, 247, 30, 29, 27, 28, 56, 190, 226, 31, 228, 229, 230, 231, 232, 233, 244,
    113, 225, 224, 223, 222, 221, 189, 35, 124, 46, 53, 52, 65, 143, 111, 117, 118, 119, 120, 121,
    128, 245, 156, 70, 63, 105, 66, 107, 55, 193])
EYE_LEFT = np.array([
    263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398, 359, 255, 339,
    254, 253, 252, 256, 341, 463, 467, 260, 259, 257, 258, 286, 414, 446, 261, 448, 449, 450, 451,
    452, 453, 464, 342, 445, 444, 443, 442, 441, 413, 265, 353, 276, 283, 282, 295, 372, 340, 346,
    347, 348, 349, 350, 357, 465, 383, 300, 293, 334, 296, 336, 285, 417])
# fmt: on
IRIS_RIGHT, IRIS_LEFT = 468, 469
"""The iris centres, which follow the mesh's points."""
EYE_CORNERS = np.array([[33, 133], [362, 263]])
"""The right eye's and the left eye's, each from image left to image right."""

_SIDE = 192
_AVERAGED_FROM = 4.0  # below this reduction, averaging costs a fifth of a key frame
_STRIDE = 4  # of the features that the heads read
_HEAD_SIDE = 16
# A square centred on the face cuts the chin off a yawn, and the lips are then found shut.
_FRAMING, _FRAMING_DROP = 1.53, 0.04
_FACE_AREA, _CONTRAST = np.s_[56:136, 60:132], 0.2
_LEAST_DEVIATION = 1.5  # in grey levels: stretched any further, mere noise looks like a face
MIN_PRESENCE_LOGIT = 0.0
_CLEARLY_WIDER = 0.15
_MOUTH_EYE_WIDTHS = 1.85


@dataclass(slots=True)
class Mesh:
    """One face's points in frame pixels; z grows away from the camera."""

    points: Floats
    region: Region
    """The square that frames these points as the network likes: where to look next."""
    presence_logit: float
    """How sure the network is that this is an upright face."""

    def eye_centres(self) -> Floats:
        """Midway between each eye's corners, which the lids do not move: right, then left."""
        return np.asarray(self.points[EYE_CORNERS, :2].sum(axis=1) / 2)

    def mouth_place_px(self) -> tuple[complex, float]:
        """A point just under the upper lip, as x + yj, and a resting mouth's width.

        Neither depends on the lower lip, which the mesh loses in a wide yawn.
        """
        width_px = _MOUTH_EYE_WIDTHS * self.eye_width_px()
        down = 1j * rect(width_px, self.region.angle)
        return complex(*self.points[13, :2].tolist()) + 0.2 * down, width_px

    def lip_gap(self) -> float:
        """The inner lips' gap over the mouth's width."""
        upper, lower, right, left = self.points[[13, 14, 61, 291]].tolist()
        return dist(upper[:2], lower[:2]) / dist(right, left)

    def eye_width_px(self) -> float:
        """The eyes' mean width, as if they faced the camera."""
        return sum(dist(*corners) for corners in self.points[EYE_CORNERS].tolist()) / 2


class FaceMesh:
    """The parts of the attention model, joined by the crops that its custom operators did."""

    def __init__(self, weights: Path) -> None:
        self._trunk = Network(weights / "trunk.tflite")
        self._lips = Network(weights / "lips.tflite")
        self._eyes = [Network(weights / f"eye_{side}.tflite") for side in ("right", "left")]

    def locate(self, gray: Gray, region: Region) -> Mesh | None:
        """The face in `region`, if there is one."""
        region = _on_lattice(region)
        scale, size = region.side_px / _SIDE, (_SIDE, _SIDE)
        to_frame = placement(region.x_px, region.y_px, scale, region.angle, size)
        crop = cut_patch(gray, to_frame, size, _AVERAGED_FROM)
        # Every face is shown to the network with the same brightness and contrast.
        mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(crop[_FACE_AREA]))
        if deviation < _LEAST_DEVIATION:
            return None
        gain = _CONTRAST / deviation
        offset = 0.5 - gain * mean
        coarse, presence, features = self._trunk(_clipped_input(crop, gain, offset))
        if presence.item() < MIN_PRESENCE_LOGIT:
            return None
        points = np.zeros((470, 3))
        points[:468] = coarse.reshape(468, 3)
        points[LIPS, :2] = _refine(self._lips, features[0], points[LIPS, :2], (0, 10))
        for head, eye, iris, corners in zip(
            self._eyes,
            (EYE_RIGHT, EYE_LEFT),
            (IRIS_RIGHT, IRIS_LEFT),
            ((0, 8), (8, 0)),
            strict=True,
        ):
            refined = _refine(head, features[0], points[eye, :2], corners)
            points[eye, :2], points[iris, :2] = refined[: len(eye)], refined[len(eye)]
            points[iris, 2] = points[eye[4], 2]
        points[:, :2] = _apply(to_frame, points[:, :2])
        points[:, 2] *= scale
        return Mesh(points, _framing(points), presence.item())

    def settle(self, gray: Gray, region: Region) -> Mesh | None:
        """The face in a detector's rough `region`, located a second time from its own points."""
        rough = self.locate(gray, region)
        return rough and self.locate(gray, rough.region)

    def settle_with_room_to_yawn(self, gray: Gray, region: Region) -> Mesh | None:
        """As `settle`, but a lower and larger square is tried too, in case of a yawn."""
        usual = self.settle(gray, region)
        x_px, y_px, side_px, angle = usual.region if usual else region
        lower = complex(x_px, y_px) + 1j * rect(0.1 * side_px, angle)
        roomy = self.locate(gray, Region(lower.real, lower.imag, 1.25 * side_px, angle))
        if usual and roomy and roomy.lip_gap() > usual.lip_gap() + _CLEARLY_WIDER:
            return roomy
        return usual or roomy


def locate_in_still(gray: Gray, detector: FaceDetector, mesh: FaceMesh) -> Mesh | None:
    """The likeliest face of a picture that has no neighbours in time."""
    for faces in detector.sweep(gray):
        for region in faces:
            if found := mesh.settle(gray, region):
                return found
    return None


def _on_lattice(region: Region) -> Region:
    """Trackers that started on different frames soon cut the very same crop, and then agree."""
    side_px = 2 ** (round(log2(region.side_px) * 32) / 32)
    x_px, y_px = (round(at_px * 64 / side_px) * side_px / 64 for at_px in region[:2])
    return Region(x_px, y_px, side_px, round(region.angle * 32) / 32)


def _framing(points: Floats) -> Region:
    (right_x, right_y, _), (left_x, left_y, _) = points[33].tolist(), points[263].tolist()
    angle = atan2(left_y - right_y, left_x - right_x)
    x_px, y_px, width_px, height_px = _turned_box(points[:468, :2], angle)
    side_px = _FRAMING * max(width_px, height_px)
    drop_px = _FRAMING_DROP * side_px
    return Region(x_px - drop_px * sin(angle), y_px + drop_px * cos(angle), side_px, angle)


def _clipped_input(patch: Gray, gain: float, offset: float) -> Tensor:
    return as_input(cv2.addWeighted(patch, 255 * gain, patch, 0, 255 * offset), 1 / 255, 0)  # type: ignore[arg-type]


def _apply(affine: Floats, points: Floats) -> Floats:
    return points @ affine[:, :2].T + affine[:, 2]


def _turned_box(points: Floats, angle: float) -> tuple[float, float, float, float]:
    """Middle, width and height of the box around `points` whose sides lie along `angle`."""
    along, across = cos(angle), sin(angle)
    turned = np.array([[along, across], [-across, along]]) @ points.T
    (left, top), (right, bottom) = turned.min(axis=1).tolist(), turned.max(axis=1).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    return along * x - across * y, across * x + along * y, right - left, bottom - top


def _refine(head: Network, features: Tensor, coarse: Floats, ends: tuple[int, int]) -> Floats:
    """Run a head on the features around the `coarse` points, levelled by the two `ends`."""
    run, rise = (coarse[ends[1]] - coarse[ends[0]]).tolist()
    length = hypot(run, rise) or 1.0
    along, across = run / length, rise / length
    x, y, width, height = _turned_box(coarse, atan2(rise, run))
    scale_x, scale_y = (1.5 * side / (_STRIDE * _HEAD_SIDE) for side in (width, height))
    a, b, c, d = along * scale_x, -across * scale_y, across * scale_x, along * scale_y
    half = _HEAD_SIDE / 2
    to_features = np.array(
        [[a, b, x / _STRIDE - half * (a + b)], [c, d, y / _STRIDE - half * (c + d)]]
    )
    patch = cv2.warpAffine(features, to_features, (_HEAD_SIDE, _HEAD_SIDE), None, SAMPLE_LINEARLY)
    found = np.concatenate(head(patch[None]), axis=None).reshape(-1, 2)  # type: ignore[arg-type]
    return np.asarray(found @ to_features[:, :2].T + _STRIDE * to_features[:, 2])
