"""The inputs that gave no result. The index holds them, so that the next one lists them too."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from lidwatch.batch.job import Outcome, Status
from lidwatch.store.naming import storable

LeftOut = dict[str, tuple[Status, str]]
"""By path, with the problem."""
_IN_PAGE = re.compile(rb'<script id="left-out" type="application/json">(.*?)</script>')


def left_out_of(outcomes: Sequence[Outcome], page: Path) -> list[Outcome]:
    """Those of this run, and those of the earlier page that are still there and were not tried."""
    earlier: LeftOut = {}
    with suppress(OSError, ValueError):
        if found := _IN_PAGE.search(page.read_bytes()):
            earlier = TypeAdapter(LeftOut).validate_json(found[1])
    tried = as_stored(outcomes)
    # Their folders are not named, as another input's result may have taken one since.
    return [
        Outcome(Path(path), Path(), *own)
        for path, own in earlier.items()
        if path not in tried and Path(path).exists()
    ] + [outcome for outcome in outcomes if not outcome.has_result]


def as_stored(outcomes: Sequence[Outcome]) -> LeftOut:
    """What the page holds."""
    return {storable(own.path.absolute()): (own.status, storable(own.problem)) for own in outcomes}
