"""decisions.json: what a reviewer made of a folder's episodes. Entries are only ever added.

A decision goes to every folder that holds the episode, copies included, and the latest one counts.
So the first write is the commit, and a kill between two of them loses nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from lidwatch.errors import LidwatchError
from lidwatch.pilot.boxes import Shift
from lidwatch.pilot.episodes import RunEpisode
from lidwatch.settings import explain
from lidwatch.storage import write_atomically

DECISIONS, _LOCK = "decisions.json", ".decisions.lock"
_LOCK_WAIT_S = 5

Judgement = Literal["true", "false", "unsure", "unreviewed"]
_Id = Annotated[str, Field(min_length=1, max_length=64)]


class Decision(BaseModel):
    """An entry of the file. `unreviewed` takes an earlier one back."""

    episode: int
    judgement: Judgement
    saw_clip: bool
    utc: AwareDatetime
    id: _Id


class DecisionRequest(BaseModel):
    """What a page asks for. It may ask again with the same `id` if it hears no answer."""

    id: _Id
    before: Judgement
    """What the page showed when the reviewer decided."""
    judgement: Judgement
    saw_clip: bool


class DecidedElsewhereError(Exception):
    """Another tab or review decided otherwise in the meantime."""

    def __init__(self, theirs: Judgement) -> None:
        self.theirs = theirs


class _DecisionFile(BaseModel):
    format_version: Literal[1]
    device: str
    started_utc: AwareDatetime
    """With `device`, which folder the file belongs to."""
    decisions: list[Decision]


class _Holder(NamedTuple):
    folder: Path
    shift: Shift
    number: int


class Ledger:
    """The decisions about some shifts, as they stand on the disk now."""

    def __init__(self, shifts: Iterable[Shift]) -> None:
        self.files: dict[Path, _DecisionFile] = {}
        self.unreadable: dict[Path, str] = {}
        for shift in shifts:
            for folder in shift.copies:
                try:
                    self.files[folder] = _read(folder / DECISIONS, shift)
                except LidwatchError as error:
                    self.unreadable[folder] = str(error)

    def can_hold(self, episode: RunEpisode) -> bool:
        """Whether any of the episode's folders can take a decision without losing others."""
        return any(holder.folder in self.files for holder in _holders(episode))

    def latest(self, episode: RunEpisode) -> Decision | None:
        """The decision that counts."""
        return max(self.entries(episode), key=lambda each: (each.utc, each.id), default=None)

    def judgement(self, episode: RunEpisode) -> Judgement:
        """What the episode counts as."""
        return latest.judgement if (latest := self.latest(episode)) else "unreviewed"

    def is_disputed(self, episode: RunEpisode) -> bool:
        """Whether its folders were reviewed apart, with different outcomes."""
        lasts = (own[-1].judgement for own in self._by_folder(episode) if own)
        return len(set(lasts) - {"unreviewed"}) > 1

    def entries(self, episode: RunEpisode) -> list[Decision]:
        """All that was ever decided about the episode."""
        return [entry for own in self._by_folder(episode) for entry in own]

    def _by_folder(self, episode: RunEpisode) -> Iterator[list[Decision]]:
        for folder, _, number in _holders(episode):
            if folder in self.files:
                yield [each for each in self.files[folder].decisions if each.episode == number]


def decide(episode: RunEpisode, request: DecisionRequest) -> Judgement:
    """Put a decision on the disk, and give what the episode now counts as."""
    failures, locked = list[Exception](), list[_Holder]()
    with ExitStack() as locks:
        for holder in sorted(_holders(episode), key=lambda each: each.folder.resolve()):
            try:
                holder.folder.stat()  # or the lock would make anew a folder that was moved
                locks.enter_context(FileLock(holder.folder / _LOCK, timeout=_LOCK_WAIT_S))
                locked.append(holder)
            except OSError as error:
                failures.append(error)
        ledger = Ledger(part.shift for part in episode.parts)
        entries, standing = ledger.entries(episode), ledger.judgement(episode)
        if any(entry.id == request.id for entry in entries):
            return standing
        if locked and standing not in (request.before, request.judgement):
            raise DecidedElsewhereError(standing)
        # Later than all the others, even if this machine's clock is behind another's.
        utc = max([datetime.now(UTC), *(each.utc + timedelta(seconds=1e-3) for each in entries)])
        is_saved = False
        for folder, _, number in locked:
            if (stored := ledger.files.get(folder)) is None:
                failures.append(LidwatchError(ledger.unreadable[folder]))
                continue
            told = request.model_dump(exclude={"before"})
            stored.decisions.append(Decision(episode=number, utc=utc, **told))
            try:
                write_atomically(folder / DECISIONS, stored.model_dump_json(indent=2) + "\n")
                is_saved = True
            except OSError as error:
                failures.append(error)
    if not is_saved:
        raise failures[0]
    return request.judgement


def _holders(episode: RunEpisode) -> list[_Holder]:
    return [
        _Holder(folder, shift, row.episode)
        for shift, row in episode.parts
        for folder in shift.copies
    ]


def _read(path: Path, shift: Shift) -> _DecisionFile:
    try:
        stored = _DecisionFile.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except FileNotFoundError:
        place = {"device": shift.device, "started_utc": shift.started_at}
        return _DecisionFile.model_validate({"format_version": 1, "decisions": []} | place)
    except OSError as error:
        raise LidwatchError(f"{path}: {error.strerror}. Check its permissions.") from error
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: damaged, or from a newer lidwatch ({explain(error)}). Restore it, or move it "
            "away to review the folder again."
        ) from error
    if (stored.device, stored.started_utc) != (shift.device, shift.started_at):
        raise LidwatchError(f"{path}: it holds another folder's decisions. Move it back there.")
    return stored
