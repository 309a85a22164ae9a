"""A read, and the rules that its rows must keep among themselves."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reviewapp.stats.cells import Grade
from reviewapp.stats.errors import RatingsError


class Answer(NamedTuple):
    """What one read says of one source. None is no answer."""

    preferred: bool | None
    edits: Grade | None
    ready: bool | None


NO_ANSWER = Answer(None, None, None)


class Read(NamedTuple):
    """One reader's look at one case in one round."""

    case: str
    reader: str
    round: int
    group: str
    primary: bool | None
    unreadable: bool
    together: bool
    answers: Mapping[str, Answer]
    chosen_slot: str  # the letter of the preferred source, where both are known
    answered: bool
    partial: bool  # only some of its sources have an answer, as when they are shown apart
    no_preference: bool


class Entry(NamedTuple):
    """What a row says, without whose read it belongs to. The fields are named as the columns."""

    source: str
    preferred: bool | None
    edits: Grade | None
    ready: bool | None
    primary: bool | None
    unreadable: bool | None
    together: bool | None
    slot: str


def response(entries: Sequence[Entry], numbers: Sequence[int]) -> tuple[object, ...]:
    """The fields of a Read from `primary` on, given its entries and their rows' numbers."""
    _check(entries, numbers)
    # A preference is one answer: choosing a source says no to the rest, even if they are blank.
    chosen = next((entry for entry in entries if entry.preferred), None)
    answers = {
        each.source: Answer(each is chosen if chosen else each.preferred, each.edits, each.ready)
        for each in entries
    }
    first, blank = entries[0], list(answers.values()).count(NO_ANSWER)
    flags = first.primary, bool(first.unreadable), bool(first.together)
    answered, partial = blank < len(answers), 0 < blank < len(answers)
    no_preference = all(answer.preferred is False for answer in answers.values())
    return *flags, answers, chosen.slot if chosen else "", answered, partial, no_preference


def contradiction(row: int, other: int, cause: str) -> RatingsError:
    return RatingsError(f"row {row}: contradicts row {other}: {cause}")


def _check(entries: Sequence[Entry], numbers: Sequence[int]) -> None:
    earlier: dict[str, tuple[int, Entry]] = {}
    for number, entry in zip(numbers, entries, strict=True):
        if entry.unreadable and (entry.preferred, entry.edits, entry.ready) != NO_ANSWER:
            raise RatingsError(f"row {number}: marked unreadable, yet it holds an answer")
        if entry.source in earlier:
            raise RatingsError(
                f"row {number}: repeats the case, reader, round and source "
                f"of row {earlier[entry.source][0]}"
            )
        for other_number, other in earlier.values():
            if cause := _conflict(entry, other):
                raise contradiction(number, other_number, cause)
        earlier[entry.source] = number, entry
    # A mistyped case or reader splits a read in two, which would pass for another case or reader.
    if len(entries) == 1 and entries[0].preferred is not None:
        raise RatingsError(
            f"row {numbers[0]}: holds a preference, but no other source has a row for this case, "
            "reader and round; check their spelling, or add the row"
        )


def _conflict(entry: Entry, other: Entry) -> str | None:
    if entry.preferred and other.preferred:
        return "one read prefers two sources"
    # Sources shown one at a time share a letter, but then no preference is asked.
    if entry.slot and entry.slot == other.slot and {entry.preferred, other.preferred} != {None}:
        return "one read shows two sources in one slot"
    for column in ("primary", "unreadable", "together"):
        if bool(getattr(entry, column)) != bool(getattr(other, column)):
            return f"{column} differs within one read"
    return None
