"""One connection to a camera: on this machine, or over RTSP or HTTP."""

import time
from collections.abc import Generator, Iterator, Mapping
from math import inf

import av
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

from lidwatch.errors import LidwatchError
from lidwatch.sources.video.address import public_name, split_address
from lidwatch.sources.video.container import open_container
from lidwatch.sources.video.decoding import StreamDecoder
from lidwatch.sources.video.devices import DRIVER, device_address, list_devices, shown_name
from lidwatch.sources.video.frame import Frame, VideoFacts
from lidwatch.sources.video.live_clock import LiveClock
from lidwatch.sources.video.picture import check_frame_size

_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 4.0, 1.5  # FFmpeg waits for twice the second
_DEVICE_OPTIONS = {"video_size": "640x480", "framerate": "30"}
# Every frame that FFmpeg reads to learn about the stream is a frame that comes late.
_RTSP_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "probesize": "32",
    "fpsprobesize": "0",
}
# No playlists: they could point anywhere, and HLS runs seconds behind the driver.
_HTTP_OPTIONS = {
    "protocol_whitelist": "http,https,tcp,tls",
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,matroska,mov,h264,hevc",
    "analyzeduration": "200000",
    "fpsprobesize": "0",
}
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_WAITED_S = 0.002  # a read that took this long found nothing queued
_MAX_BACKLOG_S = 1.0


class CameraAwayError(LidwatchError):
    """The camera does not answer just now; it may do so later."""


class Camera:
    """A camera's number, name or address. `options` are FFmpeg's, and replace the defaults."""

    def __init__(self, source: str, options: Mapping[str, str] | None = None) -> None:
        self._source, self.is_local = source.strip(), "://" not in source
        if self.is_local:
            self.name = f"camera {shown_name(self._source)}"
            defaults = _DEVICE_OPTIONS
        else:
            parts = split_address("The camera", source, ("rtsp", "rtsps", "http", "https"))
            self._source = parts.scheme + self._source[len(parts.scheme) :]
            self.name = public_name(parts)
            defaults = _RTSP_OPTIONS if parts.scheme.startswith("rtsp") else _HTTP_OPTIONS
        self._options = {**defaults, **(options or {})}
        self.facts = VideoFacts("unknown")
        self.arrived_s = -inf
        """When the newest frame reached this machine, by `time.monotonic`."""
        self._has_waited = True

    def frames(self) -> Generator[Frame, None, None]:
        """Connect, and decode until an error. `time_s` is by `time.monotonic`, not from 0."""
        try:
            with self._open() as container:
                yield from self._decode(container, self._video_stream(container))
        except (av.FFmpegError, OSError) as error:
            raise self._explain(error) from None  # FFmpeg's own message has the password in it
        raise CameraAwayError(f"{self.name}: the stream ended. Check the camera and its cable.")

    def locate(self) -> str:
        """What FFmpeg is to open. A local camera that is not plugged in is an error."""
        return device_address(self._source, list_devices()) if self.is_local else self._source

    def _open(self) -> InputContainer:
        driver, timeout_s = DRIVER if self.is_local else None, (_OPEN_TIMEOUT_S, _READ_TIMEOUT_S)
        return open_container(self.locate(), self._options, driver, timeout_s)

    def _video_stream(self, container: InputContainer) -> VideoStream:
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise CameraAwayError(f"{self.name}: it sends no video that can be read. Choose H.264.")
        if self._source.startswith("http") and (container.size or 0) > 0:
            raise LidwatchError(
                f"{self.name}: that is a file, not a live stream. Download it, and give its path."
            )
        check_frame_size(self.name, stream.codec_context.width, stream.codec_context.height)
        self.facts.codec = stream.codec_context.name
        return stream

    def _decode(self, container: InputContainer, stream: VideoStream) -> Iterator[Frame]:
        decoder, clock = StreamDecoder(stream), LiveClock()
        is_timed = container.format.name not in _UNTIMED_FORMATS
        last_s, backlog_s, follows_break = -inf, 0.0, True
        for frame in decoder.frames(self._packets(container, stream)):
            frame.time_s = clock.taken_s(
                frame.time_s if is_timed else self.arrived_s, self.arrived_s
            )
            backlog_s = 0.0 if self._has_waited else backlog_s + clock.slip_s
            if backlog_s > _MAX_BACKLOG_S:
                raise CameraAwayError(
                    f"{self.name}: frames come faster than this machine decodes them. "
                    "Lower the camera's resolution."
                )
            follows_break |= frame.after_break
            # Frames this close are a backlog pouring in, and newer ones are right behind.
            if frame.time_s - last_s >= min(decoder.clock.step_s / 4, 0.008):
                frame.after_break, follows_break, last_s = follows_break, False, frame.time_s
                self.facts.height_px, self.facts.width_px = frame.gray.shape
                yield frame

    def _packets(
        self, container: InputContainer, stream: VideoStream
    ) -> Iterator["Packet[VideoStream]"]:
        asked_s = time.monotonic()
        while True:
            try:
                for packet in container.demux(stream):
                    self.arrived_s = time.monotonic()
                    self._has_waited = self.arrived_s - asked_s >= _WAITED_S
                    yield packet
                    asked_s = time.monotonic()
                return
            except av.BlockingIOError:  # how AVFoundation says that the next frame is not ready
                if time.monotonic() - asked_s > _OPEN_TIMEOUT_S:
                    raise
                time.sleep(_WAITED_S)

    def _explain(self, error: av.FFmpegError | OSError) -> LidwatchError:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return LidwatchError(f"{self.name}: it refused the user name or password. Check them.")
        why = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
        if self.is_local:
            return LidwatchError(
                f"{self.name}: {why}. Check that it is plugged in, that no other program has it, "
                "and that this user may use cameras."
            )
        if isinstance(error, av.ArgumentError):
            return LidwatchError(
                f"{self.name}: not a stream that lidwatch reads. Use RTSP, or MJPEG or MPEG-TS "
                "over HTTP; HLS comes seconds too late for an alarm."
            )
        return CameraAwayError(f"{self.name}: {why}. Check the camera and its address.")
