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

    @property
    def notes(self) -> list[str]:
        """Whatever was lost or mended, in plain words."""
        return list(describe(self.losses, self.stated_duration_s))

    @property
    def lost_until_s(self) -> float | None:
        """Where the video should have ended, if it was cut short."""
        return lost_until_s(self.losses, self.stated_duration_s)


class Video(Protocol):
    """A source of frames whose times rise, starting at 0."""

    facts: VideoFacts

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`, timed as in a full reading."""
        ...
