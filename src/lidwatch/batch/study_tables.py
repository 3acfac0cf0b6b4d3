"""A whole study in three files: its measures, its events and its methods."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from lidwatch.batch.job import Outcome
from lidwatch.errors import LidwatchError
from lidwatch.output.methods import methods_text
from lidwatch.output.result import Result
from lidwatch.storage import check_not_in_use, spreadsheet_text, write_atomically
from lidwatch.store.folder import results_in
from lidwatch.store.publishing import kept_name
from lidwatch.store.summary import digests_of

if TYPE_CHECKING:
    import polars as pl

MEASURES, EVENTS, METHODS = "measures.csv", "events.csv", "methods.txt"
_RECORD = ".lidwatch-study.json"


class _StudyRecord(BaseModel):
    """What was written last, by which a user's own file or edit is known."""

    model_config = ConfigDict(defer_build=True)

    format_version: Literal[1] = 1
    sessions: list[tuple[str, str]] = []
    digests: dict[str, list[str]] = {}
    """Two of each file, as a kill may have left the earlier one in place."""


def is_study_table(path: Path) -> bool:
    """Whether `path` is one of these files."""
    return path.name in _record(path.parent).digests


def check_is_free(out: Path) -> None:
    """Refuse a folder in which a file of the user's has one of the names, or is open in Excel."""
    for path in (paths := [out / name for name in (MEASURES, EVENTS, METHODS)]):
        if path.exists() and not is_study_table(path):
            raise LidwatchError(
                f"{path}: it exists, and the study's would replace it. Move it, or change --out."
            )
    check_not_in_use(paths if out.is_dir() else ())


def renew_study_tables(out: Path, outcomes: Sequence[Outcome]) -> list[str]:
    """Write the files again if these new results are a study's, with the sessions that they had."""
    folders = [outcome.folder for outcome in outcomes if outcome.has_result]
    new = {session: folder for folder in folders if (session := _session_in(folder))}
    if not new:
        return []
    present = [(session, folder) for folder in results_in(out) if (session := _session_in(folder))]
    newest = dict(sorted(present, key=lambda own: Result(own[1]).finished_at)) | new
    places = dict.fromkeys([out, *(outcome.path.parent for outcome in outcomes)])
    sessions = dict.fromkeys([*(own for place in places for own in _record(place).sessions), *new])
    return write_study_tables(out, [newest[session] for session in sessions if session in newest])


def write_study_tables(out: Path, folders: Sequence[Path]) -> list[str]:
    """Write the files for these results. Gives a line that says so."""
    import polars as pl

    if not folders:
        return []
    check_is_free(out)
    results, before = list(map(Result, folders)), _record(out)
    tables = {MEASURES: map(_measures, results), EVENTS: map(_events, results)}
    contents = {
        name: pl.concat(own, how="diagonal").write_csv(float_scientific=False)
        for name, own in tables.items()
    } | {METHODS: methods_text([result.summary for result in results]) + "\n"}
    digests = {name: [hashlib.sha256(text.encode()).hexdigest()] for name, text in contents.items()}
    for name, digest in digests_of(out, contents).items():
        if digest in before.digests[name]:
            digests[name].append(digest)
        else:
            (out / name).rename(out / kept_name(out, name))
    sessions = [session for folder in folders if (session := _session_in(folder))]
    write_atomically(
        out / _RECORD, _StudyRecord(sessions=sessions, digests=digests).model_dump_json()
    )
    for name, text in contents.items():
        write_atomically(out / name, text)
    return [f"The study's {MEASURES}, {EVENTS} and {METHODS} are in {out.absolute()}."]


def _record(out: Path) -> _StudyRecord:
    with suppress(OSError, ValidationError):
        return _StudyRecord.model_validate_json((out / _RECORD).read_bytes())
    return _StudyRecord()


def _session_in(folder: Path) -> tuple[str, str] | None:
    with suppress(LidwatchError):
        study = Result(folder).summary.study
        return (study.person, study.session) if study.person and study.session else None
    return None


def _measures(result: Result) -> pl.DataFrame:
    assert result.blocks is not None
    return _named(result, result.blocks["block"], result.blocks.drop("block"))


def _events(result: Result) -> pl.DataFrame:
    """An event's block is the one in which it ends, and of nested ones the shortest."""
    import numpy as np

    assert result.blocks is not None
    ends_s = result.events["end_s"].to_numpy()
    names, rows = np.full(len(ends_s), None), result.blocks["block", "start_s", "end_s"].rows()
    order = ends_s.argsort()
    in_order_s = ends_s[order]
    for name, *span_s in sorted(rows, key=lambda row: row[1] - row[2]):
        names[order[slice(*in_order_s.searchsorted(span_s, "right"))]] = name
    return _named(result, names, result.events)


def _named(result: Result, blocks: Iterable[str | None], table: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    study = result.summary.study
    columns = {"person": [study.person] * table.height, "session": [study.session] * table.height}
    texts = {
        column: [name and spreadsheet_text(name) for name in names]
        for column, names in (*columns.items(), ("block", blocks))
    }
    return pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).hstack(table)
