"""Noticing files that were analysed apart, but look like the chunks of one recording."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from lidwatch.batch.job import Outcome
from lidwatch.errors import LidwatchError
from lidwatch.store.result import StoredResult
from lidwatch.wording import natural_key

_SHIFT_EYE_WIDTHS, _SIZE_CHANGE, _TURN_DEG = 0.5, 0.1, 8.0  # more than a head does between frames


def chunk_hints(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A sentence for each run of files, named alike, in which the face goes on where it was."""
    done = sorted(
        (own for own in outcomes if own.has_result), key=lambda own: natural_key(str(own.path))
    )
    runs = [done[:1]]
    for before, outcome in pairwise(done):
        if _goes_on(before, outcome):
            runs[-1].append(outcome)
        else:
            runs.append([outcome])
    for first, *later in (run for run in runs if len(run) > 1):
        names = f"{first.path} {'to' if later[1:] else 'and'} {later[-1].path.name}"
        yield (
            f"{names} look like consecutive chunks of one recording. If they are, analyse them "
            "with --join, so that no closure is cut in two."
        )


def _goes_on(before: Outcome, after: Outcome) -> bool:
    if len({(own.parent, re.sub(r"\d+", "0", own.name)) for own in (before.path, after.path)}) > 1:
        return False
    with suppress(LidwatchError):
        last = StoredResult(before.folder).observations.record(-1)
        first = StoredResult(after.folder).observations.record(0)
        shift_px, turn_deg = (
            np.hypot(*(first[name] - last[name] for name in names))
            for names in (("face_x_px", "face_y_px"), ("yaw_deg", "pitch_deg"))
        )
        return bool(
            shift_px < _SHIFT_EYE_WIDTHS * last["eye_width_px"]
            and abs(first["eye_width_px"] / last["eye_width_px"] - 1) < _SIZE_CHANGE
            and turn_deg < _TURN_DEG
        )
    return False
