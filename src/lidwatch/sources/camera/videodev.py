"""The part of Linux's V4L2 interface that capturing needs, with the kernel's own names."""

from ctypes import Structure, c_long, c_ulong, c_void_p, sizeof
from ctypes import c_uint32 as u32
from typing import Any

CAP_VIDEO_CAPTURE, CAP_VIDEO_CAPTURE_MPLANE, CAP_STREAMING = 0x1, 0x1000, 0x4000000
BUF_TYPE_VIDEO_CAPTURE, BUF_TYPE_VIDEO_CAPTURE_MPLANE = 1, 9
BUF_FLAG_ERROR = 0x40
MEMORY_MMAP = DISCRETE = 1
STANDARDS = {"PAL": 0xFF, "NTSC": 0xB000, "SECAM": 0xFF0000}


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, u32) for name in names.split()]


class Capability(Structure):
    _fields_ = (("names", u32 * 20), *_words("version capabilities device_caps"), ("_", u32 * 3))


class FormatDescription(Structure):
    _fields_ = (
        *_words("index type flags"),
        ("text", u32 * 8),
        ("pixelformat", u32),
        ("_", u32 * 4),
    )


class FrameSize(Structure):
    _fields_ = (*_words("index pixel_format type width height"), ("_", u32 * 6))


class FrameInterval(Structure):
    _fields_ = (
        *_words("index pixel_format width height type numerator denominator"),
        ("_", u32 * 6),
    )


class Format(Structure):
    """The single-planar layout, and after it the row length of the multi-planar one."""

    _fields_ = (
        ("type", u32),
        ("_alignment", c_void_p * 0),
        *_words("width height pixelformat field bytesperline sizeimage plane_bytesperline"),
        ("_", u32 * 43),
    )


class StreamParameters(Structure):
    _fields_ = (*_words("type capability capturemode numerator denominator"), ("_", u32 * 46))


class RequestBuffers(Structure):
    _fields_ = (*_words("count type memory"), ("_", u32 * 2))


class Plane(Structure):
    _fields_ = (*_words("bytesused length"), ("m", c_ulong), ("data_offset", u32), ("_", u32 * 11))


class Buffer(Structure):
    """`m` is the offset to map or, if multi-planar, the address of the planes."""

    _fields_ = (
        *_words("index type bytesused flags field"),
        ("tv_sec", c_long),
        ("tv_usec", c_long),
        ("timecode", u32 * 4),
        *_words("sequence memory"),
        ("m", c_ulong),
        ("length", u32),
        ("_", u32 * 2),
    )


def _request(number: int, size: int, direction: int = 3) -> int:
    """`direction` is 1 to the driver, 2 from it, and 3 both ways."""
    return direction << 30 | size << 16 | ord("V") << 8 | number


QUERYCAP = _request(0, sizeof(Capability), direction=2)
ENUM_FMT = _request(2, sizeof(FormatDescription))
S_FMT = _request(5, sizeof(Format))
REQBUFS = _request(8, sizeof(RequestBuffers))
QUERYBUF, QBUF, DQBUF = (_request(number, sizeof(Buffer)) for number in (9, 15, 17))
STREAMON = _request(18, 4, direction=1)
S_PARM = _request(22, sizeof(StreamParameters))
S_STD = _request(24, 8, direction=1)
S_INPUT = _request(39, 4)
ENUM_FRAMESIZES = _request(74, sizeof(FrameSize))
ENUM_FRAMEINTERVALS = _request(75, sizeof(FrameInterval))
