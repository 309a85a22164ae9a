"""The random draws, free of the database. Real allocations pass the system's secret source."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import TypeVar

Item = TypeVar("Item")
Case = TypeVar("Case", bound=Hashable)
Reader = TypeVar("Reader", bound=Hashable)


def balanced_orders(arms: Sequence[Item], count: int, chance: Random) -> list[list[Item]]:
    """`count` orders of the arms, in which each arm has each place equally often, to within one.

    They are the rows of random cyclic Latin squares, shuffled so that no row foretells the next.
    """
    orders: list[list[Item]] = []
    while len(orders) < count:
        start = chance.sample(arms, len(arms))
        orders += [start[turn:] + start[:turn] for turn in range(len(arms))]
    orders = orders[:count]
    chance.shuffle(orders)
    return orders


def split_evenly(order: Sequence[Item], at_most: int) -> list[Sequence[Item]]:
    """The fewest readings that hold the order. Evenly spaced cuts keep the first slot balanced."""
    readings = -(-len(order) // at_most)
    cuts = [index * len(order) // readings for index in range(readings + 1)]
    return [order[start:stop] for start, stop in pairwise(cuts)]


def share_out(
    eligible: Mapping[Case, Sequence[Reader]],
    held: Mapping[Case, Collection[Reader]],
    *,
    per_case: int,
    movable: Collection[tuple[Case, Reader]] = (),
    preferred: Collection[tuple[Case, Reader]] = (),
    starts: Mapping[tuple[Case, Reader], Hashable] | None = None,
    chance: Random,
) -> dict[Case, set[Reader]]:
    """Give each case `per_case` readers, and even out their loads.

    Cases are dealt in the order of `eligible`, so each run of one group is balanced too. A reader
    keeps a case in `held` unless the pair is `movable` and someone else has two cases fewer.
    `starts` gives the arm that a held case begins with, so that what a reader keeps stays balanced.
    """
    shares = {case: set(held.get(case, ())) for case in eligible}
    load = Counter(reader for readers in shares.values() for reader in readers)

    def candidates(case: Case) -> list[Reader]:
        free = [reader for reader in eligible[case] if reader not in shares[case]]
        return sorted(free, key=lambda reader: (load[reader], chance.random()))

    for case, readers in shares.items():
        ranked = sorted(candidates(case), key=lambda reader: (case, reader) not in preferred)
        chosen = ranked[: max(0, per_case - len(readers))]
        readers.update(chosen)
        load.update(chosen)

    offers = [(case, reader) for case, reader in movable if case in shares]
    chance.shuffle(offers)
    starts = starts or {}
    kept = Counter((reader, arm) for (_, reader), arm in starts.items())
    while offers:
        offers.sort(key=lambda offer: (-load[offer[1]], -kept[offer[1], starts.get(offer)]))
        for case, giver in offers:
            taker = next(iter(candidates(case)), None)
            if taker is not None and load[giver] - load[taker] > 1:
                break
        else:
            break
        offers.remove((case, giver))
        shares[case] ^= {giver, taker}
        kept[giver, starts.get((case, giver))] -= 1
        load[giver] -= 1
        load[taker] += 1
    return shares
