"""A researcher's table of blocks."""

from pathlib import Path

import numpy as np

from lidwatch.analysis.measures import Block
from lidwatch.errors import LidwatchError
from lidwatch.observation import Floats
from lidwatch.sources.tables import Table, read_table

MAX_BLOCKS = 100_000
_SECONDS_PER = {"": 1.0, "_s": 1.0, "_sec": 1.0, "_seconds": 1.0, "_ms": 1e-3}
_STARTS, _ENDS, _DURATIONS = (
    {name + unit: seconds for name in names for unit, seconds in _SECONDS_PER.items()}
    for names in (("onset", "start", "start_time"), ("end", "end_time", "stop"), ("duration",))
)
_NAMES = ("block", "trial_type", "condition", "label", "name")


def read_markers(path: Path) -> list[Block]:
    """The rows in their order. One whose duration is 0 or `n/a` is an instant, as in BIDS."""
    layout = (_STARTS, _ENDS | _DURATIONS, _NAMES)
    table = read_table(
        path,
        lambda keys: all(any(name in keys for name in names) for names in layout),
        "the columns onset, duration and trial_type, or start_s, end_s and block",
    ).without_units_row()
    if not 0 < len(table) <= MAX_BLOCKS:
        raise LidwatchError(f"{path}: it has {len(table):,} blocks. Give 1 to {MAX_BLOCKS:,}.")
    start, end, name = (next(name for name in names if name in table) for names in layout)
    start_s, end_s = _times_s(table, start), _times_s(table, end)
    if end in _DURATIONS:
        end_s = start_s + np.where(table.texts(end) == "", np.nan, np.nan_to_num(end_s))
    for is_wrong, column, cause in (
        (np.isnan(start_s), start, "is empty"),
        (np.isnan(end_s), end, "is empty"),
        (end_s < start_s, end, "ends the block before it starts"),
        ((table.texts(name) == "").to_numpy(), name, "is empty"),
    ):
        if is_wrong.any():
            raise table.cell_error(is_wrong.argmax(), column, f"it {cause}", "Correct the cell.")
    return list(map(Block, table.codes(name), start_s.tolist(), end_s.tolist()))


def _times_s(table: Table, column: str) -> Floats:
    unit_s = (_STARTS | _ENDS | _DURATIONS)[column]
    return table.times_s(column) if unit_s == 1 else table.numbers(column) * unit_s
