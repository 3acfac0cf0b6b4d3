"""The decisions that a corrected result holds, so that a review of it goes on from them."""

from lidwatch.analysis.events import Event
from lidwatch.evaluation.correcting import rulings
from lidwatch.evaluation.labels import Label, Marked
from lidwatch.evaluation.truth import Truth
from lidwatch.store.study import StoredLabels
from lidwatch.studio.proposals import Proposals


def decisions_in(stored: StoredLabels, proposals: Proposals) -> list[Label]:
    """Labels that correct the result as `stored` did."""
    labels = [Label(kind="ignore", start_s=own[0], end_s=own[1]) for own in stored.ignored]
    found = (Event(own.kind, own.start_s, own.end_s) for own in proposals.events)
    for event, kind, label in rulings(found, Truth.of(stored)):
        first = event and Marked(kind=event.kind, start_s=event.start_s, end_s=event.end_s)
        if label:
            origin = first if event and (kind, *label) != event[:3] else None
            labels.append(Label(kind=kind, start_s=label[0], end_s=label[1], found_as=origin))
        elif first:
            labels.append(Label(**dict(first), status="rejected"))
    return labels
