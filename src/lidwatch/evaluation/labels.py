"""The label file of the studio and of a review: what was decided about a recording's events."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.matching import Span, apart_from
from lidwatch.evaluation.truth import LABEL_KINDS, LabelKind, Truth, spans_by_kind
from lidwatch.settings import Section, explain
from lidwatch.storage import read_text, write_atomically
from lidwatch.store.identity import RecordingId

LABELS_SUFFIX = ".labels.json"
_MAX_FILE_BYTES = 100_000_000
# Another tracker's ends may be this far out, and no further event fits in so little.
_SLACK_S = 0.1


class Marked(Section):
    """An event, or with the kind `ignore` an artefact."""

    model_config = ConfigDict(defer_build=False)  # FastAPI needs a request's model built

    kind: LabelKind | Literal["ignore"]
    start_s: Annotated[float, Field(ge=0)]
    end_s: float

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s < self.start_s:
            raise ValueError("an event must not end before it starts")
        return self

    @property
    def span_s(self) -> Span:
        """Its start and its end."""
        return self.start_s, self.end_s


class Label(Marked):
    """One that the tracker proposed is `undecided` until it has been looked at."""

    status: Literal["confirmed", "rejected", "undecided"] = "confirmed"
    found_as: Marked | None = None
    """The proposal, if this was moved from there or given another kind."""


class Labels(Section):
    """One recording's events."""

    format: Literal["lidwatch labels"] = "lidwatch labels"
    format_version: Literal[1] = 1
    video: str
    """Its name, without folders."""
    content_id: str | None = None
    """With `content_sample`, its `RecordingId`."""
    content_sample: str | None = None
    made_with: dict[str, str] | None = None
    """The options that chose its pictures, such as `--region`. 0.1.0 did not store them."""
    duration_s: float
    person: str = ""
    proposed_by: str | None = None
    """The tracker whose events were last offered for review, once any have been."""
    watched_s: Span | None = None
    """The part that the labeller says they watched through, adding what the tracker missed."""
    events: list[Label]

    def model_post_init(self, _: object) -> None:
        """0.1.0 took whoever went through proposals to have watched the whole video."""
        is_from_then = "watched_s" not in self.model_fields_set
        if is_from_then and (self.proposed_by or self.with_status("undecided")):
            object.__setattr__(self, "watched_s", (0.0, self.duration_s))

    def with_status(self, *statuses: str) -> list[Label]:
        """Artefacts included."""
        return [label for label in self.events if label.status in statuses]

    def decided(self) -> list[Marked]:
        """Where an event was confirmed or rejected, and the proposals that those were made of."""
        return [
            own
            for label in self.with_status("confirmed", "rejected")
            for own in (label, label.found_as)
            if own and own.kind != "ignore"
        ]

    def reviewed_s(self) -> Span | None:
        """The part in which an event without a label is false: watched, and gone through."""
        decided, waiting = self.decided(), self.with_status("undecided")
        if not (self.watched_s and decided):
            return None if waiting else self.watched_s
        kinds = {label.kind for label in decided}
        starts_s = [label.start_s for label in waiting if label.kind in kinds]
        first_s, last_s = _hull(label.span_s for label in decided)
        start_s, end_s = self.watched_s
        if any(start_s <= own < first_s for own in starts_s):
            start_s = first_s
        if any(last_s < own <= end_s for own in starts_s):
            end_s = last_s
        return (start_s, end_s) if start_s <= end_s else None

    def shortened(self) -> Self:
        """Without the undecided events that lie in time that is doubtful anyway."""
        if self.watched_s:
            return self
        waiting = [label.span_s for label in self.with_status("undecided")]
        spare = set(apart_from(waiting, _with_slack(own.span_s for own in self.decided())))
        kept = [own for own in self.events if own.status != "undecided" or own.span_s not in spare]
        return self.model_copy(update={"events": kept})

    def truth(self) -> Truth:
        """Only confirmed events are true, and all time that nobody looked at is doubtful."""
        confirmed, undecided = (
            spans_by_kind(self.with_status(status)) for status in ("confirmed", "undecided")
        )
        decided = spans_by_kind(self.decided())
        reviewed = [part] if (part := self.reviewed_s()) else []
        span_s = _hull([*reviewed, *(span for own in decided.values() for span in own)])
        doubtful = {}
        for kind in LABEL_KINDS:
            alike = [span for own in kinds_like(kind) for span in decided[own]]
            doubtful[kind] = sorted(
                [
                    *_clear_of(undecided[kind], alike),
                    *_gaps([*_with_slack(alike), *reviewed], span_s),
                ]
            )
        events = {
            kind: confirmed[kind]
            for kind in LABEL_KINDS
            if decided[kind] or (reviewed and not undecided[kind])
        }
        ignored = [own.span_s for own in self.with_status("confirmed") if own.kind == "ignore"]
        recording = RecordingId(self.content_id, self.content_sample) if self.content_id else None
        return Truth(events, span_s, doubtful, self.person.strip() or None, ignored, recording)


def kinds_like(kind: LabelKind) -> tuple[LabelKind, ...]:
    """The kinds that one and the same event may be taken for."""
    return ("blink", "long_closure") if kind in ("blink", "long_closure") else (kind,)


def _with_slack(spans: Iterable[Span]) -> list[Span]:
    return [(start_s - _SLACK_S, end_s + _SLACK_S) for start_s, end_s in spans]


def _hull(spans: Iterable[Span]) -> Span:
    ends_s = [end_s for span in spans for end_s in span]
    return min(ends_s, default=0.0), max(ends_s, default=0.0)


def _gaps(spans: list[Span], within: Span) -> Iterator[Span]:
    reached_s, last_s = within
    for start_s, end_s in sorted([*spans, (last_s, last_s)]):
        if start_s > reached_s:
            yield reached_s, start_s
        reached_s = max(reached_s, end_s)


def _clear_of(undecided: list[Span], decided: list[Span]) -> list[Span]:
    """One that touches a decided event keeps only its middle, so that it casts no doubt on that."""
    apart = set(apart_from(undecided, decided))
    return [span if span in apart else (sum(span) / 2, sum(span) / 2) for span in undecided]


def load_labels(path: Path) -> Labels:
    """Read what the studio saved."""
    try:
        return Labels.model_validate_json(read_text(path, _MAX_FILE_BYTES))
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: not labels that this lidwatch reads ({explain(error)}). "
            "Make them with `lidwatch review` or `lidwatch studio`."
        ) from error


def save_labels(labels: Labels, path: Path) -> None:
    """Write so that a crash leaves the old labels or the new ones."""
    write_atomically(path, labels.model_dump_json(indent=1) + "\n")
