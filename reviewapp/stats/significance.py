"""Two-sided tests. Each gives None where no case differs, as there is then nothing to test."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from scipy.special import bdtr, ndtr

from reviewapp.stats.arrays import Floats, ranks

ALPHA = 0.05
EXACT_UP_TO = 100


def sign_test(first: int, second: int) -> float | None:
    """Exact. On the discordant pairs of a paired table, it is McNemar's exact test."""
    if not first + second:
        return None
    return min(1.0, 2 * float(bdtr(min(first, second), first + second, 0.5)))


def wilcoxon(differences: Floats) -> float | None:
    """The signed-rank test, without the zeros. Unlike SciPy's, it stays exact with tied ranks."""
    differences = differences[differences.round(10) != 0]
    if not len(differences):
        return None
    doubled = (2 * ranks(np.abs(differences))).astype(int)
    smaller = int(min(doubled[differences > 0].sum(), doubled[differences < 0].sum()))
    if len(doubled) > EXACT_UP_TO:
        spread = sqrt(np.square(doubled, dtype=float).sum())
        return 2 * float(ndtr((2 * smaller - doubled.sum()) / spread))
    chance = np.zeros(smaller + 1)  # of each sum of ranks, as the signs fall at random
    chance[0] = 1
    for rank in doubled:
        chance[rank:] += chance[:-rank].copy()
        chance /= 2
    return min(1.0, 2 * float(chance.sum()))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p values. A comparison with nothing to test still counts in the family."""
    adjusted = list(p_values)
    highest = 0.0
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    for rank, (p, index) in enumerate(tested):
        highest = max(highest, min(1.0, p * (len(p_values) - rank)))
        adjusted[index] = highest
    return adjusted
