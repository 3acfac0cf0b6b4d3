"""The pictures that a result was made from."""

from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.sources.video import Video
from lidwatch.store.identity import RecordingId, identify
from lidwatch.store.summary import Summary
from lidwatch.tracking.footage import open_footage as open_footage


def video_of(summary: Summary) -> Video:
    """The same chunks, stream and view, in the result's own times and pixels."""
    facts, settings = summary.input, summary.settings
    if not (facts.is_video and facts.path):
        kind = "a camera" if facts.is_video else "a table"
        raise LidwatchError(f"{facts.name}: it is {kind}, so there is no video to show.")
    chunks = {Path(facts.path): RecordingId(facts.content_id, facts.content_sample)}
    chunks |= {Path(chunk.path): RecordingId(chunk.content_id) for chunk in facts.later_chunks}
    for path, recording in chunks.items():
        try:
            found = identify(path)
        except OSError as error:
            raise LidwatchError(f"{path}: {error.strerror}. Put the video back there.") from error
        # 0.1.0 knew an image folder by its files' names and sizes, which `identify` cannot match.
        if not recording.matches(found) and (recording.content_id or found.content_sample):
            raise LidwatchError(f"{path}: it is another recording now. Put the first one back.")
    wanted = settings.input.model_copy(update={"stream": facts.stream})
    return open_footage(list(chunks), settings.model_copy(update={"input": wanted}))
