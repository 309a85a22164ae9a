"""Array types, and the small steps that several analyses share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from math import fsum
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def means(values: Iterable[tuple[K, float | None]]) -> dict[K, float]:
    """The mean for each key, such as a case, of the values that are not None."""
    groups = defaultdict(list)
    for key, value in values:
        if value is not None:
            groups[key].append(value)
    return {key: fsum(group) / len(group) for key, group in groups.items()}


def aligned(first: dict[K, float], second: dict[K, float]) -> tuple[Floats, Floats]:
    """The values of the keys that both have."""
    both = [key for key in first if key in second]
    return np.array([first[key] for key in both]), np.array([second[key] for key in both])


def ranks(values: Floats) -> Floats:
    """From 1, with ties sharing their mean rank. Rounding errors do not break a tie."""
    _, index, counts = np.unique(values.round(10), return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[index])
