"""Reading users' text files, and writing so that a crash leaves the old file or the new one."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from lidwatch.errors import LidwatchError

# Excel's "CSV UTF-8", its "Unicode text", and its plain "CSV" in western Europe and the Americas.
# With more to choose from, short files are misread.
_TABLE_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SAMPLED_BYTES = 8_000_000
_OWNER_ONLY = 0o600
SPREADSHEET_GUARD = r"^'([-=+@\t\r])"
"""How a cell starts that `spreadsheet_text` has changed."""


def read_text(path: Path, max_bytes: int) -> str:
    """A secret, a settings file or a file that lidwatch stored: UTF-8, and never guessed at."""
    try:
        return _read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise LidwatchError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None


def read_table_text(path: Path, max_bytes: int) -> str:
    """A table or a list from a spreadsheet or another program."""
    with open_table_text(path, max_bytes) as file:
        return file.read()


def open_table_text(path: Path, max_bytes: int) -> TextIO:
    """The same as a file. The start of a long one tells its encoding."""
    from charset_normalizer import from_bytes

    start = _read_bytes(path, max_bytes, _SAMPLED_BYTES)
    if len(start) == _SAMPLED_BYTES:
        start = start[: start.rfind(b"\n") // 2 * 2]
    # To the library, a short sheet of accented names looks like noise, and UTF-8 like Windows-1252.
    fits = from_bytes(start, threshold=1.0, cp_isolation=_TABLE_ENCODINGS)
    if (found := next((fit for fit in fits if fit.encoding == "utf_8"), fits.best())) is None:
        raise LidwatchError(
            f"{path}: it is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text."
        )
    encoding = "utf-8-sig" if found.encoding == "utf_8" else found.encoding
    return path.open(encoding=encoding, errors="replace")


def _read_bytes(path: Path, max_bytes: int, first_bytes: int = -1) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise LidwatchError(
                f"{path}: it is past the limit of {max_bytes / 1e6:g} MB. Split it."
            )
        with path.open("rb") as file:
            return file.read(first_bytes)
    except OSError as error:
        raise LidwatchError(f"{path}: {error.strerror}. Check the path.") from error


def create_private(path: Path) -> None:
    """Make an empty file that only its owner can open, for a face or a secret to be written to."""
    path.unlink(missing_ok=True)
    path.touch(_OWNER_ONLY, exist_ok=False)


def check_not_in_use(paths: Iterable[Path]) -> None:
    """Refuse to begin on files if one of them cannot be replaced, as when Excel has it open."""
    for path in paths:
        try:
            path.replace(path)  # changes nothing, and fails on Windows as replacing it would
        except FileNotFoundError:
            pass
        except PermissionError as error:
            raise LidwatchError(
                f"{path}: another program has it open, so nothing was replaced. Close it there."
            ) from error


def check_same_kind(path: Path, load: Callable[[Path], object], kind: str) -> None:
    """Refuse to write over anything but an empty file, or one that `load` reads."""
    try:
        if path.exists() and not (path.is_file() and not path.stat().st_size):
            load(path)
    except LidwatchError as error:
        raise LidwatchError(
            f"{path}: it exists and is not {kind} that this lidwatch reads, so it was left alone. "
            "Give another name."
        ) from error


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A folder that lasts as long as the block. Those that killed runs left are cleared."""
    from filelock import FileLock

    parent.mkdir(parents=True, exist_ok=True)
    for begun in parent.glob(f"{prefix}*/begun"):
        with suppress(OSError), FileLock(begun.with_name("lock"), timeout=0):
            shutil.rmtree(begun.parent, ignore_errors=True)
    # Not mkdtemp, whose folder the workers of another user could not write to.
    folder = parent / f"{prefix}{os.urandom(16).hex()}"
    folder.mkdir()
    try:
        with FileLock(folder / "lock"):
            (folder / "begun").touch()  # only now may its lock being free mean that it is dead
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        if private:
            create_private(scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename or not error.errno:
            raise
        raise OSError(
            error.errno, error.strerror, str(path)
        ) from error  # a full disk names no file
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, private: bool = False) -> None:
    """Replace `path` with `content`; text is stored as UTF-8."""
    with replacing(path, private) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def spreadsheet_text(text: str) -> str:
    """`text` made safe for a CSV cell, where a spreadsheet would run a leading `=`."""
    is_formula = re.match(SPREADSHEET_GUARD, f"'{text}") and not re.fullmatch(r"[-+][\d.]+", text)
    return f"'{text}" if is_formula else text
