"""The outcomes that answers are counted for, and the counting."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from reviewapp.stats.cells import GRADES
from reviewapp.stats.ratings import Answer, Read

# For one outcome and source: how many cases have each split of answers over the categories.
# {(1, 2): 30} is 30 cases in which one read said no and two said yes.
Tally = Mapping[tuple[int, ...], int]


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    category: Callable[[Answer], int | None]
    categories: int = 2


def _graded(*yes: str) -> Callable[[Answer], bool | None]:
    return lambda answer: None if answer.edits is None else answer.edits in yes


def _grade(answer: Answer) -> int | None:
    return None if answer.edits is None else GRADES.index(answer.edits)


YES_NO_OUTCOMES = (
    Outcome("preferred", "Preferred", lambda answer: answer.preferred),
    Outcome("usable", "Clinically usable", _graded("none", "minor")),
    Outcome("no_edits", "Usable with no edits", _graded("none")),
    Outcome("minor", "Minor edits", _graded("minor")),
    Outcome("major", "Major edits", _graded("major")),
    Outcome("ready", "Ready for surgical planning", lambda answer: answer.ready),
)
OUTCOMES = (*YES_NO_OUTCOMES, Outcome("edits", "Grade of edits", _grade, len(GRADES)))


def tally(reads: Iterable[Read]) -> dict[tuple[str, str], Tally]:
    """A tally for each outcome and source that has an answer, in the order of `OUTCOMES`."""
    given: dict[str, dict[str, list[Answer]]] = defaultdict(lambda: defaultdict(list))
    for read in reads:
        for source, answer in read.answers.items():
            given[source][read.case].append(answer)
    tallies: dict[tuple[str, str], Tally] = {}
    for outcome in OUTCOMES:
        for source in sorted(given):
            if splits := _splits(outcome, given[source].values()):
                tallies[outcome.name, source] = splits
    return tallies


def _splits(outcome: Outcome, cases: Iterable[list[Answer]]) -> Tally:
    splits: Counter[tuple[int, ...]] = Counter()
    for answers in cases:
        categories = list(map(outcome.category, answers))
        split = tuple(map(categories.count, range(outcome.categories)))
        if any(split):
            splits[split] += 1
    return splits
