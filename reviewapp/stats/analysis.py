"""Everything that is computed from a ratings table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reviewapp.stats.agreement import SAT_TOGETHER, Agreement, agreement
from reviewapp.stats.outcomes import tally
from reviewapp.stats.ratings import Ratings, Read
from reviewapp.stats.votes import Vote, votes

ALL, ONE_PER_READER = "all", "one_per_reader"


@dataclass(frozen=True)
class ReadCounts:
    """`total` is answered + missing + unreadable. "No preference" is an answer."""

    reads: str
    cases: int
    readers: int
    total: int
    answered: int
    no_preference: int
    missing: int
    unreadable: int


@dataclass(frozen=True)
class Analysis:
    """`sources` maps each source's name in the results to its spelling for display."""

    sources: Mapping[str, str]
    reads: tuple[ReadCounts, ...]
    votes: tuple[Vote, ...]
    agreement: tuple[Agreement, ...]
    agreement_notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "sources": list(self.sources),
            "reads": [asdict(counts) for counts in self.reads],
            "votes": [asdict(vote) for vote in self.votes],
            "agreement": [asdict(entry) for entry in self.agreement],
            "agreement_notes": list(self.agreement_notes),
        }


def analyze(ratings: Ratings) -> Analysis:
    sets = {ALL: ratings.reads, ONE_PER_READER: ratings.one_per_reader}
    every = tally(ratings.reads)
    repeats = len(ratings.one_per_reader) < len(ratings.reads)
    tallies = {ALL: every, ONE_PER_READER: tally(ratings.one_per_reader) if repeats else every}
    together = any(read.together and read.answered for read in ratings.one_per_reader)
    return Analysis(
        sources=ratings.sources,
        reads=tuple(_count(name, reads) for name, reads in sets.items()),
        votes=tuple(vote for name in sets for vote in votes(name, tallies[name])),
        agreement=tuple(
            entry
            for (outcome, source), splits in tallies[ONE_PER_READER].items()
            for entry in agreement(outcome, source, splits)
        ),
        agreement_notes=(SAT_TOGETHER,) if together else (),
    )


def _count(name: str, reads: Sequence[Read]) -> ReadCounts:
    answered = sum(read.answered for read in reads)
    unreadable = sum(read.unreadable for read in reads)
    return ReadCounts(
        reads=name,
        cases=len({read.case for read in reads}),
        readers=len({read.reader for read in reads}),
        total=len(reads),
        answered=answered,
        no_preference=sum(read.no_preference for read in reads),
        missing=len(reads) - answered - unreadable,
        unreadable=unreadable,
    )
