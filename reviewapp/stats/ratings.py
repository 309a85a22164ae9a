"""The ratings table, checked and gathered into reads."""

import os
import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import call, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from reviewapp.stats import cells
from reviewapp.stats.errors import RatingsError
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.tables import NumberedRow, cell_text, column_name, read_table

__all__ = ["Answer", "Ratings", "RatingsError", "Read", "ratings_from_rows", "read_ratings"]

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
}
COLUMNS = tuple(_PARSERS)
REQUIRED = COLUMNS[:6]
PLAN_COLUMNS = ("source_role", "planned_margin")


class Answer(NamedTuple):
    """What one read says of one source. None is no answer."""

    preferred: bool | None
    edits: cells.Grade | None
    ready: bool | None


NO_ANSWER = Answer(None, None, None)
_answer = cache(Answer)  # there are only 36, so the reads share them


class Read(NamedTuple):
    """One reader's look at one case in one round."""

    case: str
    reader: str
    round: int
    group: str
    unreadable: bool
    together: bool
    answers: Mapping[str, Answer]
    chosen_slot: str  # the letter of the preferred source, where both are known

    @property
    def answered(self) -> bool:
        return any(map(NO_ANSWER.__ne__, self.answers.values()))

    @property
    def partial(self) -> bool:
        """Some of its sources have an answer and some have none, as when they are shown apart."""
        return NO_ANSWER in self.answers.values() and self.answered

    @property
    def no_preference(self) -> bool:
        return all(answer.preferred is False for answer in self.answers.values())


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


class _Row(NamedTuple):
    number: int
    case: str
    reader: str
    round: int
    source: str
    preferred: bool | None
    edits: cells.Grade | None
    ready: bool | None
    primary: bool | None
    unreadable: bool | None
    together: bool | None
    group: str
    slot: str


def read_ratings(path: str | os.PathLike[str]) -> Ratings:
    """Read a CSV or XLSX file. A RatingsError names the file, the row and the cause."""
    try:
        return _ratings(*read_table(Path(path), REQUIRED))
    except RatingsError as error:
        raise RatingsError(f"{path}: {error}") from error
    except OSError as error:
        raise RatingsError(f"{path}: {error.strerror}") from error


def ratings_from_rows(rows: Iterable[Mapping[str, object]]) -> Ratings:
    """Check rows as a file's are checked. The first is row 2, as it would be under a header."""

    header = (*COLUMNS, *PLAN_COLUMNS)

    @cache
    def spelled(*given: str) -> list[str]:
        named = {column_name(column): column for column in given}
        return [named.get(column, column) for column in header]

    texts = (list(map(cell_text, map(row.get, spelled(*row)))) for row in rows)
    return _ratings(header, enumerate(texts, 2))


def _ratings(header: Sequence[str], table: Iterable[NumberedRow]) -> Ratings:
    parse = _row_parser(header)
    names = _picker(header, ("source", "case", "reader", "group"))
    plan = _picker(header, ("source", *PLAN_COLUMNS))
    plans: dict[tuple[str, str, str], int] = {}
    written: list[tuple[str, ...]] = []
    by_read: dict[tuple[str, str, int], list[_Row]] = {}
    first_of_case: dict[str, _Row] = {}
    for number, texts in table:
        row = parse(number, texts)
        written.append(names(texts))
        plans.setdefault(plan(texts), number)
        earlier = by_read.setdefault((row.case, row.reader, row.round), [])
        _check(row, earlier)
        earlier.append(row)
        if row.group and (first := first_of_case.setdefault(row.case, row)).group != row.group:
            raise _contradiction(row, first, "the same case is in another group")
    sources, cases, readers, group_names = (
        _spellings(map(itemgetter(column), written)) for column in range(4)
    )
    if len(sources) > MAX_SOURCES:
        raise RatingsError(f"{len(sources)} different sources; the limit is {MAX_SOURCES}")
    groups = {case: row.group for case, row in first_of_case.items()}
    reads = {key: _read(rows, groups.get(key[0], "")) for key, rows in by_read.items()}
    chosen = _one_per_reader([rows[0] for rows in by_read.values()])
    return Ratings(
        sources=dict(sorted(sources.items())),
        cases=cases,
        readers=readers,
        groups=group_names,
        reads=tuple(reads.values()),
        one_per_reader=tuple(reads[row.case, row.reader, row.round] for row in chosen),
        planned=_planned(plans),
    )


def _planned(plans: Mapping[tuple[str, str, str], int]) -> Comparison:
    """The protocol's comparison, from the number of the first row with each source and plan."""
    found: dict[str, Any] = {}
    for (source, role, margin), number in plans.items():
        said: dict[str, object] = {}
        if role := cells.key(role):
            if role not in ("test", "reference"):
                raise RatingsError(f"row {number}: source_role must be test, reference or empty")
            said[role] = cells.key(source)
        if margin := margin.strip().replace(",", "."):
            if not re.fullmatch(r"0?\.\d+", margin):
                raise RatingsError(f"row {number}: planned_margin must be a share, such as 0.1")
            said["margin"] = float(margin)
        for name, value in said.items():
            if found.setdefault(name, value) != value:
                raise RatingsError(f"row {number}: an earlier row has another {name}")
    return Comparison(**found)


def _spellings(texts: Iterable[str]) -> dict[str, str]:
    """Each name's commonest spelling."""
    found = {cells.key(text): cells.tidy(text) for text, _ in Counter(texts).most_common()[::-1]}
    return {name: found[name] for name in sorted(found, key=cells.natural) if name}


def _picker(header: Sequence[str], columns: Sequence[str]) -> Callable[[Sequence[str]], Any]:
    # An absent column is read from the empty cell that is added to each row.
    pick = itemgetter(*(header.index(column) if column in header else -1 for column in columns))
    return lambda texts: pick((*texts, ""))


def _row_parser(header: Sequence[str]) -> Callable[[int, Sequence[str]], _Row]:
    for column in COLUMNS:
        if header.count(column) > 1:
            raise RatingsError(f"the header has the column {column} more than once")
    parsers = list(map(_column_parser, COLUMNS))
    pick = _picker(header, COLUMNS)

    def parse(number: int, texts: Sequence[str]) -> _Row:
        try:
            return _Row._make((number, *map(call, parsers, pick(texts))))
        except ValueError as error:
            raise RatingsError(f"row {number}: {error}") from None

    return parse


def _column_parser(column: str) -> Callable[[str], Any]:
    @cache  # a column has few distinct texts
    def parse(text: str) -> object:
        try:
            return _PARSERS[column](text)
        except ValueError as error:
            shown = f" {reprlib.repr(text)}" if text.strip() else ""
            raise ValueError(f"{column}{shown} {error}") from None

    return parse


def _check(row: _Row, same_read: Sequence[_Row]) -> None:
    if row.unreadable and (row.preferred, row.edits, row.ready) != NO_ANSWER:
        raise RatingsError(f"row {row.number}: marked unreadable, yet it holds an answer")
    if len(same_read) == MAX_SOURCES:
        raise RatingsError(f"row {row.number}: a read has more than {MAX_SOURCES} sources")
    for other in same_read:
        if other.source == row.source:
            raise RatingsError(
                f"row {row.number}: repeats the case, reader, round and source "
                f"of row {other.number}"
            )
    for other in same_read:
        if other.preferred and row.preferred:
            raise _contradiction(row, other, "one read prefers two sources")
        # Sources shown one at a time share a letter, but then no preference is asked.
        if row.slot and row.slot == other.slot and {row.preferred, other.preferred} != {None}:
            raise _contradiction(row, other, "one read shows two sources in one slot")
        for column in ("primary", "unreadable", "together"):
            if bool(getattr(row, column)) != bool(getattr(other, column)):
                raise _contradiction(row, other, f"{column} differs within one read")


def _contradiction(row: _Row, other: _Row, cause: str) -> RatingsError:
    return RatingsError(f"row {row.number}: contradicts row {other.number}: {cause}")


def _read(rows: Sequence[_Row], group: str) -> Read:
    row = rows[0]
    # A mistyped case or reader splits a read in two, which would pass for another case or reader.
    if len(rows) == 1 and row.preferred is not None:
        raise RatingsError(
            f"row {row.number}: holds a preference, but no other source has a row for this case, "
            "reader and round; check their spelling, or add the row"
        )
    # A preference is one answer: choosing a source says no to the rest, even if they are blank.
    chose = any(row.preferred for row in rows)
    answers = {
        row.source: _answer(bool(row.preferred) if chose else row.preferred, row.edits, row.ready)
        for row in rows
    }
    slot = next((row.slot for row in rows if row.preferred), "")
    flags = bool(row.unreadable), bool(row.together)
    return Read(row.case, row.reader, row.round, group, *flags, answers, slot)


def _one_per_reader(reads: Sequence[_Row]) -> Iterable[_Row]:
    """The reads marked primary or, in a table without marks, each reader's latest of each case."""
    marked = any(read.primary is not None for read in reads)
    chosen: dict[tuple[str, str], _Row] = {}
    for read in reads:
        if marked and not read.primary:
            continue
        other = chosen.setdefault((read.case, read.reader), read)
        if marked and other is not read:
            raise _contradiction(read, other, "a reader has two primary reads of one case")
        if read.round > other.round:
            chosen[read.case, read.reader] = read
    return chosen.values()
