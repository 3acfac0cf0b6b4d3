"""Watching the caller's own frames."""

from math import inf, isfinite
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.observation import FaceObservation, stack
from lidwatch.pipeline.options import as_profile
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources.video import Frame, View
from lidwatch.sources.video.freeze import FreezeDetector
from lidwatch.sources.video.picture import check_frame_size

_LONGEST_WAIT_S = 0.45  # of an event, for the frames after it


class Stream:
    """Watches frames that your own code gets, and gives each alert with the frame that causes it.

    The alerts are those that `analyze` gives. An event may come up to half a second after its end.

    Args:
        settings: From `load_settings`. Its `input.region` and `input.rotate_deg` apply.
        profile: The person's rested levels, from `calibrate`, or their file.

    Example:
        ```python
        stream = lidwatch.Stream()
        for picture, time_s in frames:
            for alert in stream.push(picture, time_s).alerts:
                print(alert.kind, alert.reason)
        ```
    """

    def __init__(
        self, settings: Settings | None = None, profile: Profile | Path | str | None = None
    ) -> None:
        settings = settings or Settings()
        self.tracker = make_tracker(settings.tracking)
        self.analyser = OnlineAnalyser(settings, self.tracker.source, as_profile(profile))
        self._freeze, self._view = FreezeDetector(), View.of(settings.input)
        self._first_s: float | None = None
        self._last_s, self._shape = -inf, (0, 0)
        self._waiting: list[FaceObservation] = []
        self._quiet_until_s = -inf

    def push(self, picture: NDArray[np.uint8], time_s: float) -> Update:
        """Take the next picture.

        Args:
            picture: Upright and 8-bit: height × width in grey, or height × width × 3 in BGR.
            time_s: When it was taken, in seconds on any clock. Results count from the first.

        Returns:
            The alerts, episodes, events and windows that have just become known.
        """
        if not isinstance(picture, np.ndarray):  # OpenCV gives None when a read fails
            raise LidwatchError(f"That is no picture but {type(picture).__name__}. Give an array.")
        is_shaped = picture.size and picture.ndim >= 2 and picture.shape[2:] in ((), (3,))
        if picture.dtype != np.uint8 or not is_shaped:
            raise LidwatchError(
                f"A picture must be uint8, height × width or height × width × 3, "
                f"not {picture.dtype} {picture.shape}."
            )
        if not (isfinite(time_s) and time_s > self._last_s):
            raise LidwatchError(f"time_s must rise, but {time_s} follows {self._last_s}.")
        check_frame_size("The stream", picture.shape[1], picture.shape[0])
        self._first_s, self._last_s = time_s if self._first_s is None else self._first_s, time_s
        # A copy either way, since capture libraries reuse their buffers.
        gray = (
            picture.copy()
            if picture.ndim == 2
            else np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)
        )
        gray = self._view.apply(gray)
        frame = Frame(time_s - self._first_s, gray, after_break=gray.shape != self._shape)
        self._shape = gray.shape
        self._freeze.check(frame)
        self._waiting.append(self.tracker.observe(frame))
        # The analyser costs little more for a dozen frames than for one.
        return Update() if frame.time_s <= self._quiet_until_s else self._catch_up()

    def finish(self) -> Update:
        """End the stream: the events under way, and the last window."""
        return self._catch_up() + self.analyser.finish()

    def _catch_up(self) -> Update:
        update, self._waiting = self.analyser.push(stack(self._waiting)), []
        latest_s = self.analyser.end_s + _LONGEST_WAIT_S
        self._quiet_until_s = min(self.analyser.quiet_until_s, latest_s)
        return update
