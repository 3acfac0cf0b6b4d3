"""Finding a camera by its number, name or address, and naming it without its password."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult

import av

from lidwatch.errors import LidwatchError
from lidwatch.network import public_name, split_address

DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")


class Device(NamedTuple):
    """A camera as its driver lists it."""

    name: str
    description: str


def list_devices(driver: str = DRIVER) -> list[Device]:
    """The cameras that are plugged in."""
    try:
        found = av.enumerate_input_devices(driver)
    except av.FFmpegError:
        return []
    return [
        Device(device.name, device.description)
        for device in found
        if "video" in device.media_types or not device.media_types
    ]


def device_address(wanted: str, devices: Sequence[Device], driver: str = DRIVER) -> str:
    """What FFmpeg calls the camera with this number, device path or part of a name."""
    is_number = wanted.isdecimal()
    if driver == "v4l2":
        path = Path(f"/dev/video{wanted}" if is_number else wanted)
        if path.is_char_device():
            return str(path.absolute())
        # A USB camera has a second device for its metadata, with a higher number.
        devices = sorted(devices, key=lambda device: (len(device.name), device.name))
    # macOS lists its screens as further cameras.
    devices = [each for each in devices if not each.description.startswith("Capture screen")]
    if is_number:
        matches = [] if driver == "v4l2" else devices[int(wanted) :]
    else:
        matches = [each for each in devices if wanted.casefold() in each.description.casefold()]
    if matches:
        return {"avfoundation": "{}:none", "dshow": "video={}"}.get(driver, "{}").format(
            matches[0].name
        )
    present = ", ".join(f"{device.name} ({device.description})" for device in devices)
    raise LidwatchError(
        f"{_shown(wanted)}: no such file or camera. "
        f"Cameras here: {present or 'none'}. Plug it in, or give one of those, a video or an "
        "rtsp:// address."
    )


def split_camera_address(address: str) -> SplitResult:
    """The parts of a network camera's address."""
    return split_address("The camera", address, ("rtsp", "rtsps", "http", "https"))


def camera_name(wanted: str) -> str:
    """What messages call a camera."""
    return (
        public_name(split_camera_address(wanted)) if "://" in wanted else f"camera {_shown(wanted)}"
    )


def _shown(wanted: str) -> str:
    """`wanted`, unless it may be a stream's address, with its password, that lacks the rtsp://."""
    return "(not shown)" if {"@", "="} & set(wanted) else wanted
