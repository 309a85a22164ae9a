"""Votes: each case scores 0, a half or 1 for an outcome and a source, by a rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reviewapp.stats.arrays import Floats
from reviewapp.stats.grid import Grid, counted
from reviewapp.stats.intervals import wilson
from reviewapp.stats.outcomes import YES_NO_OUTCOMES

RULES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "majority": lambda no, yes: (np.sign(yes - no) + 1) / 2,
    "at_least_one": lambda no, yes: np.sign(yes),
}
_VOTED = [outcome.name for outcome in YES_NO_OUTCOMES]


@dataclass(frozen=True)
class Vote:
    """`count` of the `cases` with an answer; `low` and `high` bound that share."""

    reads: str
    rule: str
    outcome: str
    source: str
    count: float
    cases: int
    low: float
    high: float


@dataclass(frozen=True)
class PartVote:
    """The majority vote within one group of cases, or one reader's own answers."""

    part: str
    outcome: str
    source: str
    count: float
    cases: int
    low: float
    high: float


def votes(reads: str, grid: Grid) -> Iterator[Vote]:
    for rule in RULES:
        for outcome, source, categories in grid.columns(_VOTED):
            count, cases = _score(rule, grid.splits(outcome, categories))
            yield Vote(reads, rule, outcome, source, count, cases, *wilson(count, cases))


def votes_by_group(grid: Grid) -> Iterator[PartVote]:
    """Where only some cases have a group, the rest form the group ""."""
    ratings = grid.ratings
    if not ratings.groups:
        return
    group_of = {read.case: read.group for read in ratings.reads}
    members: dict[str, list[int]] = {group: [] for group in (*ratings.groups, "")}
    for index, case in enumerate(ratings.cases):
        members[group_of[case]].append(index)
    for outcome, source, categories in grid.columns(_VOTED):
        splits = grid.splits(outcome, categories)
        for group, indices in members.items():
            count, cases = _score("majority", splits[indices])
            if cases:
                yield PartVote(group, outcome, source, count, cases, *wilson(count, cases))


def votes_by_reader(grid: Grid) -> Iterator[PartVote]:
    readers = grid.ratings.readers
    for outcome, source, categories in grid.columns(_VOTED):
        counts = counted(grid.reader, len(readers), categories, 2).tolist()
        for reader, (no, yes) in zip(readers, counts, strict=True):
            if cases := int(no + yes):
                yield PartVote(reader, outcome, source, yes, cases, *wilson(yes, cases))


def mean_answers(grid: Grid, outcome: str, source: str) -> dict[str, float]:
    """Each answered case's mean category: the share of yes, or the mean grade from 0 to 2."""
    splits = grid.splits(outcome, grid.categories(outcome, source))
    totals, answers = (splits @ np.arange(splits.shape[1])).tolist(), splits.sum(1).tolist()
    cases = zip(grid.ratings.cases, totals, answers, strict=True)
    return {case: total / count for case, total, count in cases if count}


def _score(rule: str, splits: Floats) -> tuple[float, int]:
    no, yes = splits[splits.any(1)].T
    return float(RULES[rule](no, yes).sum()), len(yes)
