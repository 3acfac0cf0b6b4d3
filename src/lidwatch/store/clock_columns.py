"""Giving each row of a table its first time on other clocks too."""

import csv
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from lidwatch.observation import Floats
from lidwatch.storage import replacing
from lidwatch.store.study import OtherClock

_ROWS_AT_ONCE = 8192


def add_clock_columns(path: Path, clocks: Mapping[str, OtherClock]) -> None:
    """Append a column for each clock that the table lacks."""
    with (
        replacing(path) as scratch,
        path.open(encoding="utf-8", newline="") as old,
        scratch.open("w", encoding="utf-8", newline="") as new,
    ):
        reader, writer = csv.reader(old), csv.writer(new, lineterminator="\n")
        header = next(reader)
        added = [name for name in clocks if name not in header]
        at = header.index("time_s" if "time_s" in header else "start_s")
        writer.writerow(header + added)
        while rows := list(islice(reader, _ROWS_AT_ONCE)):
            time_s = np.array([row[at] for row in rows], float)
            columns = (_cells(name, clocks[name], time_s) for name in added)
            writer.writerows(row + cells for row, *cells in zip(rows, *columns, strict=True))


def _cells(name: str, clock: OtherClock, time_s: Floats) -> list[str]:
    read_s = clock.at_zero_s + clock.rate * time_s
    if name != "utc":
        return [f"{value:z.5f}" for value in read_s.tolist()]
    utc = np.rint(1000 * read_s).astype("datetime64[ms]")
    return list(np.datetime_as_string(utc, timezone="UTC").tolist())
