"""Fitting a site's own drowsiness weights, and scoring them on people whom they never saw."""

from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from lidwatch.analysis.measures.drowsiness import TERMS, DrowsinessModel, load_model
from lidwatch.errors import LidwatchError
from lidwatch.evaluation import Estimate, resample_people
from lidwatch.observation import Flags, Floats
from lidwatch.study.validation.statistics import areas_under_roc
from lidwatch.study.validation.targets import TARGETS

MODEL = "drowsiness_model.json"
MIN_PEOPLE_IN_CLASS = 3
# The penalty is on the mean loss: more epochs of the same people are little more evidence.
_PENALTY = 0.02


class Skill(NamedTuple):
    """How well scores tell two classes apart. All but the first cut them at the alert's level."""

    auc: Estimate
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    balanced_accuracy: Estimate


class FittedModel(NamedTuple):
    """A model fitted to everyone, its skill with each person left out, and the present model's."""

    model: DrowsinessModel
    left_out: Skill
    present: Skill


def classifier(rows: int) -> LogisticRegression:
    """Ridge logistic regression, with the classes weighed equally.

    The terms share one scale already. Standardising them would give a huge weight to one that
    barely varies in the study.
    """
    model, alpha = LogisticRegression(class_weight="balanced", max_iter=1000), _PENALTY * rows
    # scikit-learn 1.10 replaces C by its inverse, and Python 3.11 stays at 1.9.
    model.set_params(**{"alpha": alpha} if "alpha" in model.get_params() else {"C": 1 / alpha})
    return model


def held_out_chances(features: Floats, labels: np.ndarray, groups: np.ndarray) -> Floats:
    """Each row's chance of each class, from a fit that did not see its group."""
    chances = cross_val_predict(
        classifier(len(labels)),
        features,
        labels,
        groups=groups,
        cv=LeaveOneGroupOut(),
        method="predict_proba",
    )
    return np.asarray(chances)


def fit_model(epochs: pl.DataFrame, target: str | None, drowsy_level: float) -> FittedModel:
    """Fit to `target`, or to the first of `TARGETS` that the study has."""
    name, rows = _labelled(epochs, target)
    people, is_drowsy = rows["person"].to_numpy(), rows["is_drowsy"].to_numpy()
    features = rows.select(TERMS).to_numpy()
    regression = classifier(len(rows)).fit(features, is_drowsy)
    # A cue that this study never showed, such as yawns in a table of eyes, keeps its weight.
    is_shown = np.count_nonzero(features, axis=0) > 0
    model = DrowsinessModel(
        bias=float(regression.intercept_[0]),
        weights=load_model().weights
        | {term: float(regression.coef_[0, at]) for at, term in enumerate(TERMS) if is_shown[at]},
        trained_on=f"{TARGETS[name].description}: {is_drowsy.sum()} and {(~is_drowsy).sum()} "
        f"epochs of {len(set(people))} people",
    )
    scores = (held_out_chances(features, is_drowsy, people)[:, 1], rows["drowsiness"].to_numpy())
    return FittedModel(model, *(_skill(people, is_drowsy, own, drowsy_level) for own in scores))


def _labelled(epochs: pl.DataFrame, target: str | None) -> tuple[str, pl.DataFrame]:
    if target and target.lower() not in TARGETS:
        raise LidwatchError(f"There is no target {target!r}. Choose from: {', '.join(TARGETS)}.")
    names = [target.lower()] if target else list(TARGETS)
    for name in names:
        rows = TARGETS[name].labelled(epochs)
        if rows is not None:
            people = rows.group_by("is_drowsy").agg(pl.col("person").n_unique())["person"]
            if (people >= MIN_PEOPLE_IN_CLASS).all():
                return name, rows
    raise LidwatchError(
        f"Fitting needs {MIN_PEOPLE_IN_CLASS} people with drowsy epochs and as many with alert "
        f"ones, by {' or '.join(names)}. Add people, or choose another --target."
    )


def _skill(people: np.ndarray, is_drowsy: Flags, scores: Floats, level: float) -> Skill:
    # For each person: true negatives, false positives, false negatives and true positives.
    cells = 2 * is_drowsy + (scores >= level)
    counts = [np.bincount(cells[people == person], minlength=4) for person in np.unique(people)]

    def shares(drawn: list[np.ndarray]) -> Floats:
        table = np.sum(drawn, axis=0).reshape(2, 2)
        with np.errstate(invalid="ignore"):
            specificity, sensitivity = table.diagonal() / table.sum(axis=1)
        accuracy = table.trace() / table.sum()
        return np.array([accuracy, sensitivity, specificity, (sensitivity + specificity) / 2])

    (auc,) = areas_under_roc(people, is_drowsy, scores[:, None])
    return Skill(auc, *resample_people(counts, shares))
