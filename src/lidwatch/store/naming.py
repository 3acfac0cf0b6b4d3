"""A safe and distinct folder name for each input."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

_MAX_NAME_BYTES = 150
_MAX_PARENT_BYTES = 40
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|index\.html|recordings\.csv", re.IGNORECASE
)


def folder_names(inputs: Sequence[Path]) -> list[str]:
    """Each input's stem. Stems that collide get a tag from their path, whatever their order."""
    names = [plain_name(path) for path in inputs]
    uses = Counter(map(_as_stored, names))
    return [
        tagged_name(path) if uses[_as_stored(name)] > 1 else name
        for name, path in zip(names, inputs, strict=True)
    ]


def plain_name(path: Path) -> str:
    """The input's stem, made safe."""
    return safe_name(path.resolve().name if path.is_dir() else path.stem)


def tagged_name(path: Path) -> str:
    """The stem, the input's own folder and a digest of its path: a name that no other input has."""
    place = path.resolve()
    tag = hashlib.sha256(os.fsencode(place)).hexdigest()[:8]
    return f"{plain_name(path)}-{safe_name(place.parent.name, _MAX_PARENT_BYTES)}-{tag}"


def storable(name: Path | str) -> str:
    """`name` as text that can be stored, even if the file system's bytes are not UTF-8."""
    return str(name).encode(errors="backslashreplace").decode()


def safe_name(stem: str, max_bytes: int = _MAX_NAME_BYTES) -> str:
    """`stem` in a form that every file system takes."""
    short = _FORBIDDEN.sub("_", stem).encode()[:max_bytes].decode(errors="ignore")
    name = _FORBIDDEN.sub("_", short)  # the cut may end on a dot or a space
    return f"_{name}" if not name or _RESERVED.fullmatch(name) else name


def _as_stored(name: str) -> str:
    """Windows and macOS take names that differ only in case or in accents' encoding as one."""
    return unicodedata.normalize("NFC", name).casefold()
