"""Writing a result's files as its stream goes by."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from math import inf, isfinite
from pathlib import Path
from typing import IO, Any, Self, get_args

import numpy as np

from lidwatch.analysis.alerts import Alert, AlertKind
from lidwatch.analysis.events import Event, EventKind
from lidwatch.analysis.measures import Window
from lidwatch.analysis.signals import Signals
from lidwatch.observation import OBSERVATION_DTYPE, Observations, SignalSource
from lidwatch.store import folder as files
from lidwatch.store.log import observations_header

# Columns of frames.csv that are copied from the observations, with their decimals.
_OBSERVED = {
    "yaw_deg": 1,
    "pitch_deg": 1,
    "roll_deg": 1,
    "lid_gap_right": 4,
    "lid_gap_left": 4,
    "mouth_ratio": 3,
    "gaze_yaw_deg": 1,
    "gaze_pitch_deg": 1,
}
_FRAME_COLUMNS = (
    {
        "time_s": 5,
        "eye_openness": 3,
        "eye_left": 3,
        "eye_right": 3,
        "mouth_openness": 3,
    }
    | _OBSERVED
    | {"eye_confidence": 3}
)


def join(blocks: Iterable[Observations]) -> Observations:
    """Blocks as one. `np.concatenate` would compare every field of every block's type."""
    return np.frombuffer(bytearray().join(block.tobytes() for block in blocks), OBSERVATION_DTYPE)


class ResultWriter:
    """The tables and the observations of one folder. Leaving the `with` block closes them.

    `alert_columns` are added to those of alerts.csv.
    """

    def __init__(
        self, folder: Path, source: SignalSource, alert_columns: Sequence[str] = ()
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._stack = folder, ExitStack()
        self._files: dict[str, IO[Any]] = {
            files.OBSERVATIONS: self._stack.enter_context((folder / files.OBSERVATIONS).open("wb"))
        }
        self._files[files.OBSERVATIONS].write(observations_header(source))
        headers = {files.FRAMES: list(_FRAME_COLUMNS)} | {
            name: list(row._fields) for name, row in files.ROW_TYPES.items()
        }
        headers[files.ALERTS] += alert_columns
        for name, columns in headers.items():
            file = self._files[name] = self._stack.enter_context(
                (folder / name).open("w", encoding="utf-8", newline="")
            )
            file.write(",".join(columns) + "\n")
        self._events = Counter[str](dict.fromkeys(get_args(EventKind), 0))
        self._alerts = Counter[str](dict.fromkeys(get_args(AlertKind), 0))
        self._unseen_s: dict[str, float] = {}
        self._peak_drowsiness = -inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the files."""
        self._stack.close()

    def add_observations(self, block: Observations) -> None:
        """Append raw observations."""
        self._files[files.OBSERVATIONS].write(block.tobytes())

    def add_frames(self, blocks: Sequence[Signals], zero_s: float = 0.0) -> None:
        """Append rows to frames.csv, with times that count from `zero_s`."""
        if not blocks:
            return
        derived = [
            (each.time_s, each.eye.value, each.eye_left, each.eye_right, each.mouth.value)
            for each in blocks
        ]
        observed = join(each.observations for each in blocks)
        confidence = np.concatenate([each.eye_confidence for each in blocks])
        table = np.column_stack(
            [*np.hstack(derived), *(observed[name] for name in _OBSERVED), confidence]
        )
        table[:, 0] -= zero_s
        # One format call for them all; columns with nothing known are not formatted at all.
        is_used = np.asarray(~np.isnan(table).all(axis=0))
        cells = (
            f"%.{decimals}f" * used
            for decimals, used in zip(_FRAME_COLUMNS.values(), is_used.tolist(), strict=True)
        )
        text = (",".join(cells) + "\n") * len(table) % tuple(table[:, is_used].ravel().tolist())
        self._files[files.FRAMES].write(text.replace("nan", ""))

    def add_events(self, events: Sequence[Event]) -> None:
        """Append rows to events.csv."""
        self._add_rows(files.EVENTS, events)
        for event in events:
            self._events[event.kind] += 1
            if event.kind == "unseen":
                self._unseen_s[event.reason] = (
                    self._unseen_s.get(event.reason, 0) + event.end_s - event.start_s
                )

    def add_windows(self, windows: Sequence[Window]) -> None:
        """Append rows to windows.csv."""
        self._add_rows(files.WINDOWS, windows)
        self._peak_drowsiness = max(
            [self._peak_drowsiness, *(window.drowsiness for window in windows)]
        )

    def add_alerts(self, alerts: Sequence[Alert], added: Sequence[Sequence[str]] = ()) -> None:
        """Append rows to alerts.csv. `added` has each one's cells for the `alert_columns`."""
        rows = zip_longest(alerts, added, fillvalue=())
        self._add_rows(files.ALERTS, ((*alert, *cells) for alert, cells in rows))
        self.count_alerts(alerts)

    def count_alerts(self, alerts: Iterable[Alert]) -> None:
        """Count, for the totals, alerts that are in alerts.csv already."""
        self._alerts.update(alert.kind for alert in alerts if not alert.repeat)

    def sync(self) -> None:
        """Put everything so far on the disk."""
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())

    def totals(self, frames: int, whole: Window) -> files.Totals:
        """The counts of what was written, with the measures of the `whole` recording."""
        measures = whole._asdict() | {
            "peak_drowsiness": self._peak_drowsiness,
            "duration_s": whole.end_s - whole.start_s,
        }
        known = {
            name: round(value, 5) if isfinite(value) else None
            for name, value in measures.items()
            if name in files.Totals.model_fields
        }
        unseen_s = {reason: round(seconds, 3) for reason, seconds in self._unseen_s.items()}
        counts = {
            "frames": frames,
            "events": self._events,
            "alerts": self._alerts,
            "unseen_s": unseen_s,
        }
        return files.Totals.model_validate(known | counts)

    def _add_rows(self, name: str, rows: Iterable[tuple[object, ...]]) -> None:
        csv.writer(self._files[name], lineterminator="\n").writerows(
            [
                (f"{cell:.5f}".rstrip("0").rstrip(".") if isfinite(cell) else "")
                if isinstance(cell, float)
                else cell
                for cell in row
            ]
            for row in rows
        )
