"""Recording the camera with each frame's own time, in a file that survives a crash."""

import threading
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import av

from lidwatch.errors import LidwatchError
from lidwatch.sources.video import Frame
from lidwatch.sources.video.camera import Camera

_TICK = Fraction(1, 1000)
_RETRY_S = 1.0
_ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "g": "30"}
_MUXING = {"cluster_time_limit": "1000", "flush_packets": "1"}


class Recorder:
    """Records within its `with` block. A camera that is lost leaves a gap, and is tried again."""

    def __init__(self, camera: Camera, path: Path, warn: Callable[[Exception], None]) -> None:
        self._camera, self._path, self._warn = camera, path, warn
        self._has_begun, self._must_stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="camera")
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
            self._write(self._frames())
        except (av.FFmpegError, OSError) as error:
            self._failure = LidwatchError(f"{self._path}: {error.strerror}. The video ends early.")
            self._warn(self._failure)
        except LidwatchError as error:
            self._failure = error
        finally:
            self._has_begun.set()

    def _frames(self) -> Iterator[Frame]:
        has_warned = False
        while not self._must_stop.is_set():
            try:
                for frame in self._camera.frames():
                    if self._must_stop.is_set():
                        return
                    has_warned = False
                    yield frame
            except LidwatchError as error:
                if not self._has_begun.is_set():
                    raise
                if not has_warned:
                    self._warn(error)
                has_warned = True
                self._must_stop.wait(_RETRY_S)

    def _write(self, frames: Iterator[Frame]) -> None:
        frame: Frame | None = next(frames)
        assert frame
        self.first_frame_s, last_tick = frame.time_s, -1
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(self._path.absolute()), "w", container_options=_MUXING) as container:
            stream = container.add_stream("libx264", 30, _ENCODING)
            stream.codec_context.height, stream.codec_context.width = (
                side // 2 * 2 for side in frame.gray.shape
            )
            stream.time_base = stream.codec_context.time_base = _TICK
            while frame:
                picture = av.VideoFrame.from_ndarray(frame.bgr(), "bgr24")
                last_tick = max(last_tick + 1, round((frame.time_s - self.first_frame_s) / _TICK))
                picture.pts, picture.time_base = last_tick, _TICK
                container.mux(stream.encode(picture))
                self._has_begun.set()
                frame = next(frames, None)
            container.mux(stream.encode(None))
