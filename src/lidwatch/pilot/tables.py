"""A pilot's CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from math import isfinite
from typing import get_args

from lidwatch.analysis.alerts import AlertKind
from lidwatch.pilot.daylight import Light
from lidwatch.pilot.decisions import Judgement
from lidwatch.pilot.rates import ALL, Census, HourlyRate
from lidwatch.pilot.sweep import Sweep
from lidwatch.storage import spreadsheet_text

NAMES = ("rates.csv", "episodes.csv", "folders.csv", "thresholds.csv")
_JUDGEMENTS = get_args(Judgement)


def pilot_tables(census: Census, sweep: Sweep) -> dict[str, str]:
    """Each table's text, by its name."""
    tables = _rates(census), _episodes(census), _folders(census), _thresholds(sweep)
    return dict(zip(NAMES, map(_as_csv, tables), strict=True))


def _rates(census: Census) -> Iterator[Iterable[object]]:
    rates = (f"{own}_per_h_{name}" for own in ("true", "false") for name in HourlyRate._fields)
    yield "box", "light", "kind", "driven_h", "seen_h", *_JUDGEMENTS, *rates
    unknown = [None] * len(HourlyRate._fields)
    for box in (None, *census.boxes):
        for light in (None, *get_args(Light)):
            part = census.part(box, light)
            for kind in (ALL, *get_args(AlertKind)):
                yield (
                    *(box or "(all)", light or ALL, kind, part.driven_s / 3600, part.seen_s / 3600),
                    *(part.count(judgement, kind) for judgement in _JUDGEMENTS),
                    *(part.rate("true", kind) or unknown),
                    *(part.rate("false", kind) or unknown),
                )


def _episodes(census: Census) -> Iterator[Iterable[object]]:
    yield (
        *("box", "utc", "kind", "cause", "length_s", "light"),
        *("speed_kmh", "judgement", "saw_clip", "folder", "episode", "start_s"),
    )
    for episode, light, judgement, saw_clip in census.episodes:
        (shift, row), (start_s, end_s) = episode.parts[0], episode.span_s
        yield (
            *(
                shift.device,
                episode.started_at,
                episode.kind,
                episode.cause,
                end_s - start_s,
                light,
            ),
            *(row.speed_kmh, judgement, saw_clip, shift.copies[0], row.episode, row.start_s),
        )


def _folders(census: Census) -> Iterator[Iterable[object]]:
    yield "box", "utc", "folder", "copies", "finished", "driven_h", "seen_h", "parked_h"
    for shift, stretches in census.stretches.items():
        times_s = zip(*((own.driven_s, own.seen_s, own.parked_s) for own in stretches), strict=True)
        yield (
            *(
                shift.device,
                shift.started_at,
                shift.copies[0],
                len(shift.copies),
                shift.is_finished,
            ),
            *(sum(each) / 3600 for each in times_s),
        )


def _thresholds(sweep: Sweep) -> Iterator[Iterable[object]]:
    fates = (f"{own}_{fate}" for own in _JUDGEMENTS for fate in ("kept", "dropped"))
    yield "trial", *fates, "other_kind", "new"
    for own in sweep.outcomes:
        counts = (fate[judgement] for judgement in _JUDGEMENTS for fate in (own.kept, own.dropped))
        yield own.name, *counts, own.other_kind, own.new


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    match value:
        case None:
            return ""
        case int():
            return int(value)
        case float():
            return f"{value:.6f}".rstrip("0").rstrip(".") if isfinite(value) else ""
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return spreadsheet_text(str(value))
