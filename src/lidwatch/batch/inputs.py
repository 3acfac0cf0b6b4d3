"""Finding the recordings in what the user named, and a result folder for each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lidwatch.batch.index import is_own_table
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.recordings import TABLE_SUFFIXES, refuse_address
from lidwatch.sources.video.file import VIDEO_SUFFIXES
from lidwatch.sources.video.images import IMAGE_SUFFIXES
from lidwatch.store.folder import SUMMARY, InputFacts, is_result_folder
from lidwatch.store.freshness import content_sample
from lidwatch.store.naming import folder_names, plain_name, storable, tagged_name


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
    folders = []
    for path, name in names.items():
        plain, tagged = out / plain_name(path), out / tagged_name(path)
        owner, is_only_claim = _input_of(plain), out / name == plain
        if tagged.exists():
            folders.append(tagged)
        elif owner is None:
            folders.append(out / name)
        else:
            folders.append(plain if _is_same(path, owner, is_only_claim) else tagged)
    return folders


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
    yield from (Found(table, is_guess=True) for table in tables if not is_own_table(table))
    for inner in sorted(folders):
        yield from _search(inner, seen)


def _input_of(folder: Path) -> InputFacts | None:
    """What the finished result in `folder` was made from."""
    with suppress(LidwatchError):
        return Result(folder).summary.input if (folder / SUMMARY).exists() else None
    return None


def _is_same(path: Path, owner: InputFacts, may_have_moved: bool) -> bool:
    if own := _input_of(path):  # a result that is being scored again
        return own.path is not None and own == owner and may_have_moved
    if storable(path.resolve()) == owner.path:
        return True
    with suppress(OSError):
        return may_have_moved and path.exists() and content_sample(path) == owner.content_sample
    return False
