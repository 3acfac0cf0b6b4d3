"""Files and image folders as upright grey frames with true times and known gaps."""

from pathlib import Path

from lidwatch.sources.video.file import VideoFile
from lidwatch.sources.video.frame import Frame, Video, VideoFacts
from lidwatch.sources.video.images import ImageFolder
from lidwatch.sources.video.view import WHOLE_PICTURE, View

__all__ = ["Frame", "ImageFolder", "Video", "VideoFacts", "VideoFile", "View", "open_video"]


def open_video(
    path: Path, fps: float | None = None, stream: int | None = None, view: View = WHOLE_PICTURE
) -> Video:
    """A video file or a folder of images. `fps` times the inputs that carry no times."""
    return ImageFolder(path, fps, view) if path.is_dir() else VideoFile(path, fps, stream, view)
