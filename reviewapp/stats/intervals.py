"""95% confidence intervals."""

from math import sqrt

from scipy.special import ndtri, stdtrit  # scipy.stats takes several times as long to import

_QUANTILE = 0.975


def wilson(count: float, total: int) -> tuple[float, float]:
    """Wilson's score interval of count / total, without continuity correction.

    SciPy's takes whole counts only, and a tied case counts as a half.
    """
    z = float(ndtri(_QUANTILE))
    centre = (count + z * z / 2) / (total + z * z)
    half = z * sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return 0.0 if count == 0 else centre - half, 1.0 if count == total else centre + half


def student(value: float, standard_error: float, cases: int) -> tuple[float, float]:
    half = float(stdtrit(cases - 1, _QUANTILE)) * standard_error
    return value - half, value + half
