"""observations.bin: one line of JSON, then fixed-size records. A cut-off file still reads."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import OBSERVATION_DTYPE, Observations, Sight, SignalSource, unseen_block

FORMAT_VERSION = 1
_MARK = b'{"format": "lidwatch observations"'
_BLOCK_ROWS = 4096
_MAX_HEADER_BYTES = 100_000


def observations_header(source: SignalSource) -> bytes:
    """The line that the records follow."""
    header = {
        "format": "lidwatch observations",
        "format_version": FORMAT_VERSION,
        "source": source._asdict(),
        "fields": OBSERVATION_DTYPE.descr,
    }
    return json.dumps(header).encode() + b"\n"


def is_observations_file(path: Path) -> bool:
    """Whether lidwatch wrote `path`."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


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
            self._dtype = np.dtype([tuple(field) for field in header["fields"]])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise LidwatchError(
                f"{path}: missing or damaged. Analyse the recording again."
            ) from error

    def __len__(self) -> int:
        return (self._path.stat().st_size - self._start) // self._dtype.itemsize

    def blocks(self) -> Iterator[Observations]:
        """The records, a block at a time. A field that the file lacks is unknown."""
        size = self._dtype.itemsize
        with self._path.open("rb") as file:
            file.seek(self._start)
            while len(content := file.read(_BLOCK_ROWS * size)) >= size:
                stored = np.frombuffer(content, self._dtype, len(content) // size)
                block = unseen_block(stored["time_s"], Sight.NO_DATA)
                for name in set(self._dtype.names or ()) & set(OBSERVATION_DTYPE.names or ()):
                    block[name] = stored[name]
                yield block
