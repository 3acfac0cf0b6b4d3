"""Reading a video file, and saying plainly why one cannot be read."""

from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from lidwatch.errors import LidwatchError
from lidwatch.sources import MAX_DURATION_S
from lidwatch.sources.video.container import open_container
from lidwatch.sources.video.decoding import StreamDecoder
from lidwatch.sources.video.frame import Frame, VideoFacts
from lidwatch.sources.video.images import IMAGE_SUFFIXES
from lidwatch.sources.video.losses import Loss, distrusted
from lidwatch.sources.video.picture import check_frame_size
from lidwatch.sources.video.seeking import packets_from
from lidwatch.sources.video.view import WHOLE_PICTURE, View
from lidwatch.wording import counted

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg"}
    | {".mpeg", ".vob", ".flv", ".wmv", ".asf", ".nut", ".ogv", ".mxf", ".ivf", ".dv", ".y4m"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"}
)
"""How videos are known among a folder's files. A file that is named may have any suffix."""
_UNTIMED_FORMATS = ("h264", "hevc", "mjpeg", "m4v", "obu")
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,nut,ogg,mxf,ivf,dv,yuv4mpegpipe"
_SOUND_FORMATS = "mp3,wav,flac,aac"  # opened only to say that they hold no video
# Playlists name other files and addresses, so only formats that hold their own pictures may open.
_ONLY_THIS_FILE = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join([_CONTAINERS, _SOUND_FORMATS, *_UNTIMED_FORMATS]),
}
# Decoding starts this early, to know whether the first frame wanted is frozen or damaged.
_RUN_UP_S = 1.0
_REORDERED_S = 0.2  # an index may tell when a frame is decoded, which is before it is shown
_UNCOUNTED_AVI = 2**30  # the count in the header of one that was written to a pipe


class VideoFile:
    """A video file. It is checked on construction and opened anew for each reading."""

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        stream_number: int | None = None,
        view: View = WHOLE_PICTURE,
    ) -> None:
        self.path, self._view = path, view
        with self.open() as container:
            streams = _moving_streams(container)
            self._stream_number = self._checked(streams, stream_number)
            stream = streams[self._stream_number]
            check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
            is_untimed = container.format.name in _UNTIMED_FORMATS
            if is_untimed and fps is None:
                raise LidwatchError(
                    f"{path}: a raw stream has no timestamps. Give its frame rate with --fps."
                )
            self._fps = fps if is_untimed else None
            first_stamp_s = None if is_untimed else _first_stamp_s(stream)
            stated_s = None if is_untimed else _stated_duration_s(container, stream)
            self.facts = VideoFacts(
                stream.codec_context.name,
                stated_duration_s=stated_s if stated_s and 0 < stated_s <= MAX_DURATION_S else None,
                stream=self._stream_number,
                stream_count=len(streams),
                first_stamp_s=first_stamp_s,
            )

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`, timed as in a full reading.

        What that stretch lost is in `facts` afterwards.
        """
        last = None
        with self.open() as container:
            stream = self.stream_in(container)
            decoder = StreamDecoder.of(stream, self._fps)
            decoder.pictures.view = self._view
            clock, packets = decoder.clock, container.demux(stream)
            if start_s > _RUN_UP_S and self._offset_s is not None:
                clock.offset_s = self._offset_s
                packets = packets_from(container, stream, start_s - _RUN_UP_S - self._offset_s)
            ending: Literal["end", "error"] = "end"
            try:
                for frame in decoder.frames(packets):
                    if frame.time_s >= end_s:
                        return
                    if frame.sight:
                        clock.losses.append(distrusted(frame.sight, frame.time_s))
                    if frame.time_s >= start_s:
                        frame.after_break |= last is None
                        yield (last := frame)
            except av.FFmpegError:
                ending = "error"
            finally:
                self.facts.losses = [
                    loss for loss in clock.losses if start_s <= loss.time_s < end_s
                ]
                if last:
                    self.facts.height_px, self.facts.width_px = last.gray.shape
        if last is None and start_s <= 0:
            raise LidwatchError(
                f"{self.path}: not one frame could be decoded. Copy it from the camera again."
            )
        self.facts.losses.append(Loss(ending, clock.time_s + clock.step_s))

    def cheap_starts_s(self) -> list[float]:
        """Just over a run-up after each key frame in the file's index."""
        if self._offset_s is None:
            return []
        with self.open() as container:
            stream = self.stream_in(container)
            with suppress(av.FFmpegError):
                container.seek(0)  # Matroska's index is read at the first seek
            tick_s, later_s = float(stream.time_base or 0), _RUN_UP_S + _REORDERED_S
            return [
                entry.timestamp * tick_s + self._offset_s + later_s
                for entry in stream.index_entries
                if entry.is_keyframe
            ]

    @cached_property
    def _offset_s(self) -> float | None:
        """A frame's time less its timestamp, or `None` if frames must be counted to be timed."""
        with self.open() as container, suppress(av.FFmpegError):
            stream = self.stream_in(container)
            decoder = StreamDecoder.of(stream, self._fps)
            next(decoder.frames(container.demux(stream)), None)
            return decoder.clock.offset_s
        return None

    def open(self) -> InputContainer:
        """The file's packets, for a `with` block."""
        try:
            # An absolute path, as FFmpeg reads `cam:1.mp4` as a protocol.
            return open_container(str(self.path.absolute()), _ONLY_THIS_FILE)
        except av.FFmpegError as error:
            raise LidwatchError(f"{self.path}: {_why_unopened(self.path)}") from error

    def stream_in(self, container: InputContainer) -> VideoStream:
        """The stream that is read, of the opened file."""
        return _moving_streams(container)[self._stream_number]

    def _checked(self, streams: list[VideoStream], number: int | None) -> int:
        if not streams:
            raise LidwatchError(
                f"{self.path}: it holds no video, only sound or cover art. Give the camera's file."
            )
        if number is None:
            best = streams[0].container.streams.best("video")
            number = next((at for at, stream in enumerate(streams) if stream is best), 0)
        if number >= len(streams):
            raise LidwatchError(
                f"{self.path}: it has {counted(len(streams), 'video stream')}, so there is no "
                f"stream {number}. They count from 0."
            )
        if streams[number].codec_context is None:
            raise LidwatchError(f"{self.path}: its video codec is unknown. Convert it to H.264.")
        return number


def _moving_streams(container: InputContainer) -> list[VideoStream]:
    return [
        own for own in container.streams.video if not own.disposition & Disposition.attached_pic
    ]


def _first_stamp_s(stream: VideoStream) -> float | None:
    start, unit_s = stream.start_time, stream.time_base
    return float(start * unit_s) if start is not None and unit_s else None


def _stated_duration_s(container: InputContainer, stream: VideoStream) -> float | None:
    # FFmpeg shortens an AVI's duration to fit a file that was cut, but keeps its count of frames.
    if container.format.name == "avi" and 0 < stream.frames < _UNCOUNTED_AVI and stream.time_base:
        return float(stream.frames * stream.time_base)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska's; the file's own covers the sound too
        hours, minutes, seconds = map(float, tag.split(":"))
        # It is the last timestamp, and a chunk's first one need not be 0.
        return hours * 3600 + minutes * 60 + seconds - (_first_stamp_s(stream) or 0)
    return container.duration / av.time_base if container.duration else None


def _why_unopened(path: Path) -> str:
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        return f"{error.strerror}. Check the path and its permissions."
    if not start:
        return "the file is empty. Copy it from the camera again."
    if start.lstrip().startswith((b"#EXTM3U", b"ffconcat")):
        return "it is a playlist, which could point anywhere. Give the video files themselves."
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return "it is one still picture. Give the folder of all the frames, with --fps."
    if start[4:8] == b"ftyp":
        return (
            "this MP4 has no index (moov atom), so recording or copying was cut short. "
            "Copy it again, or mend it with a tool such as untrunc."
        )
    return (
        "it is not a video that lidwatch reads, or its start is damaged. "
        "Give a video such as MP4, MKV or AVI, a folder of images, or a CSV table."
    )
