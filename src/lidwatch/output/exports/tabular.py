"""The result's tables as Parquet files, or as one Excel workbook."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.result import Result

SHEET_ROWS = 1_048_575
"""What a sheet holds under its header. A longer table goes on in further sheets."""
_PRIVATE_COLUMNS = ("latitude_deg", "longitude_deg", "driver")


def write_parquet(result: Result, to: ExportFolder) -> None:
    """One file for each table, with a column that names the recording, so that they stack."""
    metadata = {"lidwatch_summary": json.dumps(result.summary.for_sharing(), ensure_ascii=False)}
    study = result.summary.study
    names = {"recording": to.stem, "person": study.person, "session": study.session}
    columns = {column: pl.lit(name) for column, name in names.items() if name}
    for name, table in _tables(result, to.has_frames):
        content = io.BytesIO()  # Polars would turn a full disk into an error of its own
        table.with_columns(**columns).write_parquet(content, metadata=metadata)
        with to.file(f"{to.stem}.{name}.parquet") as scratch:
            scratch.write_bytes(content.getbuffer())


def write_workbook(result: Result, to: ExportFolder) -> None:
    """A sheet for the summary and one for each table. Text is never stored as a formula."""
    verdict = result.verdict
    facts = {"verdict": verdict.headline, **result.summary.for_sharing(), "notes": verdict.notes}
    with to.file(f"{to.stem}.xlsx") as scratch, _workbook(scratch) as book:
        # With the result's own date, exporting it again gives the same bytes.
        book.set_properties({"created": result.finished_at.replace(tzinfo=None)})
        _add_sheet(book, "summary", ("name", "value"), _flattened(facts), 48)
        for name, table in _tables(result, to.has_frames):
            for number, start in enumerate(range(0, max(table.height, 1), SHEET_ROWS), 1):
                rows = table.slice(start, SHEET_ROWS).iter_rows()
                _add_sheet(book, f"{name} {number}" if start else name, table.columns, rows, 18)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    content = io.BytesIO()  # an archive that fails on the disk complains again when it is collected
    with TemporaryDirectory() as sheets:
        book = Workbook(content, {"constant_memory": True, "use_zip64": True, "tmpdir": sheets})
        yield book
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(content.getbuffer())


def _tables(result: Result, has_frames: bool) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in ("events", "windows", "alerts", "episodes", "blocks", *["frames"] * has_frames):
        if (table := getattr(result, name)) is not None:
            yield name, table.drop(_PRIVATE_COLUMNS, strict=False)


def _add_sheet(
    book: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[object]], width: int
) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, width)
    sheet.write_row(0, 0, header, bold)
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell)
            elif cell is not None:
                sheet.write_number(row, column, cell)


def _flattened(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    """Nested JSON as rows such as `totals.events.blink`, 12."""
    if isinstance(value, Mapping | list):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value, 1):
            yield from _flattened(inner, f"{name}.{key}".lstrip("."))
    else:
        yield name, value
