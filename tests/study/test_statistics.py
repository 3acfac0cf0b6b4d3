import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from lidwatch.study.fitting import held_out_chances
from lidwatch.study.validation import ddaw, statistics

PEOPLE = np.repeat(np.arange(8), [2, 3, 4, 5, 6, 7, 8, 1])


@pytest.mark.parametrize("seed", range(3))
def test_the_correlation_is_that_of_an_analysis_of_covariance(seed):
    noise = np.random.default_rng(seed).normal(size=(2, len(PEOPLE)))
    x, y = PEOPLE + noise[0], 3 * PEOPLE - noise[0] + noise[1]
    x[4] = np.nan
    fit = sm.OLS(y, np.column_stack([x, np.eye(8)[PEOPLE]]), missing="drop").fit()
    (found,) = statistics.correlations(PEOPLE, x[:, None], y[:, None])
    assert found.r == pytest.approx(fit.tvalues[0] / np.hypot(fit.tvalues[0], fit.df_resid**0.5))
    assert (found.degrees_of_freedom, found.p) == pytest.approx((fit.df_resid, fit.pvalues[0]))
    assert found.low < found.r < found.high < 0
    assert found.people == 7


def test_what_varies_only_between_people_has_no_correlation():
    (found,) = statistics.correlations(PEOPLE, 0.1 * PEOPLE[:, None], np.arange(36.0)[:, None])
    assert np.isnan(found.r)


def test_unrelated_drifts_are_seldom_significant_as_epochs():
    people = np.repeat(np.arange(12), 40)
    x, y = np.random.default_rng(0).normal(size=(2, len(people), 200)).cumsum(axis=1)
    naive, serial = (
        np.mean([own.p < 0.05 for own in statistics.correlations(people, x, y, are_serial)])
        for are_serial in (False, True)
    )
    assert serial < 0.1 < 0.3 < naive


def test_areas_match_scikit_learn_with_ties_and_gaps():
    random = np.random.default_rng(0)
    is_positive = random.random(len(PEOPLE)) < 0.4
    scores = random.integers(4, size=(len(PEOPLE), 2)) + 1.0 * is_positive[:, None]
    scores[::5, 1] = np.nan
    for area, own in zip(
        statistics.areas_under_roc(PEOPLE, is_positive, scores), scores.T, strict=True
    ):
        is_known = np.isfinite(own)
        assert area.value == pytest.approx(roc_auc_score(is_positive[is_known], own[is_known]))
        assert area.low < area.value < area.high


def test_more_rows_of_the_same_people_do_not_narrow_the_interval():
    random = np.random.default_rng(1)
    rows = PEOPLE, random.random(36) < 0.5, random.random((36, 1))
    once, often = (
        statistics.areas_under_roc(*(np.repeat(own, times, axis=0) for own in rows))
        for times in (1, 20)
    )
    assert often[0] == pytest.approx(once[0])


def test_only_tests_that_were_made_are_corrected_for():
    corrected = statistics.corrected(np.array([0.01, np.nan, 0.04]), "holm")
    assert corrected == pytest.approx([0.02, np.nan, 0.04], nan_ok=True)


def test_change():
    change = statistics.change(np.arange(6.0), np.arange(6.0) + np.arange(1, 7))
    assert (change.difference, change.p) == pytest.approx((3.5, 2 / 64))
    assert change.effect_size_dz == pytest.approx(3.5 / np.sqrt(3.5))


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-2, 2)), min_size=36, max_size=36))
def test_rounding_dust_breaks_no_tie(cells):
    clean, dust = np.array(cells).T * [[1 / 3], [1e-16]]
    is_positive, dusty = np.arange(36) % 3 == 0, clean + dust
    nobody = np.zeros(36)
    (area,) = statistics.areas_under_roc(nobody, is_positive, dusty[:, None])
    assert area.value == pytest.approx(roc_auc_score(is_positive, clean))
    assert (
        stats.rankdata(abs(statistics.without_dust(dusty))).tolist()
        == stats.rankdata(abs(clean)).tolist()
    )


def test_rounding_dust_is_no_change():
    rested, changes = np.arange(20) / 7, np.resize([0.1, 0.1, -0.1, 0], 20)
    change = statistics.change(rested, rested + changes + 1e-16)
    assert change.p == pytest.approx(stats.wilcoxon(changes).pvalue)


def test_a_held_out_person_cannot_be_recognised():
    people = np.repeat(np.arange(10), 10)
    chances = held_out_chances(np.eye(10)[people], people % 2, people)
    assert roc_auc_score(people % 2, chances[:, 1]) <= 0.5


def run(ratings, warnings_min=(), person="a", learning_s=0, every_s=300):
    timed = [(every_s * (at + 1), rating) for at, rating in enumerate(ratings)]
    return ddaw.Run(
        person, False, timed[-1][0], learning_s, timed, [60 * at for at in warnings_min]
    )


@pytest.mark.parametrize(
    ("own", "events"),
    [
        (run([5, 7], [7]), {"true_positives": 1}),
        (run([7, 6, 8, 8], [7]), {"true_positives": 1}),
        (run([6, 8, 8], [12]), {"true_positives": 1}),
        (run([6, 8]), {"false_negatives": 1}),
        (run([6, 8, 9, 9]), {"false_negatives": 1}),
        (run([7, 8, 8, 8], [17]), {"false_negatives": 1, "true_positives": 1}),
        (run([6, 8, 7]), {"outliers": 1}),
        (run([6, 8, 6, 8], [17]), {"excluded_runs": 1}),
        (run([4, 5, 6], [7]), {"false_positives": 1}),
        (run([6, 7, 7]), {}),
        (run([8, 6], learning_s=400), {}),
        (run([8, 8, 8], [1], learning_s=400), {"false_negatives": 1}),
    ],
)
def test_ddaw_events(own, events):
    assert ddaw.count_events(own) == events


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8))
def test_a_system_that_never_warns_has_no_true_positive(ratings):
    events = ddaw.count_events(run(ratings))
    assert not events["true_positives"] + events["false_positives"]
    assert events["false_negatives"] <= sum(rating >= 8 for rating in ratings)


def test_ddaw_sensitivity_and_its_limits():
    runs = [run([6, 8], [7] * (at < 3), person=at) for at in range(4)] + [run([3, 4], person=9)]
    margin = 1.645 * np.std([1, 1, 1, 0])
    assert ddaw.sensitivity(runs) == pytest.approx(
        (4, 0.75, 0.75 - margin / 2, 0.75 - margin, 0.4, 0.2)
    )
    assert ddaw.sensitivity(runs, on_open_road=True)[-2:] == pytest.approx((0.35, 0.175))
    assert ddaw.sensitivity([run([6, 8], every_s=1200)])[-2:] == pytest.approx((0.45, 0.225))
    assert ddaw.sensitivity(runs[-1:]) is None
