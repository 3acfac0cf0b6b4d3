"""The table of all recordings in a folder, and the page that ranks them by risk."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lidwatch.batch.job import Outcome
from lidwatch.batch.left_out import as_stored, left_out_of
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.output.verdict import CLEAR_COVERAGE
from lidwatch.pipeline.recordings import display_name
from lidwatch.storage import check_not_in_use, spreadsheet_text, write_atomically
from lidwatch.store.folder import REPORT, results_in
from lidwatch.store.naming import storable
from lidwatch.wording import clock, counted

TABLE, PAGE = "recordings.csv", "index.html"
_MARKS = {TABLE: b"rank,name,folder,risk,", PAGE: b'<meta name="generator" content="lidwatch">'}
# What was not seen may hide anything, so it comes before what was seen to be clear.
_RISKS = ("danger", "warning", "unknown", "clear", "failed")


class IndexRow(NamedTuple):
    """A row of recordings.csv. `None` is unknown."""

    rank: int | None
    name: str
    folder: str
    risk: str
    verdict: str
    duration_s: float | None = None
    coverage: float | None = None
    perclos: float | None = None
    aecs_s: float | None = None
    blinks_per_min: float | None = None
    yawns_per_min: float | None = None
    peak_drowsiness: float | None = None
    unresponsive_alerts: int | None = None
    sleep_alerts: int | None = None
    microsleep_alerts: int | None = None
    drowsy_alerts: int | None = None
    distracted_alerts: int | None = None
    fault_alerts: int | None = None
    notes: str = ""
    path: str = ""
    longest_closure_s: float | None = None
    sleeps: int | None = None
    """With `microsleeps`, episodes by their worst kind, so that each closure counts once."""
    microsleeps: int | None = None
    person: str = ""
    session: str = ""


def rank(folders: Iterable[Path], failures: Sequence[Outcome]) -> list[IndexRow]:
    """The results among `folders`, the riskiest first, and then whatever gave none."""
    entries, damaged = list[IndexRow](), list[Outcome]()
    failed = {failure.folder.name for failure in failures}
    for folder in (folder for folder in folders if folder.name not in failed):
        try:
            entries.append(_entry(Result(folder)))
        except LidwatchError as error:
            damaged.append(Outcome(folder, folder, "failed", str(error)))
    entries.sort(key=_risk_order)
    return [entry._replace(rank=place) for place, entry in enumerate(entries, 1)] + [
        IndexRow(None, display_name(path), "", "failed", storable(problem), path=storable(path))
        for path, _, _, problem in (*failures, *damaged)
    ]


def write_index(out: Path, outcomes: Sequence[Outcome]) -> Path:
    """List every input of this run and of earlier ones into `out`, and return the page's path."""
    from lidwatch.output.pages import render_page

    table, page = _place(out, TABLE), _place(out, PAGE)
    left_out = left_out_of(outcomes, page)
    failures = [outcome for outcome in left_out if outcome.status == "failed"]
    entries, text = rank(results_in(out), failures), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
        for row in (IndexRow._fields, *entries)
    )
    check_not_in_use([table])
    write_atomically(table, text.getvalue())
    ranked = [entry for entry in entries if entry.rank]
    content = render_page(
        "lidwatch.batch",
        "index.html",
        title=display_name(out.resolve()),
        ranked=[(entry, _link(out, entry.folder)) for entry in ranked],
        failed=entries[len(ranked) :],
        passed_over=[storable(own.problem) for own in left_out if own.status == "passed_over"],
        left_out=as_stored(left_out),
        counts={risk: sum(entry.risk == risk for entry in entries) for risk in _RISKS},
        duration_s=sum(entry.duration_s or 0 for entry in ranked),
        table=table.name,
        clear_coverage=CLEAR_COVERAGE,
        clock=clock,
        counted=counted,
    )
    write_atomically(page, content)
    return page


def has_index(out: Path) -> bool:
    """Whether a batch has left a table in `out`, which a new result would make stale."""
    return _place(out, TABLE).exists() or is_own_table(out / TABLE)


def is_own_table(path: Path) -> bool:
    """Whether `path` is a table of recordings."""
    return path.name.endswith(TABLE) and _has_mark(path, TABLE)


def _entry(result: Result) -> IndexRow:
    summary, verdict = result.summary, result.verdict
    totals = summary.totals.model_dump()
    totals |= {f"{kind}_alerts": count for kind, count in summary.totals.alerts.items()}
    closures = summary.totals.episodes.get("closure", {})
    return IndexRow(
        None,
        summary.input.name,
        storable(result.folder.name),
        verdict.level,
        verdict.headline,
        notes=" ".join(verdict.notes),
        path=summary.input.path or "",
        sleeps=closures.get("sleep", 0) + closures.get("unresponsive", 0),
        microsleeps=closures.get("microsleep", 0),
        person=summary.study.person or "",
        session=summary.study.session or "",
        **{name: totals[name] for name in IndexRow._fields if name in totals},
    )


def _risk_order(entry: IndexRow) -> tuple[float, ...]:
    worries = (
        entry.unresponsive_alerts,
        entry.sleep_alerts,
        entry.longest_closure_s,
        entry.microsleep_alerts,
        entry.peak_drowsiness,
        entry.perclos,
    )
    return (_RISKS.index(entry.risk), *(-(worry or 0) for worry in worries))


def _link(out: Path, folder: str) -> str:
    return f"./{quote(os.fsencode(folder))}/{REPORT * (out / folder / REPORT).exists()}"


def _place(out: Path, name: str) -> Path:
    """Where the file `name` goes: a user's own file of that name is left alone."""
    path = out / name
    while path.exists() and (not _has_mark(path, name) or (name == TABLE and _has_additions(path))):
        path = out / f"lidwatch-{path.name}"
    return path


def _has_additions(table: Path) -> bool:
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        return not set(file.readline().strip().split(",")) <= set(IndexRow._fields)


def _has_mark(path: Path, name: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _MARKS[name] in file.read(65_536)
    return False
