"""The cameras of macOS and Windows, through FFmpeg. Both refuse any mode that they do not list."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import av
import av.logging
from av.container import Flags

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera.connection import Connection
from lidwatch.sources.camera.devices import DRIVER, camera_name, device_address, list_devices
from lidwatch.sources.camera.ffmpeg import TIMEOUTS_S, connection_of, why_failed
from lidwatch.sources.camera.modes import Mode, ModeRequest
from lidwatch.sources.video.container import open_container

# FFmpeg tells of the modes only in its log: the options that make it do so, and a mode's line.
_LISTINGS = {
    "avfoundation": ({"video_size": "2x2"}, r"(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps"),
    "dshow": ({"list_options": "true"}, r"max s=(\d+)x(\d+) fps=([\d.]+)"),
}


class DesktopConnector:
    """A camera by its number or a part of its name."""

    def __init__(self, wanted: str, options: Mapping[str, str], driver: str = DRIVER) -> None:
        self._wanted, self._options, self._driver = wanted, options, driver
        self._request, self.name = ModeRequest(options), camera_name(wanted)

    def locate(self) -> str:
        """The device, if it is plugged in."""
        return device_address(self._wanted, list_devices(self._driver), self._driver)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open the camera in the nearest mode that it has."""
        address = self.locate()
        width, height, fps, _ = self._request.nearest(self._modes(address) or [self._request.mode])
        options = {**self._options, "video_size": f"{width}x{height}", "framerate": f"{fps:g}"}
        try:
            with open_container(address, options, self._driver, TIMEOUTS_S) as container:
                container.flags |= Flags.non_block.value  # devices ignore timeouts
                yield connection_of(container, self.name)
        except av.FFmpegError as error:
            raise LidwatchError(
                f"{self.name}: {why_failed(error)}, at {width}×{height} and {fps:g} fps. Check "
                "that no other program has it, and that privacy settings allow its use."
            ) from error

    def _modes(self, address: str) -> list[Mode]:
        (options, line), level = _LISTINGS[self._driver], av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            with av.logging.Capture() as log, suppress(av.FFmpegError):
                open_container(address, options, self._driver, TIMEOUTS_S).close()
        finally:
            av.logging.set_level(level)
        found = re.findall(line, "".join(text for _, _, text in log))
        modes = (Mode(int(width), int(height), float(fps)) for width, height, fps in found)
        return [mode for mode in modes if min(mode[:3]) > 0]
