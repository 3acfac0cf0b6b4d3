"""What a video lost, and saying so in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lidwatch.observation import Sight

# A file may end this far before its stated length without having lost anything.
_LENGTH_SLACK_S = 0.3


class Loss(NamedTuple):
    """One mishap. It has a time, so that those of stretches read apart can be put together."""

    kind: Literal[
        "packet",
        "damaged_frame",
        "frozen_frame",
        "missing_images",
        "bad_image",
        "hole",
        "reset",
        "jump",
        "error",
        "end",
    ]
    time_s: float
    amount: float = 1
    """A count, or the seconds of a hole or a jump. A hole is timed by its end."""


def distrusted(sight: Sight, time_s: float) -> Loss:
    """The loss of a frame that is damaged or frozen."""
    return Loss("frozen_frame" if sight == Sight.FROZEN else "damaged_frame", time_s)


def ending(losses: Sequence[Loss]) -> Loss | None:
    """Where the frames gave out, if the reading got that far."""
    return next((loss for loss in losses if loss.kind in ("end", "error")), None)


def lost_until_s(losses: Sequence[Loss], stated_s: float | None) -> float | None:
    """Where a file that claims to last `stated_s` should have ended, if it ended sooner."""
    end = ending(losses)
    due_s = (stated_s or 0) - sum(loss.amount for loss in losses if loss.kind == "jump")
    return due_s if end and end.time_s < due_s - _LENGTH_SLACK_S else None


def describe(losses: Sequence[Loss], stated_s: float | None) -> Iterator[str]:
    """A sentence or two for each kind of loss, in a file that claims to last `stated_s`."""
    first: dict[str, Loss] = {}
    count, total = defaultdict[str, int](int), defaultdict[str, float](float)
    for loss in losses:
        first.setdefault(loss.kind, loss)
        count[loss.kind] += 1
        total[loss.kind] += loss.amount
    end = ending(losses)
    if end and (stated_s := lost_until_s(losses, stated_s)):
        yield (
            f"The file is cut short: it ends at {end.time_s:.1f} s of a stated {stated_s:.1f} s, "
            f"so {stated_s - end.time_s:.1f} s were lost."
        )
    elif end and end.kind == "error":
        yield f"The file is damaged: whatever follows {end.time_s:.1f} s was lost."
    if damage := first.get("packet") or first.get("damaged_frame"):
        yield (
            f"The file is damaged, first at {damage.time_s:.1f} s. Packets lost: "
            f"{count['packet']}. Frames that count as unseen: {count['damaged_frame']}."
        )
    if frozen := first.get("frozen_frame"):
        yield (
            f"The picture froze, first at {frozen.time_s:.1f} s. "
            f"Frames that count as unseen: {count['frozen_frame']}."
        )
    if count["missing_images"] or count["bad_image"]:
        yield (
            f"Frames were lost: {total['missing_images']:.0f} missing from the numbering, "
            f"{count['bad_image']} unreadable."
        )
    if hole := first.get("hole"):
        yield (
            f"Frames are missing in {count['hole']} place(s), first at "
            f"{hole.time_s - hole.amount:.1f} s: "
            f"{total['hole']:.1f} s were lost and count as unseen."
        )
    if jump := first.get("jump"):
        yield (
            f"The timestamps leap ahead {count['jump']} time(s), first at {jump.time_s:.1f} s by "
            f"{jump.amount / 86_400:,.0f} day(s). That was taken for a clock being set, and the "
            "parts were put end to end."
        )
    if count["reset"]:
        yield f"The timestamps jump back {count['reset']} time(s); the parts were put end to end."
