"""Reading both eyes on every frame. The reader also says where each has moved."""

from cmath import phase, rect
from math import degrees, hypot, nan
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.observation import EyeState, Gray, Sight
from lidwatch.tracking.neural.key_frame import KeyFrame
from lidwatch.tracking.neural.network import cut_patch, placement
from lidwatch.tracking.neural.readers import (
    EYE_PATCH_SIZE,
    EYE_WIDTH_PX,
    FIRST_LOGIT,
    PatchReader,
    softmax,
)
from lidwatch.tracking.sight import sight_of

_MIN_EYE_WIDTH_PX = 6.0
_JUMP_EYE_WIDTHS = 0.22  # in one frame: beyond this the patch no longer holds the eye well
_UNLIKE_EYES = 0.1  # the prior odds of a wink, or of one eye covered, against two eyes alike
# Lenses come in pairs, so two doubts say more than their product. Sunglasses alone would ask
# for 20, but then an eye behind clear glasses is not believed while the other is hidden.
_COVERED_TOGETHER = 5.0
_MOMENTUM = 0.5  # the share of their last step by which the eyes are expected to move on
_FAST_EYE_WIDTHS = 0.1  # in one frame
_TILT_TRUST = 0.5  # the rest of what two eyes show of a small tilt is their noise
_UNKNOWN = [nan] * len(EyeState)


class Eyes:
    """Pairs are the right eye's value and then the left eye's. Places are x + yj, in pixels."""

    def __init__(self, model: Path) -> None:
        try:
            self._reader = PatchReader(model, EYE_PATCH_SIZE, 2, FIRST_LOGIT + len(EyeState))
        except (OSError, ValueError, RuntimeError) as error:
            raise LidwatchError(
                f"{model}: not an eye reader's .tflite file. For an AAM, add --tracker aam."
            ) from error
        self.apertures, self.sights = [nan, nan], [Sight.NO_FACE, Sight.NO_FACE]
        self.aperture = nan
        """The mean of those seen."""
        self.probabilities = _UNKNOWN
        """Of each `EyeState`, for both eyes together."""
        self.shift_px = 0j
        """How far the eyes have moved since the key frame."""
        self._centres = self._shifts = [0j, 0j]
        self._step_px = 0j

    @property
    def shows_iris(self) -> bool:
        """Whether an eye is seen and not shut, so that its gaze can be read."""
        return Sight.SEEN in self.sights and self.probabilities[EyeState.SHUT] < 0.5

    @property
    def tilt_deg(self) -> float:
        """How far the line between the eyes has turned clockwise since the key frame."""
        across = self._centres[1] - self._centres[0]
        return _TILT_TRUST * degrees(phase(1 + (self._shifts[1] - self._shifts[0]) / across))

    def restart(self, key: KeyFrame) -> None:
        """Go back to where a new key frame has the eyes."""
        self._centres = [complex(*centre) for centre in key.eye_centres]
        self._shifts, self.shift_px = [0j, 0j], 0j
        # Trackers that started on different frames agree only if nothing outlasts a key frame.
        self._step_px *= abs(self._step_px) > _FAST_EYE_WIDTHS * key.eye_width_px

    def read(self, gray: Gray, key: KeyFrame, time_s: float) -> bool:
        """Read the eyes and follow them. False if one has just jumped or been lost."""
        scale, angle = key.eye_width_px / EYE_WIDTH_PX, key.region.angle
        is_key = time_s == key.time_s
        ahead_px = 0 if is_key else _MOMENTUM * self._step_px
        shifts = self._shifts = [shift + ahead_px for shift in self._shifts]
        places = [centre + shift for centre, shift in zip(self._centres, shifts, strict=True)]
        patches = [
            cut_patch(
                gray, placement(at.real, at.imag, scale, angle, EYE_PATCH_SIZE), EYE_PATCH_SIZE
            )
            for at in places
        ]
        was_seen, seen, readings, least_step = self.sights.count(Sight.SEEN), [], [], 1.0
        self.apertures = [nan, nan]
        for eye, (opening, right, down, *logits) in enumerate(self._reader.read(*patches)):
            if key.is_turned_away[eye] or key.eye_width_px < _MIN_EYE_WIDTH_PX:
                self.sights[eye] = Sight.TURNED_AWAY if key.is_turned_away[eye] else Sight.TOO_SMALL
                continue
            reading, at = softmax(logits), places[eye]
            is_visible = reading[EyeState.COVERED] < 0.5
            self.sights[eye] = sight_of(gray, at.real, at.imag, patches[eye], is_visible)
            if self.sights[eye] != Sight.OUT_OF_FRAME:
                readings.append(reading)
            if not self.sights[eye]:
                seen.append(eye)
                self.apertures[eye] = max(opening, 0.0)
                least_step = min(least_step, hypot(right, down))
                shifts[eye] += rect(key.eye_width_px, angle) * complex(right, down)
        self.probabilities = _of_both(*readings) if len(readings) == 2 else [*readings, _UNKNOWN][0]
        if not seen:
            self.aperture, self._step_px = nan, 0j
            return not was_seen
        first, last = seen[0], seen[-1]
        self.aperture = (self.apertures[first] + self.apertures[last]) / 2
        before_px, self.shift_px = self.shift_px, (shifts[first] + shifts[last]) / 2
        if not is_key:
            self._step_px = self.shift_px - before_px
        if first == last:
            shifts[1 - first] = self.shift_px
        return len(seen) >= was_seen and least_step < _JUMP_EYE_WIDTHS


def _of_both(right: list[float], left: list[float]) -> list[float]:
    """Lids move together, so each eye is a witness to one state. A wink counts as open."""
    (right_open, right_shut, _, right_covered), (left_open, left_shut, _, left_covered) = (
        right,
        left,
    )
    weights = [
        one * other + _UNLIKE_EYES * (one * left_covered + right_covered * other)
        for one, other in zip(right, left, strict=True)
    ]
    weights[EyeState.OPEN] += _UNLIKE_EYES * (right_open * left_shut + right_shut * left_open)
    weights[EyeState.COVERED] = _COVERED_TOGETHER * right_covered * left_covered
    total = sum(weights)
    return [weight / total for weight in weights]
