"""One open V4L2 device: its modes, and its frames as bytes."""

import errno
import fcntl
import mmap
import os
import select
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from ctypes import Structure, addressof, c_int, c_uint64
from itertools import count
from typing import NamedTuple, TypeVar

from lidwatch.sources.camera import videodev
from lidwatch.sources.camera.modes import Mode

_BUFFERS = 8
_Argument = TypeVar("_Argument", bound=Structure | c_int | c_uint64)


class BufferLayout(NamedTuple):
    """What the driver agreed to send."""

    width_px: int
    height_px: int
    row_bytes: int


class Capture(NamedTuple):
    """One frame, copied out of the driver's memory."""

    content: bytes
    time_us: int
    is_whole: bool


class V4l2Device:
    """Formats are four-character codes. Failures are `OSError`, with the driver's number."""

    def __init__(self, path: str, stack: ExitStack) -> None:
        """`stack` closes the device."""
        self._stack, self._descriptor = stack, os.open(path, os.O_RDWR | os.O_NONBLOCK)
        stack.callback(os.close, self._descriptor)
        found = self._call(videodev.QUERYCAP, videodev.Capability())
        abilities = found.device_caps or found.capabilities
        self._is_multiplanar = not abilities & videodev.CAP_VIDEO_CAPTURE
        captures = abilities & (videodev.CAP_VIDEO_CAPTURE | videodev.CAP_VIDEO_CAPTURE_MPLANE)
        if not (captures and abilities & videodev.CAP_STREAMING):
            raise OSError(errno.ENOTTY, "not a capture device")
        self._type = (
            videodev.BUF_TYPE_VIDEO_CAPTURE_MPLANE
            if self._is_multiplanar
            else videodev.BUF_TYPE_VIDEO_CAPTURE
        )
        self._plane = videodev.Plane()
        self._maps: list[mmap.mmap] = []
        self._poller = select.poll()
        self._poller.register(self._descriptor, select.POLLIN)

    def select_input(self, number: int) -> None:
        """Choose among a capture card's sockets."""
        self._call(videodev.S_INPUT, c_int(number))

    def select_standard(self, name: str) -> None:
        """Choose an analogue camera's television standard."""
        self._call(videodev.S_STD, c_uint64(videodev.STANDARDS[name]))

    def formats(self) -> list[str]:
        """The formats that it offers."""
        found = self._listed(videodev.ENUM_FMT, videodev.FormatDescription(type=self._type))
        return [each.pixelformat.to_bytes(4, "little").decode("latin-1") for each in found]

    def modes(self, fourcc: str, wanted: Mode) -> Iterator[Mode]:
        """A format's modes. Where the driver has a range or no list, it will round `wanted`."""
        code = _number_of(fourcc)
        sizes = self._listed(videodev.ENUM_FRAMESIZES, videodev.FrameSize(pixel_format=code))
        sizes_px = [(each.width, each.height) for each in sizes if each.type == videodev.DISCRETE]
        for width, height in sizes_px or [wanted[:2]]:
            query = videodev.FrameInterval(pixel_format=code, width=width, height=height)
            rates = [
                each.denominator / each.numerator
                for each in self._listed(videodev.ENUM_FRAMEINTERVALS, query)
                if each.type == videodev.DISCRETE and each.numerator and each.denominator
            ]
            yield from (Mode(width, height, fps, fourcc) for fps in rates or [wanted.fps])

    def start(self, mode: Mode) -> BufferLayout:
        """Set the mode, and begin to capture."""
        agreed = self._call(
            videodev.S_FMT,
            videodev.Format(
                type=self._type,
                width=mode.width_px,
                height=mode.height_px,
                pixelformat=_number_of(mode.format_name),
            ),
        )
        if agreed.pixelformat != _number_of(mode.format_name):
            raise OSError(errno.EINVAL, f"it lists {mode.format_name}, but will not send it")
        rate = videodev.StreamParameters(
            type=self._type, numerator=1000, denominator=round(1000 * mode.fps)
        )
        with suppress(OSError):  # many cameras have one fixed rate
            self._call(videodev.S_PARM, rate)
        wanted = videodev.RequestBuffers(_BUFFERS, self._type, videodev.MEMORY_MMAP)
        for index in range(self._call(videodev.REQBUFS, wanted).count):
            buffer = self._call(videodev.QUERYBUF, self._buffer(index))
            place = self._plane if self._is_multiplanar else buffer
            memory = mmap.mmap(self._descriptor, place.length, offset=place.m)
            self._maps.append(self._stack.enter_context(memory))
            self._call(videodev.QBUF, buffer)
        self._call(videodev.STREAMON, c_int(self._type))
        row_bytes = agreed.plane_bytesperline if self._is_multiplanar else agreed.bytesperline
        return BufferLayout(agreed.width, agreed.height, row_bytes)

    def read(self, timeout_s: float) -> Capture:
        """The next frame, or `TimeoutError`."""
        if not self._poller.poll(1000 * timeout_s):
            raise TimeoutError(errno.ETIMEDOUT, "no frame")
        buffer = self._call(videodev.DQBUF, self._buffer(0))
        place = self._plane if self._is_multiplanar else buffer
        capture = Capture(
            self._maps[buffer.index][self._plane.data_offset : place.bytesused],
            buffer.tv_sec * 10**6 + buffer.tv_usec,
            is_whole=place.bytesused > 0 and not buffer.flags & videodev.BUF_FLAG_ERROR,
        )
        self._call(videodev.QBUF, buffer)
        return capture

    def _buffer(self, index: int) -> videodev.Buffer:
        buffer = videodev.Buffer(index=index, type=self._type, memory=videodev.MEMORY_MMAP)
        if self._is_multiplanar:
            buffer.m, buffer.length = addressof(self._plane), 1
        return buffer

    def _listed(self, request: int, query: Structure) -> Iterator[Structure]:
        """`query`, filled with each entry in turn."""
        for index in count():
            query.index = index
            try:
                yield self._call(request, query)
            except OSError as error:
                if error.errno in (errno.EINVAL, errno.ENOTTY):
                    return
                raise

    def _call(self, request: int, argument: _Argument) -> _Argument:
        fcntl.ioctl(self._descriptor, request, argument)
        return argument


def _number_of(fourcc: str) -> int:
    return int.from_bytes(fourcc.encode("latin-1"), "little")
