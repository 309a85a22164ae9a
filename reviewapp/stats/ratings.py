"""The ratings table, checked and gathered into reads.

A table is long but says few different things, so each distinct cell is parsed once, and each
distinct set of rows is checked once.
"""

import os
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from reviewapp.stats import cells
from reviewapp.stats.errors import RatingsError
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.reads import Entry, Read, contradiction, response
from reviewapp.stats.tables import NumberedRow, cell_text, column_name, read_table

__all__ = ["Ratings", "RatingsError", "ratings_from_rows", "read_ratings"]

MAX_SOURCES = 20

_PARSERS: dict[str, Callable[[str], object]] = {
    "case": cells.name,
    "reader": cells.name,
    "round": cells.whole_number,
    "source": cells.name,
    "preferred": cells.yes_no,
    "edits": cells.grade,
    "ready": cells.yes_no,
    "primary": cells.yes_no,
    "unreadable": cells.yes_no,
    "together": cells.yes_no,
    "group": cells.key,
    "slot": cells.key,
    "pilot": cells.yes_no,
}
COLUMNS = tuple(_PARSERS)
REQUIRED = COLUMNS[:6]
_KNOWN = (*COLUMNS, "source_role", "planned_margin")


@dataclass(frozen=True)
class Ratings:
    """Names are in lower case; the mappings give each one's spelling for display, in order."""

    sources: Mapping[str, str]
    cases: Mapping[str, str]
    readers: Mapping[str, str]
    groups: Mapping[str, str]
    reads: tuple[Read, ...]
    one_per_reader: tuple[Read, ...]
    planned: Comparison
    pilot: bool


def read_ratings(path: str | os.PathLike[str]) -> Ratings:
    """Read a CSV or XLSX file. A RatingsError names the file, the row and the cause."""
    try:
        return _ratings(_Columns(*read_table(Path(path), REQUIRED)))
    except RatingsError as error:
        raise RatingsError(f"{path}: {error}") from error
    except OSError as error:
        raise RatingsError(f"{path}: {error.strerror}") from error


def ratings_from_rows(rows: Iterable[Mapping[str, object]]) -> Ratings:
    """Check rows as a file's are checked. The first is row 2, as it would be under a header."""

    @cache
    def spelled(*given: str) -> list[str]:
        named = {column_name(column): column for column in given}
        return [named.get(column, column) for column in _KNOWN]

    texts = (list(map(cell_text, map(row.get, spelled(*row)))) for row in rows)
    return _ratings(_Columns(_KNOWN, enumerate(texts, 2)))


class _Columns:
    """A table by its columns, beside its rows' `numbers`. An absent column has empty cells."""

    def __init__(self, header: Sequence[str], rows: Iterable[NumberedRow]) -> None:
        for column in _KNOWN:
            if header.count(column) > 1:
                raise RatingsError(f"the header has the column {column} more than once")
        self.numbers: list[int] = []
        texts: list[str] = []
        for number, row in rows:
            self.numbers.append(number)
            texts += row
        self._texts = {c: texts[header.index(c) :: len(header)] for c in _KNOWN if c in header}

    def texts(self, column: str) -> list[str]:
        return self._texts.get(column) or [""] * len(self.numbers)

    def values(self, column: str) -> list[Any]:
        if column not in self._texts:
            return [_PARSERS[column]("")] * len(self.numbers)
        texts, parsed = self._texts[column], {}
        for text in dict.fromkeys(texts):
            try:
                parsed[text] = _PARSERS[column](text)
            except ValueError as error:
                number = self.numbers[texts.index(text)]
                shown = f" {reprlib.repr(text)}" if text.strip() else ""
                raise RatingsError(f"row {number}: {column}{shown} {error}") from None
        return list(map(parsed.__getitem__, texts))

    def spellings(self, column: str) -> dict[str, str]:
        """Each name's commonest spelling."""
        rarest_first = Counter(self.texts(column)).most_common()[::-1]
        found = {cells.key(text): cells.tidy(text) for text, _ in rarest_first}
        return {name: found[name] for name in sorted(found, key=cells.natural) if name}


def _ratings(table: _Columns) -> Ratings:
    values = {column: table.values(column) for column in _PARSERS}
    sources = table.spellings("source")
    if len(sources) > MAX_SOURCES:
        raise RatingsError(f"{len(sources)} different sources; the limit is {MAX_SOURCES}")
    reads, numbers = _reads(values, table.numbers)
    return Ratings(
        sources=dict(sorted(sources.items())),
        cases=table.spellings("case"),
        readers=table.spellings("reader"),
        groups=table.spellings("group"),
        reads=tuple(reads),
        one_per_reader=_one_per_reader(reads, numbers),
        planned=_planned(table),
        pilot=any(values["pilot"]),
    )


def _reads(values: Mapping[str, list[Any]], numbers: list[int]) -> tuple[list[Read], list[int]]:
    """The reads, and the number of each one's first row."""
    groups = _groups(values["case"], values["group"], numbers)
    entries = list(map(cache(Entry), *(values[column] for column in Entry._fields)))
    by_read = defaultdict(list)
    for row, whose in enumerate(
        zip(values["case"], values["reader"], values["round"], strict=True)
    ):
        by_read[whose].append(row)
    reads = []
    responses: dict[tuple[Entry, ...], tuple[object, ...]] = {}
    for whose, rows in by_read.items():
        said = tuple(map(entries.__getitem__, rows))
        if (fields := responses.get(said)) is None:
            fields = responses[said] = response(said, [numbers[row] for row in rows])
        reads.append(Read._make((*whose, groups.get(whose[0], ""), *fields)))
    return reads, [numbers[rows[0]] for rows in by_read.values()]


def _groups(cases: list[str], groups: list[str], numbers: list[int]) -> dict[str, str]:
    """Each case's group, which any of its rows may give."""
    first: dict[str, int] = {}
    for row, group in enumerate(groups):
        if group and groups[other := first.setdefault(cases[row], row)] != group:
            raise contradiction(numbers[row], numbers[other], "the same case is in another group")
    return {case: groups[row] for case, row in first.items()}


def _one_per_reader(reads: list[Read], numbers: list[int]) -> tuple[Read, ...]:
    """The reads marked primary or, in a table without marks, each reader's latest of each case."""
    marked = any(read.primary is not None for read in reads)
    chosen: dict[tuple[str, str], Read] = {}
    for read in reads:
        if marked and not read.primary:
            continue
        other = chosen.setdefault((read.case, read.reader), read)
        if other is read:
            continue
        if marked:
            row, first = (numbers[reads.index(each)] for each in (read, other))
            raise contradiction(row, first, "a reader has two primary reads of one case")
        if read.round > other.round:
            chosen[read.case, read.reader] = read
    return tuple(chosen.values())


def _planned(table: _Columns) -> Comparison:
    """The protocol's comparison, as the rows state it."""
    plans = list(zip(*map(table.texts, ("source", "source_role", "planned_margin")), strict=True))
    found: dict[str, Any] = {}
    for plan in dict.fromkeys(plans):
        try:
            for name, value in _plan(*plan).items():
                if found.setdefault(name, value) != value:
                    raise ValueError(f"an earlier row has another {name}")
        except ValueError as error:
            raise RatingsError(f"row {table.numbers[plans.index(plan)]}: {error}") from None
    return Comparison(**found)


def _plan(source: str, role: str, margin: str) -> dict[str, object]:
    said: dict[str, object] = {}
    if role := cells.key(role):
        if role not in ("test", "reference"):
            raise ValueError("source_role must be test, reference or empty")
        said[role] = cells.key(source)
    if margin := margin.strip().replace(",", "."):
        if not re.fullmatch(r"0?\.\d+", margin):
            raise ValueError("planned_margin must be a share, such as 0.1")
        said["margin"] = float(margin)
    return said
