"""Which recording a result belongs to. A recording is known by its content, not by its path."""

import hashlib
import os
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.settings import InputSettings
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.store import folder as files
from lidwatch.store.log import StoredObservations
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import Summary

_PIECE_BYTES, _PIECES = 65_536, 16


class RecordingId(NamedTuple):
    """Digests that a copy of a recording shares."""

    content_id: str | None
    content_sample: str | None = None
    """Of a file's size and both ends. Results from 0.1.0 have only this."""

    def matches(self, other: "RecordingId | None") -> bool:
        """Whether both are known to be one recording."""
        if other and self.content_id and other.content_id:
            return self.content_id == other.content_id
        return bool(other and self.content_sample and self.content_sample == other.content_sample)


def digest(*facts: object) -> str:
    """A short digest of values that have a stable `repr`."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def identify(path: Path) -> RecordingId:
    """The id of a video, a table or a folder of images."""
    if path.is_dir():
        sizes = [(entry.name, entry.stat().st_size) for entry in listing(path)]
        sampled = [_content_id(path / sizes[at][0]) for at in _spread(len(sizes) - 1)]
        return RecordingId(digest(sizes, sampled))
    size = path.stat().st_size
    ends = _pieces_digest(path, [0, max(0, size - _PIECE_BYTES)])
    return RecordingId(_content_id(path), digest(size, ends))


def recording_of(result: StoredResult) -> RecordingId:
    """What a result was made from. A camera's run is known by what was observed."""
    facts = result.summary.input
    # 0.1.0 took an image folder's sample from its files' names and sizes alone.
    if facts.content_id or (facts.content_sample and facts.codec != "images"):
        return RecordingId(facts.content_id, facts.content_sample)
    return RecordingId(_content_id(result.folder / files.OBSERVATIONS))


def recording_in(folder: Path) -> RecordingId | None:
    """Whose result `folder` holds, unless that is unreadable or from a newer lidwatch."""
    with suppress(LidwatchError, OSError):
        if (folder / files.SUMMARY).exists() or (folder / files.INCOMING).exists():
            result = StoredResult(folder)
            return recording_of(result) if result.observations.source else None
        return RecordingId(StoredObservations(folder / files.OBSERVATIONS).content_id)
    return None


def are_apart(first: InputSettings, second: InputSettings) -> bool:
    """Whether these take different people or sessions from one file: another time or place."""
    extents = [[(own.start_s, own.end_s or inf) for own in (first, second)]]
    if first.region and second.region:
        regions = (first.region, second.region)
        extents += [[(own[at], own[at] + own[at + 2]) for own in regions] for at in (0, 1)]
    # A start or a region that was only corrected still has most of the smaller of the two.
    return any(
        min(end, other_end) - max(start, other_start)
        < min(end - start, other_end - other_start) / 2
        for (start, end), (other_start, other_end) in extents
    )


def supersedes(new: Summary, old: Summary) -> bool:
    """Whether a result of the same file is of the same person, and of most of the old time."""
    new_chunks, old_chunks = (
        {chunk.content_id for chunk in own.input.later_chunks} for own in (new, old)
    )
    is_same_stream = old.input.stream in (None, new.input.stream)
    first, second = new.totals, old.totals
    shared_s = min(first.end_s, second.end_s) - max(first.start_s, second.start_s)
    has_most = shared_s >= second.duration_s / 2 and not are_apart(
        new.settings.input, old.settings.input
    )
    return is_same_stream and old_chunks <= new_chunks and has_most


def listing(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's own files that are not hidden, by name."""
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if entry.is_file() and entry.name[0] != "."]
    return sorted(visible, key=lambda entry: entry.name)


def _content_id(path: Path) -> str:
    """Two tables may differ in one cell. Two videos differ throughout, and are too long to read."""
    size = path.stat().st_size
    is_whole = size <= _PIECES * _PIECE_BYTES or path.suffix.lower() in TABLE_SUFFIXES
    starts = [*range(0, size, _PIECE_BYTES)] if is_whole else _spread(size - _PIECE_BYTES)
    return digest(size, _pieces_digest(path, starts))


def _spread(last: int) -> list[int]:
    return sorted({last * step // (_PIECES - 1) for step in range(_PIECES)}) if last >= 0 else []


def _pieces_digest(path: Path, starts: list[int]) -> bytes:
    content = hashlib.sha256()
    with path.open("rb") as file:
        for start in starts:
            file.seek(start)
            content.update(file.read(_PIECE_BYTES))
    return content.digest()
