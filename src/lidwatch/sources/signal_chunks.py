"""One recording's tables, end to end, and the part of them that was asked for."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import MAX_STEP_S, ROUNDING_S, Sight, unseen_block
from lidwatch.settings import InputSettings
from lidwatch.sources.signal_table import SignalTable, read_signal_table
from lidwatch.sources.spans import check_starts_within, next_chunk_s


def read_signal_chunks(paths: Sequence[Path], settings: InputSettings) -> SignalTable:
    """The rows from `settings.start_s` up to `end_s`, with time 0 at the first table's first."""
    tables = [read_signal_table(path, settings) for path in paths]
    for path, (before, table) in zip(paths[1:], pairwise(tables), strict=True):
        if table.source != before.source:
            raise LidwatchError(
                f"{path}: its eye columns are not those of {paths[0].name}. Join alike ones."
            )
        time_s = before.observations["time_s"]
        length_s = time_s[-1] - time_s[0] + np.median(np.diff(time_s))
        apart_s = next_chunk_s(length_s, before.first_stamp_s, table.first_stamp_s)
        table.observations["time_s"] += time_s[0] + apart_s
    rows = (
        np.concatenate([own.observations for own in tables])
        if paths[1:]
        else tables[0].observations
    )
    start_s, end_s = settings.start_s, settings.end_s or inf
    check_starts_within(paths[0], start_s, rows["time_s"][-1])
    first, stop = rows["time_s"].searchsorted([start_s - ROUNDING_S, end_s - ROUNDING_S])
    part = rows[first:stop]
    if stop < len(rows) and (first == stop or end_s - part["time_s"][-1] > MAX_STEP_S):
        part = np.concatenate([part, unseen_block(np.array([end_s]), Sight.NO_FRAMES)])
    return tables[0]._replace(observations=part)
