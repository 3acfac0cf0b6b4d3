"""Recording the camera with each frame's own time, in a file that survives a crash."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Self

import av

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera import Camera, CameraFeed
from lidwatch.sources.video import Frame
from lidwatch.storage import create_private

_TICK = Fraction(1, 1000)
_BEHIND_S = 1.0  # how far the encoder may lag before frames are passed over
_ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "g": "30"}
_MUXING = {"cluster_time_limit": "1000", "flush_packets": "1"}


class CameraRecorder:
    """Records within its `with` block. A camera that is lost leaves a gap, and is tried again."""

    def __init__(self, camera: Camera, path: Path, warn: Callable[[Exception], None]) -> None:
        self._path, self._warn, self._is_lost = path, warn, False
        self._feed = CameraFeed(camera, self._note, stale_s=_BEHIND_S)
        self._has_begun, self._must_stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="recorder")
        self._failure: Exception | None = None
        self.first_frame_s = 0.0
        """By `time.monotonic`. It is time 0 of the file, and of the session."""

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

    def _run(self) -> None:
        try:
            with closing(self._feed.arrivals(self._must_stop.is_set)) as arrivals:
                self._write(frame for _, frame, _ in arrivals if frame)
        except (av.FFmpegError, OSError) as error:
            self._failure = LidwatchError(f"{self._path}: {error.strerror}. The video ends early.")
            self._warn(self._failure)
        except Exception as error:  # raised again on the caller's thread
            self._failure = error
        finally:
            self._has_begun.set()

    def _note(self, trouble: Exception | None) -> None:
        if trouble and not self._is_lost:
            self._warn(trouble)
        self._is_lost = trouble is not None

    def _write(self, frames: Iterator[Frame]) -> None:
        first, last_tick = next(frames), -1
        assert self._feed.zero_s is not None
        self.first_frame_s = self._feed.zero_s + first.time_s
        self._path.parent.mkdir(parents=True, exist_ok=True)
        create_private(self._path)
        with av.open(str(self._path.absolute()), "w", container_options=_MUXING) as container:
            stream = container.add_stream("libx264", 30, _ENCODING)
            encoder = stream.codec_context
            encoder.height, encoder.width = (side // 2 * 2 for side in first.gray.shape)
            stream.time_base = encoder.time_base = _TICK
            for frame in chain([first], frames):
                picture = av.VideoFrame.from_ndarray(frame.bgr(), "bgr24")
                last_tick = max(last_tick + 1, round((frame.time_s - first.time_s) / _TICK))
                picture.pts, picture.time_base = last_tick, _TICK
                container.mux(stream.encode(picture))
                self._has_begun.set()
            container.mux(stream.encode(None))
