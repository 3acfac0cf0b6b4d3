"""A study's sessions: each with its recording, its options and its logs, all checked."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import isfinite
from pathlib import Path
from typing import Any, cast

import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.truth import name_key
from lidwatch.pipeline.inputs import chunks_of, is_table
from lidwatch.pipeline.options import RecordingOptions, settings_for, study_facts_for
from lidwatch.settings import Settings
from lidwatch.sources.tables import column_key
from lidwatch.store.identity import are_apart
from lidwatch.store.study import OtherClock, StudyFacts
from lidwatch.study.logs import DriveOptions, TaskLog, read_log, task_named
from lidwatch.study.logs.log import trial_rows
from lidwatch.study.session.journal import (
    CAMERA,
    LOG_PATTERN,
    MANIFEST,
    camera_files,
    read_manifest,
)
from lidwatch.study.sheet import SheetRow, read_sheet
from lidwatch.tracking.footage import open_chunks

_RESTED = re.compile(r"(well_)?(rested|rest|baseline|alert)(_?\d+|_[a-z])?")
_FIRST = re.compile(r"(ses(sion)?_?|s)?0*1")
_TIMES = ("start", "end", "sync", "start_time")
# Their clocks start with a program, which says nothing of when the camera did.
_NEED_OFFSET = ("PEBL", "simulator")


@dataclass
class Session:
    """One recording, with logs whose times are the recording's."""

    rows: list[SheetRow]
    person: str
    condition: str = ""
    chunks: tuple[Path, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    facts: StudyFacts = field(default_factory=StudyFacts)
    is_rested: bool = False
    logs: list[tuple[str, TaskLog]] = field(default_factory=list)
    """Each with the row that named it."""
    notes: list[str] = field(default_factory=list)
    """On logs that could not be used."""
    problem: str = ""
    """Why it cannot be used at all."""

    @property
    def name(self) -> str:
        """As its first row spells it."""
        return self.rows[0].session

    @property
    def title(self) -> str:
        """What notes call it."""
        return f"{self.person} / {self.name}"

    def settings(self, base: Settings) -> Settings:
        """`base`, for the part of the recording that the sheet asks for."""
        return settings_for(base, cast(RecordingOptions, self.options))


def read_sessions(path: Path, settings: Settings, rested: str | None = None) -> list[Session]:
    """Every session, without its logs. `rested` is the rested session's or condition's name."""
    by_name: dict[tuple[str, str], Session] = {}
    spellings: dict[str, str] = {}
    for row in read_sheet(path):
        for name in ("person", "session"):
            if not getattr(row, name):
                raise row.error(name, "it is empty. Fill in person and session on every row.")
        who, which = (name_key(name).rstrip(".") for name in (row.person, row.session))
        person = spellings.setdefault(who, row.person)
        _add_row(by_name.setdefault((person, which), Session([], person)), row)
    sessions = list(by_name.values())
    labels = [column_key(session.condition or session.name) for session in sessions]
    # A first session is taken for rested only if the person has none that says so.
    told = {
        own.person for own, label in zip(sessions, labels, strict=True) if _RESTED.fullmatch(label)
    }
    for session, label in zip(sessions, labels, strict=True):
        _check(session, settings)
        session.is_rested = (
            column_key(rested) in (label, column_key(session.name))
            if rested
            else bool((_RESTED if session.person in told else _FIRST).fullmatch(label))
        )
    _check_are_apart(sessions, settings)
    if rested and not any(session.is_rested for session in sessions):
        raise LidwatchError(f"--rested {rested}: {path} has no session or condition of that name.")
    return sessions


def read_study(
    path: Path,
    rested: str | None = None,
    drive: DriveOptions | None = None,
    settings: Settings | None = None,
) -> list[Session]:
    """Every session, with its logs read. A log that cannot be scored gets a note."""
    sessions = read_sessions(path, settings or Settings(), rested)
    if not any(row.log or isfinite(row.rating) for own in sessions for row in own.rows):
        raise LidwatchError(f"{path}: it has no task_log and no rating. Add or rename a column.")
    owners: dict[tuple[Path, str], Session] = {}
    for session in sessions:
        for row in session.rows:
            if isfinite(row.rating):
                rating = TaskLog("kss", "sheet", trial_rows([row.rating_s], rating=row.rating))
                session.logs.append((row.origin, rating))
            # A row may have been copied for one more rating.
            if row.log and owners.get(key := (row.log.resolve(), f"{row.run:g}")) is not session:
                if owners.setdefault(key, session) is not session:
                    raise row.error("log", f"{row.log.name} is another session's too. Correct it.")
                _add_logs(session, row, row.log, drive)
        if session.notes and not session.logs:
            session.problem = session.problem or session.notes.pop(0)
    return sessions


@contextmanager
def _cell(row: SheetRow, name: str) -> Iterator[None]:
    try:
        yield
    except LidwatchError as error:
        # The cell's own name says more than the setting's.
        raise row.error(name, re.sub(r"^Settings: (input\S*?(:| =) )?", "", str(error))) from error


def _add_row(session: Session, row: SheetRow) -> None:
    is_later_chunk = bool(session.chunks)
    with _cell(row, "recording"):
        new = [path for path in _files_of(session, row.recording) if path not in session.chunks]
        session.chunks = chunks_of([*session.chunks, *new], join=False) if new else session.chunks
    session.rows.append(row)
    session.condition = session.condition or row.condition
    if row.condition and name_key(row.condition) != name_key(session.condition):
        raise row.error("condition", "an earlier row of this session has another. Make them agree.")
    for name, value in row.options.items():
        if name in _TIMES and new and is_later_chunk and name not in session.options:
            cure = "Give it on the session's first row, counting from the start of the first chunk."
            raise row.error(name, f"a time on a later chunk's row may count from either. {cure}")
        if session.options.setdefault(name, value) != value:
            raise row.error(name, "an earlier row of this session has another. Make them agree.")


def _files_of(session: Session, recording: Path | None) -> Sequence[Path]:
    """A session of `lidwatch study run` is named by its folder or by its first piece of video."""
    if recording is None:
        return ()
    folder = recording.parent if recording.name == CAMERA else recording
    if (folder / MANIFEST).is_file():
        try:
            read_manifest(folder)
        except LidwatchError as error:
            session.problem = str(error)
        if not (pieces := camera_files(folder)):
            session.problem = session.problem or "it was run without a camera."
        return pieces
    if not recording.exists():
        raise LidwatchError(f"there is no file {recording}. Give its path from the sheet's folder.")
    return chunks_of([recording])


def _check(session: Session, settings: Settings) -> None:
    """Take the options one at a time, so that the first wrong one is known by its cell."""
    wanted, session.options = session.options, {}
    session.facts = StudyFacts(person=session.person, session=session.name)
    has_video = bool(session.chunks) and _plays(session, settings)
    for name in sorted(wanted, key=lambda name: (name == "region", name == "end")):
        with _cell(next(row for row in session.rows if name in row.options), name):
            session.options[name] = wanted[name]
            own = session.settings(settings)
            if name in ("markers", "sync", "start_time"):
                facts = study_facts_for(cast(RecordingOptions, session.options))
                session.facts = session.facts.updated(facts)
            elif has_video:
                _check_footage(session.chunks, own, has_region=name == "region")
    if not session.chunks:
        session.problem = session.problem or "it has no recording."


def _plays(session: Session, settings: Settings) -> bool:
    """A damaged file is no wrong cell. Only its own session fails, once it is analysed."""
    try:
        return not is_table(session.chunks[0]) and bool(open_chunks(session.chunks, settings.input))
    except LidwatchError:
        return False


def _check_footage(chunks: Sequence[Path], settings: Settings, has_region: bool) -> None:
    video = open_chunks(chunks, settings.input)
    # Only a picture tells how it is turned, and so how large it is.
    if has_region and (settings.input.stream is not None or video.facts.stream_count == 1):
        with closing(video.frames()) as frames:
            next(frames, None)


def _check_are_apart(sessions: Sequence[Session], settings: Settings) -> None:
    """Two sessions may share a file only if they take different parts of it."""
    users: dict[Path, list[Session]] = {}
    for session in sessions:
        for chunk in session.chunks:
            users.setdefault(chunk.resolve(), []).append(session)
    for path, sharing in users.items():
        parts = [(own, own.settings(settings).input) for own in sharing] if sharing[1:] else []
        for (first, part), (second, other) in combinations(parts, 2):
            # Times count from each session's own first chunk.
            if first.chunks[0] != second.chunks[0] and (part.end_s or other.start_s):
                continue
            if part.stream == other.stream and not are_apart(part, other):
                row = next((own for own in second.rows if own.recording), second.rows[0])
                cure = "Correct the name, or give each its own region, stream, or start and end."
                raise row.error("recording", f"{path.name} is another session's too. {cure}")


def _add_logs(session: Session, row: SheetRow, path: Path, drive: DriveOptions | None) -> None:
    with _cell(row, "task"):
        task = task_named(row.task) if row.task else None
    if not path.exists():
        raise row.error("log", f"{path}: no such file. Give its path from the sheet's folder.")
    for file in sorted(path.glob(LOG_PATTERN)) or [path]:
        try:
            log = read_log(file, task, int(row.run) if isfinite(row.run) else None, drive)
        except LidwatchError as error:
            session.notes.append(str(error))
            continue
        clock = OtherClock(-row.offset_s)
        is_known = session.facts.sync or not log.layout.startswith(_NEED_OFFSET)
        if is_known and not isfinite(row.offset_s):
            is_recorded_with_it = (file.parent / MANIFEST).is_file() and any(
                chunk.parent == file.parent for chunk in session.chunks
            )
            clock = OtherClock.through([] if is_recorded_with_it else session.facts.sync)
        rows = log.rows.with_columns((pl.col("onset_s") - clock.at_zero_s) / clock.rate)
        start_s = None if log.start_s is None else clock.recording_s(log.start_s)
        session.logs.append((row.origin, replace(log, rows=rows, start_s=start_s)))
