"""A container's timestamps as times that start at 0 and always rise."""

from typing import Literal

from lidwatch.sources import LONGEST_HOLE_S, MAX_DURATION_S
from lidwatch.sources.video.losses import Loss

# A step back that is larger than this is a clock that was reset, not two frames out of order.
_RESET_S = 0.5
# A step forward that is larger than this, and than a few frames, is a hole in the recording.
_HOLE_S = 0.25


def is_clock_jump(from_s: float, to_s: float) -> bool:
    """Whether a hole between these times is too long to be one."""
    return to_s - from_s > LONGEST_HOLE_S or from_s <= MAX_DURATION_S < to_s - _HOLE_S


class Clock:
    """Mends missing, repeated and reset timestamps, and keeps count of the holes."""

    def __init__(self, step_s: float) -> None:
        self.step_s = step_s
        """The usual time between frames."""
        self.time_s = -step_s
        self.jumped = False
        """Whether the last tick followed a hole or a reset."""
        self.losses: list[Loss] = []
        self.offset_s: float | None = None
        """A frame's time less its timestamp. The first frame sets it, unless a seek has."""

    def tick(self, stamp_s: float | None) -> float:
        """The time of the next frame, whose timestamp is `stamp_s` if it has one."""
        expected_s, self.jumped = self.time_s + self.step_s, False
        if stamp_s is None:
            self.time_s = expected_s
            return expected_s
        if self.offset_s is None:
            self.offset_s = expected_s - stamp_s
        step_s = stamp_s + self.offset_s - self.time_s
        if step_s < -_RESET_S or is_clock_jump(self.time_s, self.time_s + step_s):
            self.offset_s = expected_s - stamp_s
            kind: Literal["reset", "jump"] = "reset" if step_s < 0 else "jump"
            self.losses.append(Loss(kind, _exact(expected_s), abs(step_s)))
            self.jumped = True
        elif step_s > max(_HOLE_S, 3 * self.step_s):
            self.losses.append(Loss("hole", _exact(stamp_s + self.offset_s), step_s))
            self.jumped = True
        self.time_s = max(_exact(stamp_s + self.offset_s), self.time_s + self.step_s / 10)
        return self.time_s


def _exact(time_s: float) -> float:
    """Without the dust of subtracting a large start, which could move a frame across a tick."""
    return round(time_s, 9)
