"""Decoding an open stream packet by packet, so that damage costs only what it touches."""

from collections.abc import Iterable, Iterator
from typing import Self, SupportsFloat

import av
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from lidwatch.observation import Sight
from lidwatch.sources.video.clock import Clock
from lidwatch.sources.video.frame import Frame
from lidwatch.sources.video.freeze import FreezeDetector
from lidwatch.sources.video.losses import Loss
from lidwatch.sources.video.picture import PictureReader

_BOTTOM_FIELD_FIRST = (3, 5)  # FFmpeg's AV_FIELD_BB and AV_FIELD_BT
_USUAL_FPS = 30


class StreamDecoder:
    """Frames of one video stream. After damage they are distrusted until the next key frame."""

    def __init__(
        self,
        codec: VideoCodecContext,
        tick_s: float,
        fps: float,
        container_name: str = "",
        pixel_aspect: SupportsFloat | None = None,
    ) -> None:
        """`tick_s` is the unit of the timestamps; with 0 they are ignored."""
        self._codec, self.codec_name, self._tick_s = codec, codec.name, tick_s
        # Threads hide decoding errors and cost more processor time than they save.
        codec.thread_count = 1
        # Deblocking frames that no other is predicted from moves a pixel by 0.04 levels on average.
        codec.options["skip_loop_filter"] = "noref"
        # AVI stores no display times, and the ones that FFmpeg invents are out of order.
        self._is_avi = container_name == "avi"
        # A transport stream's parser flags damage a packet early.
        self._flag_lead = 2 if container_name == "mpegts" else 1
        self.clock = Clock(1 / fps)
        self.pictures = PictureReader(pixel_aspect, codec.field_order not in _BOTTOM_FIELD_FIRST)
        self._freeze = FreezeDetector()
        self._is_damaged = False

    @classmethod
    def of(cls, stream: VideoStream, fps: float | None = None) -> Self:
        """A container's stream. With `fps`, its own timestamps are ignored."""
        return cls(
            stream.codec_context,
            0.0 if fps else float(stream.time_base or 0),
            float(fps or stream.average_rate or stream.guessed_rate or _USUAL_FPS),
            stream.container.format.name,
            stream.sample_aspect_ratio,
        )

    def frames(self, packets: Iterable["Packet[VideoStream]"]) -> Iterator[Frame]:
        """Decode `packets`. Errors in reading them, unlike errors in decoding, are the caller's."""
        doubts = 0
        for packet in packets:
            # Where two transport streams were joined, a sound packet near the first one's end is
            # flagged. A key frame follows it at once, which real damage seldom has.
            if doubts == 1 and not packet.is_keyframe:
                self._lose_packet()
            doubts = 0 if packet.is_keyframe else max(doubts - 1, 0)
            if packet.is_corrupt and not doubts:
                doubts = self._flag_lead
            try:
                pictures = self._codec.decode(packet)
            except av.FFmpegError:
                self._lose_packet()
                doubts = 0
                continue
            for picture in pictures:
                yield from self._frames_of(picture)

    def _lose_packet(self) -> None:
        self.clock.losses.append(Loss("packet", max(self.clock.time_s, 0.0)))
        self._is_damaged = True

    def _frames_of(self, picture: VideoFrame) -> list[Frame]:
        was_damaged = self._is_damaged
        self._is_damaged = picture.is_corrupt or (was_damaged and not picture.key_frame)
        stamp = picture.dts if self._is_avi else picture.pts
        time_s = self.clock.tick(
            stamp * self._tick_s if self._tick_s and stamp is not None else None
        )
        frames = self.pictures.read(picture, time_s, self.clock.step_s)
        self.clock.time_s = frames[-1].time_s
        frames[0].after_break |= self.clock.jumped or was_damaged
        for frame in frames:
            if self._is_damaged:
                frame.sight = Sight.DAMAGED
            self._freeze.check(frame)
        return frames
