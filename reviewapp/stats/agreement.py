"""Agreement between and within readers: each coefficient with its interval, or why it has none."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import isnan
from typing import Any

import numpy as np

from reviewapp.stats import coefficients
from reviewapp.stats.arrays import Bools, Floats, Ints
from reviewapp.stats.coefficients import Coefficient, Tally, crossed
from reviewapp.stats.grid import Grid, counted
from reviewapp.stats.intervals import wilson
from reviewapp.stats.outcomes import BY_NAME, MAIN_OUTCOMES

STATISTICS: dict[str, Coefficient] = {
    "percent_agreement": coefficients.percent_agreement,
    "fleiss_kappa": coefficients.fleiss_kappa,
    "gwet_ac1": coefficients.gwet_ac,
    "gwet_ac2": partial(coefficients.gwet_ac, power=2),
    "krippendorff_alpha": coefficients.krippendorff_alpha,
    "krippendorff_alpha_ordinal": partial(coefficients.krippendorff_alpha, ordinal=True),
    "cohen_kappa": coefficients.cohen_kappa,
    "cohen_kappa_linear": partial(coefficients.cohen_kappa, power=1),
    "cohen_kappa_quadratic": partial(coefficients.cohen_kappa, power=2),
}
HEADLINE = ("percent_agreement", "fleiss_kappa", "gwet_ac1")
FURTHER = ("gwet_ac2", "krippendorff_alpha", "krippendorff_alpha_ordinal")
COHEN = ("cohen_kappa", "cohen_kappa_linear", "cohen_kappa_quadratic")
PAIRWISE = ("percent_agreement", "gwet_ac1", *COHEN)
# With two categories, these equal their unweighted forms.
WEIGHTED = ("gwet_ac2", "krippendorff_alpha_ordinal", *COHEN[1:])

# With evenly split answers, 80% agreement is a kappa of 0.6 or more. Less is due to the split.
_MOST, _LOW_KAPPA = 0.8, 0.6
_ROUNDING = 1e-9
# Within these, benchmarks/coverage_simulation.py finds that the intervals hold.
FEWEST_CASES, MOST_ALIKE = 19, 0.9

NO_PAIRS = "Undefined: no case has two answers."
ALL_ALIKE = "Undefined: all answers are the same, which makes it 0/0."
ONE_CASE = "No interval: only one case has two answers."
PERFECT = "No interval: the answers agree on every case, so there is no variation to build one on."
NO_SPREAD = "No interval: the standard error is zero, as when one reader never varies."
BY_WILSON = "The standard error is zero, so this is Wilson’s interval on the cases."
OWN_INTERVALS = "The intervals use SegJury’s own, unpublished adjustment; see Methods."
NEARLY_ALIKE = (
    "Kappa is low only because nearly all answers are alike; see percent agreement and AC1."
)
FEW_CASES = f"The interval’s coverage has not been checked for fewer than {FEWEST_CASES} cases."
RARE_ANSWER = (
    f"Over {MOST_ALIKE:.0%} of answers are alike. In simulations of small studies with 96% alike, "
    "intervals for kappa and alpha held the true value as seldom as 90% of the time."
)
SAT_TOGETHER = (
    "Readers sat together, so their answers are not independent and agreement may be overstated."
)


@dataclass(frozen=True)
class Agreement:
    """`cases` have two or more answers. `reason` says why a value or its interval is None."""

    outcome: str
    source: str
    statistic: str
    cases: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    note: str | None = None
    caution: str | None = None


@dataclass(frozen=True)
class PairAgreement(Agreement):
    """Between two readers, or between two rounds of one reader."""

    readers: tuple[str, ...] = ()
    rounds: tuple[int, ...] = ()


def between_readers(grid: Grid) -> Iterator[Agreement]:
    for outcome, source, categories in grid.columns(list(BY_NAME)):
        tally = _tallied(grid.splits(outcome, categories))
        for _, fields in _estimates((*HEADLINE, *FURTHER), tally):
            yield Agreement(outcome, source, **fields)


def _tallied(splits: Floats) -> Tally:
    """A batch of one study, with each distinct split once, however many cases have it."""
    splits = splits[splits.any(1)]
    codes = np.ravel_multi_index(tuple(splits.T.astype(np.intp)), splits.max(0).astype(int) + 1)
    _, first, cases = np.unique(codes, return_index=True, return_counts=True)
    return Tally(splits[first], cases[None].astype(float))


def pairwise(grid: Grid) -> Iterator[PairAgreement]:
    """For each two readers who share a case. The grid has one read per reader and case."""
    readers = enumerate(grid.ratings.readers)
    sides = {name: np.flatnonzero(grid.reader == index) for index, name in readers}
    pairs = [({"readers": pair}, sides[pair[0]], sides[pair[1]]) for pair in combinations(sides, 2)]
    return _paired(grid, pairs)


def within_readers(grid: Grid) -> Iterator[PairAgreement]:
    """For each reader and each two of their rounds."""
    pairs = []
    for index, reader in enumerate(grid.ratings.readers):
        own = grid.reader == index
        for rounds in combinations(np.unique(grid.round[own]).tolist(), 2):
            first, second = (np.flatnonzero(own & (grid.round == round)) for round in rounds)
            pairs.append(({"readers": (reader,), "rounds": rounds}, first, second))
    return _paired(grid, pairs)


def _paired(
    grid: Grid, pairs: Iterable[tuple[dict[str, Any], Ints, Ints]]
) -> Iterator[PairAgreement]:
    """Each pair is what names it, and the reads of its two sides."""
    matched = []
    for names, first, second in pairs:
        _, here, there = np.intersect1d(grid.case[first], grid.case[second], True, True)
        if len(here):
            matched.append((names, first[here], second[there]))
    for outcome, source, answers in grid.columns(MAIN_OUTCOMES):
        q = BY_NAME[outcome].categories
        tables = [counted(answers[first], q, answers[second], q) for _, first, second in matched]
        if filled := [index for index, table in enumerate(tables) if table.any()]:
            for study, fields in _estimates(PAIRWISE, crossed(np.array(tables)[filled])):
                yield PairAgreement(outcome, source, **fields, **matched[filled[study]][0])


def bounded(statistic: str, tally: Tally) -> tuple[Floats, Floats, Floats]:
    """The value and its limits, which hold the value and stay on its scale."""
    value = STATISTICS[statistic](tally).value
    low, high = coefficients.interval(STATISTICS[statistic], tally)
    floor = 0 if statistic == "percent_agreement" else -1
    # Many cases with a single answer can take kappa itself below -1.
    return value, np.minimum(low.clip(floor), value), np.maximum(high.clip(max=1), value)


def degenerate(statistic: str, tally: Tally) -> Bools:
    """Where the data show no variation, all of an interval's width would be the added cases'."""
    value, error = STATISTICS[statistic](tally)
    return np.asarray((value > 1 - _ROUNDING) | (error < _ROUNDING))


def caution(statistic: str, cases: int, commonest: float) -> str | None:
    """Why an interval may cover less than 92% of the time, given the commonest answer's share."""
    if cases < FEWEST_CASES:
        return FEW_CASES
    sensitive = "kappa" in statistic or "alpha" in statistic
    return RARE_ANSWER if sensitive and commonest > MOST_ALIKE + _ROUNDING else None


def _estimates(statistics: Iterable[str], tally: Tally) -> Iterator[tuple[int, dict[str, Any]]]:
    """The fields of an Agreement, for each statistic and each study in the batch."""
    paired, commonest = tally.cases @ tally.paired, tally.shares.max(-1)
    lopsided = np.minimum(commonest, coefficients.percent_agreement(tally).value) >= _MOST
    for statistic in statistics:
        if tally.categories == 2 and statistic in WEIGHTED:
            continue
        flat = degenerate(statistic, tally)
        for study, (value, low, high) in enumerate(np.transpose(bounded(statistic, tally))):
            cases = int(paired[study])
            fields: dict[str, Any] = {"statistic": statistic, "cases": cases}
            if isnan(value):
                fields["reason"] = ALL_ALIKE if cases else NO_PAIRS
            elif cases == 1:
                fields |= {"value": float(value), "reason": ONE_CASE}
            elif flat[study]:
                fields |= {"value": float(value), **_without_spread(statistic, value, cases)}
            else:
                fields |= {"value": float(value), "low": float(low), "high": float(high)}
                fields["caution"] = caution(statistic, cases, commonest[study])
            if "kappa" in statistic and value < _LOW_KAPPA and lopsided[study]:
                fields["note"] = NEARLY_ALIKE
            yield study, fields


def _without_spread(statistic: str, value: float, cases: int) -> dict[str, Any]:
    """A published interval where there is one, and otherwise why there is none."""
    if statistic == "percent_agreement" and value in (0, 1):
        low, high = wilson(float(value) * cases, cases)
        return {"low": low, "high": high, "note": BY_WILSON}
    return {"reason": PERFECT if value > 1 - _ROUNDING else NO_SPREAD}
