"""Labels in a plain table: a row for each event."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lidwatch.evaluation.matching import Span
from lidwatch.evaluation.truth import LABEL_KINDS, Truth, name_key
from lidwatch.observation import Floats
from lidwatch.sources.tables import Table, column_key, read_table

_SECONDS_PER = {"_s": 1.0, "_sec": 1.0, "_seconds": 1.0, "_ms": 1e-3, "": 1.0}
_STARTS, _ENDS, _DURATIONS = (
    {name + unit: seconds for unit, seconds in _SECONDS_PER.items() for name in names}
    for names in (("start", "start_time", "onset"), ("end", "end_time", "offset"), ("duration",))
)
_KINDS = ("kind", "event", "label", "type", "trial_type")
_RECORDINGS = ("recording", "video", "clip", "file")
_PEOPLE = ("person", "subject", "participant")
_NOT_SCORED = ("unseen", "ignore")


def read_label_table(path: Path) -> dict[str, Truth]:
    """Each recording's labels by its name, which is empty if no column gives it."""
    table = read_table(
        path,
        lambda keys: bool(_STARTS.keys() & keys and (_ENDS | _DURATIONS).keys() & keys),
        "the columns start_s and end_s, and kind unless every row is a blink",
    )
    spans, kinds = _spans(table), _kinds(table)
    recordings, people = _names(table, _RECORDINGS), list(map(name_key, _names(table, _PEOPLE)))
    events: dict[str, dict[str, list[Span]]] = {name: defaultdict(list) for name in recordings}
    person_of: dict[str, str] = {}
    for row, (recording, kind, span) in enumerate(zip(recordings, kinds, spans, strict=True)):
        if not recording and len(events) > 1:
            raise table.error(row, "it names no recording, though others do", "Fill the cell.")
        if people[row] and person_of.setdefault(recording, people[row]) != people[row]:
            cause = "one recording has two people"
            raise table.error(row, cause, "Give each row's recording in a column named recording.")
        if span and not kind:
            raise table.error(row, "the event has no kind", "Fill the cell.")
        if span:
            events[recording][kind].append(span)
    labelled = [kind for kind in LABEL_KINDS if kind in kinds]
    truths = {}
    for recording, own in (events or {"": defaultdict(list)}).items():
        truths[recording] = Truth(
            {kind: own[kind] for kind in labelled},
            person=person_of.get(recording),
            ignored=[span for kind in _NOT_SCORED for span in own[kind]],
        )
    return truths


def _names(table: Table, columns: Sequence[str]) -> list[str]:
    column = next((name for name in columns if name in table), None)
    return table.texts(column).to_list() if column else [""] * len(table)


def _kinds(table: Table) -> list[str]:
    if not any(name in table for name in _KINDS):
        return ["blink"] * len(table)
    names = _names(table, _KINDS)
    for row, name in enumerate(names):
        if column_key(name) not in ("", *LABEL_KINDS, *_NOT_SCORED):
            cure = f"Use one of: {', '.join((*LABEL_KINDS, *_NOT_SCORED))}."
            raise table.error(row, f"{name[:40]!r} is no kind of event", cure)
    return [column_key(name) for name in names]


def _spans(table: Table) -> list[Span | None]:
    """A row without times only says that its recording and kind were labelled."""
    start, end = (
        next(name for name in names if name in table) for names in (_STARTS, _ENDS | _DURATIONS)
    )
    start_s = table.numbers(start) * _STARTS[start]
    end_s = table.numbers(end) * (_ENDS | _DURATIONS)[end] + (start_s if end in _DURATIONS else 0)
    if not start.endswith(tuple(filter(None, _SECONDS_PER))) and _are_whole(start_s, end_s):
        cause = f"{start} and {end} are whole numbers, so they may be seconds, frames or ms"
        raise table.error(0, cause, f"Name the unit, as in {start}_s or {start}_ms.")
    for is_wrong, cause in (
        (
            np.isnan(start_s) != np.isnan(table.numbers(end)),
            f"only one of {start} and {end} is given",
        ),
        (end_s < start_s, "the event ends before it starts"),
        (start_s < 0, "the event starts before the first frame, which is time 0"),
    ):
        if is_wrong.any():
            raise table.error(is_wrong.argmax(), cause, "Correct the row.")
    pairs = zip(start_s.tolist(), end_s.tolist(), strict=True)
    return [None if np.isnan(pair[0]) else pair for pair in pairs]


def _are_whole(*columns: Floats) -> bool:
    values = np.concatenate(columns)
    values = values[~np.isnan(values)]
    return bool(len(values) and (values % 1 == 0).all())
