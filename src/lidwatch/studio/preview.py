"""The trained model's masks, to be watched over the video."""

import threading
from functools import lru_cache
from pathlib import Path

from lidwatch.mask import Rig
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Video
from lidwatch.studio.frame_cache import Cursor, rounded_s
from lidwatch.studio.units import in_units, pose_of
from lidwatch.training.annotations import FrameAnnotation
from lidwatch.training.placing import MaskPlacer

_CACHED_SECONDS = 60


class Preview:
    """Tracks whichever seconds are asked for with a trained model, as `analyze` would."""

    def __init__(self, video: Video, rig: Rig, settings: TrackingSettings, model: Path) -> None:
        self._settings = settings.model_copy(update={"tracker": "aam", "model": model})
        self._cursor, self._placer, self._lock = Cursor(video), MaskPlacer(rig), threading.Lock()
        self._tracker = make_tracker(self._settings)
        self.second = lru_cache(_CACHED_SECONDS)(self._second)

    def _second(self, second: int) -> list[FrameAnnotation]:
        """The frames of that second in which the model finds the face."""
        with self._lock:
            if self._cursor.next_second != second:
                self._tracker = make_tracker(self._settings)
            tracked = []
            for frame in self._cursor.read(second):
                self._tracker.observe(frame)
                if found := self._tracker.mask_fit():
                    # The model has a mask of its own, with more units than the studio's.
                    vertices_px = self._tracker.rig.project(found)
                    fit = in_units(self._placer, pose_of(found), vertices_px)
                    tracked.append(FrameAnnotation.of(rounded_s(frame.time_s), fit, vertices_px))
            return tracked
