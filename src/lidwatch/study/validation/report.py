"""Writing a study's tables and its report."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from lidwatch import __version__
from lidwatch.errors import LidwatchError
from lidwatch.output.pages import render_page
from lidwatch.sources.tables import spreadsheet_text
from lidwatch.storage import check_not_in_use, write_atomically
from lidwatch.study.validation import ddaw
from lidwatch.study.validation.charts import charts_of
from lidwatch.study.validation.conclusions import ALPHA, Conclusion, Tables, conclude
from lidwatch.study.validation.findings import MIN_EPOCHS, MIN_PEOPLE, tables_of
from lidwatch.study.validation.measuring import MEASURES, WHOLE, Measurements
from lidwatch.study.validation.targets import TARGETS
from lidwatch.study.validation.terms import (
    MEASURE_TERMS,
    OUTCOME_TERMS,
    Term,
    capitalised,
    plain_name,
)
from lidwatch.wording import clock, counted

REPORT, _MARK = "report.html", "study.json"
_FORMAT_VERSION = 1
_STEMS = ("sessions", "epochs", "correlations", "deprivation", "roc", "alerts", "ddaw")


def check_folder(out: Path) -> None:
    """Refuse a folder where a report would replace files that are not an earlier report's."""
    paths = [out / REPORT, *(out / f"{stem}.csv" for stem in _STEMS)]
    for path in paths:
        if path.exists() and not (out / _MARK).exists():
            raise LidwatchError(f"{path}: the report would replace it. Give another --out.")
    check_not_in_use(paths)


def write_report(
    out: Path, title: str, found: Measurements, epoch_s: int, on_open_road: bool = False
) -> Conclusion:
    """Write the tables and report.html, and give what they say."""
    if not found.sessions:
        raise LidwatchError(f"{title}: no session could be measured. {' '.join(found.notes[:3])}")
    tables = tables_of(found)
    check_folder(out)
    write_atomically(
        out / _MARK, f'{{"format_version": {_FORMAT_VERSION}, "epoch_s": {epoch_s}}}\n'
    )
    for stem in _STEMS:
        if tables[stem].is_empty():
            (out / f"{stem}.csv").unlink(missing_ok=True)
        else:
            write_atomically(out / f"{stem}.csv", _as_csv(tables[stem]))
    recordings, conclusion = tables["sessions"].filter(task=WHOLE), conclude(tables)
    page = render_page(
        __package__,
        "validation.html",
        title=title,
        version=__version__,
        epoch_s=epoch_s,
        conclusion=conclusion,
        notes=found.notes,
        people=_sessions_by_person(recordings),
        sessions=recordings.height,
        session_names={
            condition: Counter(recordings.filter(rested=is_rested)["session"])
            for condition, is_rested in (("rested", True), ("deprived", False))
        },
        grids=_grids(tables["correlations"]),
        changes=_main_changes(tables["deprivation"]),
        rows={stem: tables[stem].to_dicts() for stem in ("roc", "alerts", "ddaw")},
        targets=TARGETS,
        sensitivity=ddaw.sensitivity(found.runs, on_open_road),
        charts=charts_of(tables, conclusion.main.target),
        key={
            "measures": _in_use(MEASURE_TERMS, tables),
            "outcomes": _in_use(OUTCOME_TERMS, tables),
        },
        alpha=ALPHA,
        min_people=MIN_PEOPLE,
        min_epochs=MIN_EPOCHS,
        ddaw_people=ddaw.MIN_PEOPLE,
        label=lambda *names: capitalised(plain_name(*names)),
        capitalised=capitalised,
        clock=clock,
        counted=counted,
    )
    write_atomically(out / REPORT, page)
    return conclusion


def _as_csv(table: pl.DataFrame) -> str:
    return table.with_columns(
        pl.selectors.string().map_elements(spreadsheet_text, pl.String),
        pl.selectors.float().round_sig_figs(7),
    ).write_csv()


def _grids(correlations: pl.DataFrame) -> list[Mapping[str, object]]:
    """For each level, the main outcomes as columns and the measures as rows."""
    if correlations.is_empty():
        return []
    grids: list[Mapping[str, object]] = []
    for (level,), rows in correlations.group_by("level", maintain_order=True):
        main = rows.filter("enough_data", pl.col("outcome").is_in(list(OUTCOME_TERMS))).to_dicts()
        cells: dict[str, dict[tuple[str, str], object]] = {}
        for row in main:
            cells.setdefault(row["measure"], {})[row["task"], row["outcome"]] = row
        columns = list(dict.fromkeys((row["task"], row["outcome"]) for row in main))
        if main:
            grids.append({"level": level, "tests": rows.height, "columns": columns, "cells": cells})
    return grids


def _main_changes(deprivation: pl.DataFrame) -> list[dict[str, object]]:
    """The camera's measures, and then the main outcomes."""
    rows = deprivation.to_dicts()
    return [row for names in (MEASURES, OUTCOME_TERMS) for row in rows if row["variable"] in names]


def _sessions_by_person(recordings: pl.DataFrame) -> list[tuple[str, list[str], list[str]]]:
    name, is_rested = pl.col("session"), pl.col("rested")
    people = recordings.group_by("person", maintain_order=True)
    return people.agg(rested=name.filter(is_rested), deprived=name.filter(~is_rested)).rows()


def _in_use(terms: Mapping[str, Term], tables: Tables) -> dict[str, Term]:
    known = {column.name for column in tables["sessions"] if column.count()}
    return {name: term for name, term in terms.items() if name in known}
