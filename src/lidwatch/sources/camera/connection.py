"""What each kind of camera offers once it is open, and the ways in which opening fails."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from av.packet import Packet
from av.video.stream import VideoStream

from lidwatch.errors import LidwatchError
from lidwatch.sources.video.decoding import StreamDecoder

STALL_S = 1.5
"""A local camera that has sent nothing for this long is opened again."""


class CameraAwayError(LidwatchError):
    """The camera does not answer just now; it may do so later."""


class LoginRefusedError(LidwatchError):
    """The camera refused the user name or the password."""


class Connection(NamedTuple):
    """An open camera."""

    packets: Iterator["Packet[VideoStream]"]
    """They own their bytes, and so may outlive the connection."""
    decoder: StreamDecoder
    is_timed: bool = True
    """Whether the packets carry the camera's own times."""
    width_px: int | None = None
    """Where each row ends, if the rest of it is padding."""


class Connector(Protocol):
    """One way to reach a camera."""

    def locate(self) -> str:
        """What is to be opened. A mistake that shows without connecting is an error."""
        ...

    def connect(self) -> AbstractContextManager[Connection]:
        """Open the camera. Any failure, then or later, is a `LidwatchError` with its cause."""
        ...
