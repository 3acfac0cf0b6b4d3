"""Messages that wait to be delivered, kept across restarts in SQLite."""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from lidwatch.errors import LidwatchError
from lidwatch.live.messages import Message, as_json

_log = logging.getLogger(__name__)
FORMAT_VERSION = 2
CAPACITY = 20_000
"""Messages for each destination: about two weeks of windows."""
_APPLICATION_ID = 0x4C494457
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE message (
        destination TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (destination, id)
    );
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class _Queues(NamedTuple):
    """One destination's messages, as JSON by id, the oldest first. Episodes go with alerts."""

    new_alerts: dict[str, str]
    late_alerts: dict[str, str]
    """They have waited through a failure or a restart."""
    windows: dict[str, str]
    refused: dict[str, str]


class Outbox:
    """The queues are in memory and `save` mirrors them to the file, so that a disk that is full
    or stuck stops no delivery. New alerts leave first, and alerts are dropped last.

    `destinations` are this run's. Messages for any other stay in the file, untouched.
    """

    def __init__(self, path: Path, destinations: Iterable[str], capacity: int = CAPACITY) -> None:
        self.path, self._capacity, self.dropped = path, capacity, 0
        self._guard, self._is_loaded = threading.Lock(), False
        self._queues = {destination: _Queues({}, {}, {}, {}) for destination in destinations}
        self._unsaved: dict[tuple[str, str], str | None] = {}
        self._lock = FileLock(f"{path}.lock", timeout=0, thread_local=False)

    def add(self, destination: str, messages: Iterable[Message]) -> None:
        """Queue messages."""
        new, late, windows, refused = self._queues[destination]
        with self._guard:
            for message in messages:
                body = self._unsaved[destination, message["id"]] = as_json(message)
                (windows if message["type"] == "window" else new)[message["id"]] = body
            while self.count(destination) > self._capacity:
                self._forget(destination, next(iter(windows or refused or late or new)))
                self.dropped += 1

    def first(self, destination: str) -> Message | None:
        """The message to deliver next."""
        new, late, windows, _ = self._queues[destination]
        with self._guard:
            body = next(iter((new or late or windows).values()), None)
        return json.loads(body) if body else None

    def remove(self, destination: str, message: Message) -> None:
        """Forget a message that has arrived."""
        with self._guard:
            self._forget(destination, message["id"])

    def hold(self, destination: str) -> None:
        """After a failure: alerts that come from now on pass those that wait."""
        queues = self._queues[destination]
        self._move(queues.new_alerts, queues.late_alerts)

    def put_back(self, destination: str, alert: Message) -> None:
        """Let every other alert pass one that was not taken."""
        self.hold(destination)
        late = self._queues[destination].late_alerts
        self._move(late, late, alert["id"])

    def set_aside(self, destination: str, alert: Message) -> None:
        """Keep a refused alert, and offer it no more until `take_back` or the next run."""
        queues = self._queues[destination]
        for queue in (queues.new_alerts, queues.late_alerts):
            self._move(queue, queues.refused, alert["id"])

    def take_back(self, destination: str) -> None:
        """Offer the refused alerts once more."""
        queues = self._queues[destination]
        self._move(queues.refused, queues.late_alerts)

    def count(self, destination: str) -> int:
        """How many messages are undelivered, the refused ones included."""
        return sum(map(len, self._queues[destination]))

    def count_refused(self, destination: str) -> int:
        """How many are set aside."""
        return len(self._queues[destination].refused)

    def save(self) -> None:
        """Bring the file up to date. The first time, take in what an earlier run left there."""
        with self._guard:
            changes = self._unsaved.copy()
        if self._is_loaded and not changes:
            return
        try:
            self._write(changes)
        except Timeout as error:
            raise LidwatchError(
                f"{self.path}: another monitor uses it. Give this one its own --outbox."
            ) from error
        except sqlite3.OperationalError as error:
            raise OSError(0, str(error), self.path) from error
        except (sqlite3.DatabaseError, ValueError) as error:  # the latter from a damaged message
            raise LidwatchError(f"{self.path}: {error}. Move it, or give --outbox.") from error
        with self._guard:
            for key, body in changes.items():
                if key in self._unsaved and self._unsaved[key] == body:
                    del self._unsaved[key]

    def close(self) -> None:
        """Let another monitor have the file."""
        self._lock.release(force=True)

    def _move(self, source: dict[str, str], target: dict[str, str], only: str = "") -> None:
        with self._guard:
            for message_id in [only] if only else list(source):
                if body := source.pop(message_id, None):
                    target[message_id] = body

    def _forget(self, destination: str, message_id: str) -> None:
        for queue in self._queues[destination]:
            queue.pop(message_id, None)
        self._unsaved[destination, message_id] = None

    def _write(self, changes: dict[tuple[str, str], str | None]) -> None:
        if not self._lock.is_locked:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        with closing(sqlite3.connect(self.path)) as database, database:
            self._check_format(database)
            # Without this, a power cut just after a commit could bring the journal back.
            database.execute("PRAGMA synchronous = EXTRA")
            if not self._is_loaded:
                self._load(database)
            database.executemany(
                "INSERT OR IGNORE INTO message VALUES (?, ?, ?)",
                [(*key, body) for key, body in changes.items() if body],
            )
            database.executemany(
                "DELETE FROM message WHERE destination = ? AND id = ?",
                [key for key, body in changes.items() if not body],
            )

    def _check_format(self, database: sqlite3.Connection) -> None:
        owner, version, tables = (
            database.execute(query).fetchone()[0]
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if not tables:
            database.executescript(_SCHEMA)
        elif owner != _APPLICATION_ID or version > FORMAT_VERSION:
            raise sqlite3.DatabaseError("not an outbox, or one from a newer lidwatch")

    def _load(self, database: sqlite3.Connection) -> None:
        for destination in self._queues:
            # Version 1 noted only the kind of destination, so the first of that kind inherits.
            database.execute(
                "UPDATE message SET destination = ? WHERE destination = ?",
                (destination, destination.partition(" ")[0]),
            )
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.commit()
        rows = database.execute("SELECT destination, body FROM message ORDER BY rowid").fetchall()
        for destination, body in rows:
            if queues := self._queues.get(destination):
                message = json.loads(body)
                queue = queues.windows if message["type"] == "window" else queues.late_alerts
                with self._guard:
                    queue[message["id"]] = body
        if others := sum(destination not in self._queues for destination, _ in rows):
            _log.warning("%s: %d messages in it wait for another address.", self.path, others)
        self._is_loaded = True
