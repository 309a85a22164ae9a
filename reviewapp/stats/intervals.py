"""Estimates with 95% confidence intervals.

Only scipy.special is used: scipy.stats alone would take most of a page's second to import.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import atanh, fsum, sqrt, tanh

import numpy as np
from scipy.special import ndtri, stdtrit

from reviewapp.stats.arrays import Floats, means, ranks

QUANTILE = 0.975
Z = float(ndtri(QUANTILE))


@dataclass(frozen=True)
class Interval:
    """`low` and `high` are None where the cases are too few or do not vary."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Share:
    """`count` of `cases`; `low` and `high` bound that share."""

    count: float
    cases: int
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """The quartiles interpolate linearly, as R and NumPy do by default."""

    cases: int
    mean: float
    sd: float | None
    minimum: float
    lower_quartile: float
    median: float
    upper_quartile: float
    maximum: float


def summary(values: Iterable[float]) -> Summary | None:
    data = np.fromiter(values, float)
    if not len(data):
        return None
    sd = float(data.std(ddof=1)) if len(data) > 1 else None
    quartiles = np.percentile(data, [0, 25, 50, 75, 100]).tolist()
    return Summary(len(data), float(data.mean()), sd, *quartiles)


def wilson(count: float, total: int) -> tuple[float, float]:
    """Wilson's score interval of count / total, without continuity correction.

    SciPy's takes whole counts only, and a tied case counts as a half.
    """
    centre = (count + Z * Z / 2) / (total + Z * Z)
    half = Z * sqrt(count * (total - count) / total + Z * Z / 4) / (total + Z * Z)
    return 0.0 if count == 0 else centre - half, 1.0 if count == total else centre + half


def share(count: float, cases: int) -> Share | None:
    return Share(count, cases, *wilson(count, cases)) if cases else None


def share_by_case(answers: Iterable[tuple[str, bool]]) -> Share | None:
    """Each case scores the share of its answers that are yes, so that it counts only once."""
    scores = means(answers)
    return share(fsum(scores.values()), len(scores))


def student(value: float, standard_error: float, freedom: int) -> Interval:
    if freedom < 1 or standard_error < 1e-12:
        return Interval(value)
    half = float(stdtrit(freedom, QUANTILE)) * standard_error
    return Interval(value, value - half, value + half)


def mean_interval(values: Floats) -> Interval:
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0
    return student(float(values.mean()), spread / sqrt(len(values)), len(values) - 1)


def ratio_interval(first: Floats, second: Floats) -> Interval | None:
    """The geometric mean of the paired ratios, if every value is positive."""
    if min(first.min(), second.min()) <= 0:
        return None
    log = mean_interval(np.log(first / second))
    return Interval(*(float(np.exp(x)) for x in (log.value, log.low, log.high) if x is not None))


def tango(only_first: int, only_second: int, cases: int) -> Interval:
    """Tango's score interval for the difference between two paired shares."""

    def rejects(delta: float) -> bool:
        linear = (2 * cases - only_first + only_second) * delta - only_first - only_second
        root = sqrt(max(linear**2 + 8 * cases * only_second * delta * (1 - delta), 0))
        # The likeliest share of cases with only the second, were the difference delta.
        second = (root - linear) / (4 * cases)
        variance = cases * (2 * second + delta * (1 - delta))
        return (only_first - only_second - cases * delta) ** 2 > Z * Z * variance

    def limit(inside: float, outside: float) -> float:
        while abs(inside - outside) > 1e-12:
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if rejects(middle) else (middle, outside)
        return inside

    value = (only_first - only_second) / cases
    return Interval(value, limit(value, -1), limit(value, 1))


def spearman(first: Floats, second: Floats) -> Interval | None:
    """Rank correlation, with Fisher's z and the variance (1 + ρ²/2) / (n − 3).

    None where there are under three cases, or either side does not vary.
    """
    x, y = ranks(first), ranks(second)
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return None
    rho = float(np.corrcoef(x, y)[0, 1])
    if len(x) < 4 or abs(rho) > 1 - 1e-12:
        return Interval(rho)
    half = Z * sqrt((1 + rho * rho / 2) / (len(x) - 3))
    return Interval(rho, tanh(atanh(rho) - half), tanh(atanh(rho) + half))
