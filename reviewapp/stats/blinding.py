"""Checks on the blind."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum

from reviewapp.stats import cells
from reviewapp.stats.intervals import Share, share, share_by_case
from reviewapp.stats.reads import Read
from reviewapp.stats.study import Guess


@dataclass(frozen=True)
class BlindCheck:
    """`hits` of the `answers`. `share` has the interval, and `chance` is what luck would give."""

    hits: int
    answers: int
    share: Share
    chance: float


def first_slot(reads: Sequence[Read]) -> BlindCheck | None:
    """How often A was preferred. Letters are drawn for each read, so here the read is the unit."""
    chose = [read for read in reads if read.chosen_slot]
    hits = sum(read.chosen_slot == "a" for read in chose)
    if not (found := share(hits, len(chose))):
        return None
    chance = fsum(1 / len(read.answers) for read in chose) / len(chose)
    return BlindCheck(hits, len(chose), found, chance)


def machine_guessed(guesses: Sequence[Guess]) -> BlindCheck | None:
    """A telltale contour gives itself away to every reader, so here the case is the unit."""
    found = share_by_case((cells.key(guess.case), guess.right) for guess in guesses)
    hits = sum(guess.right for guess in guesses)
    return BlindCheck(hits, len(guesses), found, 0.5) if found else None
