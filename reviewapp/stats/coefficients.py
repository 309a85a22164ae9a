"""Coefficients of agreement for any number of readers, with missing reads.

These are Gwet's forms; docs/statistics.md has the formulas. A case with one answer counts
towards chance agreement only. With no missing read, kappa is Fleiss' own.
"""

from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple

from reviewapp.stats.outcomes import Tally


class Estimate(NamedTuple):
    """A coefficient, from `cases` cases. One case gives no standard error."""

    value: float
    standard_error: float | None
    cases: int


def paired(tally: Tally) -> Tally:
    """The cases with two or more answers. Every coefficient needs at least one."""
    return {split: cases for split, cases in tally.items() if sum(split) > 1}


def category_shares(tally: Tally) -> list[float]:
    """Each category's share of a case's answers, averaged over the cases."""
    terms = [[cases * count / sum(split) for count in split] for split, cases in tally.items()]
    return [fsum(column) / sum(tally.values()) for column in zip(*terms, strict=True)]


def percent_agreement(tally: Tally) -> Estimate:
    """The share of pairs of readers who agree on a case, from 0 to 1, averaged over the cases."""
    return _mean([(_agreeing(split), cases) for split, cases in paired(tally).items()])


def fleiss_kappa(tally: Tally) -> Estimate | None:
    """None where all answers are the same, which makes kappa 0 / 0."""
    shares = category_shares(tally)
    return None if max(shares) == 1 else _beyond_chance(tally, shares)


def gwet_ac1(tally: Tally) -> Estimate:
    """Chance agreement depends on the categories of the scale, also those that nobody used."""
    shares = category_shares(tally)
    return _beyond_chance(tally, [(1 - share) / (len(shares) - 1) for share in shares])


def _beyond_chance(tally: Tally, chance_by_category: Sequence[float]) -> Estimate:
    def chance_of(split: Sequence[float]) -> float:
        return fsum(n * p for n, p in zip(split, chance_by_category, strict=True)) / sum(split)

    observed = percent_agreement(tally)
    chance = chance_of(category_shares(tally))
    value = (observed.value - chance) / (1 - chance)
    scale = sum(tally.values()) / observed.cases

    def linearised(split: tuple[int, ...]) -> float:
        own = scale * (_agreeing(split) - chance) if sum(split) > 1 else 0
        return (own - 2 * (1 - value) * (chance_of(split) - chance)) / (1 - chance)

    terms = [(linearised(split), cases) for split, cases in tally.items()]
    return _mean(terms)._replace(value=value)


def _agreeing(split: tuple[int, ...]) -> float:
    answers = sum(split)
    return sum(count * (count - 1) for count in split) / (answers * (answers - 1))


def _mean(terms: Sequence[tuple[float, int]]) -> Estimate:
    total = sum(cases for _, cases in terms)
    mean = fsum(term * cases for term, cases in terms) / total
    squares = fsum((term - mean) ** 2 * cases for term, cases in terms)
    return Estimate(mean, sqrt(squares / (total * (total - 1))) if total > 1 else None, total)
