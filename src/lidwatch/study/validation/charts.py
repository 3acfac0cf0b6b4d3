"""The data of the report's charts. web/validation.js draws them."""

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

from lidwatch.study.validation.conclusions import PRIMARY_OUTCOMES, SCORE, Tables, rows_of
from lidwatch.study.validation.findings import oriented
from lidwatch.study.validation.measuring import WHOLE
from lidwatch.study.validation.targets import TARGETS
from lidwatch.study.validation.terms import capitalised, plain_name

Chart = dict[str, object]
_CURVES = (SCORE, "perclos", "half_shut_share", "mean_openness", "blink_duration_s")
_SCORE_BINS = 10


def charts_of(tables: Tables, target: str | None) -> dict[str, object]:
    """Every chart that has data. `target` is the main finding's, if it has one."""
    return {
        "classes": _classes(tables["epochs"], target) if target else None,
        "outcome": _outcome(tables["sessions"]),
        "pairs": _pairs(tables["sessions"].filter(task=WHOLE)),
        "curves": {name: curves for name in TARGETS if (curves := _curves(tables, name))},
    }


def _classes(epochs: pl.DataFrame, name: str) -> list[Chart]:
    """How the score is spread over the alert epochs, and over the drowsy ones."""
    target, rows = TARGETS[name], TARGETS[name].labelled(epochs)
    assert rows is not None
    classes: list[Chart] = []
    for label, is_drowsy in ((target.alert, False), (target.drowsy, True)):
        scores = rows.filter(is_drowsy=is_drowsy)[SCORE].to_numpy()
        counts, edges = np.histogram(scores, _SCORE_BINS, (0, 1))
        classes.append(
            {
                "name": f"{capitalised(label)} ({len(scores)})",
                "x": (edges[1:] - 0.5 / _SCORE_BINS).round(3).tolist(),
                "y": (counts / len(scores)).round(4).tolist(),
            }
        )
    return classes


def _outcome(sessions: pl.DataFrame) -> Chart | None:
    """Each session's score beside the first primary outcome that the study has."""
    for task, outcome in PRIMARY_OUTCOMES:
        if outcome in sessions.columns:
            rows = sessions.filter(task=task).select(
                "person", "session", "rested", x=SCORE, y=outcome
            )
            if points := rows.drop_nulls().to_dicts():
                return {"name": capitalised(plain_name(outcome, task)), "points": points}
    return None


def _pairs(recordings: pl.DataFrame) -> list[tuple[float, float]]:
    """Each person's mean drowsiness, rested and deprived."""
    score, is_rested = pl.col(SCORE).cast(pl.Float64), pl.col("rested")
    means = recordings.group_by("person", maintain_order=True).agg(
        before=score.filter(is_rested).mean(), after=score.filter(~is_rested).mean()
    )
    return means.drop("person").drop_nulls().rows()


def _curves(tables: Tables, name: str) -> list[Chart]:
    rows = TARGETS[name].labelled(tables["epochs"])
    curves: list[Chart] = []
    for measure in _CURVES:
        if rows is not None and rows_of(
            tables["roc"], target=name, measure=measure, enough_data=True
        ):
            scores = oriented(rows, measure)
            is_known = np.isfinite(scores)
            x, y, _ = roc_curve(rows["is_drowsy"].to_numpy()[is_known], scores[is_known])
            label = capitalised(plain_name(measure))
            curves.append({"name": label, "x": x.round(4).tolist(), "y": y.round(4).tolist()})
    return curves
