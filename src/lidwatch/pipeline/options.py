"""The keywords that the Python functions share with the commands' options."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypedDict

from lidwatch.analysis.signals import Profile, load_profile
from lidwatch.pipeline.sync import SyncPoint, read_clocks
from lidwatch.settings import Settings, load_settings
from lidwatch.store.study import StudyFacts

_SETTINGS = {
    "start": "start_s",
    "end": "end_s",
    "region": "region",
    "stream": "stream",
    "rotate": "rotate_deg",
}


class PartOptions(TypedDict, total=False):
    """Which part of a recording to take. A time is in seconds, or is text such as `"1:30"`.

    Attributes:
        start: Where to begin. The tables keep the recording's own times.
        end: Where to stop.
        region: X, Y, width and height, in pixels of the upright picture.
        stream: Which video stream, counting from 0. By default it is the one with a face.
        rotate: 90, 180 or 270 degrees, clockwise.
    """

    start: float | str | None
    end: float | str | None
    region: Sequence[int] | str | None
    stream: int | None
    rotate: int | None


class TimingOptions(TypedDict, total=False):
    """A study's blocks and clocks.

    Attributes:
        markers: A table of blocks, which gives `blocks.csv`.
        sync: Times of the recording, each with what another clock read then.
        start_time: The date and time at time 0, with its zone. Each table gains `utc`.
    """

    markers: Path | str | None
    sync: Iterable[SyncPoint] | None
    start_time: datetime | str | None


class RecordingOptions(PartOptions, TimingOptions, total=False):
    """Both kinds of option."""


def check_names(options: Iterable[str], kind: type) -> None:
    """Refuse a misspelt keyword, as a function with a fixed signature would."""
    if unknown := set(options) - kind.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def settings_for(settings: Settings | None, options: PartOptions) -> Settings:
    """`settings` or the defaults, for the part that the options ask for."""
    given = {
        f"input.{_SETTINGS[name]}": value
        for name, value in options.items()
        if name in _SETTINGS and value is not None
    }
    return load_settings(overrides=given, base=settings) if given else settings or Settings()


def study_facts_for(options: TimingOptions) -> StudyFacts:
    """The blocks and the clocks, read and checked."""
    facts = read_clocks(options.get("sync") or (), options.get("start_time"))
    if markers := options.get("markers"):
        from lidwatch.pipeline.markers import read_markers

        return facts.model_copy(update={"markers": read_markers(Path(markers))})
    return facts


def as_profile(profile: Profile | Path | str | None) -> Profile | None:
    """The profile itself, if its file was given."""
    return load_profile(profile) if isinstance(profile, Path | str) else profile
