"""The events that a tracker found, and which of them still wait for a decision."""

from typing import NamedTuple

import polars as pl

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import Label, Labels, kinds_like
from lidwatch.evaluation.matching import apart_from
from lidwatch.evaluation.truth import LABEL_KINDS, LabelKind, spans_by_kind
from lidwatch.store.folder import AUTOMATIC, EVENTS
from lidwatch.store.result import StoredResult
from lidwatch.store.tables import read_frame


class Proposal(NamedTuple):
    """A study has a hundred thousand, so one becomes a `Label` only when its result is opened."""

    kind: LabelKind
    start_s: float
    end_s: float
    confidence: float | None = None


class Proposals(NamedTuple):
    """One tracker's events in one recording."""

    tracker: str
    events: list[Proposal]

    def waiting_in(self, labels: Labels) -> list[Proposal]:
        """All but those that were decided, as these or as another tracker's in the same place."""
        if not labels.events:
            return self.events
        decided, offered = spans_by_kind(labels.decided()), spans_by_kind(self.events)
        earlier = spans_by_kind(labels.with_status("undecided"))
        open_spans, left_over = {}, []
        for kind in LABEL_KINDS:
            taken = [span for own in kinds_like(kind) for span in decided[own]]
            open_spans[kind] = {*apart_from(offered[kind], taken), *earlier[kind]}
            if labels.watched_s:  # there, dropping an earlier proposal would make it false
                renewed = [span for own in kinds_like(kind) for span in offered[own]]
                left_over += [Proposal(kind, *own) for own in apart_from(earlier[kind], renewed)]
        return [own for own in self.events if own[1:3] in open_spans[own.kind]] + left_over

    def added_to(self, labels: Labels) -> Labels:
        """The labels with the waiting proposals as their undecided events."""
        events = labels.with_status("confirmed", "rejected") + [
            Label(kind=own.kind, start_s=own.start_s, end_s=own.end_s, status="undecided")
            for own in self.waiting_in(labels)
        ]
        events.sort(key=lambda label: label.start_s)
        return labels.model_copy(update={"events": events, "proposed_by": self.tracker})


def proposals_of(result: StoredResult) -> Proposals:
    """The events as they were found, before any labels corrected them."""
    automatic = result.folder / AUTOMATIC[EVENTS]
    path = automatic if automatic.exists() else result.folder / EVENTS
    table = read_frame(path)
    start_s, end_s = pl.col("start_s").clip(0), pl.col("end_s")
    confidence = pl.col("confidence").fill_nan(None) if "confidence" in table else pl.lit(None)
    is_timed = ((start_s <= end_s) & end_s.is_finite()).all(ignore_nulls=False)
    table = table.filter(pl.col("kind").is_in(LABEL_KINDS))
    if not ("start_s" in table and "end_s" in table and table.select(is_timed).item()):
        raise LidwatchError(f"{path}: an event's times are wrong. `lidwatch rescore` remakes it.")
    rows = table.select("kind", start_s, end_s, confidence).rows()
    return Proposals(result.summary.settings.tracking.tracker, list(map(Proposal._make, rows)))
