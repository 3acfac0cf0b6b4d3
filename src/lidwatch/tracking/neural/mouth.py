"""Reading the mouth between key frames, and setting the mask's jaw by it."""

from cmath import rect
from enum import IntEnum
from math import inf, nan

from lidwatch.mask import Action, MaskFit, Rig, mouth_ratio
from lidwatch.mask.equations import INNER_LIPS, MOUTH_CORNERS, span
from lidwatch.models.bundled import MOUTH_READER
from lidwatch.observation import Gray, Sight
from lidwatch.tracking.neural.key_frame import KeyFrame
from lidwatch.tracking.neural.network import cut_patch, placement
from lidwatch.tracking.neural.readers import (
    FIRST_LOGIT,
    MOUTH_PATCH_SIZE,
    MOUTH_WIDTH_PX,
    PatchReader,
    softmax,
)
from lidwatch.tracking.sight import sight_of

_READ_EVERY_S = 0.1
_MOST_COVERED = 0.25  # the reader was taught the gap only of mouths in plain view
# A hand stays for a while, and the crease between two fingers can pass for closed lips.
_HAND_LINGERS_S, _SURELY_BARE = 0.5, 0.02


class MouthState(IntEnum):
    """What the mouth reader tells apart. A plain mouth may be closed, talking or yawning."""

    PLAIN = 0
    GRINNING = 1
    COVERED = 2


class Mouth:
    """The measures of the mouth, which are NaN while it is unseen."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._reader = PatchReader(MOUTH_READER, MOUTH_PATCH_SIZE, 1, FIRST_LOGIT + len(MouthState))
        self._read_s, self._place_px, self._width_px = -inf, 0j, 0.0
        self._vertices, self._covered_s = rig.mask.vertices, -inf
        self.sight = Sight.NO_FACE
        self.gap = self.grin = self.ratio = self.stretch = nan
        self.jaw_drop = 0.0
        """The mask's AUV11 that gives this gap."""

    def restart(self, key: KeyFrame) -> None:
        """Go back to where a new key frame has the mouth."""
        self._read_s, (self._place_px, self._width_px) = -inf, key.mesh.mouth_place_px()
        self._vertices = self._rig.deform(key.fit.shape, key.fit.actions)
        self.jaw_drop = float(key.fit.actions[Action.JAW_DROP])

    def read(self, gray: Gray, key: KeyFrame, time_s: float, shift_px: complex) -> None:
        """Read the mouth if that is due. The head has moved `shift_px` since the key frame."""
        if time_s // _READ_EVERY_S == self._read_s // _READ_EVERY_S:
            return
        self._read_s, at = time_s, self._place_px + shift_px
        scale, angle = self._width_px / MOUTH_WIDTH_PX, key.region.angle
        to_frame = placement(at.real, at.imag, scale, angle, MOUTH_PATCH_SIZE)
        patch = cut_patch(gray, to_frame, MOUTH_PATCH_SIZE)
        ((gap, right, down, *logits),) = self._reader.read(patch)
        plain, grinning, covered = softmax(logits)
        self._covered_s = time_s if covered >= _MOST_COVERED else self._covered_s
        is_visible = covered < _SURELY_BARE or time_s - self._covered_s > _HAND_LINGERS_S
        self.sight = sight_of(gray, at.real, at.imag, patch, is_visible)
        if self.sight:
            self.gap = self.grin = self.ratio = self.stretch = nan
            return
        self._place_px += rect(self._width_px, angle) * complex(right, down) / 2
        self.gap, self.grin = max(gap, 0.0), grinning / (plain + grinning)
        self._set_jaw(key.fit)

    def _set_jaw(self, fit: MaskFit) -> None:
        vertices = self._vertices
        gap = self.gap * span(vertices, MOUTH_CORNERS)
        change = self._rig.change_for_gap(vertices, Action.JAW_DROP, INNER_LIPS, gap)
        self.jaw_drop = float(fit.actions[Action.JAW_DROP]) + change
        self.ratio = mouth_ratio(vertices + change * self._rig.action_basis[Action.JAW_DROP])
        self.stretch = float(fit.actions[Action.LIP_STRETCHER])
