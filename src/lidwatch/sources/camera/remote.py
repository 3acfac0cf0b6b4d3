"""Cameras on the network, over RTSP or HTTP."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import certifi

from lidwatch.errors import LidwatchError
from lidwatch.network import (
    public_name,
    refuse_plaintext_secret,
    tls_context,
    uses_tls,
    why_unreachable,
)
from lidwatch.sources.camera.connection import CameraAwayError, Connection, LoginRefusedError
from lidwatch.sources.camera.devices import split_camera_address
from lidwatch.sources.camera.ffmpeg import TIMEOUTS_S, connection_of, why_failed
from lidwatch.sources.camera.options import CameraSettings, parse_options
from lidwatch.sources.video.container import open_container

_DEFAULTS = {
    # Every frame that FFmpeg reads to learn about the stream is a frame that comes late.
    "rtsp": {
        "rtsp_transport": "tcp",
        "allowed_media_types": "video",
        "probesize": "32",
        "fpsprobesize": "0",
    },
    # No playlists: they could point anywhere, and HLS runs seconds behind the driver.
    "http": {
        "protocol_whitelist": "http,https,tcp,tls",
        "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,matroska,mov,h264,hevc",
        "analyzeduration": "200000",
        "fpsprobesize": "0",
    },
}
_TLS_PORTS = {"rtsp": 322, "http": 443}


class RemoteConnector:
    """A camera by its address."""

    def __init__(self, address: str, settings: CameraSettings) -> None:
        self._parts = split_camera_address(address)
        scheme, self.name = self._parts.scheme, public_name(self._parts)
        self._address, self._kind = scheme + address[len(scheme) :], scheme.removesuffix("s")
        given = parse_options(settings.options, self._kind)
        self._has_secret_option = bool(given.keys() & {"headers", "cookies"})
        self._allows_plaintext = "camera" in settings.allow_plaintext
        self._options = _DEFAULTS[self._kind] | given
        self._tls: ssl.SSLContext | None = None
        if uses_tls(self._parts):
            # FFmpeg's wheels look for the authorities where the machine that built them had them.
            system = ssl.get_default_verify_paths().cafile or certifi.where()
            ca_file = self._options.setdefault("ca_file", str(settings.ca_file or system))
            if self._options.setdefault("tls_verify", "1") not in ("0", "false"):
                self._tls = tls_context(Path(ca_file))

    def locate(self) -> str:
        """The address, if its password may be sent there."""
        if not self._allows_plaintext:
            refuse_plaintext_secret("camera", self._parts, self._has_secret_option)
        return self._address

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open the stream."""
        try:
            with open_container(self.locate(), self._options, None, TIMEOUTS_S) as container:
                connection = connection_of(container, self.name)
                if self._kind == "http" and (container.size or 0) > 0:
                    raise LidwatchError(
                        f"{self.name}: that is a file, not a live stream. Download it, and give "
                        "its path."
                    )
                yield connection
        except av.FFmpegError as error:
            raise self._explain(error) from None

    def _explain(self, error: av.FFmpegError) -> LidwatchError:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return LoginRefusedError(
                f"{self.name}: it refused the user name or password. Check them."
            )
        if isinstance(error, av.ArgumentError):
            return LidwatchError(
                f"{self.name}: not a stream that lidwatch reads. Use RTSP, or MJPEG or MPEG-TS "
                "over HTTP; HLS comes seconds too late for an alarm."
            )
        if not isinstance(error, av.ExitError) and (cause := self._tls_fault()):
            return LidwatchError(f"{self.name}: {cause}.")
        return CameraAwayError(
            f"{self.name}: {why_failed(error)}. Check the camera and its address."
        )

    def _tls_fault(self) -> str | None:
        """FFmpeg calls every one an input/output error, so the handshake is made again here."""
        if self._tls is None:
            return None
        host, port = self._parts.hostname, self._parts.port or _TLS_PORTS[self._kind]
        try:
            with socket.create_connection((host, port), TIMEOUTS_S[1]) as plain:
                name = self._options.get("verifyhost", host)
                self._tls.wrap_socket(plain, server_hostname=name).close()
        except OSError as error:
            is_fault = isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError)
            return why_unreachable(error) if is_fault else None
        return None
