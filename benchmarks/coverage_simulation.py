"""How often the 95% intervals hold the truth, in seeded simulated studies with three readers.

    python benchmarks/coverage_simulation.py

Each figure is the lowest coverage over that column's regimes. The run fails if a figure is below
92% where the report gives no caution. It gives none for 50 cases at a prevalence of 0.5 or 0.9.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy import stats

from reviewapp.stats import agreement, coefficients, icc, intervals, times
from reviewapp.stats.coefficients import Tally, crossed

TARGET, READERS = 0.92, 3
STUDIES, TIMED_STUDIES = 10_000, 4_000
DESIGNS = list(product([50, 19], [0.5, 0.9, 0.96]))
UNADJUSTED = "(kappa without the added cases)"
KAPPAS = [0.02, 0.2, 0.4, 0.6, 0.8, 0.9]

Found = Iterator[tuple[str, float]]
random = np.random.default_rng(1)


def scales(prevalence: float) -> list[np.ndarray]:
    """A yes-or-no outcome, and three grades of which the last is "major"."""
    return [
        np.array([*yes, 1 - prevalence])
        for yes in ([prevalence], np.array([0.6, 0.4]) * prevalence)
    ]


def populations(shares: np.ndarray, kappa: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The splits, and their chances: cases of every difficulty, then readers who err at random."""
    every = product(range(READERS + 1), repeat=len(shares))
    splits = np.array([split for split in every if sum(split) == READERS])
    yield splits, stats.dirichlet_multinomial.pmf(splits, shares * (1 - kappa) / kappa, READERS)
    answers = kappa**0.5 * np.eye(len(shares)) + (1 - kappa**0.5) * shares
    yield splits, shares @ [stats.multinomial.pmf(splits, READERS, row) for row in answers]


def with_missing(splits: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In three cases of ten, one read is lost."""
    rows, lost = np.nonzero(splits)
    fewer = splits[rows] - np.eye(splits.shape[1])[lost]
    chance_of_loss = 0.3 * chances[rows] * splits[rows, lost] / READERS
    return np.vstack([splits, fewer]), np.concatenate([0.7 * chances, chance_of_loss])


def agreement_coverage(
    statistics: tuple[str, ...], tally: Callable[[np.ndarray], Tally], chances: np.ndarray, n: int
) -> Found:
    drawn = random.multinomial(n, chances / chances.sum(), STUDIES)
    distinct, weights = np.unique(drawn, axis=0, return_counts=True)
    for statistic in statistics:
        truth = agreement.STATISTICS[statistic](tally(chances * 1e9)).value
        value, low, high = agreement.bounded(statistic, tally(distinct.astype(float)))
        given = weights * np.isfinite(value)  # where all answers are alike, there is no kappa
        shown = given * ~agreement.degenerate(statistic, tally(distinct.astype(float)))
        yield statistic, np.average((low <= truth) & (truth <= high), weights=shown)
        if statistic == "fleiss_kappa":
            error = coefficients.fleiss_kappa(tally(distinct.astype(float))).standard_error
            held = np.abs(value - truth) <= stats.t.ppf(0.975, n - 1) * error
            given = given * (error > 1e-9)
            yield UNADJUSTED, np.average(held, weights=given)


def coefficients_coverage(n: int, prevalence: float) -> Found:
    for shares, kappa in product(scales(prevalence), KAPPAS):
        for population in populations(shares, kappa):
            for splits, chances in (population, with_missing(*population)):
                statistics = (*agreement.HEADLINE, *agreement.FURTHER)
                yield from agreement_coverage(statistics, partial(Tally, splits * 1.0), chances, n)
        table = kappa * np.diag(shares) + (1 - kappa) * np.outer(shares, shares)
        splits = crossed(table).splits
        yield from agreement_coverage(agreement.PAIRWISE, partial(Tally, splits), table.ravel(), n)


def holds(interval: intervals.Interval, truth: float) -> bool:
    return interval.low is not None and interval.low <= truth <= interval.high


def shares_coverage(n: int, prevalence: float) -> Found:
    counts = random.binomial(n, prevalence, STUDIES)
    limits = np.array([intervals.wilson(count, n) for count in range(n + 1)])[counts]
    yield "wilson", np.mean((limits[:, 0] <= prevalence) & (prevalence <= limits[:, 1]))
    for gap, overlap in product([0, 0.05, 0.1], [0, 0.5, 0.9]):
        only_second = (1 - overlap) * (1 - prevalence) * (prevalence - gap)
        chances = [only_second + gap, only_second, 1 - 2 * only_second - gap]
        tables, weights = np.unique(
            random.multinomial(n, chances, STUDIES), axis=0, return_counts=True
        )
        held = [
            holds(intervals.tango(first, second, n), gap) for first, second, _ in tables.tolist()
        ]
        yield "tango", np.average(held, weights=weights)


def timed_study(n: int, zeros: float) -> Found:
    """Log-normal times with a median of 17 minutes. `zeros` of the cases need no edit."""
    case, own, ratio = 0.4, 0.25, 0.9
    edited = random.random(n) >= zeros
    pace = 17 * np.exp(random.normal(0, case, n)) * edited
    test, reference, *others = pace * np.exp(random.normal(0, own, (2 + READERS, n)))
    test *= ratio
    gap = (ratio - 1) * 17 * np.exp((case**2 + own**2) / 2) * (1 - zeros)
    yield "mean_difference", holds(intervals.mean_interval(test - reference), gap)
    order, _ = times.regression(np.resize([1.0, -1.0], n), test - reference)
    yield "order_effect", holds(order, 0)
    if zeros:
        return
    yield "ratio", holds(intervals.ratio_interval(test, reference), ratio)
    truth = case**2 / (case**2 + own**2)
    yield "spearman", holds(intervals.spearman(test, reference), 6 / np.pi * np.arcsin(truth / 2))
    table = np.log1p(np.transpose(others))
    yield "icc_two_way", holds(icc.two_way(table), truth)
    table[::3, 0] = np.nan
    yield "icc_one_way", holds(icc.one_way(table), truth)


def times_coverage(n: int) -> Found:
    for zeros in (0, 7 / 19):
        held = defaultdict(list)
        for _ in range(TIMED_STUDIES):
            for name, inside in timed_study(n, zeros):
                held[name].append(inside)
        yield from ((name, np.mean(inside)) for name, inside in held.items())


def main() -> None:
    lowest: dict[str, dict[tuple[int, float], float]] = defaultdict(dict)
    timed = {n: list(times_coverage(n)) for n in (50, 19)}
    for design in DESIGNS:
        found = *shares_coverage(*design), *coefficients_coverage(*design), *timed[design[0]]
        for name, coverage in found:
            lowest[name][design] = min(coverage, lowest[name].get(design, 1))
    print(f"{'Cases, prevalence':40}", *(f"{n}, {p:<4}" for n, p in DESIGNS), sep="  ")
    short = []
    for name, figures in lowest.items():
        print(f"{name:40}", *(f"{figure:<8.1%}" for figure in figures.values()), sep="  ")
        for design, figure in figures.items():
            if figure < TARGET and name != UNADJUSTED and not agreement.caution(name, *design):
                short.append((name, *design))
    if short:
        sys.exit(f"Below {TARGET:.0%}: {short}")


if __name__ == "__main__":
    main()
