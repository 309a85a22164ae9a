"""How many cases the sign test needs."""

from functools import lru_cache
from math import ceil

import numpy as np
from scipy.special import bdtr, bdtrc

from reviewapp.stats.arrays import Floats
from reviewapp.stats.intervals import Z
from reviewapp.stats.significance import ALPHA

POWER = 0.8
# Beyond these a study needs many thousands of cases.
LEAST_PREFERENCE, MOST_TIES = 0.55, 0.9


@lru_cache
def cases_needed(preference: float, ties: float = 0) -> int:
    """The number of cases from which the exact two-sided sign test keeps 80% power.

    `ties` is the share of cases with no majority; `preference` is the share of the others that
    favour the better arm. Exact power saws up and down, so a smaller study may reach 80% too.
    """
    if not LEAST_PREFERENCE <= preference <= 1:
        raise ValueError(f"the preference must be from {LEAST_PREFERENCE:.0%} to 100%")
    if not 0 <= ties <= MOST_TIES:
        raise ValueError(f"the share of ties must be from 0 to {MOST_TIES:.0%}")
    # The normal approximation for 90% power and more, far past the last dip below 80%.
    decided = ceil((1.7 / (preference - 0.5)) ** 2) + 20
    power = _power(2 * decided, preference)
    chance = np.zeros(len(power))  # of each number of decided cases
    chance[0] = 1
    last_short = 0
    for cases in range(1, ceil(decided / (1 - ties))):
        chance = np.convolve(chance, [ties, 1 - ties])[:-1]
        if chance @ power < POWER:
            last_short = cases
    return last_short + 1


def _power(most: int, preference: float) -> Floats:
    """For each number of decided cases below `most`."""
    cases = np.arange(most)
    # The largest count that rejects lies within one of the normal approximation's.
    critical = np.minimum(np.floor((cases - Z * np.sqrt(cases)) / 2).astype(int) + 1, cases)
    for _ in range(3):
        critical -= bdtr(critical.clip(0), cases, 0.5) > ALPHA / 2
    few = critical.clip(0)
    either_way = bdtr(few, cases, preference) + bdtrc(cases - few - 1, cases, preference)
    return np.where(critical < 0, 0, either_way)
