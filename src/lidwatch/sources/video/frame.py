"""A frame, and what every kind of video offers."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lidwatch.observation import Gray, Sight
from lidwatch.sources.video.losses import Loss, describe, lost_until_s


@dataclass(slots=True)
class Frame:
    """One picture: upright, unmirrored, with square pixels."""

    time_s: float
    gray: Gray
    """Brightness, in whatever range the source has. It may be the decoder's memory: never write."""
    sight: Sight = Sight.SEEN
    """`DAMAGED` or `FROZEN` if the picture must not be believed."""
    after_break: bool = False
    """The picture does not continue the one before, so a tracker must look afresh."""
    to_bgr: Callable[[], NDArray[np.uint8]] | None = None

    def bgr(self) -> NDArray[np.uint8]:
        """A colour copy to draw on."""
        return self.to_bgr() if self.to_bgr else np.repeat(self.gray[..., None], 3, axis=2)


@dataclass
class VideoFacts:
    """What is known of an input. The counts and notes are complete once it has been read."""

    codec: str
    width_px: int = 0
    height_px: int = 0
    stated_duration_s: float | None = None
    losses: list[Loss] = field(default_factory=list)
    """Those of the latest reading, once it is over or closed."""
    stream: int = 0
    """Which of the file's `stream_count` video streams is read."""
    stream_count: int = 1
    first_stamp_s: float | None = None
    """The container's own timestamp of time 0."""
    start_s: float = 0.0
    """With `end_s`, the part that was asked for."""
    end_s: float | None = None
    remarks: list[str] = field(default_factory=list)
    """How the input was taken, where that was not plain."""

    @property
    def stated_end_s(self) -> float | None:
        """Where reading is due to end."""
        return min(filter(None, (self.stated_duration_s, self.end_s)), default=None)

    @property
    def stated_length_s(self) -> float:
        """Of the part that is read. It is infinite if the file does not tell."""
        return (self.stated_end_s or inf) - self.start_s

    @property
    def notes(self) -> list[str]:
        """Whatever was lost or mended, in plain words."""
        return [*self.remarks, *describe(self.losses, self.stated_duration_s)]

    @property
    def lost_until_s(self) -> float | None:
        """Where the reading should have ended, if the frames gave out before that."""
        if any(loss.kind == "hole" and loss.time_s == self.end_s for loss in self.losses):
            return self.end_s
        due_s = lost_until_s(self.losses, self.stated_duration_s)
        return due_s and min(due_s, self.end_s or inf)


class Video(Protocol):
    """A source of frames whose times rise, with 0 at the recording's first."""

    facts: VideoFacts

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`, timed as in a full reading."""
        ...

    def cheap_starts_s(self) -> list[float]:
        """Times from which `frames` decodes little in vain, as far as any are known."""
        ...
