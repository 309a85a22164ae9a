"""Votes: each case scores 0, a half or 1 for an outcome and a source, by a rule."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from reviewapp.stats.intervals import wilson
from reviewapp.stats.outcomes import YES_NO_OUTCOMES, Tally

RULES: dict[str, Callable[[int, int], float]] = {
    "majority": lambda no, yes: 0.5 if yes == no else float(yes > no),
    "at_least_one": lambda no, yes: float(yes > 0),
}


@dataclass(frozen=True)
class Vote:
    """`count` of the `cases` with an answer; `low` and `high` bound that share."""

    reads: str
    rule: str
    outcome: str
    source: str
    count: float
    cases: int
    low: float
    high: float


def votes(reads: str, tallies: Mapping[tuple[str, str], Tally]) -> Iterator[Vote]:
    voted = {outcome.name for outcome in YES_NO_OUTCOMES}
    for rule, score in RULES.items():
        for (outcome, source), tally in tallies.items():
            if outcome in voted:
                count = sum(score(*split) * cases for split, cases in tally.items())
                total = sum(tally.values())
                yield Vote(reads, rule, outcome, source, count, total, *wilson(count, total))
