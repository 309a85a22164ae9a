"""Coefficients of agreement, with missing reads. docs/statistics.md has the formulas.

Each takes a batch of studies at once, and gives NaN where it is 0 / 0.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from reviewapp.stats.arrays import Bools, Floats
from reviewapp.stats.intervals import QUANTILE

Numbers = NDArray[Any]  # real, or complex while a slope is taken

# The cases of each kind that an interval adds. Both 1 and 2 cover less where an answer is rare.
ADDED = 1.5


class Tally(NamedTuple):
    """`cases[..., i]` cases have `splits[i, k]` answers in category k. No split is empty."""

    splits: Floats
    cases: Floats

    @property
    def categories(self) -> int:
        return int(self.splits.shape[1])

    @property
    def paired(self) -> Bools:
        return np.asarray(self.splits.sum(1) > 1)

    @property
    def shares(self) -> Floats:
        """Each category's share of a case's answers, averaged over the cases."""
        within = self.splits / self.splits.sum(1, keepdims=True)
        return np.asarray(self.cases @ within / self.cases.sum(-1, keepdims=True))


class Estimate(NamedTuple):
    value: Floats
    standard_error: Floats


Coefficient = Callable[[Tally], Estimate]


def crossed(tables: Floats) -> Tally:
    """Two readers' square tables. Cohen's kappa needs this form, which keeps who is who."""
    return Tally(_two_camps(tables.shape[-1], 2), tables.reshape(*tables.shape[:-2], -1))


def interval(coefficient: Coefficient, tally: Tally) -> tuple[Floats, Floats]:
    """Student's interval, after adding 1½ unanimous cases and 1½ evenly split ones.

    A sample often lacks the rare kind of case that would move the coefficient most, and its own
    standard error is then far too small. The added cases are spread over all the categories.
    """
    q = tally.categories
    weights = ADDED * np.where(np.eye(q), 1 / q, 1 / (q * (q - 1))).ravel()
    added = np.broadcast_to(weights, (*tally.cases.shape[:-1], q * q))
    splits = np.vstack([tally.splits, _two_camps(q, int(tally.splits.sum(1).max()))])
    centre, error = coefficient(Tally(splits, np.concatenate([tally.cases, added], axis=-1)))
    half = stdtrit(tally.cases @ tally.paired - 1, QUANTILE) * error
    return centre - half, centre + half


def percent_agreement(tally: Tally) -> Estimate:
    """The share of pairs of readers who agree on a case, from 0 to 1, averaged over the cases."""
    return _mean(_agreeing(tally, np.eye(tally.categories)), tally.cases * tally.paired)


def fleiss_kappa(tally: Tally) -> Estimate:
    """In Gwet's form: a case with one answer counts towards chance agreement only."""
    return _beyond_chance(tally, np.eye(tally.categories), tally.shares)


def gwet_ac(tally: Tally, power: int = 0) -> Estimate:
    """AC1, or AC2 with weights. Chance depends on the whole scale, also its unused categories."""
    q, credit = tally.categories, _credit(tally.categories, power)
    return _beyond_chance(tally, credit, credit.sum() / (q * (q - 1)) * (1 - tally.shares))


def krippendorff_alpha(tally: Tally, ordinal: bool = False) -> Estimate:
    """Cases with one answer are left out. The ordinal distance is Krippendorff's, by mean ranks."""
    splits, same = tally.splits, np.eye(tally.categories)
    pairs = splits[:, :, None] * (splits[:, None, :] - same)

    def alpha(coincidences: Numbers) -> Numbers:
        totals = coincidences.sum(-1)
        rank = totals.cumsum(-1) - totals / 2
        distance = (rank[..., :, None] - rank[..., None, :]) ** 2 if ordinal else 1 - same
        return _corrected(coincidences, distance, totals.sum(-1) - 1)

    partners = (splits.sum(1) - 1).clip(1)[:, None, None]
    return _linearised(alpha, pairs / partners, tally.cases * tally.paired)


def cohen_kappa(tally: Tally, power: int = 0) -> Estimate:
    """For a tally from `crossed`. Power 1 gives linear weights, and 2 quadratic."""
    q = tally.categories
    cells = np.eye(q * q)[np.arange(len(tally.splits)) % (q * q)].reshape(-1, q, q)

    def kappa(table: Numbers) -> Numbers:
        return _corrected(table, 1 - _credit(q, power), table.sum((-1, -2)))

    return _linearised(kappa, cells, tally.cases)


def _two_camps(categories: int, readers: int) -> Floats:
    """For each ordered pair of categories, the split in which half the readers chose each."""
    one = np.eye(categories)
    camps = (readers - readers // 2) * one[:, None] + readers // 2 * one[None, :]
    return camps.reshape(-1, categories)


def _credit(categories: int, power: int) -> Floats:
    """How far two answers count as agreeing. Power 0 gives credit for the same answer only."""
    steps = np.linspace(0, 1, categories)
    return 1 - np.abs(steps[:, None] - steps) ** power if power else np.eye(categories)


def _agreeing(tally: Tally, credit: Floats) -> Floats:
    answers = tally.splits.sum(1)
    agreeing = (tally.splits * (tally.splits @ credit - 1)).sum(1)
    return np.asarray(agreeing / (answers * (answers - 1)).clip(1))


@np.errstate(all="ignore")
def _beyond_chance(tally: Tally, credit: Floats, chance_by_category: Floats) -> Estimate:
    agreeing, paired = _agreeing(tally, credit), tally.cases * tally.paired
    chance = (tally.shares * chance_by_category).sum(-1, keepdims=True)
    value = (_mean(agreeing, paired).value[..., None] - chance) / (1 - chance)
    scale = tally.cases.sum(-1, keepdims=True) / paired.sum(-1, keepdims=True)
    own_chance = chance_by_category @ tally.splits.T / tally.splits.sum(1)
    terms = scale * tally.paired * (agreeing - chance) - 2 * (1 - value) * (own_chance - chance)
    return Estimate(value[..., 0], _mean(terms / (1 - chance), tally.cases).standard_error)


def _corrected(table: Numbers, distance: Numbers, total: Numbers) -> Numbers:
    """One less the observed disagreement over that which the table's margins lead one to expect."""
    expected = table.sum(-1)[..., :, None] * table.sum(-2)[..., None, :]
    observed = total * (table * distance).sum((-1, -2))
    return np.asarray(1 - observed / (expected * distance).sum((-1, -2)))


@np.errstate(all="ignore")
def _linearised(function: Callable[[Numbers], Numbers], parts: Floats, cases: Floats) -> Estimate:
    """A function of the sum of the cases' square `parts`, with the delta method's error."""
    total, size, step = np.tensordot(cases, parts, 1), parts[0].size, 1e-20
    # An imaginary step gives the slope to full precision.
    nudges = 1j * step * np.eye(size).reshape(size, *parts.shape[1:])
    slope = function(total[..., None, :, :] + nudges).imag / step
    terms = cases.sum(-1, keepdims=True) * (slope @ parts.reshape(-1, size).T)
    return Estimate(function(total), _mean(terms, cases).standard_error)


@np.errstate(all="ignore")
def _mean(terms: Floats, cases: Floats) -> Estimate:
    total = cases.sum(-1)
    mean = np.asarray((terms * cases).sum(-1) / total)
    squares = ((terms - mean[..., None]) ** 2 * cases).sum(-1)
    return Estimate(mean, np.sqrt(squares / (total * (total - 1))))
