"""What a page sends: one thing as the page last knew it, and as it shall be.

A change is made only if that thing is still as the page knew it, so a tab that is behind overwrites
nothing. A change that was made already succeeds, so one whose reply was lost can be sent again.
"""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from lidwatch.evaluation.labels import Label
from lidwatch.evaluation.matching import Span
from lidwatch.training.annotations import FrameAnnotation

Value = TypeVar("Value")


class ConflictError(Exception):
    """Another tab came first. `theirs` is what it left."""

    def __init__(self, theirs: object) -> None:
        super().__init__()
        self.theirs = theirs


class Replacement(BaseModel, Generic[Value], allow_inf_nan=False):
    """Of one thing."""

    before: Value
    after: Value

    def check_against(self, stored: Value) -> None:
        """Refuse the change if `stored` is news to the page."""
        if stored not in (self.before, self.after):
            raise ConflictError(stored)


class FrameWork(BaseModel):
    """All that is stored of one frame."""

    saved: FrameAnnotation | None
    draft: FrameAnnotation | None


class FrameChange(Replacement[FrameWork]):
    """A frame is edited, saved or removed."""

    time_s: float


class EventChange(Replacement[Label | None]):
    """An event is decided, moved or added, or adding it is undone."""

    field: Literal["events"]


class PersonChange(Replacement[str]):
    """The person is named."""

    field: Literal["person"]


class WatchedChange(Replacement[Span | None]):
    """The labeller says what they watched."""

    field: Literal["watched_s"]


LabelChange = Annotated[EventChange | PersonChange | WatchedChange, Field(discriminator="field")]
