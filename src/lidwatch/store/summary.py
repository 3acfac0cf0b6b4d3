"""summary.json: what was analysed and how, and the totals."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from lidwatch.analysis.alerts import AlertKind, Cause
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.errors import LidwatchError
from lidwatch.settings import Settings, explain, settings_from_stored
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.migrations import count_episodes
from lidwatch.store.study import StudyFacts


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)


class ChunkFacts(_Stored):
    """A file that went on from the one before."""

    name: str
    path: str
    content_id: str | None


class InputFacts(_Stored):
    """What was analysed."""

    name: str
    codec: str
    """Or `images`, `table`."""
    width_px: int | None = None
    height_px: int | None = None
    staged: str | None = None
    """How the footage was staged, if it is not a plain recording."""
    path: str | None = None
    """Where the input was."""
    content_id: str | None = None
    """With `content_sample`, the `RecordingId`."""
    content_sample: str | None = None
    measurement_id: str | None = None
    """The networks and the revision of the code that made the observations."""
    fingerprint: str | None = None
    """Changes with the input, and with whatever else decides the raw observations."""
    later_chunks: list[ChunkFacts] = []
    stream: int | None = None
    """Which of the file's video streams was read."""
    start_s: float = 0.0
    """Where the part that was analysed begins."""
    started_at: datetime | None = None
    """When time 0 was, if the input is known to state that."""
    measured_with: dict[str, str] = {}
    """The versions of the programs and the names of the networks that made the observations."""
    device: str | None = None
    """The box, if a monitor made it."""
    run_id: str | None = None
    """What the folders of one start of a monitor share."""
    run_time_s: float = 0.0
    """The run's time, which its messages carry, at this folder's time 0."""

    @property
    def is_video(self) -> bool:
        """Whether the input has pictures."""
        return self.codec != "table"


class Totals(_Stored):
    """The whole recording's counts and measures. `None` is unknown."""

    frames: int
    start_s: float = 0.0
    duration_s: float
    parked_s: float = 0.0
    """Time that counts in no other figure."""
    coverage: float
    perclos: float | None
    perclos_without_blinks: float | None
    perclos_without_yawns: float | None = None
    aecs_s: float | None
    blinks_per_min: float | None
    yawns_per_min: float | None
    peak_drowsiness: float | None
    longest_closure_s: float | None = None
    """The longest that the eyes were shut in one closure, less time within a yawn or parked."""
    events: dict[str, int]
    alerts: dict[str, int]
    """Repeats are not counted."""
    repeats: dict[str, int] = {}
    episodes: dict[Cause, dict[AlertKind, int]]
    """By cause, and then by the worst kind."""
    standing: list[AlertKind] = []
    """The kinds of the episodes that had not ended when the recording did."""
    unseen_s: dict[str, float]
    """By reason."""

    @property
    def driven_s(self) -> float:
        """The duration, less the time parked."""
        return self.duration_s - self.parked_s

    @property
    def end_s(self) -> float:
        """Where the part that was analysed ends."""
        return self.start_s + self.duration_s

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and "episodes" not in stored:
            return stored | {"episodes": count_episodes(stored.get("alerts"))}
        return stored


def _as_mapping(settings: object) -> object:
    return settings.model_dump(mode="json") if isinstance(settings, Settings) else settings


class Provenance(_Stored):
    """All that is needed, beside a log, to write its tables."""

    format_version: Literal[1] = 1
    notes: list[str]
    """What was lost, and what limits the result."""
    input: InputFacts
    stored_settings: Annotated[dict[str, Any], BeforeValidator(_as_mapping)] = Field(
        alias="settings"
    )
    """A plain mapping, so that it opens whatever becomes of a setting."""
    profile: list[ProfileSegment]
    given_profile: Profile | None = None
    study: StudyFacts = Field(default_factory=StudyFacts)

    @cached_property
    def settings(self) -> Settings:
        """The stored settings, with the default for any that this version does not take."""
        return settings_from_stored(self.stored_settings)[0]


class MonitorRecord(Provenance):
    """monitor.json: where a folder lies in its run, and all that finishing it needs."""

    device: str
    started_utc: str
    """The wall clock at this folder's time 0."""
    run_time_s: float
    run_id: str | None = None

    def placed(self, facts: InputFacts) -> InputFacts:
        """`facts`, with the box and the place in its run."""
        own = self.model_dump(include={"device", "run_time_s", "run_id"})
        return facts.model_copy(
            update=own | {"started_at": datetime.fromisoformat(self.started_utc)}
        )


class Summary(Provenance):
    """summary.json. It is written last, so it marks a finished result."""

    totals: Totals
    automatic_totals: Totals | None = None
    """As they were before labels corrected them."""
    scoring_fingerprint: str | None = None
    """Changes with whatever turns the raw observations into the tables."""
    versions: dict[str, str]
    digests: dict[str, str] = {}
    """Of each file as it was written, by which a user's edit is known."""

    def for_sharing(self) -> dict[str, Any]:
        """As JSON, with the names of files in place of their paths on this machine."""
        paths: dict[str, Any] = {"path": True, "later_chunks": {"__all__": {"path"}}}
        shared = self.model_dump(mode="json", exclude={"digests": True, "input": paths})
        for section, settings in self.settings:
            for name, value in settings:
                if isinstance(value, Path):
                    shared["settings"][section][name] = value.name
        return shared


Record = TypeVar("Record", bound=Provenance)


def read_record(path: Path, kind: type[Record]) -> Record:
    """summary.json or monitor.json."""
    try:
        return kind.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: damaged, or from a newer lidwatch ({explain(error)})."
        ) from error


def write_summary(folder: Path, summary: Summary) -> None:
    """Mark `folder` as finished. The summary's own digest is that of its text without it."""
    digests = digests_of(folder, files.EDITABLE) | {files.SUMMARY: ""}
    stored = dict.fromkeys(("format_version", "totals")) | summary.model_dump(mode="json")

    def text() -> bytes:
        return json.dumps(stored | {"digests": digests}, indent=2, ensure_ascii=False).encode()

    digests[files.SUMMARY] = hashlib.sha256(text() + b"\n").hexdigest()
    write_atomically(folder / files.SUMMARY, text() + b"\n")


def digests_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of each of the files that `folder` has."""
    digests = {}
    for name in names:
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def unedited_files(folder: Path, digests: dict[str, str]) -> set[str]:
    """Which of the files with these `digests` the folder's summary knows to be as written."""
    if files.SUMMARY not in digests:
        return set()
    written = read_record(folder / files.SUMMARY, Summary).digests
    own = written.get(files.SUMMARY, "").encode()
    unsigned = (folder / files.SUMMARY).read_bytes().replace(own, b"")
    found = digests | {files.SUMMARY: hashlib.sha256(unsigned).hexdigest()}
    return {name for name, digest in found.items() if written.get(name) == digest}
