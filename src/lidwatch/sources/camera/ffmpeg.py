"""Reading a camera that FFmpeg has opened."""

import time
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

from lidwatch.sources.camera.connection import STALL_S, CameraAwayError, Connection
from lidwatch.sources.video.decoding import StreamDecoder
from lidwatch.sources.video.picture import check_frame_size

TIMEOUTS_S = (4.0, STALL_S)
"""For opening and for reading. FFmpeg waits for twice the second."""
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
_POLL_S = 0.002


def connection_of(container: InputContainer, name: str) -> Connection:
    """The container's first video stream."""
    stream = next(iter(container.streams.video), None)
    if stream is None or stream.codec_context is None:
        raise CameraAwayError(f"{name}: it sends no video that can be read. Choose H.264.")
    check_frame_size(name, stream.codec_context.width, stream.codec_context.height)
    is_timed = container.format.name not in _UNTIMED_FORMATS
    return Connection(_packets(container, stream), StreamDecoder.of(stream), is_timed)


def why_failed(error: av.FFmpegError) -> str:
    """FFmpeg's cause alone, since its whole message has the address and the password in it."""
    is_silent = isinstance(error, av.ExitError | av.BlockingIOError)
    return "no answer in time" if is_silent else str(error.strerror)


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["Packet[VideoStream]"]:
    asked_s = time.monotonic()
    while True:
        try:
            for packet in container.demux(stream):
                yield packet
                asked_s = time.monotonic()
            return
        except av.BlockingIOError:  # how a local device says that the next frame is not ready
            if time.monotonic() - asked_s > STALL_S:
                raise
            time.sleep(_POLL_S)
