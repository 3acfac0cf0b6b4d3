"""A study's result tables, from its measurements."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from lidwatch.analysis.measures.cues import FACIAL_MOVEMENT
from lidwatch.analysis.measures.drowsiness import TERMS
from lidwatch.evaluation import Estimate, resample_people
from lidwatch.observation import Floats
from lidwatch.study.outcomes import SIZES
from lidwatch.study.validation import ddaw, statistics
from lidwatch.study.validation.measuring import MEASURES, WHOLE, Measurements, Row, as_table
from lidwatch.study.validation.targets import TARGETS

MIN_PEOPLE = 6
"""For any claim. With fewer, not even a change in every one of them has a p under 0.05."""
MIN_EPOCHS = 20
"""In each class, for an AUC."""
_MIN_HOURS = 1.0
_FALL_WITH_SLEEP = ("mean_openness", FACIAL_MOVEMENT)
_NOT_OUTCOMES = {
    *("person", "session", "rested", "task", "start_s", "end_s", "coverage", *MEASURES),
    *(*SIZES, "first_half_trials", "second_half_trials"),
}


class AlertRate(NamedTuple):
    """`drowsy` alerts in the sessions of one condition. Repeats count."""

    condition: str
    sessions: int
    hours: float
    alerts: int
    per_hour: float
    low: float
    high: float
    enough_data: bool


def tables_of(found: Measurements) -> dict[str, pl.DataFrame]:
    """Every table, by the stem of its file. One with nothing to say is empty."""
    sessions, epochs = _settled(found.sessions), _settled(found.epochs).drop(TERMS)
    epochs = epochs.drop(pl.selectors.contains("_half_"))
    levels = (_correlations(sessions, "session"), _correlations(epochs, "epoch"))
    ddaw_rows: list[Row] = [
        {"person": person, **{kind: events[kind] for kind in ddaw.KINDS}}
        | {"sensitivity": ddaw.share_warned(events)}
        for person, events in ddaw.events_by_person(found.runs).items()
    ]
    return {
        "sessions": sessions,
        "epochs": epochs,
        "correlations": pl.concat(levels, how="diagonal_relaxed"),
        "deprivation": _with_corrections(list(_changes(sessions))),
        "roc": as_table(list(_areas(epochs))),
        "alerts": as_table([rate._asdict() for rate in _alert_rates(found.runs)]),
        "ddaw": as_table(ddaw_rows),
    }


def oriented(rows: pl.DataFrame, measure: str) -> Floats:
    """A measure, turned so that higher is sleepier."""
    return _numbers(rows, [measure])[:, 0] * (-1 if measure in _FALL_WITH_SLEEP else 1)


def _settled(rows: list[Row]) -> pl.DataFrame:
    table = as_table(rows)
    return table.with_columns(
        pl.Series(column.name, statistics.without_dust(column.to_numpy()), nan_to_null=True)
        for column in table.select(pl.selectors.float())
    )


def _numbers(rows: pl.DataFrame, names: list[str]) -> Floats:
    return np.column_stack([rows[name].cast(pl.Float64).to_numpy() for name in names])


def _varying(rows: pl.DataFrame, names: list[str] | tuple[str, ...]) -> list[str]:
    return [name for name in names if rows[name].drop_nulls().n_unique() > 1]


def _outcomes(rows: pl.DataFrame) -> list[str]:
    return _varying(rows, [name for name in rows.columns if name not in _NOT_OUTCOMES])


def _with_corrections(rows: list[Row]) -> pl.DataFrame:
    p = np.array([row["p"] for row in rows], float)
    holm, fdr = (statistics.corrected(p, method).tolist() for method in ("holm", "fdr_bh"))
    return as_table([row | {"p_holm": holm[at], "p_fdr": fdr[at]} for at, row in enumerate(rows)])


def _correlations(table: pl.DataFrame, level: str) -> pl.DataFrame:
    found: list[Row] = []
    for (task,), rows in table.group_by("task", maintain_order=True):
        if pairs := list(product(_varying(rows, MEASURES), _outcomes(rows))):
            measures, outcomes = (_numbers(rows, list(names)) for names in zip(*pairs, strict=True))
            people = rows["person"].to_numpy()
            results = statistics.correlations(people, measures, outcomes, level == "epoch")
            found += [
                {"level": level, "task": task, "measure": measure, "outcome": outcome}
                | result._asdict()
                | {"enough_data": result.people >= MIN_PEOPLE}
                for (measure, outcome), result in zip(pairs, results, strict=True)
                if np.isfinite(result.r)
            ]
    return _with_corrections(found)


def _changes(sessions: pl.DataFrame) -> Iterator[Row]:
    for (task,), rows in sessions.group_by("task", maintain_order=True):
        for name in (_varying(rows, MEASURES) if task == WHOLE else []) + _outcomes(rows):
            values = pl.col(name).cast(pl.Float64)
            means = rows.group_by("person", maintain_order=True).agg(
                before=values.filter("rested").mean(), after=values.filter(~pl.col("rested")).mean()
            )
            if (means := means.drop_nulls()).height:
                change = statistics.change(means["before"].to_numpy(), means["after"].to_numpy())
                yield (
                    {"task": task, "variable": name}
                    | change._asdict()
                    | {"enough_data": change.people >= MIN_PEOPLE}
                )


def _areas(epochs: pl.DataFrame) -> Iterator[Row]:
    for name, target in TARGETS.items():
        rows = target.labelled(epochs)
        if rows is None or not (measures := _varying(rows, MEASURES)):
            continue
        scores = np.column_stack([oriented(rows, measure) for measure in measures])
        is_drowsy = rows["is_drowsy"].to_numpy()
        people = rows["person"].to_numpy()
        areas = statistics.areas_under_roc(people, is_drowsy, scores)
        for measure, area, is_known in zip(measures, areas, np.isfinite(scores).T, strict=True):
            drowsy, alert = people[is_known & is_drowsy], people[is_known & ~is_drowsy]
            yield {
                "target": name,
                "measure": measure,
                **dict(zip(("auc", "low", "high"), area, strict=True)),
                "drowsy_epochs": len(drowsy),
                "alert_epochs": len(alert),
                "drowsy_people": len(set(drowsy)),
                "alert_people": len(set(alert)),
                "enough_data": all(
                    len(own) >= MIN_EPOCHS and len(set(own)) >= MIN_PEOPLE
                    for own in (drowsy, alert)
                ),
            }


def _alert_rates(runs: list[ddaw.Run]) -> Iterator[AlertRate]:
    for condition, is_rested in (("rested", True), ("deprived", False)):
        own = [run for run in runs if run.is_rested == is_rested]
        sums = {run.person: np.zeros(2) for run in own}
        for run in own:
            sums[run.person] += (len(run.warnings_s), run.duration_s / 3600)
        if own:
            alerts, hours = np.sum(list(sums.values()), axis=0).tolist()
            rate = _rate(list(sums.values())) if alerts else _rate_of_none(hours)
            is_enough = len(sums) >= MIN_PEOPLE and hours >= _MIN_HOURS
            yield AlertRate(condition, len(own), hours, round(alerts), *rate, is_enough)


def _rate(people: list[Floats]) -> Estimate:
    return resample_people(people, lambda drawn: np.divide(*np.sum(drawn, axis=0)))[0]


def _rate_of_none(hours: float) -> Estimate:
    """Resampling no alerts would claim certainty, so this is the exact Poisson interval."""
    return Estimate(0.0, 0.0, -np.log(0.025) / hours)
