"""Correcting a result by labels, with the automatic result kept beside it."""

from collections.abc import Sequence
from pathlib import Path

from lidwatch.analysis.corrections import Corrections
from lidwatch.analysis.events import Event
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.errors import LidwatchError
from lidwatch.evaluation.correcting import corrections_of
from lidwatch.evaluation.pairing import pair
from lidwatch.evaluation.truth import Truth
from lidwatch.output.result import Result
from lidwatch.store import folder as files
from lidwatch.store.finalize import finalize
from lidwatch.store.identity import recording_of
from lidwatch.store.log import StoredObservations
from lidwatch.store.naming import storable
from lidwatch.store.study import StoredLabels
from lidwatch.store.summary import Provenance, Summary
from lidwatch.store.tables import TableWriter, read_rows, read_vehicle


def find_labels(
    results: Sequence[Result], labels: Sequence[Path]
) -> tuple[dict[Path, StoredLabels], list[str]]:
    """The labels of each result that has some, by its folder, and notes on those left over."""
    pairs, notes = pair(results, labels)
    for result, path, truth in pairs:
        if truth.recording and not truth.recording.matches(recording_of(result)):
            raise LidwatchError(
                f"{path}: these labels were made on another recording than that of "
                f"{result.folder}. Give its own."
            )
    found = {
        result.folder: StoredLabels(
            name=storable(path.name),
            events=truth.events,
            span_s=(max(truth.span_s[0], 0), min(truth.span_s[1], result.summary.totals.end_s)),
            doubtful=truth.doubtful,
            ignored=truth.ignored,
        )
        for result, path, truth in pairs
    }
    notes += [
        f"{own.path}: nothing is decided in it." for own in pairs if not found[own.result.folder]
    ]
    return found, notes


def corrections_in(folder: Path, summary: Summary) -> Corrections | None:
    """What the summary's labels, if it has any, make of the folder's automatic events."""
    if not (labels := summary.study.labels):
        return None
    found = read_rows(folder / files.AUTOMATIC[files.EVENTS], Event)
    return corrections_of(
        found, Truth.of(labels).within(summary.totals.start_s, summary.totals.end_s)
    )


def correct(draft: Path, provenance: Provenance, automatic: Summary) -> Summary:
    """Write a draft's tables again as its labels have it, alerts and all."""
    for name, kept in files.AUTOMATIC.items():
        if (draft / name).exists():
            (draft / name).rename(draft / kept)
    corrections, start_s = corrections_in(draft, automatic), provenance.input.start_s
    stored, profile = StoredObservations(draft / files.OBSERVATIONS), provenance.given_profile
    analyser = OnlineAnalyser(provenance.settings, stored.source, profile, start_s, corrections)
    with TableWriter(draft, [files.EPISODES, files.ALERTS]) as log:
        for update in analyser.run(stored.blocks(), read_vehicle(draft)):
            log.add_rows(files.EPISODES, update.episodes)
            log.add_rows(files.ALERTS, update.alerts)
        log.sync()
    corrected = finalize(draft, provenance, corrections)
    return corrected.model_copy(update={"automatic_totals": automatic.totals})
