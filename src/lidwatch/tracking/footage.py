"""The frames that the settings ask for, from the stream that shows the driver."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.settings import InputSettings, Settings
from lidwatch.sources.video import Video, View, open_video
from lidwatch.sources.video.chunks import ChunkedVideo
from lidwatch.sources.video.excerpt import Excerpt

_SAMPLES = 8
_UNTIMED_SAMPLED_S = 60.0


def open_footage(paths: Sequence[Path], settings: Settings) -> Video:
    """One recording from its chunks, in order, as `settings.input` turns, crops and cuts it."""
    wanted = settings.input
    video = open_chunks(paths, wanted)
    if wanted.stream is not None or video.facts.stream_count == 1:
        return video
    sizes_px = [_face_size_px(paths, settings, own) for own in range(video.facts.stream_count)]
    if max(sizes_px):
        video = open_chunks(paths, wanted, sizes_px.index(max(sizes_px)))
    why = "shows a face best" if max(sizes_px) else "was taken, though none shows a face"
    video.facts.remarks.append(
        f"Of the file's {len(sizes_px)} video streams, stream {video.facts.stream} {why}. "
        "--stream names another, counting from 0."
    )
    return video


def open_chunks(paths: Sequence[Path], wanted: InputSettings, stream: int | None = None) -> Video:
    """The same without looking for a face: `stream`, or the settings' own, or the file's main."""
    stream = wanted.stream if stream is None else stream
    video = open_video(paths[0], wanted.fps, stream, View.of(wanted))
    if later := paths[1:]:
        options = (wanted.fps, video.facts.stream, View.of(wanted))
        video = ChunkedVideo([video, *(open_video(path, *options) for path in later)])
    is_whole = not wanted.start_s and wanted.end_s is None
    return video if is_whole else Excerpt(paths[0], video, wanted.start_s, wanted.end_s)


def _face_size_px(paths: Sequence[Path], settings: Settings, stream: int) -> float:
    """The mean over frames from all over the stream, so that a passer-by counts for little."""
    from lidwatch.models import weights_folder
    from lidwatch.tracking.neural.mesh import FaceMesh
    from lidwatch.tracking.neural.search import DriverSearch

    weights, total_px = weights_folder(), 0.0
    search = DriverSearch(weights, FaceMesh(weights), settings.tracking.seat)
    with suppress(LidwatchError):  # a stream that cannot be read, or lacks the region, has no face
        video = open_chunks(paths, settings.input, stream)
        start_s = video.facts.start_s
        length_s = (video.facts.stated_end_s or start_s + _UNTIMED_SAMPLED_S) - start_s
        for sample in range(_SAMPLES):
            with closing(video.frames(start_s + length_s * (sample + 0.5) / _SAMPLES)) as frames:
                frame = next(frames, None)
            if frame and (face := search.find(frame.gray, frame.time_s, at_once=True)):
                total_px += face.region.side_px
    return total_px / _SAMPLES
