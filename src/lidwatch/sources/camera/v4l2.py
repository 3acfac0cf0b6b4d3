"""Linux's cameras. FFmpeg's own reader waits for a stalled one for ever, hands out memory that
closing unmaps, and lacks the 10- and 12-bit grey of infrared sensors, so it only decodes here."""

import errno
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, cast

import av
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera import videodev
from lidwatch.sources.camera.connection import STALL_S, CameraAwayError, Connection
from lidwatch.sources.camera.devices import camera_name, device_address, list_devices
from lidwatch.sources.camera.modes import Mode, ModeRequest
from lidwatch.sources.camera.v4l2_device import BufferLayout, V4l2Device
from lidwatch.sources.video.decoding import StreamDecoder
from lidwatch.sources.video.picture import check_frame_size


class _Format(NamedTuple):
    name: str
    """FFmpeg's."""
    pixel_bytes: int = 0
    """In the first plane; 0 if the format is compressed."""


# The best first: what needs no decoding, and no guess at its range.
_FORMATS = {
    "GREY": _Format("gray", 1),
    "YU12": _Format("yuv420p", 1),
    "NV12": _Format("nv12", 1),
    "422P": _Format("yuv422p", 1),
    "YUYV": _Format("yuyv422", 2),
    "UYVY": _Format("uyvy422", 2),
    "Y10 ": _Format("gray10le", 2),
    "Y12 ": _Format("gray12le", 2),
    "Y16 ": _Format("gray16le", 2),
    "BGR3": _Format("bgr24", 3),
    "RGB3": _Format("rgb24", 3),
    "XR24": _Format("bgr0", 4),
    "RGBP": _Format("rgb565le", 2),
    "MJPG": _Format("mjpeg"),
    "JPEG": _Format("mjpeg"),
    "H264": _Format("h264"),
    "BA81": _Format("bayer_bggr8", 1),
    "GBRG": _Format("bayer_gbrg8", 1),
    "GRBG": _Format("bayer_grbg8", 1),
    "RGGB": _Format("bayer_rggb8", 1),
}
_CAUSES = {
    errno.EACCES: "this user may not open it. Join the group video, and log in again",
    errno.EBUSY: "another program is using it. Close that program",
    errno.ENODEV: "it was unplugged. Check its cable",
    errno.ENOSPC: "its USB bus has no room for this mode. Use another port, or add "
    "--camera-option input_format=mjpeg",
    errno.ENOTTY: "this device gives no pictures. A USB camera's second one holds only metadata, "
    "so try the number before it",
}
_LONGEST_START_S, _SHORTEST_START_S = 10.0, 2.5


class V4l2Connector:
    """A camera by its number, its path or a part of its name."""

    def __init__(self, wanted: str, options: Mapping[str, str]) -> None:
        self._wanted, self._request, self.name = wanted, ModeRequest(options), camera_name(wanted)
        self._channel, self._standard = options.get("channel"), options.get("standard", "").upper()
        if self._channel and not self._channel.isdecimal():
            raise LidwatchError("--camera-option channel: give the input's number.")
        if self._standard and self._standard not in videodev.STANDARDS:
            raise LidwatchError("--camera-option standard: give PAL, NTSC or SECAM.")
        self._start_limit_s = _LONGEST_START_S

    def locate(self) -> str:
        """The device, if it is plugged in."""
        return device_address(self._wanted, list_devices())

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open the camera in the nearest mode that it has."""
        path = self.locate()
        try:
            with ExitStack() as stack:
                device = V4l2Device(path, stack)
                if self._channel:
                    device.select_input(int(self._channel))
                if self._standard:
                    device.select_standard(self._standard)
                mode = self._choose_mode(device)
                yield self._connection(device, mode, device.start(mode))
        except TimeoutError:
            raise CameraAwayError(f"{self.name}: it sends no pictures. Check its cable.") from None
        except OSError as error:
            cause = _CAUSES.get(error.errno or 0, f"{error.strerror}. Check it and its cable")
            raise LidwatchError(f"{self.name}: {cause}.") from error

    def _choose_mode(self, device: V4l2Device) -> Mode:
        offered, wanted = device.formats(), self._request.mode
        usable = [
            fourcc
            for fourcc, known in _FORMATS.items()
            if fourcc in offered and wanted.format_name in ("", known.name)
        ]
        if not usable:
            names = (_FORMATS[each].name if each in _FORMATS else each.strip() for each in offered)
            problem = f"not {wanted.format_name}" if wanted.format_name else "which cannot be read"
            raise LidwatchError(
                f"{self.name}: it sends {', '.join(names) or 'nothing'}, {problem}. "
                "docs/cameras.md lists the formats."
            )
        modes = [mode for fourcc in usable for mode in device.modes(fourcc, wanted)]
        return self._request.nearest(modes)

    def _connection(self, device: V4l2Device, mode: Mode, layout: BufferLayout) -> Connection:
        check_frame_size(self.name, layout.width_px, layout.height_px)
        name, pixel_bytes = _FORMATS[mode.format_name]
        codec = cast(
            VideoCodecContext, av.CodecContext.create("rawvideo" if pixel_bytes else name, "r")
        )
        if pixel_bytes:
            # A picture with padded rows is a wider picture, in every plane.
            codec.width = max(layout.row_bytes // pixel_bytes, layout.width_px)
            codec.height, codec.pix_fmt = layout.height_px, name
        decoder = StreamDecoder(codec, tick_s=1e-6, fps=mode.fps)
        return Connection(self._packets(device), decoder, width_px=layout.width_px)

    def _packets(self, device: V4l2Device) -> Iterator["Packet[VideoStream]"]:
        started_s = time.monotonic()
        capture = device.read(self._start_limit_s)
        # Some cameras take seconds to start. Once its pace is known, a dead start is told sooner.
        self._start_limit_s = max(_SHORTEST_START_S, 2 * (time.monotonic() - started_s))
        whole_s = time.monotonic()
        while time.monotonic() - whole_s < _LONGEST_START_S:
            if capture.is_whole:
                # In FFmpeg's own memory, which has the padding that its decoders read into.
                packet = cast("Packet[VideoStream]", Packet(len(capture.content)))
                packet.update(capture.content)
                packet.pts = capture.time_us
                yield packet
                whole_s = time.monotonic()
            capture = device.read(STALL_S)
        raise OSError(errno.EIO, "every picture arrives broken")
