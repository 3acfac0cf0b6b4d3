"""Hits, misses and false events, and the figures that follow from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from lidwatch.evaluation.matching import Span, apart_from, match_spans
from lidwatch.evaluation.resampling import Estimate, resample_people
from lidwatch.evaluation.truth import LABEL_KINDS, LabelKind, Timed, Truth, spans_by_kind
from lidwatch.observation import Floats

_ALWAYS = Truth({}).span_s


class Comparison(NamedTuple):
    """One kind of event in one recording."""

    hits: list[tuple[Span, Span]]
    """Each as found, then as labelled."""
    missed: list[Span]
    false: list[Span]


class Score(NamedTuple):
    """One kind of event in all recordings. Timing is over the hits."""

    people: int
    hits: int
    missed: int
    false: int
    precision: Estimate
    recall: Estimate
    f1: Estimate
    start_error_s: Estimate
    """The mean distance between the found start and the labelled one."""
    end_error_s: Estimate
    start_bias_s: Estimate
    """The mean of found minus labelled: positive is late."""
    end_bias_s: Estimate


def compare_spans(
    found: Sequence[Span],
    labelled: Sequence[Span],
    span_s: Span = _ALWAYS,
    doubtful: Sequence[Span] = (),
) -> Comparison:
    """Pair the spans. One left over is false if its middle is in `span_s` and in no doubt."""
    pairs = dict(match_spans(found, labelled))
    met = set(pairs.values())
    spare = [
        span
        for place, span in enumerate(found)
        if place not in pairs and span_s[0] <= (span[0] + span[1]) / 2 <= span_s[1]
    ]
    return Comparison(
        [(found[ours], labelled[theirs]) for ours, theirs in pairs.items()],
        [span for place, span in enumerate(labelled) if place not in met],
        apart_from(spare, doubtful),
    )


def compare(events: Iterable[Timed], truth: Truth) -> dict[LabelKind, Comparison]:
    """One recording's found events against its labels, for each kind that was labelled.

    Labellers call a slow blink a blink, so a found long closure may meet a labelled blink. It does
    not work the other way: a labelled long closure that was taken for a blink was missed.
    """
    found = spans_by_kind(events)

    def compared(kind: LabelKind, spans: Sequence[Span], *also_doubtful: LabelKind) -> Comparison:
        doubtful = [span for own in (kind, *also_doubtful) for span in truth.doubtful.get(own, ())]
        return compare_spans(spans, truth.events[kind], truth.span_s, [*doubtful, *truth.ignored])

    comparisons = {kind: compared(kind, found[kind]) for kind in truth.events}
    if "blink" in comparisons:
        closures = comparisons.get("long_closure")
        spare = set(found["long_closure"]) - set(dict(closures.hits) if closures else ())
        blinks = compared("blink", sorted([*found["blink"], *spare]), "long_closure")
        if closures:  # then a false long closure counts under its own kind, and only there
            unmet = set(blinks.false)
            comparisons["long_closure"] = closures._replace(false=sorted(unmet & spare))
            blinks = blinks._replace(false=sorted(unmet - spare))
        comparisons["blink"] = blinks
    return {kind: comparisons[kind] for kind in LABEL_KINDS if kind in comparisons}


def score(comparisons: Iterable[tuple[str, Comparison]]) -> Score:
    """The pooled figures of (person, comparison) pairs, with 95% intervals over people."""
    tallies: dict[str, Floats] = defaultdict(lambda: _tally(Comparison([], [], [])))
    for person, comparison in comparisons:
        tallies[person] += _tally(comparison)
    people = [tallies[person] for person in sorted(tallies)]
    hits, missed, false = (int(sum(tally[at] for tally in people)) for at in range(3))
    return Score(len(people), hits, missed, false, *resample_people(people, _figures))


def _tally(comparison: Comparison) -> Floats:
    """The three counts, then the sums of the absolute and of the signed timing errors."""
    pairs = np.array(comparison.hits).reshape(-1, 2, 2)
    errors_s = pairs[:, 0] - pairs[:, 1]
    counts = [len(part) for part in comparison]
    return np.concatenate([counts, np.abs(errors_s).sum(axis=0), errors_s.sum(axis=0)])


def _figures(tallies: list[Floats]) -> list[float]:
    hits, missed, false, *errors_s = np.reshape(tallies, (-1, 7)).sum(axis=0).tolist()
    ratios = [(hits, hits + false), (hits, hits + missed), (2 * hits, 2 * hits + missed + false)]
    ratios += [(error_s, hits) for error_s in errors_s]
    return [part / whole if whole else nan for part, whole in ratios]
