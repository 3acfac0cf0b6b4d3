"""Recording the camera on the session's clock, in files that survive a crash."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Self

import av

from lidwatch.errors import LidwatchError
from lidwatch.observation import Sight
from lidwatch.sources.camera import Camera, CameraFeed
from lidwatch.sources.video import Frame
from lidwatch.storage import create_private
from lidwatch.study.session.journal import CAMERA, camera_files, next_camera_file
from lidwatch.wording import clock

_TICK = Fraction(1, 1000)
_BEHIND_S = 1.0  # how far the encoder may lag before frames are passed over
_FROZEN_S = 2.0
_RETRY_S = 3.0
_ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "g": "30"}
# Each frame reaches the file as the next arrives.
_MUXING = {"cluster_time_limit": "0", "flush_packets": "1"}


class CameraRecorder:
    """Records within its `with` block. A lost camera or a full disk leaves a gap in the video.

    `zero_s` is the session's time 0, by `time.monotonic`. If it is `None`, the first frame sets it.
    """

    def __init__(
        self, camera: Camera, folder: Path, zero_s: float | None, warn: Callable[[Exception], None]
    ) -> None:
        self._folder, self.zero_s, self._warn = folder, zero_s, warn
        self._feed = CameraFeed(camera, self._note_connection, stale_s=_BEHIND_S)
        self._has_begun, self._must_stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="recorder")
        self._failure: Exception | None = None
        self._time_s = 0.0
        self._lost_at_s: float | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        self._has_begun.wait()
        if self._failure:
            raise self._failure
        return self

    def __exit__(self, *_: object) -> None:
        self._must_stop.set()
        self._thread.join()
        if self._failure:
            raise self._failure
        if self._lost_at_s is not None:
            self._warn(LidwatchError(f"The session has no video after {clock(self._lost_at_s)}."))

    def _run(self) -> None:
        try:
            with closing(self._feed.arrivals(self._must_stop.is_set)) as arrivals:
                frames = self._timed(frame for _, frame, _ in arrivals if frame)
                retry_s = 0.0
                for frame in frames:
                    if frame.time_s >= retry_s:
                        self._write_piece(chain([frame], frames))
                        retry_s = self._time_s + _RETRY_S
        except Exception as error:  # raised again on the caller's thread
            self._failure = error
            if self._has_begun.is_set():
                self._note_loss(str(error))
        finally:
            self._has_begun.set()

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """The frames, with the session's times."""
        for frame in frames:
            assert self._feed.zero_s is not None
            taken_s = self._feed.zero_s + frame.time_s
            self.zero_s = taken_s if self.zero_s is None else self.zero_s
            frame.time_s = self._time_s = taken_s - self.zero_s
            yield frame

    def _write_piece(self, frames: Iterator[Frame]) -> None:
        """Write until the frames end, or the disk refuses."""
        path = next_camera_file(self._folder)
        try:
            create_private(path)
            self._encode(path, frames)
        except (av.FFmpegError, OSError) as error:
            if path not in camera_files(self._folder):
                path.unlink(missing_ok=True)
            cause = f"{self._folder}: {error.strerror}. Make room on the disk."
            if not self._has_begun.is_set():
                raise LidwatchError(cause) from error
            self._note_loss(cause)

    def _encode(self, path: Path, frames: Iterator[Frame]) -> None:
        first, last_tick = next(frames), -1
        changed_s = first.time_s
        # A live file states no duration. A later piece's would count from the session's start,
        # and make it seem cut short.
        options = _MUXING | {"live": str(int(path.name != CAMERA))}
        with av.open(str(path.absolute()), "w", container_options=options) as container:
            stream = container.add_stream("libx264", 30, _ENCODING)
            encoder = stream.codec_context
            encoder.height, encoder.width = (side // 2 * 2 for side in first.gray.shape)
            stream.time_base = encoder.time_base = _TICK
            for frame in chain([first], frames):
                picture = av.VideoFrame.from_ndarray(frame.bgr(), "bgr24")
                last_tick = max(last_tick + 1, round(frame.time_s / _TICK))
                picture.pts, picture.time_base = last_tick, _TICK
                container.mux(stream.encode(picture))
                if frame is not first:  # only now is a frame in the file
                    self._has_begun.set()
                    if frame.sight != Sight.FROZEN:
                        changed_s = frame.time_s
                        self._note_picture()
                    elif frame.time_s - changed_s > _FROZEN_S:
                        self._note_loss(f"{self._feed.camera.name}: its picture is frozen.")
            container.mux(stream.encode(None))

    def _note_connection(self, trouble: Exception | None) -> None:
        if trouble:
            self._note_loss(str(trouble))

    def _note_loss(self, cause: str) -> None:
        if self._lost_at_s is None:
            self._lost_at_s = self._time_s
            since = f"No video since {clock(self._time_s)}, while the tasks go on."
            self._warn(LidwatchError(f"{since} {cause}"))

    def _note_picture(self) -> None:
        # Frames from before the loss may still be on their way.
        if self._lost_at_s is not None and self._time_s > self._lost_at_s + _BEHIND_S:
            gap_s, self._lost_at_s = self._time_s - self._lost_at_s, None
            self._warn(LidwatchError(f"The video is back, after {clock(gap_s)}."))
