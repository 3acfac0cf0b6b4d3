"""The decisions that a corrected result holds, so that a review of it goes on from them."""

from lidwatch.evaluation.labels import Label, Marked, kinds_like
from lidwatch.evaluation.scoring import compare
from lidwatch.evaluation.truth import LABEL_KINDS, Truth
from lidwatch.store.study import StoredLabels
from lidwatch.studio.proposals import Proposals


def decisions_in(stored: StoredLabels, proposals: Proposals) -> list[Label]:
    """Labels that correct the result as `stored` did."""
    events, doubtful = (
        {kind: own[kind] for kind in LABEL_KINDS if kind in own}
        for own in (stored.events, stored.doubtful)
    )
    truth = Truth(events, stored.span_s, doubtful, ignored=stored.ignored)
    found = {(own.kind, own.start_s, own.end_s) for own in proposals.events}
    labels = [Label(kind="ignore", start_s=own[0], end_s=own[1]) for own in stored.ignored]
    for kind, (hits, missed, false) in compare(proposals.events, truth).items():
        labels += [Label(kind=kind, start_s=own[0], end_s=own[1]) for own in missed]
        for span, label in [*hits, *((span, None) for span in false)]:
            # Among the blinks are long closures, which stayed unless their own kind was labelled.
            first_kind = next(own for own in (kind, *kinds_like(kind)) if (own, *span) in found)
            if first_kind not in events:
                continue
            first = Marked(kind=first_kind, start_s=span[0], end_s=span[1])
            if label is None:
                labels.append(Label(**dict(first), status="rejected"))
            else:
                origin = None if (kind, label) == (first_kind, span) else first
                labels.append(Label(kind=kind, start_s=label[0], end_s=label[1], found_as=origin))
    return labels
