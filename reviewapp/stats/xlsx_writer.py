"""Writing XLSX. The XML is written directly: a library's object for each cell is far slower."""

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from string import ascii_uppercase
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

Rows = Sequence[Sequence[object]]

MAX_ROWS, MAX_CELL_LENGTH = 1_048_576, 32_767  # Excel's

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
# The second format keeps a text that looks like a formula a text when someone edits the cell.
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="2"><xf xfId="0"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COLUMNS = ["".join(name) for size in (1, 2) for name in product(ascii_uppercase, repeat=size)]


def write_xlsx(tables: Mapping[str, Rows]) -> bytes:
    """Each table's first row is its header. Text is stored as text, whatever it starts with."""
    sheets = dict(_sheets(tables))
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _frame(list(sheets)).items():
            book.writestr(name, _DECLARATION + content)
        for number, rows in enumerate(sheets.values(), 1):
            pieces = _worksheet(rows)
            with book.open(f"xl/worksheets/sheet{number}.xml", "w") as part:
                while text := "".join(islice(pieces, 1000)):
                    part.write(text.encode())
    return file.getvalue()


def _sheets(tables: Mapping[str, Rows]) -> Iterator[tuple[str, Rows]]:
    """A table that is too long for a sheet goes on in further ones."""
    for name, rows in tables.items():
        yield name, rows[:MAX_ROWS]
        for number, start in enumerate(range(MAX_ROWS, len(rows), MAX_ROWS - 1), 2):
            yield f"{name} {number}", [rows[0], *rows[start : start + MAX_ROWS - 1]]


def _frame(names: Sequence[str]) -> dict[str, str]:
    """The parts that say what the others are."""
    parts = [("worksheet", f"worksheets/sheet{n}.xml") for n in range(1, len(names) + 1)]
    parts.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *parts]
    )
    sheets = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{n}" r:id="rId{n}"/>'
        for n, name in enumerate(names, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/styles.xml": _STYLES,
    }


def _relationships(parts: Sequence[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{path}"/>'
        for n, (kind, path) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _worksheet(rows: Rows) -> Iterator[str]:
    content = cache(_content)  # most columns have few distinct values
    yield f"{_DECLARATION}<worksheet {_MAIN}>{_FROZEN_HEADER}<sheetData>"
    for number, row in enumerate(rows, 1):
        cells = [
            f'<c r="{column}{number}"{rest}</c>'
            for column, rest in zip(_COLUMNS, map(content, row), strict=False)
            if rest
        ]
        yield f'<row r="{number}">{"".join(cells)}</row>'
    yield "</sheetData></worksheet>"


def _content(value: object) -> str:
    """What follows a cell's address, or nothing for an empty cell."""
    if isinstance(value, int | float):
        return f"><v>{value + 0}</v>" if math.isfinite(value) else ""
    if value is None or value == "":
        return ""
    text = _NOT_XML.sub(" ", str(value))[:MAX_CELL_LENGTH]
    style = ' s="1"' if text.startswith(("=", "+", "-", "@", "#")) else ""
    return f'{style} t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is>'
