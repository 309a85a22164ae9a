"""Everything that is computed from a ratings table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

from reviewapp.stats import agreement, comparisons
from reviewapp.stats.agreement import Agreement, PairAgreement
from reviewapp.stats.blinding import BlindCheck, first_slot
from reviewapp.stats.comparisons import PairedShares, Preference
from reviewapp.stats.grid import Grid, grid_of
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.ratings import Ratings
from reviewapp.stats.reads import Read
from reviewapp.stats.votes import (
    PartVote,
    Vote,
    mean_answers,
    votes,
    votes_by_group,
    votes_by_reader,
)

ALL, ONE_PER_READER = "all", "one_per_reader"
UNPLANNED = Comparison()


@dataclass(frozen=True)
class ReadCounts:
    """`total` is answered + missing + unreadable. `no_preference` and `partial` are answered."""

    reads: str
    cases: int
    readers: int
    total: int
    answered: int
    no_preference: int
    partial: int
    missing: int
    unreadable: int


@dataclass(frozen=True)
class Analysis:
    """`sources` maps each source's name in the results to its spelling for display."""

    sources: Mapping[str, str]
    comparison: Comparison
    reads: tuple[ReadCounts, ...]
    votes: tuple[Vote, ...]
    votes_by_group: tuple[PartVote, ...]
    votes_by_reader: tuple[PartVote, ...]
    preference: tuple[Preference, ...]
    paired: tuple[PairedShares, ...]
    agreement: tuple[Agreement, ...]
    agreement_notes: tuple[str, ...]
    pairwise_agreement: tuple[PairAgreement, ...]
    within_reader_agreement: tuple[PairAgreement, ...]
    first_slot: BlindCheck | None
    grid: Grid = field(repr=False, compare=False)  # one read per reader

    def to_json(self) -> dict[str, Any]:
        return {**plain(self), "sources": list(self.sources)}


def plain(value: Any) -> Any:
    """For JSON. A dataclass's fields that are left out of its repr are left out here too."""
    if is_dataclass(value):
        return {part.name: plain(getattr(value, part.name)) for part in fields(value) if part.repr}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def analyze(ratings: Ratings, comparison: Comparison = UNPLANNED) -> Analysis:
    comparison = comparisons.resolved(comparison, ratings.sources)
    every = grid_of(ratings, ratings.reads)
    repeats = len(ratings.one_per_reader) < len(ratings.reads)
    single = grid_of(ratings, ratings.one_per_reader) if repeats else every
    counts = _count(ALL, ratings.reads)
    single_counts = replace(counts, reads=ONE_PER_READER)
    if repeats:
        single_counts = _count(ONE_PER_READER, ratings.one_per_reader)
    together = any(read.together and read.answered for read in ratings.one_per_reader)
    return Analysis(
        sources=ratings.sources,
        comparison=comparison,
        reads=(counts, single_counts),
        votes=(*votes(ALL, every), *votes(ONE_PER_READER, single)),
        votes_by_group=tuple(votes_by_group(single)),
        votes_by_reader=tuple(votes_by_reader(single)),
        preference=comparisons.preferences(single, comparison),
        paired=(
            *_paired(single, "usable", comparison, comparison.margin),
            *_paired(single, "ready", comparison, None),
        ),
        agreement=tuple(agreement.between_readers(single)),
        agreement_notes=(agreement.SAT_TOGETHER,) if together else (),
        pairwise_agreement=tuple(agreement.pairwise(single)),
        within_reader_agreement=tuple(agreement.within_readers(every)),
        first_slot=first_slot(ratings.reads),
        grid=single,
    )


def _paired(
    grid: Grid, outcome: str, comparison: Comparison, margin: float | None
) -> tuple[PairedShares, ...]:
    scores = {source: mean_answers(grid, outcome, source) for source in grid.answers}
    return comparisons.paired_shares(outcome, scores, comparison, margin)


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
        partial=sum(read.partial for read in reads),
        missing=len(reads) - answered - unreadable,
        unreadable=unreadable,
    )
