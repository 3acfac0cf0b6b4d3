"""What the user named, checked without opening it."""

from collections.abc import Sequence
from pathlib import Path

from lidwatch.errors import LidwatchError, hide_addresses
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.sources.video.file import VIDEO_SUFFIXES
from lidwatch.store.folder import is_result_folder
from lidwatch.wording import natural_key


def refuse_address(path: Path) -> None:
    """Refuse a stream's address before its password can reach a folder's name or a table."""
    if hide_addresses(str(path)) != str(path) and not path.exists():
        raise LidwatchError(
            f"{path}: that is an address, not a file. Watch a camera with `lidwatch monitor`."
        )


def check_input(path: Path) -> None:
    """Refuse what cannot be a recording, without opening it."""
    refuse_address(path)
    if not path.exists():
        raise LidwatchError(f"{path}: no such file or folder. Check the path.")
    if not (path.is_file() or path.is_dir()):
        raise LidwatchError(
            f"{path}: it is a device or a pipe. Give a file, or use `lidwatch monitor`."
        )
    if is_result_folder(path):
        raise LidwatchError(f"{path}: it is a result. Score it again with `lidwatch rescore`.")


def is_table(path: Path) -> bool:
    """Whether `path` would be read as a table."""
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def chunks_of(named: Sequence[Path], join: bool = True) -> tuple[Path, ...]:
    """One recording's files in order. With `join`, a folder of videos stands for them, by name."""
    chunks: dict[Path, Path] = {}
    for path in named:
        check_input(path)
        for chunk in (join and path.is_dir() and _videos_in(path)) or [path]:
            if chunks.setdefault(chunk.resolve(), chunk) is not chunk or named.count(chunk) > 1:
                raise LidwatchError(f"{chunk}: it is given twice. Give each chunk once, in order.")
            if is_table(chunk) != is_table(named[0]):
                raise LidwatchError(
                    f"{chunk}: a table cannot be joined with a video. Leave it out."
                )
    return tuple(chunks.values())


def _videos_in(folder: Path) -> list[Path]:
    videos = (path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES)
    visible = (path for path in videos if not path.name.startswith("."))
    return sorted(visible, key=lambda path: natural_key(path.name))
