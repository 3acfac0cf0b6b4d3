"""Alerts, episodes, events, windows and statuses as the JSON objects that leave the monitor."""

import json
import time
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count
from math import isfinite, isnan
from typing import Any, TypeAlias

from lidwatch.analysis.alerts import Episode
from lidwatch.analysis.analyser import Update
from lidwatch.store.clips import CLIPS, clip_name

Message: TypeAlias = dict[str, Any]
FORMAT_VERSION = 1
"""Raised when a field goes or changes its meaning, and not when one is added."""


def utc_of(monotonic_s: float) -> str:
    """A reading of `time.monotonic` by the wall clock, as ISO 8601."""
    moment = datetime.fromtimestamp(time.time() - (time.monotonic() - monotonic_s), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_json(message: Mapping[str, object]) -> str:
    """One line of JSON."""
    return json.dumps(message, allow_nan=False)


def plain(value: object) -> object:
    """A value for JSON, in which unknown is null."""
    if isinstance(value, float):
        return round(float(value), 5) if isfinite(value) else None
    return value


class MessageMaker:
    """Gives each message of a run an id that no other has, whatever the wall clock does."""

    def __init__(self, device: str, has_clips: bool = False) -> None:
        self._device, self._run_id, self._numbers = device, uuid.uuid4().hex[:16], count(1)
        self._has_clips = has_clips
        self._standing: dict[int, tuple[Episode, Message]] = {}
        """Each episode that goes on, with its first alert."""

    def of_update(self, update: Update, time_s: float) -> list[Message]:
        """The alerts, events, windows and ended episodes. Only an alert's `time_s` is its own."""
        tables = (("alert", update.alerts), ("event", update.events), ("window", update.windows))
        messages = [
            self.make(type_name, time_s, row._asdict())
            for type_name, rows in tables
            for row in rows
        ]
        for episode in update.episodes:
            number = episode.episode
            if number in self._standing:
                _, first_alert = self._standing.pop(number)
            else:
                first_alert = next(each for each in messages if each.get("episode") == number)
            if isnan(episode.end_s):
                self._standing[number] = episode, first_alert
            else:
                messages.append(self._end(episode, first_alert, time_s, "clear"))
        return messages

    def of_stop(self, time_s: float) -> list[Message]:
        """An end for each episode that still stands when the run stops."""
        return [
            self._end(episode._replace(end_s=time_s), first_alert, time_s, "stop")
            for _, (episode, first_alert) in sorted(self._standing.items())
        ]

    def make(self, type_name: str, time_s: float, columns: Mapping[str, object]) -> Message:
        """One message."""
        message = {
            "type": type_name,
            "time_s": time_s,
            **columns,
            "id": f"{self._run_id}-{next(self._numbers)}",
            "utc": utc_of(time.monotonic()),
            "device": self._device,
            "format_version": FORMAT_VERSION,
        }
        return {name: plain(value) for name, value in message.items()}

    def _end(self, episode: Episode, first_alert: Message, time_s: float, by: str) -> Message:
        columns = episode._asdict() | {
            # As a status has them, and not as a table does.
            "ignition": None if isnan(episode.ignition) else bool(episode.ignition),
            "driver": episode.driver or None,
            "length_s": episode.end_s - episode.start_s,
            "ended_by": by,
            "alert_id": first_alert["id"],
            "clip": f"{CLIPS}/{clip_name(first_alert)}" if self._has_clips else None,
        }
        return self.make("episode", time_s, columns)
