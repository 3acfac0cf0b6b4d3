"""What labels make of the events that were found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import NamedTuple

from lidwatch.analysis.corrections import Corrections, Override, Spans
from lidwatch.analysis.events import Event
from lidwatch.evaluation.matching import Span
from lidwatch.evaluation.scoring import compare
from lidwatch.evaluation.truth import LabelKind, Truth

_CLOSURES = ("blink", "long_closure")
_UNMOVED_S = 1e-3
_YAWN_MARGIN_S = 0.5  # the lips part a little before a yawn starts, and meet after it ends


class Ruling(NamedTuple):
    """What labels make of one event."""

    found: Event | None
    """`None` if it was missed."""
    kind: LabelKind
    label: Span | None
    """`None` if it was false."""


def rulings(found: Iterable[Event], truth: Truth) -> Iterator[Ruling]:
    """One for each labelled event, and each found one of a labelled kind that is in no doubt."""
    by_span = {(own.kind, own.start_s, own.end_s): own for own in found}
    # An event that only touches an artefact is not saved by it.
    for kind, (hits, missed, false) in compare(
        by_span.values(), replace(truth, ignored=())
    ).items():
        yield from (Ruling(None, kind, label) for label in missed)
        for span, label in [*hits, *((span, None) for span in false)]:
            # Among the blinks are long closures, which stay unless their own kind was labelled.
            event = by_span.get((kind, *span)) or by_span["long_closure", *span]
            if event.kind in truth.events:
                yield Ruling(event, kind, label)


def corrections_of(found: Iterable[Event], truth: Truth) -> Corrections:
    """Labels take the place of the found events of their kinds, and keep what was measured."""
    artefacts = Spans(truth.ignored)
    standing = {own[:3]: own for own in found if own.kind != "unseen"}
    withdrawn, decided = list[Event](), list[Event]()
    for event, kind, label in rulings(list(standing.values()), truth):
        result = label and (_met(event, kind, label) if event else _added(kind, label))
        decided += [result] if result else []
        if event and standing.pop(event[:3], None) and (not result or _changes_state(result)):
            withdrawn.append(event)
    stated = [event for event in decided if _changes_state(event)]
    closures = Spans((own.start_s, own.end_s) for own in stated if own.kind == "long_closure")
    kept = (
        own for own in standing.values() if not (own.kind in _CLOSURES and _is_in(own, closures))
    )
    yawning = Override(_spans(withdrawn, "yawn", _YAWN_MARGIN_S), _spans(stated, "yawn"))
    events = _outside(artefacts, (_with_reason(own, yawning) for own in (*kept, *decided)))
    return Corrections(
        sorted(events, key=lambda event: event.end_s),
        artefacts,
        Override(
            Spans((own.start_s, own.end_s) for own in withdrawn if own.kind in _CLOSURES),
            Spans(_shut_span(own) for own in stated if own.kind == "long_closure"),
        ),
        yawning,
        Override(_spans(withdrawn, "look_away"), _spans(stated, "look_away")),
    )


def _met(event: Event, kind: LabelKind, label: Span) -> Event:
    """A long closure that is moved gains or loses that much shut time, and its lids move alike."""
    start_s, end_s = label
    if max(abs(start_s - event.start_s), abs(end_s - event.end_s)) <= _UNMOVED_S:
        return event._replace(kind=kind, confidence=1.0, review="confirmed")
    closed_s, length_s = event.closed_s, end_s - start_s
    if kind == "long_closure":
        moving_s = max(event.end_s - event.start_s - closed_s, 0)
        closed_s = length_s - min(moving_s, length_s / 2)
    return event._replace(
        kind=kind, start_s=start_s, end_s=end_s, closed_s=closed_s, confidence=1.0, review="moved"
    )


def _added(kind: LabelKind, label: Span) -> Event:
    closed_s = label[1] - label[0] if kind == "long_closure" else nan
    return Event(kind, *label, closed_s=closed_s, confidence=1.0, review="added")


def _changes_state(event: Event) -> bool:
    """A label cannot say how long the lids met in a blink, so there the reading holds."""
    return event.review != "confirmed" and event.kind != "blink"


def _shut_span(closure: Event) -> Span:
    moving_s = closure.end_s - closure.start_s - closure.closed_s
    return closure.start_s + moving_s / 2, closure.end_s - moving_s / 2


def _spans(events: Sequence[Event], kind: LabelKind, margin_s: float = 0.0) -> Spans:
    return Spans(
        (own.start_s - margin_s, own.end_s + margin_s) for own in events if own.kind == kind
    )


def _is_in(event: Event, spans: Spans) -> bool:
    return spans.overlap_s(event.start_s, event.end_s) > (event.end_s - event.start_s) / 2


def _with_reason(event: Event, yawning: Override) -> Event:
    if event.kind not in _CLOSURES:
        return event
    was_in_yawn = event.reason == "yawn" and not _is_in(event, yawning.off)
    return event._replace(reason="yawn" if was_in_yawn or _is_in(event, yawning.on) else "")


def _outside(artefacts: Spans, events: Iterable[Event]) -> Iterator[Event]:
    """An event that lies mostly in an artefact goes. Any other loses the shut time that does."""
    for event in events:
        if event.kind == "long_closure" and not _is_in(event, artefacts):
            yield event._replace(closed_s=event.closed_s - artefacts.overlap_s(*_shut_span(event)))
        elif not _is_in(event, artefacts):
            yield event
