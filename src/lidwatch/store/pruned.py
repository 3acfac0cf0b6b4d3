"""pruned.jsonl: which folders a quota has deleted from a monitor's `--out`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

PRUNED = "pruned.jsonl"


class PrunedFolder(BaseModel, frozen=True, defer_build=True):
    """One line."""

    format_version: Literal[1] = 1
    device: str
    started_utc: AwareDatetime
    has_episodes: bool


def note_pruned(out: Path, folder: PrunedFolder) -> None:
    """Add a line."""
    with (out / PRUNED).open("a", encoding="utf-8") as file:
        file.write(folder.model_dump_json() + "\n")


def read_pruned(out: Path) -> Iterator[PrunedFolder]:
    """The lines that no power cut has torn."""
    if (out / PRUNED).is_file():
        for line in (out / PRUNED).read_bytes().splitlines():
            with suppress(ValidationError):
                yield PrunedFolder.model_validate_json(line)
