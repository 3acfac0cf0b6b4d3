"""Moving a finished draft into place, at the cost of no other result and of no user's work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from lidwatch.errors import LidwatchError, printable
from lidwatch.storage import check_not_in_use, scratch_folder
from lidwatch.store import folder as files
from lidwatch.store.identity import RecordingId, recording_in, supersedes
from lidwatch.store.summary import Summary, digests_of, read_record, unedited_files
from lidwatch.store.swap import ARRIVING, folder_lock, roll_forward, swap
from lidwatch.store.tables import has_added_columns

_log = logging.getLogger(__name__)


def check_is_replaceable(folder: Path) -> None:
    """Refuse a folder that holds anything but a result, and a monitor's record of what sounded."""
    if not (_is_empty(folder) or files.is_result_folder(folder)):
        raise LidwatchError(
            f"{folder}: it exists and lidwatch did not make it. Move it, or choose another --out."
        )
    if (folder / files.MONITOR_RECORD).exists():
        raise LidwatchError(f"{folder}: it is a monitor's record of a shift. Choose another --out.")


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield an empty, hidden folder in which to build the result that is meant for `folder`."""
    _check_not_in_use(folder)  # before hours of work, as well as after them
    with scratch_folder(folder.resolve().parent, ".unfinished-") as scratch:
        (scratch / "result").mkdir()
        yield scratch / "result"


def places_beside(folder: Path, recording: RecordingId | None) -> Iterator[Path]:
    """Where the result of `recording` goes if another has `folder`: the first that is free."""
    tag = (recording and (recording.content_id or recording.content_sample)) or "kept"
    name = f"{folder.name}-{tag[:8]}"
    return (folder.with_name(f"{name}-{number}" if number > 1 else name) for number in count(1))


def publish(draft: Path, folder: Path, recording: RecordingId, may_go_beside: bool) -> Path:
    """Make `draft` the result of `recording` in `folder`, and give the folder that it went to.

    Only that recording's own result is replaced. Any other in `folder` is moved to a place beside
    it, or with `may_go_beside` it stays and the new one goes there. A result of another part of
    the same recording is always moved.
    """
    for place in chain([folder], places_beside(folder, recording)):
        with folder_lock(place):
            roll_forward(place)
            if not may_go_beside:
                check_is_replaceable(place)
            if not _is_empty(place) and not recording.matches(owner := recording_in(place)):
                if may_go_beside:
                    continue
                what = "another recording's result" if owner else "a result that cannot be read"
                _set_aside(place.resolve(), owner, what)
            elif not _supersedes(draft, place):
                _set_aside(
                    place.resolve(), recording, "the result of another part of the recording"
                )
            if place.exists():
                _check_not_in_use(place)
                swap(draft, place, _leaving(draft, place))
            else:
                draft.rename(place.resolve())
            break
    return place


def replace_provisional(draft: Path, folder: Path) -> None:
    """Put `draft` in place of the tables that a monitor wrote into `folder` as it ran."""
    with folder_lock(folder):
        _check_not_in_use(folder)
        # They have no digests, so only an edit of their columns can be told.
        names = (files.FRAMES, files.EVENTS, files.WINDOWS)
        edited = [name for name in names if has_added_columns(folder / name)]
        swap(draft, folder, {name: kept_name(folder, name) for name in edited})


def _is_empty(folder: Path) -> bool:
    return not folder.exists() or (
        folder.is_dir() and all(path.name == ARRIVING for path in folder.iterdir())
    )


def _check_not_in_use(folder: Path) -> None:
    check_not_in_use(folder / name for name in files.EDITABLE)


def _supersedes(draft: Path, folder: Path) -> bool:
    return not (folder / files.SUMMARY).exists() or supersedes(
        *(read_record(own / files.SUMMARY, Summary) for own in (draft, folder))
    )


def _set_aside(folder: Path, owner: RecordingId | None, what: str) -> None:
    _check_not_in_use(folder)
    aside = next(place for place in places_beside(folder, owner) if not place.exists())
    folder.rename(aside)
    _log.warning(printable(f"{folder} held {what}, which is kept as {aside.name}."))


def _leaving(draft: Path, folder: Path) -> dict[str, str | None]:
    """Which files of `folder` must make way, and the name under which each is kept, if it is."""
    old, new = digests_of(folder, files.EDITABLE), digests_of(draft, files.EDITABLE)
    unedited, leaving = unedited_files(folder, old), dict[str, str | None]()
    is_drawn_alike = all(old.get(name) == new[name] for name in (files.FRAMES, files.ALERTS))
    for name, digest in old.items():
        # Neither can be made again once its video or its marker file is gone.
        is_lone = name in (files.OVERLAY, files.BLOCKS) and name not in new
        if digest == new.get(name) or (is_lone and name == files.OVERLAY and is_drawn_alike):
            continue
        leaving[name] = kept_name(folder, name) if is_lone or name not in unedited else None
    return leaving


def kept_name(folder: Path, name: str) -> str:
    """A free name for a file that a user has edited. A warning tells of it."""
    stem, suffix = name.split(".")
    names = (f"{stem}.kept-{number}.{suffix}" for number in count(1))
    kept = next(own for own in names if not (folder / own).exists())
    _log.warning(printable(f"The earlier {folder / name} is kept as {kept}."))
    return kept
