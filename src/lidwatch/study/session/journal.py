"""A session's folder: its files' names, whose it is, and its clock."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import av
from pydantic import ValidationError

from lidwatch import __version__
from lidwatch.errors import LidwatchError
from lidwatch.settings import Section, explain
from lidwatch.sources.video import VideoFile
from lidwatch.storage import read_text, write_atomically
from lidwatch.store.naming import folder_names

MANIFEST, CAMERA = "session.json", "camera.mkv"
LOG_PATTERN = "task-*.csv"
_LATER_PIECES = "camera-[0-9][0-9][0-9].mkv"


class Resumption(Section):
    """What it takes to go on with a session after its command has ended."""

    key: str
    """Random. The page sends it with each answer, so that no other session takes that answer."""
    tasks: str
    """As `--tasks` would give them, with their sizes."""
    port: int
    zero_unix_s: float
    zero_monotonic_s: float

    def elapsed_s(self) -> float:
        """The time since the session's time 0.

        The wall clock can be set back, and the monotonic one stops in sleep and starts anew with
        the machine. Either mishap makes a clock read less, so the larger is taken.
        """
        return max(time.time() - self.zero_unix_s, time.monotonic() - self.zero_monotonic_s)


class Manifest(Section):
    """session.json."""

    format_version: Literal[1, 2] = 2
    person: str
    session: str
    seed: int
    tasks: list[str]
    started_utc: str
    lidwatch: str = __version__
    is_finished: bool | None = None
    resumption: Resumption | None = None
    """Version 1 has neither of these."""


def session_names(sessions: Sequence[tuple[str, str]]) -> list[str]:
    """`PERSON-SESSION` for each pair, distinct and as a file system allows."""
    stems = (f"{person}-{session}".replace("/", "_") for person, session in sessions)
    return folder_names([Path(f"/{at}/{stem}.session") for at, stem in enumerate(stems)])


def log_name(place: int, task: str) -> str:
    """The file of the task at `place` in the plan, from 0."""
    return LOG_PATTERN.replace("*", f"{place + 1:02}-{task}")


def camera_files(folder: Path) -> list[Path]:
    """The session's pieces of video, in order. Their timestamps are the session's clock."""
    first = [folder / CAMERA] if (folder / CAMERA).is_file() else []
    later = sorted(folder.glob(_LATER_PIECES))
    # A command that was killed as it began a piece leaves one without a frame.
    return first + [piece for piece in later if next(_stamps_s(piece), None) is not None]


def next_camera_file(folder: Path) -> Path:
    """A name for a piece that follows all the others."""
    numbers = [int(piece.stem[-3:]) for piece in folder.glob(_LATER_PIECES)]
    if not numbers and not (folder / CAMERA).exists():
        return folder / CAMERA
    return folder / f"camera-{max(numbers, default=1) + 1:03}.mkv"


def video_end_s(folder: Path) -> float:
    """The time of the session's last frame, or 0."""
    return max((own for piece in camera_files(folder)[-1:] for own in _stamps_s(piece)), default=0)


def read_manifest(folder: Path) -> Manifest:
    """Whose session `folder` holds."""
    try:
        return Manifest.model_validate_json(read_text(folder / MANIFEST, max_bytes=1_000_000))
    except ValidationError as error:
        raise LidwatchError(
            f"{folder / MANIFEST}: damaged, or from a newer lidwatch ({explain(error)})."
        ) from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace session.json."""
    write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")


def _stamps_s(piece: Path) -> Iterator[float]:
    with suppress(LidwatchError, av.FFmpegError), VideoFile(piece).open() as container:
        for packet in container.demux(video=0):
            if packet.pts is not None and packet.time_base:
                yield float(packet.pts * packet.time_base)
