"""Agreement between readers: each coefficient with its interval, or why it has none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reviewapp.stats import coefficients
from reviewapp.stats.coefficients import Estimate
from reviewapp.stats.intervals import student
from reviewapp.stats.outcomes import Tally

# Each statistic, and the lowest value that its interval may reach.
STATISTICS: dict[str, tuple[Callable[[Tally], Estimate | None], float]] = {
    "percent_agreement": (coefficients.percent_agreement, 0.0),
    "fleiss_kappa": (coefficients.fleiss_kappa, -1.0),
    "gwet_ac1": (coefficients.gwet_ac1, -1.0),
}

# With evenly split answers, 80% agreement is a kappa of 0.6 or more. Less is due to the split.
_MOST, _LOW_KAPPA = 0.8, 0.6

NO_PAIRS = "Undefined: no case has answers from two readers."
ALL_ALIKE = "Kappa is undefined: all answers are the same."
ONE_CASE = "No interval: only one case has answers from two readers."
PERFECT = "No interval: the readers agree on every case, so its width cannot be estimated."
NO_SPREAD = "No interval: the cases do not vary, so its width cannot be estimated."
NEARLY_ALIKE = (
    "Kappa is low only because nearly all answers are alike; see percent agreement and AC1."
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


def agreement(outcome: str, source: str, tally: Tally) -> Iterator[Agreement]:
    cases = sum(coefficients.paired(tally).values())
    for statistic, (coefficient, floor) in STATISTICS.items():
        estimate = coefficient(tally) if cases else None
        if estimate is None:
            why = ALL_ALIKE if cases else NO_PAIRS
            yield Agreement(outcome, source, statistic, cases, reason=why)
            continue
        value = estimate.value
        low, high, reason = _interval(estimate, tally, floor)
        note = _kappa_note(value, tally) if statistic == "fleiss_kappa" else None
        yield Agreement(outcome, source, statistic, cases, value, low, high, reason, note)


def _interval(
    estimate: Estimate, tally: Tally, floor: float
) -> tuple[float, float, None] | tuple[None, None, str]:
    observed = coefficients.percent_agreement(tally)
    if estimate.standard_error is None or observed.cases == 1:
        return None, None, ONE_CASE
    if observed.value == 1:
        return None, None, PERFECT
    if estimate.standard_error < 1e-12:
        return None, None, NO_SPREAD
    low, high = student(estimate.value, estimate.standard_error, estimate.cases)
    # Many cases with a single answer can take kappa itself below -1.
    return max(low, floor) if estimate.value >= floor else low, min(high, 1.0), None


def _kappa_note(kappa: float, tally: Tally) -> str | None:
    alike = max(coefficients.category_shares(tally)) >= _MOST
    agreed = coefficients.percent_agreement(tally).value >= _MOST
    return NEARLY_ALIKE if kappa < _LOW_KAPPA and alike and agreed else None
