"""Tables in files: written safely for spreadsheets, and read as people save or type them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from reviewapp.stats.errors import RatingsError

MAX_MEGABYTES = 50
HEADER_WITHIN_ROWS = 100
DELIMITERS = ",;\t|"
SAVE_AS_UTF8 = "save the file as CSV UTF-8 or XLSX"

Row = Mapping[str, object] | Sequence[object]
NumberedRow = tuple[int, Sequence[str]]

_ZIP = b"PK\x03\x04"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def write_csv(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    """A row is a mapping by column name, or its values in the columns' order."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    for row in rows:
        values = [row.get(column) for column in columns] if isinstance(row, Mapping) else row
        writer.writerow(map(_inert, values))
    # Without the byte-order mark, Excel reads the file in the system's code page.
    return text.getvalue().encode("utf-8-sig")


def cell_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value) if isinstance(value, bool) else value)


def _inert(value: object) -> str:
    text = cell_text(value)
    is_number = isinstance(value, int | float)
    return f"'{text}" if not is_number and _FORMULA.match(text) else text


def column_name(text: str) -> str:
    return text.strip().casefold()


def read_table(path: Path, required: Sequence[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    """The header that names the required columns, and the rows below it, padded to its width.

    Rows are numbered as a spreadsheet shows them. Empty rows and repeated headers are left out.
    """
    limit = MAX_MEGABYTES * 1_000_000
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise RatingsError(f"the file is larger than the limit of {MAX_MEGABYTES} MB")
    header, rows = (_xlsx if data.startswith(_ZIP) else _csv)(data, required)
    return header, _body(header, rows)


def _csv(data: bytes, required: Sequence[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    # A stray byte in a comment does no harm; one in a cell that counts is refused with its row.
    lines = io.StringIO(data.decode("utf-8-sig", errors="replace"), newline=None)
    starts = (line[: csv.field_size_limit()] for line in islice(lines, HEADER_WITHIN_ROWS))
    candidates = (
        (delimiter, number, next(csv.reader([start], delimiter=delimiter, skipinitialspace=True)))
        for number, start in enumerate(starts, 1)
        for delimiter in DELIMITERS
    )
    delimiter, number, header = _find_header(candidates, required)
    return header, _csv_rows(lines, delimiter, len(header), number)


def _xlsx(data: bytes, required: Sequence[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    from reviewapp.stats.xlsx_reader import read_sheets  # only a workbook waits for openpyxl

    sheets = read_sheets(data)
    candidates = [
        (name, number, cells)
        for name, rows in sheets.items()
        for number, cells in rows[:HEADER_WITHIN_ROWS]
    ]
    name, start, header = _find_header(candidates, required)
    for other, _, cells in candidates:
        if other != name and not _absent(required, cells):
            raise RatingsError(
                f"the sheets {name!r} and {other!r} both hold ratings; keep them on one sheet"
            )
    return header, (row for row in sheets[name] if row[0] > start)


def _absent(required: Sequence[str], cells: Sequence[str]) -> list[str]:
    header = set(map(column_name, cells))
    return [column for column in required if column not in header]


def _find_header(
    candidates: Iterable[tuple[str, int, Sequence[str]]], required: Sequence[str]
) -> tuple[str, int, list[str]]:
    """Each candidate is a delimiter or a sheet, a row's number, and its cells."""
    nearest, lacking = 0, list(required)
    for where, number, cells in candidates:
        absent = _absent(required, cells)
        if not absent:
            return where, number, list(map(column_name, cells))
        if len(absent) < len(lacking):
            nearest, lacking = number, absent
    if nearest:
        raise RatingsError(f"row {nearest}: the header has no column {', '.join(lacking)}")
    raise RatingsError(
        f"found no header with the columns {', '.join(required)}; add one, or {SAVE_AS_UTF8}"
    )


def _csv_rows(lines: io.StringIO, delimiter: str, width: int, number: int) -> Iterator[NumberedRow]:
    # Strict, or an unclosed quote would swallow the rows after it. Spaces after a quote may pass.
    text = re.sub(rf'" +(?=[{delimiter}\n]|\Z)', '"', lines.read())
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            number += 1
            if len(cells) > width and "".join(cells[width:]).strip():
                raise RatingsError(
                    f"row {number}: more cells than the header has columns; "
                    f"put quotes round text that holds {delimiter!r}"
                )
            yield number, cells
    except csv.Error as error:
        raise RatingsError(
            f"row {number + 1}: a quote is misplaced or never closed, or a cell is far too long"
        ) from error


def _body(header: list[str], rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    width = len(header)
    for number, cells in rows:
        if len(cells) != width:
            cells = [*cells[:width], *[""] * (width - len(cells))]
        first = column_name(cells[0])
        repeats_header = first == header[0] and list(map(column_name, cells)) == header
        if (first or "".join(cells).strip()) and not repeats_header:
            yield number, cells
