"""What labels say of one recording, whichever file they came from."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal, Protocol, get_args

from lidwatch.evaluation.matching import Span
from lidwatch.store.identity import RecordingId
from lidwatch.store.study import StoredLabels

LabelKind = Literal["blink", "long_closure", "yawn", "nod", "look_away"]
LABEL_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)


class Timed(Protocol):
    """An event, found or labelled."""

    @property
    def kind(self) -> str:
        """Such as `blink`."""

    @property
    def start_s(self) -> float:
        """When it began."""

    @property
    def end_s(self) -> float:
        """When it was over."""


@dataclass(frozen=True)
class Truth:
    """One recording's labels."""

    events: Mapping[LabelKind, Sequence[Span]]
    """A kind with no spans did not occur. A kind that is absent was not labelled."""
    span_s: Span = (-inf, inf)
    """The part that was labelled."""
    doubtful: Mapping[LabelKind, Sequence[Span]] = field(default_factory=dict)
    """Where finding that kind is neither right nor wrong."""
    person: str | None = None
    ignored: Sequence[Span] = ()
    """Artefacts: where nothing is scored, and the recording counts as unseen."""
    recording: RecordingId | None = None
    """What they were made on, if their file tells."""

    @classmethod
    def of(cls, stored: StoredLabels) -> "Truth":
        """The labels that a result holds."""
        events, doubtful = (
            {kind: own[kind] for kind in LABEL_KINDS if kind in own}
            for own in (stored.events, stored.doubtful)
        )
        return cls(events, stored.span_s, doubtful, ignored=stored.ignored)

    def within(self, start_s: float, end_s: float) -> "Truth":
        """Without the events whose middle lies outside these times."""
        events = {
            kind: [span for span in spans if start_s <= sum(span) / 2 <= end_s]
            for kind, spans in self.events.items()
        }
        return replace(self, events=events)


def name_key(name: str) -> str:
    """A person's or a recording's name, whatever its letter case and its accents' encoding."""
    return unicodedata.normalize("NFKC", name).casefold()


def spans_by_kind(events: Iterable[Timed]) -> dict[LabelKind, list[Span]]:
    """The spans of every kind that can be labelled."""
    spans: dict[LabelKind, list[Span]] = {kind: [] for kind in LABEL_KINDS}
    for event in events:
        if event.kind in LABEL_KINDS:
            spans[event.kind].append((event.start_s, event.end_s))
    return spans
