from math import isnan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from lidwatch.analysis.events import Event
from lidwatch.evaluation import Truth, compare, compare_spans, match_spans, resample_people, score

spans = st.lists(
    st.tuples(st.integers(0, 30), st.integers(0, 8)).map(lambda own: (own[0], sum(own))),
    max_size=8,
)


def counts(comparisons):
    return {kind: tuple(map(len, comparison)) for kind, comparison in comparisons.items()}


@settings(max_examples=300)
@given(spans, spans)
def test_as_many_overlapping_pairs_are_made_as_can_be(found, labelled):
    overlaps = np.array([[a <= d and c <= b for c, d in labelled] for a, b in found], float)
    overlaps = overlaps.reshape(len(found), len(labelled))
    pairs = match_spans(found, labelled)
    assert all(overlaps[pair] for pair in pairs)
    assert len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs}) == len(pairs)
    assert len(pairs) == overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    shares = [
        [(min(b, d) - max(a, c)) / max(max(b, d) - min(a, c), 1e-9) for c, d in labelled]
        for a, b in found
    ]
    gains = overlaps * (100 + np.reshape(shares, overlaps.shape))
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert sum(gains[pair] for pair in pairs) == pytest.approx(best)


def test_of_two_rivals_the_closer_one_is_paired():
    assert match_spans([(0.9, 1.05), (1.1, 1.5)], [(1.0, 1.5)]) == [(1, 0)]
    assert match_spans([(1.0, 2.0)], [(0.5, 1.1), (1.2, 2.0)]) == [(0, 1)]


def test_a_day_of_blinks_is_paired():
    labelled = [(3.0 * at, 3.0 * at + 0.3) for at in range(30_000)]
    found = [(start + 0.1, end + 0.1) for start, end in labelled] + [(0.0, 90_000.0)]
    assert match_spans(found, labelled) == [(at, at) for at in range(30_000)]


def test_nothing_is_false_outside_the_labelled_part_or_in_doubt():
    found = [(0.0, 0.3), (2.0, 2.2), (4.0, 4.2), (6.0, 6.2), (9.9, 10.4)]
    comparison = compare_spans(found, [(2.1, 2.4), (8.0, 8.2)], (1.0, 10.0), [(3.9, 4.1)])
    assert comparison == ([((2.0, 2.2), (2.1, 2.4))], [(8.0, 8.2)], [(6.0, 6.2)])


FOUND = [
    Event("blink", 1.0, 1.2),
    Event("long_closure", 3.0, 3.7),
    Event("long_closure", 5.0, 7.0),
    Event("long_closure", 9.0, 10.0),
    Event("blink", 12.0, 12.3),
    Event("yawn", 14.0, 18.0),
    Event("unseen", 20.0, 21.0),
]


def test_a_long_closure_may_meet_a_labelled_blink_and_unlabelled_kinds_are_not_scored():
    truth = Truth({"blink": [(1.0, 1.3), (3.0, 3.4), (20.2, 20.4)]})
    assert counts(compare(FOUND, truth)) == {"blink": (2, 1, 3)}


def test_each_found_closure_counts_once_and_a_blink_does_not_meet_a_long_closure():
    labels = {"blink": [(1.0, 1.3), (3.0, 3.4)], "long_closure": [(5.0, 7.0), (12.0, 14.0)]}
    assert counts(compare(FOUND, Truth(labels | {"yawn": []}))) == {
        "blink": (2, 0, 1),
        "long_closure": (1, 1, 1),
        "yawn": (0, 0, 1),
    }


def test_the_figures():
    first = compare_spans([(1.1, 1.4), (5.0, 5.1)], [(1.0, 1.5), (7.0, 7.1), (8.0, 8.1)])
    second = compare_spans([(1.7, 2.3)], [(2.0, 2.6)])
    result = score([("ann", first), ("ann", second)])
    assert result[:4] == (1, 2, 2, 1)
    values = [estimate.value for estimate in result[4:]]
    assert values == pytest.approx([2 / 3, 1 / 2, 4 / 7, 0.2, 0.2, -0.1, -0.2])
    assert isnan(result.f1.low)


def test_a_figure_with_nothing_to_count_is_unknown():
    result = score([(person, compare_spans([], [(1.0, 2.0)])) for person in "abc"])
    assert result.recall == result.f1 == (0, 0, 0)
    assert all(map(isnan, result.precision + result.start_error_s))


def test_more_clips_of_the_same_people_do_not_narrow_the_interval():
    good, bad = compare_spans([(1, 2)], [(1, 2)]), compare_spans([], [(1, 2)])
    clips = [("a", good), ("b", good), ("c", good), ("d", bad), ("e", bad)]
    assert score(clips * 50).recall == score(clips).recall
    assert score(clips).recall.low <= 0.2


def test_the_interval_of_a_mean_is_the_textbook_one():
    people = np.random.default_rng(1).normal(10, 2, 200)
    (mean,) = resample_people(people.tolist(), np.mean)
    margin = 1.96 * people.std() / np.sqrt(len(people))
    assert mean == pytest.approx(people.mean() + np.array([0, -margin, margin]), abs=0.03)
