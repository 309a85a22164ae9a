"""The intraclass correlation of single measurements, after Shrout and Fleiss."""

import numpy as np
from scipy.special import fdtri

from reviewapp.stats.arrays import Floats
from reviewapp.stats.intervals import QUANTILE, Interval

_NOTHING = 1e-12


def one_way(table: Floats) -> Interval | None:
    """ICC(1,1) of a table of cases by people, with NaN for what is missing.

    It needs two cases, each measured twice or more. None where nothing varies.
    """
    counts = np.isfinite(table).sum(1)
    cases, total, case_means = len(table), counts.sum(), np.nanmean(table, 1)
    between = (counts * (case_means - np.nanmean(table)) ** 2).sum() / (cases - 1)
    within = np.nansum((table - case_means[:, None]) ** 2) / (total - cases)
    if within < _NOTHING:
        return Interval(1.0) if between > _NOTHING else None
    size = (total - (counts**2).sum() / total) / (cases - 1)  # the people per case, if that is even
    limits = fdtri(cases - 1, total - cases, [QUANTILE, 1 - QUANTILE])
    ratios = between / within / np.array([1, *limits])
    return Interval(*((ratios - 1) / (ratios + size - 1)).tolist())


def two_way(table: Floats) -> Interval | None:
    """ICC(2,1), for absolute agreement, of a complete table. None where the cases do not vary."""
    n, k = table.shape
    by_case, by_person = table.mean(1, keepdims=True), table.mean(0)
    cases, people = k * by_case.var(ddof=1), n * by_person.var(ddof=1)
    error = ((table - by_case - by_person + table.mean()) ** 2).sum() / ((n - 1) * (k - 1))
    if cases < _NOTHING:
        return None
    if people + error < _NOTHING:
        return Interval(1.0)

    def icc(f: float) -> float:
        rest = k * people + (k * n - k - n) * error
        return float(n * (cases - f * error) / (f * rest + n * cases))

    value = icc(1)
    a, b = k * value * people, (n * (1 + (k - 1) * value) - k * value) * error
    freedom = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))  # Satterthwaite's
    if freedom < 1:
        return Interval(value)
    return Interval(value, *map(icc, fdtri(n - 1, freedom, [QUANTILE, 1 - QUANTILE])))
