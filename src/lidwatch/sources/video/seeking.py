"""Getting to a later part of a file without decoding what comes before it."""

from collections.abc import Iterator
from itertools import chain
from math import inf

import av
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

# These have an index, and a clock that never starts again.
_INDEXED_FORMATS = ("mov", "matroska", "avi")


def packets_from(
    container: InputContainer, stream: VideoStream, stamp_s: float
) -> Iterator["Packet[VideoStream]"]:
    """The stream's packets from a key frame at or before the timestamp `stamp_s`."""
    stamp = int(stamp_s / float(stream.time_base or inf))
    if container.format.name.startswith(_INDEXED_FORMATS):
        try:
            container.seek(stamp, stream=stream)
        except av.FFmpegError:
            container.seek(0)  # the index is damaged
    packets = container.demux(stream)
    yield from chain(_skim(packets, stamp), packets)


def _skim(packets: Iterator["Packet[VideoStream]"], stamp: int) -> list["Packet[VideoStream]"]:
    """Read up to `stamp`, and return what came since the last key frame.

    It stops early where the timestamps go back, as only decoding tells the times after that.
    """
    group: list[Packet[VideoStream]] = []
    latest = -inf
    for packet in packets:
        if packet.dts is not None and not latest <= packet.dts <= stamp:
            return [*group, packet]
        if packet.is_keyframe and packet.pts is not None and packet.pts <= stamp:
            group.clear()
        group.append(packet)
        latest = latest if packet.dts is None else packet.dts
    return group
