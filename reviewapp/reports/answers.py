"""The reads' answers, as the statistics and the exports take them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reviewapp.allocation.key import Source
from reviewapp.reports.reads import Read
from reviewapp.stats import dictionary
from reviewapp.stats.protocol import Protocol
from reviewapp.stats.study import AddedQuestion, Guess, PanelVerdict, Reply
from reviewapp.studies.models import Question, Round, Task

Row = dict[str, Any]
YES_OR_NO = {"yes": 1, "no": 0}
TABLES = {"ratings": Round.Kind.INDIVIDUAL, "panel": Round.Kind.PANEL}
_TYPES: dict[str, str] = {
    Question.Kind.TEXT: dictionary.FREE_TEXT,
    Question.Kind.YES_NO: dictionary.YES_NO,
    Question.Kind.SCALE: dictionary.INTEGER,
}


def rated(reads: Iterable[Read], kind: str) -> list[Read]:
    return [read for read in reads if read.task == Task.RATE and read.round.kind == kind]


def rating_rows(protocol: Protocol, reads: list[Read], added: Sequence[Question]) -> list[Row]:
    """One for each read and source."""
    reads = rated(reads, Round.Kind.INDIVIDUAL)
    added = [question for question in added if question.asked_in == Round.Kind.INDIVIDUAL]
    by_readers = protocol.primary_outcome in ("preferred", "usable")
    # Where readers' ratings are not the primary outcome, their first round stands for them.
    first = min((read.round.number for read in reads), default=None)
    main = protocol.primary_round if by_readers else first
    planned = protocol.comparison
    roles = {planned.test: "test", planned.reference: "reference"}
    margin = None if protocol.primary_outcome == "panel" else planned.margin
    # Where arms are shown apart, a case that was unreadable with one is unreadable with all.
    unreadable = {(read.case, read.reader, read.round.pk) for read in reads if read.unreadable}
    rows = []
    for read in reads:
        choice = read.answer("preferred")
        for source in read.sources:
            row = _common(read, source, added, protocol.pilot) | {
                "reader": read.reader,
                "preferred": None if choice is None else int(choice == source.letter),
                "edits": read.answer("edits", source.letter),
                "ready": YES_OR_NO.get(read.answer("ready", source.letter)),
                "primary": int(read.round.number == main),
                "together": int(read.round.together),
                "source_role": roles.get(source.arm.name),
                "planned_margin": margin,
                "flagged_slices": _count(read, read.answer("flags", source.letter) or []),
            }
            if (read.case, read.reader, read.round.pk) in unreadable:
                row.update(unreadable=1, preferred=None, edits=None, ready=None)
            rows.append(row)
    return rows


def verdicts(
    reads: list[Read], added: Sequence[Question], meetings: Mapping[int | None, str], pilot: bool
) -> Iterator[PanelVerdict]:
    added = [question for question in added if question.asked_in == Round.Kind.PANEL]
    for read in rated(reads, Round.Kind.PANEL):
        for source in read.sources:
            given = "unreadable" if read.unreadable else read.answer("ready", source.letter)
            yield PanelVerdict(
                read.case,
                source.arm.name,
                given or "missing",  # type: ignore[arg-type]
                read.round.number,
                meetings.get(read.submitted.meeting, ""),
                read.values.get("comment", ""),
                _common(read, source, added, pilot),
            )


def added_questions(reads: list[Read], added: Sequence[Question]) -> Iterator[AddedQuestion]:
    for question in added:
        by_round: dict[int, list[Reply]] = {}
        for read in rated(reads, question.asked_in):
            about: list[tuple[str | None, str]] = [(None, "")]
            if question.scope == Question.Scope.CONTOUR:
                about = [(source.letter, source.arm.name) for source in read.sources]
            by_round.setdefault(read.round.number, []).extend(
                Reply(read.case, read.reader, read.answer(question.key, letter), arm)
                for letter, arm in about
            )
        options = tuple(option["value"] for option in question.options)
        for number, replies in sorted(by_round.items()):
            yield AddedQuestion(question.text, options, tuple(replies), number)


def added_columns(added: Sequence[Question]) -> dict[str, dictionary.Columns]:
    """Each added question is also a column of the table of those who were asked it."""
    return {
        table: {
            question.key: (_TYPES.get(question.kind, dictionary.TEXT), question.text)
            for question in added
            if question.asked_in == kind
        }
        for table, kind in TABLES.items()
    }


def guesses(reads: list[Read]) -> Iterator[Guess]:
    for read in reads:
        if read.task == Task.GUESS and (letter := read.answer("machine")):
            right = any(each.letter == letter and each.arm.by_machine for each in read.sources)
            yield Guess(read.case, read.reader, right)


def _count(read: Read, items: list[Any]) -> int | None:
    return len(items) if read.values and not read.unreadable else None


def _common(read: Read, source: Source, added: Sequence[Question], pilot: bool) -> Row:
    pins = [pin for pin in read.answer("pins") or [] if pin["contour"] in (None, source.letter)]
    version, active_ms, slices_seen, _ = read.submitted
    row = {
        "case": read.case,
        "round": read.round.number,
        "source": source.arm.name,
        "unreadable": int(read.unreadable),
        "group": read.group,
        "slot": source.letter,
        "pins": _count(read, pins),
        "reading_seconds": None if active_ms is None else round(active_ms / 1000, 1),
        "slices_seen": slices_seen,
        "version": version,
        "blind": int(not pilot),
        "comment": read.values.get("comment"),
        "pin_comments": "\n".join(
            [f"slice {pin['point'][2] + 1}, {pin['reason']}: {pin['text']}" for pin in pins]
        ),
        "unreadable_reason": read.values.get("unreadable"),
        "drawn_by": source.author,
    }
    for question in added:
        per_contour = question.scope == Question.Scope.CONTOUR
        value = read.answer(question.key, source.letter if per_contour else None)
        if value is not None and question.kind == Question.Kind.SCALE:
            value = int(value)
        row[question.key] = YES_OR_NO.get(value) if question.kind == Question.Kind.YES_NO else value
    return row
