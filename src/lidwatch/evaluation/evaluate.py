"""Result folders against label files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lidwatch.analysis.events import Event
from lidwatch.errors import LidwatchError
from lidwatch.evaluation.pairing import Labelled, find_results, pair
from lidwatch.evaluation.resampling import MIN_PEOPLE
from lidwatch.evaluation.scoring import Comparison, Score, compare, score
from lidwatch.evaluation.truth import LABEL_KINDS, LabelKind, name_key
from lidwatch.store.folder import AUTOMATIC, EVENTS
from lidwatch.store.tables import read_rows


class Judged(NamedTuple):
    """One recording against its labels."""

    name: str
    person: str | None
    labels: Path
    comparisons: dict[LabelKind, Comparison]


class Evaluation(NamedTuple):
    """All recordings against their labels."""

    scores: dict[LabelKind, Score]
    recordings: list[Judged]
    notes: list[str]


def evaluate(
    results: Sequence[Path], labels: Sequence[Path], person_pattern: str | None = None
) -> Evaluation:
    """Score results, or folders of them, against label files, or folders of them.

    What `person_pattern` finds in a recording's name, or its first group, names the person.
    """
    pairs, notes = pair(find_results(results), labels)
    if not any(own.truth.events or own.truth.ignored for own in pairs):
        raise LidwatchError(f"{pairs[0].path}: no event was decided yet. Confirm some first.")
    recordings = [_judge(labelled, person_pattern) for labelled in pairs]
    scores = {}
    for kind in LABEL_KINDS:
        own = [
            (judged.person or f"recording {number}", judged.comparisons[kind])
            for number, judged in enumerate(recordings)
            if kind in judged.comparisons
        ]
        if any(any(comparison) for _, comparison in own):
            scores[kind] = score(own)
    if not scores:
        notes.append("No event of the labelled kinds was labelled or found.")
    if any(own.people < MIN_PEOPLE for own in scores.values()):
        notes.append(f"Intervals need {MIN_PEOPLE} people or more.")
    elif unnamed := sum(judged.person is None for judged in recordings):
        notes.append(
            f"{unnamed} recording(s) name no person, so each counts as another. "
            "If people recur, the intervals are too narrow: name them with --person."
        )
    return Evaluation(scores, recordings, notes)


def _judge(labelled: Labelled, person_pattern: str | None) -> Judged:
    result, path, truth = labelled
    name = result.summary.input.name
    person = _person(person_pattern, name) if person_pattern else truth.person
    comparisons = compare(read_rows(_found_events(result.folder), Event), truth)
    return Judged(result.folder.resolve().name, person and name_key(person), path, comparisons)


def _found_events(folder: Path) -> Path:
    """Not those that labels have corrected, which would agree with them."""
    automatic = folder / AUTOMATIC[EVENTS]
    return automatic if automatic.exists() else folder / EVENTS


def _person(pattern: str, name: str) -> str:
    try:
        found = re.search(pattern, name)
    except re.error as error:
        raise LidwatchError(f"--person {pattern}: {error}. Give a regular expression.") from error
    if not (found and (person := found[min(1, found.re.groups)])):
        raise LidwatchError(f"--person {pattern}: it finds nobody in {name}. Change the pattern.")
    return person
