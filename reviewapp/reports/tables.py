"""The study's answers as tidy tables: one row for each read and source."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from reviewapp.allocation.key import Source
from reviewapp.reports.reads import Read
from reviewapp.studies.models import Question, Round, Study, Task

Row = dict[str, Any]
YES_OR_NO = {"yes": 1, "no": 0}

RATING_COLUMNS = (
    *("case", "reader", "round", "source", "preferred", "edits", "ready", "primary"),
    *("unreadable", "together", "group", "slot", "flagged_slices"),
)
PANEL_COLUMNS = ("case", "round", "source", "verdict", "unreadable", "meeting", "group", "slot")
COMMON_COLUMNS = ("pins", "reading_seconds", "slices_seen", "version", "blind")
TEXT_COLUMNS = ("comment", "pin_comments", "unreadable_reason", "drawn_by")


@dataclass(frozen=True)
class DataTable:
    columns: list[str]
    rows: list[Row]


def of_kind(reads: Iterable[Read], kind: str) -> list[Read]:
    return [read for read in reads if read.round.kind == kind and read.task == Task.RATE]


def main_round(reads: Iterable[Read]) -> Round | None:
    """The primary round or, where these reads are not of it, the first that they are of."""
    rounds = {read.round for read in reads}
    return min(rounds, key=lambda round: (not round.primary, round.number), default=None)


def ratings_table(study: Study, reads: list[Read], *, free_text: bool = False) -> DataTable:
    reads = of_kind(reads, Round.Kind.INDIVIDUAL)
    main = main_round(reads)
    added = _added_questions(study, Round.Kind.INDIVIDUAL, free_text)
    rows = [
        {
            **_common(study, read, source, added),
            "reader": read.reader,
            "preferred": _preferred(read, source),
            "edits": read.answer("edits", source.letter),
            "ready": YES_OR_NO.get(read.answer("ready", source.letter)),
            "primary": int(read.round == main),
            "together": int(read.round.together),
            "flagged_slices": _count(read, read.answer("flags", source.letter) or []),
        }
        for read in reads
        for source in read.sources
    ]
    return DataTable(_columns(RATING_COLUMNS, added, free_text), _one_verdict_on_reading(rows))


def _one_verdict_on_reading(rows: list[Row]) -> list[Row]:
    """Where arms are shown apart, a case that was unreadable with one is unreadable with all."""
    unreadable = {(row["case"], row["reader"], row["round"]) for row in rows if row["unreadable"]}
    for row in rows:
        if (row["case"], row["reader"], row["round"]) in unreadable:
            row.update(unreadable=1, preferred=None, edits=None, ready=None)
    return rows


def panel_table(study: Study, reads: list[Read], *, free_text: bool = False) -> DataTable:
    reads = of_kind(reads, Round.Kind.PANEL)
    added = _added_questions(study, Round.Kind.PANEL, free_text)
    held = study.rounds.exclude(meetings=None).order_by("meetings")
    numbers = {pk: number for number, pk in enumerate(held.values_list("meetings", flat=True), 1)}
    rows = [
        {
            **_common(study, read, source, added),
            "verdict": read.answer("ready", source.letter),
            "meeting": numbers.get(read.submission.get("meeting", 0)),
        }
        for read in reads
        for source in read.sources
    ]
    return DataTable(_columns(PANEL_COLUMNS, added, free_text), rows)


def _added_questions(study: Study, asked_in: str, free_text: bool) -> list[Question]:
    added = study.questions.filter(added=True, asked_in=asked_in)
    return list(added if free_text else added.exclude(kind=Question.Kind.TEXT))


def _columns(first: Iterable[str], added: list[Question], free_text: bool) -> list[str]:
    keys = (question.key for question in added)
    return [*first, *COMMON_COLUMNS, *keys, *(TEXT_COLUMNS if free_text else ())]


def _preferred(read: Read, source: Source) -> int | None:
    choice = read.answer("preferred")
    return None if choice is None else int(choice == source.letter)


def _count(read: Read, items: list[Any]) -> int | None:
    return len(items) if read.values and not read.unreadable else None


def _common(study: Study, read: Read, source: Source, added: list[Question]) -> Row:
    pins = [pin for pin in read.answer("pins") or [] if pin["contour"] in (None, source.letter)]
    active_ms = read.submission.get("active_ms")
    row = {
        "case": read.case,
        "round": read.round.number,
        "source": source.arm.name,
        "unreadable": int(read.unreadable),
        "group": read.group,
        "slot": source.letter,
        "pins": _count(read, pins),
        "reading_seconds": None if active_ms is None else round(active_ms / 1000, 1),
        "slices_seen": read.submission.get("slices_seen"),
        "version": read.submission.get("version"),
        "blind": int(not study.pilot),
        "comment": read.values.get("comment"),
        "pin_comments": "\n".join(
            f"slice {pin['point'][2] + 1}, {pin['reason']}: {pin['text']}" for pin in pins
        ),
        "unreadable_reason": read.values.get("unreadable"),
        "drawn_by": source.author,
    }
    for question in added:
        per_contour = question.scope == Question.Scope.CONTOUR
        value = read.answer(question.key, source.letter if per_contour else None)
        row[question.key] = YES_OR_NO.get(value) if question.kind == Question.Kind.YES_NO else value
    return row
