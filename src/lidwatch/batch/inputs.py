"""Finding the recordings in what the user named, and a result folder for each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lidwatch.batch.index import is_own_table
from lidwatch.batch.study_tables import is_study_table
from lidwatch.errors import LidwatchError
from lidwatch.pipeline.inputs import refuse_address
from lidwatch.sources import TABLE_SUFFIXES
from lidwatch.sources.video.file import VIDEO_SUFFIXES
from lidwatch.sources.video.images import IMAGE_SUFFIXES
from lidwatch.store.folder import MONITOR_RECORD, is_result_folder
from lidwatch.store.identity import identify, recording_in
from lidwatch.store.naming import folder_names, plain_name, storable, tagged_name
from lidwatch.store.publishing import places_beside
from lidwatch.store.result import StoredResult


class Found(NamedTuple):
    """An input. It is a guess if only its kind of file suggests that it is a recording."""

    path: Path
    is_guess: bool = False


def find_recordings(inputs: Iterable[Path], out: Path) -> list[Found]:
    """The files named and the recordings in the folders named, at any depth, each once."""
    found: dict[Path, Found] = {}
    for path in inputs:
        refuse_address(path)
        is_searched = path.is_dir() and not is_result_folder(path)
        within = list(_search(path, {out.resolve()} - {path.resolve()})) if is_searched else []
        is_one_recording = [each.path for each in within] in ([], [path])
        for recording in [Found(path)] if is_one_recording else within:
            place = Path(os.path.realpath(recording.path))
            if place not in found or not recording.is_guess:
                found[place] = recording
    return list(found.values())


def assign_folders(found: Sequence[Found], out: Path) -> list[Path]:
    """`out/<stem>` for each, or a tagged name where inputs of this run or another share a stem."""
    paths, sure = [each.path for each in found], [path for path, is_guess in found if not is_guess]
    # A table of labels beside a video must not cost the video its name.
    names = dict(zip(paths + sure, folder_names(paths) + folder_names(sure), strict=True))
    return [_folder_for(path, out, name) for path, name in names.items()]


def _folder_for(path: Path, out: Path, name: str) -> Path:
    """The folder that has this recording's result, or else one that has nobody's."""
    plain, tagged = out / plain_name(path), out / tagged_name(path)
    if not (is_result_folder(plain) or is_result_folder(tagged)):
        return out / name
    with suppress(OSError):  # its job will say why
        recording = recording_in(path) if is_result_folder(path) else identify(path)
        for home in (tagged, plain):
            for folder in (home, next(places_beside(home, recording))):
                # Of two copies that are analysed together, only one can have the plain name.
                may_claim = home.name in (name, tagged.name) or _was_made_at(folder, path)
                is_own = recording and recording.matches(recording_in(folder))
                if may_claim and is_own and not (folder / MONITOR_RECORD).exists():
                    return folder
    return tagged if is_result_folder(plain) else out / name


def _search(folder: Path, seen: set[Path]) -> Iterator[Found]:
    if folder.resolve() in seen or is_result_folder(folder):
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield Found(folder)  # so that it fails by name
        return
    folders = {path for path in entries if path.is_dir()}
    videos, tables, images = (
        [path for path in entries if path.suffix.lower() in suffixes and path not in folders]
        for suffixes in (VIDEO_SUFFIXES, TABLE_SUFFIXES, IMAGE_SUFFIXES)
    )
    yield from map(Found, videos)
    if len(images) > max(1, len(videos) + len(tables)):
        yield Found(folder, is_guess=True)
    others = (table for table in tables if not (is_own_table(table) or is_study_table(table)))
    yield from (Found(table, is_guess=True) for table in others)
    for inner in sorted(folders):
        yield from _search(inner, seen)


def _was_made_at(folder: Path, path: Path) -> bool:
    with suppress(LidwatchError):
        return folder.resolve() == path.resolve() or (
            StoredResult(folder).summary.input.path == storable(path.resolve())
        )
    return False
