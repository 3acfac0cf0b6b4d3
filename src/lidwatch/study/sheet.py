"""The rows of a study's sheet, or of a folder whose files are named by person and session."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isnan, nan
from pathlib import Path
from typing import Any

from lidwatch.errors import LidwatchError
from lidwatch.sources.tables import Table, read_table
from lidwatch.study.logs.log import ratings
from lidwatch.study.session.journal import LOG_PATTERN, MANIFEST, read_manifest
from lidwatch.wording import natural_key

_COLUMNS = {
    "person": ("person", "participant", "subject", "participant_id", "subject_id", "person_id"),
    "session": ("session", "session_id", "visit"),
    "recording": ("recording", "video"),
    "log": ("task_log", "log", "tasklog"),
    "rating": ("rating", "kss"),
    "rating_s": ("rating_time_s", "rating_time"),
    "offset_s": ("clock_offset_s", "clock_offset", "offset_s", "offset"),
    "condition": ("condition",),
    "task": ("task",),
    "run": ("run",),
}
_OPTIONS = {
    "start": ("start", "start_s"),
    "end": ("end", "end_s"),
    "region": ("region",),
    "stream": ("stream",),
    "rotate": ("rotate", "rotate_deg", "rotation"),
    "markers": ("markers", "marker", "marker_file", "markers_file"),
    "sync": ("sync",),
    "start_time": ("start_time",),
}
"""Named as the keywords of `analyze`."""
_EMPTY = ("", "n/a", "na", "-")
_FILE_NAME = re.compile(r"([^.]+)-([^.-]+)(\.[^.]+)?\.[^.]+")


@dataclass
class SheetRow:
    """One row. `origin` names it in messages, and `columns` its cells, as the sheet spells them."""

    origin: str
    person: str
    session: str
    recording: Path | None
    log: Path | None = None
    offset_s: float = nan
    rating: float = nan
    rating_s: float = nan
    condition: str = ""
    task: str = ""
    run: float = nan
    options: dict[str, Any] = field(default_factory=dict)
    """Those that are filled in."""
    columns: dict[str, str] = field(default_factory=dict)

    def error(self, name: str, problem: object) -> LidwatchError:
        """An error that names one of its cells."""
        column = f", column {self.columns[name]}" if name in self.columns else ""
        return LidwatchError(f"{self.origin}{column}: {problem}")


def read_sheet(path: Path) -> list[SheetRow]:
    """The rows of a sheet, or those that a folder's files stand for."""
    rows = list(_folder_rows(path) if path.is_dir() else _table_rows(path))
    if not rows:
        raise LidwatchError(f"{path}: it has no sessions. docs/sheet.md shows how to list them.")
    return rows


def _table_rows(path: Path) -> Iterator[SheetRow]:
    def key_of(name: str, keys: list[str]) -> str | None:
        return next((key for key in (_COLUMNS | _OPTIONS)[name] if key in keys), None)

    table = read_table(
        path,
        lambda keys: all(key_of(name, keys) for name in ("person", "session", "recording")),
        "the columns person, session and recording",
    )
    keys = {name: key for name in _COLUMNS | _OPTIONS if (key := key_of(name, table.keys))}
    columns = {name: table.names[table.keys.index(key)] for name, key in keys.items()}
    cells = {name: _cells(table, name, key) for name, key in keys.items()}
    for row in range(len(table)):
        own = {name: values[row] for name, values in cells.items()}
        options = {name: own.pop(name) for name in _OPTIONS if name in own}
        filled = {name: value for name, value in options.items() if value is not None}
        yield SheetRow(table.place(row), **own, options=filled, columns=columns)


def _cells(table: Table, name: str, key: str) -> list[Any]:
    if name in ("offset_s", "rating", "rating_s", "run"):
        return list((ratings(table, key) if name == "rating" else table.numbers(key)).tolist())
    if name in ("start", "end"):
        return [None if isnan(time_s) else time_s for time_s in table.times_s(key).tolist()]
    texts = table.codes(key)
    if name in _COLUMNS.keys() - {"recording", "log"}:
        return list(texts)
    if name in ("recording", "log", "markers"):
        return [_path(table.path.parent, text) for text in table.texts(key)]
    filled = [None if text.lower() in _EMPTY else text for text in texts]
    return [text and _sync_points(text) for text in filled] if name == "sync" else list(filled)


def _sync_points(text: str) -> list[str]:
    return re.split(r"\s*(?:[;|]|, |\s(?=\S+=))\s*", re.sub(r"\s*=\s*", "=", text))


def _path(folder: Path, text: str) -> Path | None:
    if text.lower() in _EMPTY:
        return None
    typed = folder / Path(text).expanduser() if text.startswith("~/") else folder / text
    return typed if typed.exists() else folder / text.replace("\\", "/")


def _folder_rows(folder: Path) -> Iterator[SheetRow]:
    """Folders of `lidwatch study run`, and `PERSON-SESSION.ext` with `PERSON-SESSION.task.ext`."""
    paths = sorted(folder.iterdir(), key=lambda path: (len(path.suffixes), natural_key(path.name)))
    for path in paths:
        if (path / MANIFEST).is_file():
            log = path if any(path.glob(LOG_PATTERN)) else None
            try:
                manifest = read_manifest(path)
                yield SheetRow(str(path), manifest.person, manifest.session, path, log)
            except LidwatchError:  # which its session will tell, as it is left out
                yield SheetRow(str(path), path.name, "?", path)
        elif path.is_file() and (parts := _FILE_NAME.fullmatch(path.name)):
            recording, log = (None, path) if parts[3] else (path, None)
            yield SheetRow(str(path), parts[1], parts[2], recording, log)
