"""Alerts, events, windows and statuses as the JSON objects that leave the monitor."""

import json
import time
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count
from math import isfinite
from typing import Any, TypeAlias

from lidwatch.analysis.analyser import Update

Message: TypeAlias = dict[str, Any]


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

    def __init__(self, device: str) -> None:
        self._device, self._run_id, self._numbers = device, uuid.uuid4().hex[:16], count(1)

    def of_update(self, update: Update, time_s: float) -> list[Message]:
        """The alerts, then the events and windows. Only an alert's `time_s` is its own."""
        tables = (("alert", update.alerts), ("event", update.events), ("window", update.windows))
        return [
            self.make(type_name, time_s, row._asdict())
            for type_name, rows in tables
            for row in rows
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
        }
        return {name: plain(value) for name, value in message.items()}
