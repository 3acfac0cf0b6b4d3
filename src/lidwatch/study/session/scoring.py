"""The logs of a session's folder, and what is missing from it."""

from pathlib import Path
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.study.logs import NothingToScoreError, TaskLog, read_log, task_named
from lidwatch.study.logs.log import TASK_NAMES
from lidwatch.study.session.journal import MANIFEST, log_name, read_manifest


class SessionLogs(NamedTuple):
    """A session's tasks that can be scored, by file name, and a sentence on each of the others."""

    person: str
    session: str
    logs: dict[str, TaskLog]
    notes: list[str]


def read_session(folder: Path) -> SessionLogs:
    """Every task of a folder that `study run` wrote."""
    if not (folder / MANIFEST).is_file():
        raise LidwatchError(
            f"{folder}: this folder has no {MANIFEST}. Give one session's folder, or a log."
        )
    manifest = read_manifest(folder)
    found = SessionLogs(manifest.person, manifest.session, {}, [])
    for place, task in enumerate(map(task_named, manifest.tasks)):
        path, title = folder / log_name(place, task), f"Task {place + 1}, the {TASK_NAMES[task]},"
        if not path.exists():
            found.notes.append(f"{title} has no answers.")
            continue
        try:
            found.logs[path.name] = read_log(path)
        except NothingToScoreError as error:
            found.notes.append(f"{title} is not scored: {error.cause}.")
    if not found.logs:
        raise LidwatchError(f"{folder}: there is nothing to score. {' '.join(found.notes)}")
    return found
