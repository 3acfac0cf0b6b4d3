"""One recording's labels on disk, changed an event at a time by any number of tabs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from lidwatch.evaluation.labels import Label, Labels, Marked, load_labels, save_labels
from lidwatch.store.identity import RecordingId
from lidwatch.studio.changes import ConflictError, EventChange, LabelChange
from lidwatch.studio.ownership import check_options, check_recording
from lidwatch.studio.proposals import Proposals

_WHOSE = ("video", "content_id", "content_sample", "made_with")


@dataclass
class LabelFile:
    """It is read anew for each change, since another review may have it open."""

    path: Path
    blank: Labels
    """The recording's labels while there is no file."""
    locked: Callable[[], AbstractContextManager[object]]
    cure: str
    """What to do if the file is another recording's."""
    stores_proposals: bool = True
    """Whether the file lists all that is undecided, though it counts only where it was watched."""

    def read(self, proposals: Proposals | None = None) -> Labels:
        """What is stored, with the proposals that nobody has decided."""
        labels = self.blank
        if self.path.exists():
            labels = load_labels(self.path)
            check_recording(self.path, _recording(labels), _recording(self.blank), self.cure)
            if labels.made_with is not None:
                check_options(self.path, labels.made_with, self.blank.made_with or {}, self.cure)
            whose = {own: getattr(self.blank, own) for own in _WHOSE}
            labels = labels.model_copy(update=whose)
        return proposals.added_to(labels) if proposals else labels

    def change(self, change: LabelChange, proposals: Proposals | None) -> Labels:
        """Make one change, and give the labels as they are then on disk."""
        with self.locked():
            labels = self.read(proposals)
            if isinstance(change, EventChange):
                value: object = _changed_events(labels.events, change.before, change.after)
            else:
                change.check_against(getattr(labels, change.field))
                value = change.after
            labels = labels.model_copy(update={change.field: value})
            is_empty = not (labels.person or labels.watched_s or self.blank.events)
            if is_empty and not labels.with_status("confirmed", "rejected"):  # all was undone
                self.path.unlink(missing_ok=True)
            else:
                save_labels(labels if self.stores_proposals else labels.shortened(), self.path)
            return labels


def _recording(labels: Labels) -> RecordingId:
    return RecordingId(labels.content_id, labels.content_sample)


def _changed_events(events: list[Label], before: Label | None, after: Label | None) -> list[Label]:
    if before in events:
        place = events.index(before)
        events = events[:place] + events[place + 1 :]
    elif after in events:
        return events
    elif before:
        theirs = _successor(events, before)
        # A studio that was just started again has no proposals yet.
        if theirs or (after and before.status != "undecided"):
            raise ConflictError(theirs)
    elif after and (twin := _twin(events, after)):
        raise ConflictError(twin)
    added = [after] if after and after not in events else []
    return sorted(events + added, key=lambda label: label.start_s)


def _successor(events: list[Label], gone: Label) -> Label | None:
    """What another tab made of a label."""

    def origin(label: Label) -> tuple[str, float, float]:
        first: Marked = label.found_as or label
        return first.kind, first.start_s, first.end_s

    same = (own for own in events if origin(own) == origin(gone))
    return next(same, None) or _twin(events, gone)


def _twin(events: list[Label], label: Label) -> Label | None:
    """A confirmed label of the same event. Artefacts may overlap."""
    middle_s = sum(label.span_s) / 2
    for own in events:
        is_around = own.start_s <= middle_s <= own.end_s and own.kind != "ignore"
        if own.kind == label.kind and own.status == "confirmed" and is_around:
            return own
    return None
