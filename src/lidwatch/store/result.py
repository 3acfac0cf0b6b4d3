"""Reading a finished result folder."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lidwatch.errors import LidwatchError
from lidwatch.store import folder as files
from lidwatch.store.log import StoredObservations
from lidwatch.store.summary import MonitorRecord, Summary, read_record
from lidwatch.store.swap import complete_swap
from lidwatch.store.tables import episodes_frame, read_frame

if TYPE_CHECKING:
    import polars as pl


class StoredResult:
    """A finished folder. The tables are Polars data frames, read when first asked for."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        try:
            complete_swap(self.folder)
            self.summary = read_record(self.folder / files.SUMMARY, Summary)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise LidwatchError(
                f"{folder}: it has no {files.SUMMARY}, so it is no finished result. "
                "Run `lidwatch analyze`."
            ) from error
        except OSError as error:
            raise LidwatchError(f"{folder}: {error.strerror}. Check its permissions.") from error
        with suppress(LidwatchError, OSError):  # 0.1.0 named the box in the monitor's record alone
            if not self.summary.input.device and (self.folder / files.MONITOR_RECORD).exists():
                record = read_record(self.folder / files.MONITOR_RECORD, MonitorRecord)
                facts = record.placed(self.summary.input)
                self.summary = self.summary.model_copy(update={"input": facts})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @property
    def finished_at(self) -> datetime:
        """When the result was written."""
        return datetime.fromtimestamp((self.folder / files.SUMMARY).stat().st_mtime, UTC)

    @property
    def observations(self) -> StoredObservations:
        """What the tracker saw, before any profile or setting was applied."""
        return StoredObservations(self.folder / files.OBSERVATIONS)

    def has_all_observations(self) -> bool:
        """Whether the result can be scored again."""
        try:
            return len(self.observations) == self.summary.totals.frames
        except LidwatchError:
            return False

    @cached_property
    def frames(self) -> pl.DataFrame:
        """One row for each frame."""
        return read_frame(self.folder / files.FRAMES)

    @cached_property
    def events(self) -> pl.DataFrame:
        """Blinks, long closures, yawns, nods, looks away and unseen spans, by start."""
        return read_frame(self.folder / files.EVENTS)

    @cached_property
    def windows(self) -> pl.DataFrame:
        """PERCLOS, AECS, yawn frequency, drowsiness and more for each window."""
        return read_frame(self.folder / files.WINDOWS)

    @cached_property
    def blocks(self) -> pl.DataFrame | None:
        """The measures of `windows` for each block, if markers were given."""
        has_markers = self.summary.study.markers is not None
        return read_frame(self.folder / files.BLOCKS) if has_markers else None

    @cached_property
    def alerts(self) -> pl.DataFrame:
        """The alarms that would have sounded."""
        return read_frame(self.folder / files.ALERTS)

    @cached_property
    def episodes(self) -> pl.DataFrame:
        """One row for each sleep, look away, drowsy spell or outage that drew alerts."""
        return episodes_frame(self.folder)
