"""Trackers: each turns one frame into one `FaceObservation`."""

from typing import Protocol

from lidwatch.mask import MaskFit, Rig
from lidwatch.observation import FaceObservation, SignalSource
from lidwatch.sources.video import Frame


class Tracker(Protocol):
    """Follows one driver through consecutive frames."""

    source: SignalSource
    rig: Rig

    def observe(self, frame: Frame) -> FaceObservation:
        """Measure the next frame."""
        ...

    def mask_fit(self) -> MaskFit | None:
        """The mask on the frame just observed, if a face was found. For drawing."""
        ...
