"""An Excel workbook's first sheet as CSV text, unless reading it would exhaust the memory."""

import csv
import io
import re
from datetime import timedelta
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile
from zlib import error as inflation_error

from lidwatch.errors import LidwatchError

MAX_WORKBOOK_BYTES, MAX_UNPACKED_BYTES = 100_000_000, 1_000_000_000
# The reader sets memory aside for every cell of the rectangle around those that are filled.
_MAX_SPARSE_CELLS, _CELLS_PER_FILLED = 2_000_000, 10
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def workbook_text(path: Path) -> str:
    """The first sheet's cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
            if path.stat().st_size > MAX_WORKBOOK_BYTES or unpacked_bytes > MAX_UNPACKED_BYTES:
                raise LidwatchError(
                    f"{path}: a workbook may be 100 MB at most, or 1 GB unpacked. Save it as CSV."
                )
            _check_is_compact(path, _first_sheet(archive))
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
    except (OSError, LookupError, BadZipFile, inflation_error, ParseError, CalamineError) as error:
        raise LidwatchError(f"{path}: it cannot be read as a workbook. Save it again.") from error
    text = io.StringIO()
    rows = sheet.iter_rows() if sheet.height else ()
    csv.writer(text, lineterminator="\n").writerows(map(_text_of, row) for row in rows)
    return text.getvalue()


def _text_of(cell: object) -> object:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _first_sheet(archive: ZipFile) -> bytes:
    sheet = fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")[0]
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    target = targets[next((value for name, value in sheet.items() if name.endswith("}id")), "")]
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _check_is_compact(path: Path, sheet: bytes) -> None:
    filled, widest, lowest = 0, (b"A", b"1"), (b"A", b"1")
    for cell in _FILLED_CELL.finditer(sheet):
        filled, lowest = filled + 1, (cell[1], cell[2])  # rows come in order
        if (len(cell[1]), cell[1]) > (len(widest[0]), widest[0]):
            widest = lowest
    columns = sum((letter - ord("@")) * 26**at for at, letter in enumerate(reversed(widest[0])))
    if columns * int(lowest[1]) > max(_MAX_SPARSE_CELLS, _CELLS_PER_FILLED * filled):
        far = " and ".join(dict.fromkeys(b"".join(cell).decode() for cell in (widest, lowest)))
        raise LidwatchError(
            f"{path}: its first sheet is nearly empty, but reaches as far as {far}. "
            "Delete the stray cell, or save the table as CSV."
        )
