"""Tables as people really save them: any separator, letter case, decimal mark or title rows."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import SupportsInt, TextIO

import numpy as np
import polars as pl

from lidwatch.errors import LidwatchError, WrongKindError
from lidwatch.observation import Floats
from lidwatch.sources.workbook import workbook_text
from lidwatch.storage import open_table_text
from lidwatch.storage import spreadsheet_text as spreadsheet_text
from lidwatch.wording import parse_time_s

MAX_TABLE_BYTES = 2_000_000_000
_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_LONGEST_LINE, _PIECE_LETTERS = 100_000, 8_000_000
_LINE = "\0line"
_UNKNOWN = ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "–", "—", "."]
_NUMBER_SPACES = "[ \u00a0\u202f'’]"


def column_key(name: str) -> str:
    """A column's name without the differences that do not matter: `Time (s)` is `time_s`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


class NoHeaderError(WrongKindError):
    """No line of the file has the columns that were asked for."""


@dataclass(frozen=True)
class Table:
    """The rows under a header, as trimmed text. Columns are asked for in any spelling."""

    path: Path
    names: list[str]
    """The header, as it is written."""
    cells: pl.DataFrame

    @cached_property
    def keys(self) -> list[str]:
        """Each column's `column_key`, in order."""
        return [column_key(name) for name in self.names]

    def __len__(self) -> int:
        return self.cells.height

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self.keys

    def texts(self, name: str) -> pl.Series:
        """A column's cells; an empty one is the empty string."""
        places = [at for at, key in enumerate(self.keys) if key == column_key(name)]
        if not places:
            raise LidwatchError(f"{self.path}: it has no column {name!r}. Add or rename one.")
        first, *twins = (self.cells.to_series(at).fill_null("").str.strip_chars() for at in places)
        if not all(first.equals(twin) for twin in twins):
            raise LidwatchError(f"{self.path}: two columns are named {name!r}. Rename one.")
        return first

    def numbers(self, name: str) -> Floats:
        """A column's numbers, NaN where a cell is empty or says that it is unknown."""
        texts = self.texts(name)
        values = texts.cast(pl.Float64, strict=False)
        if (values.is_null() & (texts != "")).any():
            is_unknown = texts.str.to_lowercase().is_in(_UNKNOWN)
            values = self._with_decimal_points(texts, name).cast(pl.Float64, strict=False)
            if (wrong := (values.is_null() & ~is_unknown).arg_true()).len():
                cause = f"{texts[wrong[0]][:40]!r} is not a number"
                raise self.cell_error(wrong[0], name, cause, "Correct it or leave it empty.")
        if (infinite := values.is_infinite().arg_true()).len():
            raise self.cell_error(
                infinite[0], name, "it is infinite", "Correct it or leave it empty."
            )
        return values.to_numpy()

    def times_s(self, name: str) -> Floats:
        """A column of seconds, any of which may be typed as `[h:]m:ss`."""
        texts = self.texts(name)
        if not texts.str.contains(":").any():
            return self.numbers(name)
        times_s = np.full(len(self), np.nan)
        for row, text in enumerate(texts):
            try:
                times_s[row] = np.nan if text.lower() in _UNKNOWN else parse_time_s(text)
            except ValueError as error:
                cause, cure = f"{text[:40]!r} is no time", f"{str(error).capitalize()}."
                raise self.cell_error(row, name, cause, cure) from None
        return times_s

    def codes(self, name: str) -> list[str]:
        """A column of names, of which a spreadsheet may have saved `7` as `7.0`."""
        return self.texts(name).str.replace(r"^(\d+)[.,]0$", "$1").to_list()

    def only(self, *names: str) -> "Table":
        """The table with no other columns."""
        kept = [at for at, key in enumerate(self.keys) if key in map(column_key, names)]
        cells = self.cells.select(pl.nth(*kept), _LINE)
        return replace(self, names=[self.names[at] for at in kept], cells=cells)

    def without_units_row(self) -> "Table":
        """The table less its first row, if that has words and no digit, such as `s` and `mm`."""
        first = "".join(cell or "" for cell in self.cells.row(0)[:-1]) if len(self) else "0"
        return self if re.search(r"\d", first) else replace(self, cells=self.cells.slice(1))

    def error(self, row: SupportsInt, cause: str, cure: str) -> LidwatchError:
        """An error that names the file's line of `row`."""
        return LidwatchError(f"{self.place(row)}: {cause}. {cure}")

    def cell_error(self, row: SupportsInt, name: str, cause: str, cure: str) -> LidwatchError:
        """An error that names the line and the column."""
        return LidwatchError(f"{self.place(row, name)}: {cause}. {cure}")

    def place(self, row: SupportsInt, name: str = "") -> str:
        """The file, the line of `row`, and the column as the file spells it."""
        column = name and f", column {self.names[self.keys.index(column_key(name))]}"
        return f"{self.path}, line {self.cells[_LINE][int(row)]}{column}"

    def _with_decimal_points(self, texts: pl.Series, name: str) -> pl.Series:
        texts = texts.str.replace_all(_NUMBER_SPACES, "").str.replace("−", "-")
        has_mark, may_group = {}, {}
        for mark, other in (",.", ".,"):
            has_mark[mark] = texts.str.contains(rf"\d?[{mark}]\d")
            grouped = rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?$"
            may_group[mark] = texts.filter(has_mark[mark]).str.contains(grouped).all()
        if not has_mark[","].any():
            return texts
        row = has_mark[","].arg_true()[0]
        if may_group["."] and not may_group[","]:
            return texts.str.replace_all(".", "", literal=True).str.replace(",", ".")
        has_millions = texts.str.contains(",.*,").any()
        if may_group[","] and (
            has_millions or not may_group["."] or (has_mark["."] & has_mark[","]).any()
        ):
            return texts.str.replace_all(",", "")
        if not may_group[","] or (
            not has_mark["."].any() and not texts.str.contains(r"^\d\d+$").any()
        ):
            return texts.str.replace(",", ".")
        cause = f"in {name}, the comma of {texts[row]!r} may mark decimals or thousands"
        raise self.error(row, cause, "Save the numbers without thousands separators.")


def read_table(
    path: Path,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    names: Sequence[str] | None = None,
    is_used: Callable[[str], bool] = lambda _: True,
) -> Table:
    """The table under the first line whose column keys satisfy `is_header`.

    `wanted` tells the user which columns were looked for, if no line does. A table that has no
    header is given `names`, and the line that satisfies `is_header` is then its first row. Only
    the columns whose names satisfy `is_used` are read, which saves much in a wide table.
    """
    return joined(list(read_table_pieces(path, is_header, wanted, names, is_used)))


def read_table_pieces(
    path: Path,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    names: Sequence[str] | None = None,
    is_used: Callable[[str], bool] = lambda _: True,
) -> Iterator[Table]:
    """The same table in one piece or more, each from a few megabytes of the file."""
    with (
        io.StringIO(workbook_text(path), newline=None)
        if path.suffix.lower() == ".xlsx"
        else open_table_text(path, MAX_TABLE_BYTES)
    ) as file:
        number, line, separator = _find_header(path, file, is_header, wanted)
        columns = [name.strip() for name in names or _split(line, separator)]
        used = [at for at, name in enumerate(columns) if is_used(name)]
        text, number = (line if names else "") + _next_rows(file), number + (not names)
        while True:
            rows = _cells(path, text, separator, len(columns), used, number)
            yield Table(path, [columns[at] for at in used], rows)
            number += text.count("\n")
            if not (text := _next_rows(file)):
                return


def joined(pieces: Sequence[Table]) -> Table:
    """The pieces of one table, as that table."""
    return replace(pieces[0], cells=pl.concat(piece.cells for piece in pieces))


def _find_header(
    path: Path, file: TextIO, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[int, str, str]:
    """The header's line number, its text and its separator."""
    widest = [""]
    for number in range(1, _HEADER_WITHIN_LINES + 1):
        line = file.readline(_LONGEST_LINE)
        for separator in _SEPARATORS if line else "":
            cells = _split(line, separator)
            if is_header([column_key(cell) for cell in cells]):
                return number, line, separator
            if number < 5 and separator != " " and len(cells) > len(widest):
                widest = cells
    found = f"; its columns seem to be {_listed(widest)}" if any(widest) else ""
    raise NoHeaderError(f"{path}: no header line was found{found}. It needs {wanted}.")


def _next_rows(file: TextIO) -> str:
    text = file.read(_PIECE_LETTERS) + file.readline()
    # A quoted cell may hold a line break, and then the piece must not end there.
    lines, is_in_quotes = [text], '"' in text and text.count('"') % 2
    while is_in_quotes and (line := file.readline()):
        lines.append(line)
        is_in_quotes ^= line.count('"') % 2
    return "".join(lines)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name.strip()[:40]) for name in islice(names, 40))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return next(csv.reader([line.strip("\n")], delimiter=separator, skipinitialspace=True), [])


def _cells(
    path: Path, body: str, separator: str, width: int, used: list[int], first_line: int
) -> pl.DataFrame:
    if separator == " ":
        body = re.sub(r"(?m)^ +| +$", "", re.sub(r"[ \t]+", " ", body))
    elif '"' in body:
        body = body.replace(f'{separator} "', f'{separator}"')
    # One spare column shows rows that are wider than the header.
    names = [str(at) for at in range(width + 1)]
    read = [names[at] for at in sorted({0, 1, *used, width})]
    try:
        cells = pl.read_csv(
            f"{separator.join(names)}\n".encode() + body.encode(),
            columns=read,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise LidwatchError(f"{path}: a quotation mark is not closed. Mend that row.") from error
    is_filled = [pl.col(name).str.contains(r"\S").fill_null(False) for name in read]
    is_comment = pl.col("0").str.starts_with("#").fill_null(False) & ~is_filled[1]
    cells = cells.with_columns(pl.int_range(pl.len()).add(first_line).alias(_LINE))
    cells = cells.filter(pl.any_horizontal(is_filled) & ~is_comment)
    if (too_wide := cells.filter(is_filled[-1])).height:
        raise LidwatchError(
            f"{path}, line {too_wide[_LINE][0]}: it has more cells than the header. "
            "With decimal commas, separate the columns by semicolons or tabs."
        )
    return cells.select(*(names[at] for at in used), _LINE)
