"""A study's sessions, from a sheet or from a folder of files named by person and session."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.sources.tables import Table, column_key, read_table
from lidwatch.study.logs import DriveOptions, TaskLog, read_log, task_named
from lidwatch.study.logs.log import ratings, trial_rows
from lidwatch.study.session.journal import CAMERA, LOG_PATTERN, MANIFEST, read_manifest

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
_RESTED = re.compile(r"(ses(sion)?_?|s)?0*1|rested|rest|baseline|alert")
_FILE_NAME = re.compile(r"([^.]+)-([^.-]+)(\.[^.]+)?\.[^.]+")
# Their clocks start with a program, which says nothing of when the camera did.
_NEED_OFFSET = ("PEBL", "simulator")


class Entry(NamedTuple):
    """One row of a sheet. `origin` names it in messages."""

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


@dataclass
class Session:
    """One recording, with logs whose times are the recording's."""

    origin: str
    person: str
    name: str
    recording: Path
    condition: str
    is_rested: bool = False
    logs: list[tuple[str, TaskLog]] = field(default_factory=list)
    """Each with the row that named it."""


def read_study(
    path: Path, rested: str | None = None, drive: DriveOptions | None = None
) -> list[Session]:
    """Every session, with its logs read. `rested` is the rested session's or condition's name."""
    sessions: dict[tuple[str, str], Session] = {}
    spellings: dict[str, str] = {}
    owners: dict[object, Session] = {}
    for entry in _folder_entries(path) if path.is_dir() else _sheet_entries(path):
        person = spellings.setdefault(entry.person.casefold(), entry.person)
        try:
            session = _session_of(entry._replace(person=person), sessions)
            _claim(owners, session, session.recording)
            if entry.log and not _claim(owners, session, entry.log, f"{entry.run:g}"):
                entry = entry._replace(log=None)  # a row that was copied for one more rating
            session.logs += [(entry.origin, log) for log in _logs(entry, drive)]
        except LidwatchError as error:
            raise LidwatchError(f"{entry.origin}: {error}") from error
    if not sessions:
        raise LidwatchError(f"{path}: it has no sessions. docs/study.md shows how to list them.")
    for session in sessions.values():
        label = column_key(session.condition or session.name)
        session.is_rested = (
            column_key(rested) in (label, column_key(session.name))
            if rested
            else bool(_RESTED.fullmatch(label))
        )
    if rested and not any(session.is_rested for session in sessions.values()):
        raise LidwatchError(f"--rested {rested}: {path} has no session or condition of that name.")
    return list(sessions.values())


def _session_of(entry: Entry, sessions: dict[tuple[str, str], Session]) -> Session:
    if not (entry.person and entry.session):
        raise LidwatchError("the person or the session is empty. Fill both in on every row.")
    key = (entry.person, entry.session.casefold())
    if key not in sessions:
        if entry.recording is None or not entry.recording.exists():
            cause = f"there is no file {entry.recording}" if entry.recording else "no recording"
            raise LidwatchError(f"{cause}. Give the recording's path from the sheet's folder.")
        sessions[key] = Session(
            entry.origin, entry.person, entry.session, entry.recording, entry.condition
        )
    session = sessions[key]
    if entry.recording not in (None, session.recording):
        raise LidwatchError("this session has another recording already. Name a new session.")
    if entry.condition and entry.condition.casefold() != session.condition.casefold():
        raise LidwatchError("this session's first row has another condition. Make them agree.")
    return session


def _claim(owners: dict[object, Session], session: Session, path: Path, run: str = "") -> bool:
    """Note whose file `path` is, and tell whether that is news."""
    is_new = (key := (path.resolve(), run)) not in owners
    if owners.setdefault(key, session) is not session:
        raise LidwatchError(f"{path.name} is another session's too. Correct the name.")
    return is_new


def _logs(entry: Entry, drive: DriveOptions | None) -> Iterator[TaskLog]:
    if isfinite(entry.rating):
        yield TaskLog("kss", "sheet", trial_rows([entry.rating_s], rating=entry.rating))
    if entry.log is None:
        return
    run = int(entry.run) if isfinite(entry.run) else None
    for file in sorted(entry.log.glob(LOG_PATTERN)) or [entry.log]:
        log = read_log(file, task_named(entry.task) if entry.task else None, run, drive)
        is_given = isfinite(entry.offset_s) or log.layout.startswith(_NEED_OFFSET)
        offset_s = entry.offset_s if is_given else 0.0
        yield replace(
            log,
            rows=log.rows.with_columns(pl.col("onset_s") + offset_s),
            start_s=None if log.start_s is None else log.start_s + offset_s,
        )


def _sheet_entries(path: Path) -> Iterator[Entry]:
    def column(keys: list[str], name: str) -> str | None:
        return next((key for key in _COLUMNS[name] if key in keys), None)

    table = read_table(
        path,
        lambda keys: all(column(keys, name) for name in ("person", "session", "recording")),
        "the columns person, session and recording, and task_log or rating",
    )
    cells: dict[str, list[object]] = {}
    for name in _COLUMNS:
        if key := column(table.keys, name):
            cells[name] = _cells(table, name, key)
    if not {"log", "rating"} & cells.keys():
        raise LidwatchError(f"{path}: it has no column task_log or rating. Add or rename one.")
    for row in range(len(table)):
        origin = str(table.error(row, "", "")).removesuffix(": . ")
        yield Entry(origin, **{name: values[row] for name, values in cells.items()})  # type: ignore[arg-type]


def _cells(table: Table, name: str, key: str) -> list[object]:
    if name in ("offset_s", "rating", "rating_s", "run"):
        return list((ratings(table, key) if name == "rating" else table.numbers(key)).tolist())
    if name in ("recording", "log"):
        return [_path(table.path.parent, text) for text in table.texts(key)]
    return list(table.texts(key).str.replace(r"^(\d+)[.,]0$", "$1"))  # a code saved as a number


def _path(folder: Path, text: str) -> Path | None:
    if text.lower() in ("", "n/a", "na", "-"):
        return None
    typed = folder / Path(text).expanduser() if text.startswith("~/") else folder / text
    return typed if typed.exists() else folder / text.replace("\\", "/")


def _folder_entries(folder: Path) -> Iterator[Entry]:
    """Folders of `lidwatch study run`, and `PERSON-SESSION.ext` with `PERSON-SESSION.task.ext`."""
    paths = sorted(folder.iterdir(), key=lambda path: (len(path.suffixes), _naturally(path.name)))
    for path in paths:
        if (path / MANIFEST).is_file():
            manifest = read_manifest(path)
            log = path if any(path.glob(LOG_PATTERN)) else None
            yield Entry(str(path), manifest.person, manifest.session, path / CAMERA, log)
        elif path.is_file() and (parts := _FILE_NAME.fullmatch(path.name)):
            recording, log = (None, path) if parts[3] else (path, None)
            yield Entry(str(path), parts[1], parts[2], recording, log)


def _naturally(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
