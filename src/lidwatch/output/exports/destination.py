"""Where one result's exported files go."""

import filecmp
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.storage import check_not_in_use, replacing


@dataclass
class ExportFolder:
    """A folder in which nothing is replaced unasked, as an export may since have been edited."""

    folder: Path
    stem: str
    has_frames: bool
    """Whether the table of frames, by far the largest, is wanted."""
    may_replace: bool
    written: list[Path] = field(default_factory=list)

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yield a scratch path, which becomes `name` in the folder if the block succeeds."""
        path = self.folder / name
        check_not_in_use([path])
        with replacing(path) as scratch:
            yield scratch
            is_in_the_way = path.exists() and not filecmp.cmp(path, scratch, shallow=False)
            if is_in_the_way and not self.may_replace:
                raise LidwatchError(
                    f"{path}: it exists with other content. Move it, or add --force to replace it."
                )
        self.written.append(path)

    def text(self, name: str, content: str) -> None:
        """Write `content` as UTF-8."""
        with self.file(name) as scratch:
            scratch.write_bytes(content.encode())
