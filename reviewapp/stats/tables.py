"""CSV files: written safely for spreadsheets, and read as people save or type them."""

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
SAVE_AS_UTF8 = "save the file as CSV UTF-8"

Row = Mapping[str, object] | Sequence[object]
NumberedRow = tuple[int, Sequence[str]]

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


def read_csv(path: Path, required: Sequence[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    """The header that names the required columns, and the rows below it, padded to its width.

    Rows are numbered as a spreadsheet shows them. Empty rows and repeated headers are left out.
    """
    limit = MAX_MEGABYTES * 1_000_000
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise RatingsError(f"the file is larger than the limit of {MAX_MEGABYTES} MB")
    # A stray byte in a comment does no harm; one in a cell that counts is refused with its row.
    lines = io.StringIO(data.decode("utf-8-sig", errors="replace"), newline=None)
    number, delimiter, header = _find_header(lines, required)
    return header, _body(lines, delimiter, header, number)


def _find_header(lines: Iterable[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    nearest, lacking = 0, list(required)
    for number, line in enumerate(islice(lines, HEADER_WITHIN_ROWS), 1):
        for delimiter in DELIMITERS:
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            header = [column_name(cell) for cell in cells]
            absent = [column for column in required if column not in header]
            if not absent:
                return number, delimiter, header
            if len(absent) < len(lacking):
                nearest, lacking = number, absent
    if nearest:
        raise RatingsError(f"row {nearest}: the header has no column {', '.join(lacking)}")
    raise RatingsError(
        f"found no header with the columns {', '.join(required)}; add one, or {SAVE_AS_UTF8}"
    )


def _body(
    lines: io.StringIO, delimiter: str, header: list[str], number: int
) -> Iterator[NumberedRow]:
    # Strict, or an unclosed quote would swallow the rows after it. Spaces after a quote may pass.
    text = re.sub(rf'" +(?=[{delimiter}\n]|\Z)', '"', lines.read())
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    width = len(header)
    try:
        for cells in rows:
            number += 1
            if "".join(cells[width:]).strip():
                raise RatingsError(
                    f"row {number}: more cells than the header has columns; "
                    f"put quotes round text that holds {delimiter!r}"
                )
            cells += [""] * (width - len(cells))
            repeats_header = column_name(cells[0]) == header[0] and (
                list(map(column_name, cells[:width])) == header
            )
            if "".join(cells).strip() and not repeats_header:
                yield number, cells
    except csv.Error as error:
        raise RatingsError(
            f"row {number + 1}: a quote is misplaced or never closed, or a cell is far too long"
        ) from error
