"""One recording's tables, end to end, and the part of them that was asked for."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.observation import MAX_STEP_S, ROUNDING_S, Observations, Sight, unseen_block
from lidwatch.settings import InputSettings
from lidwatch.sources.signal_table import SignalTable, read_signal_table
from lidwatch.sources.spans import check_starts_within, next_chunk_s


def read_signal_chunks(paths: Sequence[Path], settings: InputSettings) -> SignalTable:
    """The rows from `settings.start_s` up to `end_s`, with time 0 at the first table's first."""
    first = read_signal_table(paths[0], settings)
    blocks = _part(paths[0], _end_to_end(first, paths, settings), settings)
    ends_s = filter(None, (settings.end_s, None if paths[1:] else first.end_s))
    return first._replace(blocks=blocks, end_s=min(ends_s, default=None))


def _end_to_end(
    table: SignalTable, paths: Sequence[Path], settings: InputSettings
) -> Iterator[Observations]:
    zero_s = 0.0
    for next_path in (*paths[1:], None):
        step_s = last_s = 0.0
        for block in table.blocks:
            step_s = step_s or float(np.median(np.diff(block["time_s"])))
            last_s = float(block["time_s"][-1])
            block["time_s"] += zero_s
            yield block
        if next_path:
            before, table = table, read_signal_table(next_path, settings)
            if table.source != before.source:
                raise LidwatchError(
                    f"{next_path}: its eye columns are not those of {paths[0].name}. "
                    "Join alike ones."
                )
            zero_s += next_chunk_s(last_s + step_s, before.first_stamp_s, table.first_stamp_s)


def _part(
    path: Path, blocks: Iterable[Observations], settings: InputSettings
) -> Iterator[Observations]:
    start_s, end_s, last_s, kept_s = settings.start_s, settings.end_s or inf, 0.0, -inf
    for block in blocks:
        time_s = block["time_s"]
        first, stop = time_s.searchsorted([start_s - ROUNDING_S, end_s - ROUNDING_S])
        last_s = float(time_s[-1])
        if first < stop:
            kept_s = float(time_s[stop - 1])
            yield block[first:stop]
        if stop < len(block):
            if end_s - kept_s > MAX_STEP_S:
                yield unseen_block(np.array([end_s]), Sight.NO_FRAMES)
            return
    check_starts_within(path, start_s, last_s)
