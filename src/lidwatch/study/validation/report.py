"""Writing a study's tables and its report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

from lidwatch import __version__
from lidwatch.errors import LidwatchError
from lidwatch.output.pages import render_page
from lidwatch.sources.tables import spreadsheet_text
from lidwatch.storage import check_not_in_use, write_atomically
from lidwatch.study.validation import ddaw
from lidwatch.study.validation.findings import oriented, tables_of
from lidwatch.study.validation.measuring import WHOLE, Measurements
from lidwatch.study.validation.targets import TARGETS

REPORT, _MARK = "report.html", "study.json"
_FORMAT_VERSION = 1
_STEMS = ("sessions", "epochs", "correlations", "deprivation", "roc", "alerts", "ddaw")
_CURVES = ("drowsiness", "perclos", "half_shut_share", "mean_openness", "blink_duration_s")
_MAIN_OUTCOMES = (
    *("mean_speed_per_s", "lapses", "median_rt_ms", "interference_ms", "accuracy", "d_prime"),
    *("omissions", "commissions", "kss", "lane_position_sd_m", "steering_reversals_per_min"),
)


def check_folder(out: Path) -> None:
    """Refuse a folder where a report would replace files that are not an earlier report's."""
    paths = [out / REPORT, *(out / f"{stem}.csv" for stem in _STEMS)]
    for path in paths:
        if path.exists() and not (out / _MARK).exists():
            raise LidwatchError(f"{path}: the report would replace it. Give another --out.")
    check_not_in_use(paths)


def write_report(
    out: Path, title: str, found: Measurements, epoch_s: int, on_open_road: bool = False
) -> dict[str, pl.DataFrame]:
    """Write the tables and report.html, and give the tables."""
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
    recordings = tables["sessions"].filter(task=WHOLE)
    page = render_page(
        __package__,
        "validation.html",
        title=title,
        version=__version__,
        epoch_s=epoch_s,
        people=recordings["person"].n_unique(),
        sessions=recordings.height,
        notes=found.notes,
        grids=_grids(tables["correlations"]),
        rows={stem: tables[stem].to_dicts() for stem in ("deprivation", "roc", "alerts", "ddaw")},
        targets=TARGETS,
        sensitivity=ddaw.sensitivity(found.runs, on_open_road),
        min_people=ddaw.MIN_PEOPLE,
        charts={"curves": _curves(tables["epochs"]), "pairs": _pairs(recordings)},
    )
    write_atomically(out / REPORT, page)
    return tables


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
        main = rows.filter(pl.col("outcome").is_in(_MAIN_OUTCOMES)).to_dicts()
        cells: dict[str, dict[tuple[str, str], object]] = {}
        for row in main:
            cells.setdefault(row["measure"], {})[row["task"], row["outcome"]] = row
        columns = list(dict.fromkeys((row["task"], row["outcome"]) for row in main))
        grids.append({"level": level, "tests": rows.height, "columns": columns, "cells": cells})
    return grids


def _curves(epochs: pl.DataFrame) -> dict[str, list[dict[str, object]]]:
    curves: dict[str, list[dict[str, object]]] = {}
    for name, target in TARGETS.items():
        if (rows := target.labelled(epochs)) is None:
            continue
        for measure in _CURVES:
            scores = oriented(rows, measure)
            is_drowsy = rows["is_drowsy"].to_numpy()[np.isfinite(scores)]
            if len(set(is_drowsy)) == 2:
                x, y, _ = roc_curve(is_drowsy, scores[np.isfinite(scores)])
                curve = {"name": measure, "x": x.round(4).tolist(), "y": y.round(4).tolist()}
                curves.setdefault(name, []).append(curve)
    return curves


def _pairs(recordings: pl.DataFrame) -> list[tuple[float, float]]:
    """Each person's mean drowsiness, rested and deprived."""
    score, is_rested = pl.col("drowsiness").cast(pl.Float64), pl.col("rested")
    means = recordings.group_by("person", maintain_order=True).agg(
        before=score.filter(is_rested).mean(), after=score.filter(~is_rested).mean()
    )
    return means.drop("person").drop_nulls().rows()
