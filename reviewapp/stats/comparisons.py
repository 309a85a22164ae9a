"""One arm against another, case by case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self, TypeVar

from reviewapp.stats import cells
from reviewapp.stats.arrays import aligned
from reviewapp.stats.errors import RatingsError
from reviewapp.stats.grid import UNANSWERED, Grid
from reviewapp.stats.intervals import (
    Interval,
    Share,
    mean_interval,
    ratio_interval,
    share,
    tango,
)
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.significance import holm, sign_test, wilcoxon

# For each arm, a number for each case.
Scores = Mapping[str, dict[str, float]]


@dataclass(frozen=True)
class Contrast:
    """`p_holm` is adjusted within its family, and equals `p` in a family of one."""

    test: str
    reference: str
    cases: int
    p: float | None
    p_holm: float | None

    def adjusted(self, p_holm: float | None) -> Self:
        return replace(self, p_holm=p_holm)


@dataclass(frozen=True)
class Preference(Contrast):
    """`share` is the test arm's, of the cases with a majority for one of the two."""

    for_test: int
    for_reference: int
    ties: int
    share: Share | None


@dataclass(frozen=True)
class PairedShares(Contrast):
    """Counts of cases that pass for both arms, one or neither. `split` had a tie in either arm."""

    outcome: str
    both: int
    only_test: int
    only_reference: int
    neither: int
    split: int
    difference: Interval
    margin: float | None
    non_inferior: bool | None


@dataclass(frozen=True)
class PairedMeans(Contrast):
    """The mean difference, with Wilcoxon's p. `ratio` is None unless every value is positive."""

    measure: str
    difference: Interval
    ratio: Interval | None


C = TypeVar("C", bound=Contrast)


def corrected(family: Iterable[C]) -> tuple[C, ...]:
    tests = list(family)
    adjusted = holm([test.p for test in tests])
    return tuple(test.adjusted(p) for test, p in zip(tests, adjusted, strict=True))


def resolved(comparison: Comparison, arms: Iterable[str]) -> Comparison:
    """With the arms' names in lower case, and those left empty filled in."""
    test, reference = cells.key(comparison.test), cells.key(comparison.reference)
    if test and test == reference:
        raise RatingsError(f"the test and the reference are both {test!r}")
    if comparison.margin is not None and not 0 < comparison.margin < 1:
        raise RatingsError(f"the margin is {comparison.margin}; give a share, such as 0.1")
    others = iter(sorted(set(arms) - {test, reference}))
    return Comparison(test or next(others, ""), reference or next(others, ""), comparison.margin)


def pairs(arms: Iterable[str], comparison: Comparison) -> list[tuple[str, str]]:
    """Each two arms, with the protocol's comparison first."""
    planned = {comparison.test: 0, comparison.reference: 1}
    return list(combinations(sorted(arms, key=lambda arm: (planned.get(arm, 2), arm)), 2))


def preferences(grid: Grid, comparison: Comparison) -> tuple[Preference, ...]:
    """A majority is more than half of a case's reads that showed both arms."""
    found = []
    for pair in pairs(grid.answers, comparison):
        answers = [grid.categories("preferred", arm) for arm in pair]
        unpaired = (answers[0] == UNANSWERED) | (answers[1] == UNANSWERED)
        wins = []
        for categories in answers:
            categories[unpaired] = UNANSWERED
            no, yes = grid.splits("preferred", categories).T
            wins.append(int((yes > no).sum()))
        if cases := int((yes + no > 0).sum()):
            first, second = wins
            p, decided = sign_test(first, second), first + second
            counts = first, second, cases - decided
            found.append(Preference(*pair, cases, p, p, *counts, share(first, decided)))
    return corrected(found)


def paired_shares(
    outcome: str, scores: Scores, comparison: Comparison, margin: float | None
) -> tuple[PairedShares, ...]:
    """A case passes for an arm if it scores over a half. The margin is for the planned pair."""
    found = []
    for pair in pairs(scores, comparison):
        test, reference = aligned(scores[pair[0]], scores[pair[1]])
        if not (cases := len(test)):
            continue
        first, second = test > 0.5, reference > 0.5
        table = first & second, first & ~second, ~first & second, ~first & ~second
        both, only_test, only_reference, neither = (int(cell.sum()) for cell in table)
        split = int(((test == 0.5) | (reference == 0.5)).sum())
        p, difference = (
            sign_test(only_test, only_reference),
            tango(only_test, only_reference, cases),
        )
        limit = margin if pair == (comparison.test, comparison.reference) else None
        shown = None if limit is None or difference.low is None else difference.low > -limit
        counts = both, only_test, only_reference, neither, split
        found.append(PairedShares(*pair, cases, p, p, outcome, *counts, difference, limit, shown))
    return corrected(found)


def paired_means(measure: str, scores: Scores, comparison: Comparison) -> Sequence[PairedMeans]:
    """Not yet `corrected`, since a family may span several measures."""
    found = []
    for pair in pairs(scores, comparison):
        test, reference = aligned(scores[pair[0]], scores[pair[1]])
        if len(test):
            p, difference = wilcoxon(test - reference), mean_interval(test - reference)
            ratio = ratio_interval(test, reference)
            found.append(PairedMeans(*pair, len(test), p, p, measure, difference, ratio))
    return found
