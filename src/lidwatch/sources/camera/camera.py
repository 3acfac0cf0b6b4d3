"""One connection to a camera of any kind, as frames on this machine's clock."""

import time
from collections.abc import Generator, Iterator
from functools import cached_property
from math import inf

from av.packet import Packet
from av.video.stream import VideoStream

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera.connection import CameraAwayError, Connection, Connector
from lidwatch.sources.camera.devices import DRIVER, camera_name
from lidwatch.sources.camera.live_clock import LiveClock
from lidwatch.sources.camera.options import CameraSettings, parse_options
from lidwatch.sources.video.frame import Frame, VideoFacts

_WAITED_S = 0.002  # a read that took this long found nothing queued
_MAX_BACKLOG_S = 1.0
_UNDECODED_S = 12.0  # a camera may send a key frame only every ten seconds


class Camera:
    """A camera's number, name, path or address."""

    def __init__(self, source: str, settings: CameraSettings | None = None) -> None:
        self._source, self._settings = source.strip(), settings or CameraSettings()
        if not self._source:
            raise LidwatchError("The source is empty. Give a camera's number, name or address.")
        self.name, self.facts = camera_name(self._source), VideoFacts("unknown")
        self.arrived_s = -inf
        """When the newest packet reached this machine, by `time.monotonic`."""
        self._has_waited, self._decoded_s = True, inf

    def check(self) -> None:
        """Raise now what would show without connecting: a wrong option, or no such camera."""
        self._connector.locate()

    def frames(self) -> Generator[Frame, None, None]:
        """Connect, and decode until an error. `time_s` is by `time.monotonic`, not from 0."""
        with self._connector.connect() as connection:
            self.facts.codec, self._decoded_s = connection.decoder.codec_name, time.monotonic()
            yield from self._decode(connection)
        raise CameraAwayError(f"{self.name}: the stream ended. Check the camera and its cable.")

    @cached_property
    def _connector(self) -> Connector:
        # Imported here, since each needs what only its own platform or use has.
        if "://" in self._source:
            from lidwatch.sources.camera.remote import RemoteConnector

            return RemoteConnector(self._source, self._settings)
        options = parse_options(self._settings.options, DRIVER)
        if DRIVER == "v4l2":
            from lidwatch.sources.camera.v4l2 import V4l2Connector

            return V4l2Connector(self._source, options)
        from lidwatch.sources.camera.desktop import DesktopConnector

        return DesktopConnector(self._source, options)

    def _decode(self, connection: Connection) -> Iterator[Frame]:
        decoder, clock = connection.decoder, LiveClock()
        decoder.pictures.view, decoder.pictures.width_px = self._settings.view, connection.width_px
        last_s, backlog_s, follows_break = -inf, 0.0, True
        for frame in decoder.frames(self._timed(connection.packets)):
            self._decoded_s = self.arrived_s
            stamp_s = frame.time_s if connection.is_timed else self.arrived_s
            frame.time_s = clock.taken_s(stamp_s, self.arrived_s)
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

    def _timed(self, packets: Iterator["Packet[VideoStream]"]) -> Iterator["Packet[VideoStream]"]:
        asked_s = time.monotonic()
        for packet in packets:
            self.arrived_s = time.monotonic()
            self._has_waited = self.arrived_s - asked_s >= _WAITED_S
            if self.arrived_s - self._decoded_s > _UNDECODED_S:
                raise CameraAwayError(
                    f"{self.name}: what it sends cannot be decoded. Have it send a key frame "
                    "every second."
                )
            yield packet
            asked_s = time.monotonic()
