"""Statistics for repeated measures. Each takes a column for every variable, with NaN for unknown.

Intervals resample people. Each person is first reduced to a few sums, so that a resample costs an
addition and not a new fit.
"""

from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats

from lidwatch.evaluation import Estimate, resample_people
from lidwatch.observation import Flags, Floats

_MIN_OWN_PAIRS = 4
_DUST = 1e-10  # far under what any measure resolves, and far over what rounding leaves


class Correlation(NamedTuple):
    """A repeated-measures correlation (Bland and Altman 1995; Bakdash and Marusich 2017)."""

    r: float
    low: float
    high: float
    degrees_of_freedom: int
    p: float
    people: int


class Change(NamedTuple):
    """From each person's mean when rested to their mean when deprived."""

    people: int
    rested: float
    deprived: float
    difference: float
    low: float
    high: float
    effect_size_dz: float
    p: float


def without_dust(values: Floats) -> Floats:
    """The values, with those made equal whose sizes differ, or differ from 0, by rounding alone.

    A rank takes no account of how small a difference is, so 1e-17 would beat 0.
    """
    sizes = np.unique(np.append(np.abs(values), 0))
    distinct = sizes[np.diff(sizes, prepend=-np.inf) > _DUST]
    nearest = distinct[np.searchsorted(distinct, np.abs(values), "right") - 1]
    return np.asarray(np.sign(values) * nearest + 0.0)  # adding 0 turns -0 into 0


def correlations(
    people: np.ndarray, first: Floats, second: Floats, are_serial: bool = False
) -> list[Correlation]:
    """The correlation within people of each column of `first` with that column of `second`.

    Rows that follow each other in time are not independent. With `are_serial`, p therefore comes
    from a t test of the people's own correlations.
    """
    sums = np.array([_centred_sums(first[rows], second[rows]) for rows in _rows_by_person(people)])
    estimates = resample_people(list(sums), lambda drawn: _r(np.sum(drawn, axis=0)))
    found = []
    for own, (r, low, high) in zip(np.moveaxis(sums, 2, 0), estimates, strict=True):
        own = own[own[:, 3] > 1]
        freedom = int(own[:, 3].sum()) - len(own) - 1
        if freedom < 1 or np.isnan(r):
            found.append(Correlation(nan, nan, nan, max(freedom, 0), nan, len(own)))
            continue
        t = r * sqrt(freedom / max(1 - r * r, 1e-300))
        p = _p_of_own_correlations(own) if are_serial else 2 * stats.t.sf(abs(t), freedom)
        found.append(Correlation(r, low, high, freedom, float(p), len(own)))
    return found


def change(rested: Floats, deprived: Floats) -> Change:
    """The change between two values for each person, with Wilcoxon's signed-rank test."""
    differences = without_dust(deprived - rested)
    (estimate,) = resample_people(differences.tolist(), lambda drawn: sum(drawn) / len(drawn))
    spread = differences.std(ddof=1) if len(differences) > 1 else 0.0
    return Change(
        len(differences),
        float(rested.mean()),
        float(deprived.mean()),
        *estimate,
        estimate.value / spread if spread > _DUST else nan,
        float(stats.wilcoxon(differences).pvalue) if differences.any() else nan,
    )


def areas_under_roc(people: np.ndarray, is_positive: Flags, scores: Floats) -> list[Estimate]:
    """For each column, the chance that a positive row scores higher than a negative one."""
    groups = _rows_by_person(people)
    owner = np.empty(len(people), int)
    for number, rows in enumerate(groups):
        owner[rows] = number
    # By column, and for each two people: the first's positives against the second's negatives.
    wins, pairs = np.zeros((2, scores.shape[1], len(groups), len(groups)))
    for column, values in enumerate(map(without_dust, scores.T)):
        is_known = np.isfinite(values)
        positives, holders = values[is_known & is_positive], owner[is_known & is_positive]
        counts = np.bincount(holders, minlength=len(groups))
        for number, rows in enumerate(groups):
            negatives = np.sort(values[rows[is_known[rows] & ~is_positive[rows]]])
            beaten = sum(np.searchsorted(negatives, positives, side) for side in ("left", "right"))
            wins[column, :, number] = np.bincount(holders, beaten / 2, len(groups))
            pairs[column, :, number] = counts * len(negatives)

    def areas(drawn: list[int]) -> Floats:
        times = np.bincount(drawn, minlength=len(groups))
        with np.errstate(invalid="ignore"):
            return np.asarray((wins @ times @ times) / (pairs @ times @ times))

    return resample_people(range(len(groups)), areas)


def corrected(p: Floats, method: str) -> Floats:
    """p corrected for the number of tests that could be made: `holm` or `fdr_bh`."""
    from statsmodels.stats.multitest import multipletests

    adjusted, is_known = np.full(len(p), nan), np.isfinite(p)
    if is_known.any():
        adjusted[is_known] = multipletests(p[is_known], method=method)[1]
    return adjusted


def _rows_by_person(people: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(people == person) for person in np.unique(people)]


def _centred_sums(first: Floats, second: Floats) -> Floats:
    """Σxy, Σx², Σy² and the count, for each column."""
    is_known = np.isfinite(first) & np.isfinite(second)
    count = is_known.sum(axis=0)

    def centred(values: Floats) -> Floats:
        means = np.where(is_known, values, 0).sum(axis=0) / np.maximum(count, 1)
        # Rounding must not make a constant look as if it varied.
        return np.where(is_known & ~np.isclose(values, means, 1e-12, _DUST), values - means, 0)

    x, y = centred(first), centred(second)
    return np.array([(x * y).sum(axis=0), (x * x).sum(axis=0), (y * y).sum(axis=0), count])


def _r(sums: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.clip(sums[0] / np.sqrt(sums[1] * sums[2]), -1, 1))


def _p_of_own_correlations(sums: Floats) -> float:
    own = _r(sums[sums[:, 3] >= _MIN_OWN_PAIRS].T)
    z = np.arctanh(np.clip(own[np.isfinite(own)], -0.9999, 0.9999))
    return float(stats.ttest_1samp(z, 0).pvalue) if len(z) > 2 and np.ptp(z) > 1e-9 else nan
