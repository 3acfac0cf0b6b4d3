"""Where a chunk lies in its recording, and whether a part that was asked for lies within one."""

from lidwatch.errors import LidwatchError
from lidwatch.observation import MAX_STEP_S, ROUNDING_S
from lidwatch.sources import LONGEST_HOLE_S
from lidwatch.wording import clock


def next_chunk_s(length_s: float, stamp_s: float | None, next_stamp_s: float | None) -> float:
    """How long after one chunk's start the next one starts, given the first timestamp of each.

    Where their clock runs on, it tells of a gap between them. Otherwise they lie end to end.
    """
    if stamp_s is None or next_stamp_s is None:
        return length_s
    apart_s = next_stamp_s - stamp_s
    return apart_s if MAX_STEP_S < apart_s - length_s <= LONGEST_HOLE_S else length_s


def check_starts_within(name: object, start_s: float, length_s: float) -> None:
    """Refuse a start that leaves nothing."""
    if start_s >= length_s - ROUNDING_S:
        raise LidwatchError(
            f"{name}: it lasts {clock(length_s)}, so nothing follows the start at "
            f"{clock(start_s)}. Give the start in seconds or as [h:]m:ss."
        )
