"""Reading XLSX workbooks."""

import io
import warnings
from collections.abc import Iterator, Sequence
from zipfile import ZipFile

from openpyxl import load_workbook

from reviewapp.stats.errors import RatingsError

MAX_UNPACKED_MEGABYTES = 200
MAX_COLUMNS = 200

Sheets = dict[str, list[tuple[int, Sequence[str]]]]


def read_sheets(data: bytes) -> Sheets:
    """Each sheet's filled rows as text, with their numbers. A formula gives its saved result."""
    try:
        unpacked = sum(member.file_size for member in ZipFile(io.BytesIO(data)).infolist())
        if unpacked <= MAX_UNPACKED_MEGABYTES * 1_000_000:
            with warnings.catch_warnings(action="ignore"):  # of styles and the like, never read
                return dict(_sheets(data))
    except Exception as error:  # a damaged file fails in the ZIP, the XML or any of their fields
        raise RatingsError("the file is not a readable workbook; save it as XLSX or CSV") from error
    raise RatingsError(f"the workbook unpacks to more than {MAX_UNPACKED_MEGABYTES} MB")


def _sheets(data: bytes) -> Iterator[tuple[str, list[tuple[int, Sequence[str]]]]]:
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size
        rows = (row[:MAX_COLUMNS] for row in sheet.iter_rows(values_only=True))
        texts = (["" if value is None else str(value) for value in row] for row in rows)
        yield sheet.title, [(number, row) for number, row in enumerate(texts, 1) if any(row)]
