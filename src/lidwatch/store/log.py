"""The log: the observations, the vehicle's state, and the alerts and episodes as they were given.

observations.bin is one line of JSON, then fixed-size records. A cut-off file still reads.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import OBSERVATION_DTYPE, Observations, Sight, SignalSource, unseen_block
from lidwatch.storage import replacing, write_atomically
from lidwatch.store import folder as files
from lidwatch.store.tables import TableWriter, join

FORMAT_VERSION = 1
_BLOCK_ROWS = 4096
_MAX_HEADER_BYTES = 100_000


class LogWriter(TableWriter):
    """Appends to a folder's log, and to `other_tables`."""

    def __init__(
        self,
        folder: Path,
        source: SignalSource,
        content_id: str | None = None,
        other_tables: Iterable[str] = (),
        alert_columns: Sequence[str] = (),
    ) -> None:
        super().__init__(folder, [files.EPISODES, files.ALERTS, *other_tables], alert_columns)
        file = self._stack.enter_context((folder / files.OBSERVATIONS).open("wb"))
        file.write(_header(source, content_id))
        self._files = {files.OBSERVATIONS: file} | self._files

    def add_observations(self, blocks: Iterable[Observations], zero_s: float = 0.0) -> None:
        """Append what was observed, with times that count from `zero_s`."""
        observations = join(blocks)
        observations["time_s"] -= zero_s
        self._files[files.OBSERVATIONS].write(observations.tobytes())


class StoredObservations:
    """The raw observations of a result."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                header, self._start = json.loads(file.readline(_MAX_HEADER_BYTES)), file.tell()
            if header["format_version"] > FORMAT_VERSION:
                raise LidwatchError(f"{path}: written by a newer lidwatch. Upgrade to read it.")
            self.source = SignalSource(**header["source"])
            self.content_id: str | None = header.get("content_id")
            self._dtype = np.dtype([tuple(field) for field in header["fields"]])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise LidwatchError(
                f"{path}: missing or damaged. Analyse the recording again."
            ) from error

    def __len__(self) -> int:
        return (self._path.stat().st_size - self._start) // self._dtype.itemsize

    def record(self, number: int) -> np.void:
        """One record. Negative numbers count from the end."""
        record: np.void = next(self.blocks(number % len(self)))[0]
        return record

    def blocks(self, first: int = 0) -> Iterator[Observations]:
        """The records from the `first` on, a block at a time. A field that they lack is unknown."""
        size = self._dtype.itemsize
        with self._path.open("rb") as file:
            file.seek(self._start + first * size)
            while len(content := file.read(_BLOCK_ROWS * size)) >= size:
                stored = np.frombuffer(content, self._dtype, len(content) // size)
                block = unseen_block(stored["time_s"], Sight.NO_DATA)
                for name in set(self._dtype.names or ()) & set(OBSERVATION_DTYPE.names or ()):
                    block[name] = stored[name]
                yield block


def copy_sound_log(folder: Path, to: Path) -> None:
    """Copy a log without what a power cut leaves at its end: half a line, or zeros."""
    stored, last_s = StoredObservations(folder / files.OBSERVATIONS), -1.0
    with replacing(to / files.OBSERVATIONS) as scratch, scratch.open("wb") as file:
        file.write(_header(stored.source, stored.content_id))
        for block in stored.blocks():
            is_sound = np.logical_and.accumulate(np.diff(block["time_s"], prepend=last_s) > 0)
            file.write(block[is_sound].tobytes())
            if not is_sound[-1]:
                break
            last_s = block["time_s"][-1]
    for name in (files.ALERTS, files.EPISODES, files.VEHICLE):
        if (folder / name).exists():
            content = (folder / name).read_bytes()
            write_atomically(to / name, content[: content.rfind(b"\n") + 1])


def _header(source: SignalSource, content_id: str | None) -> bytes:
    header = {
        "format": "lidwatch observations",
        "format_version": FORMAT_VERSION,
        "source": source._asdict(),
        "content_id": content_id,
        "fields": OBSERVATION_DTYPE.descr,
    }
    return json.dumps(header).encode() + b"\n"
