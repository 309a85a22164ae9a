"""Reads as arrays, so that 50,000 of them are counted at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from reviewapp.stats.arrays import Floats, Ints
from reviewapp.stats.cells import GRADES
from reviewapp.stats.outcomes import BY_NAME, OUTCOMES
from reviewapp.stats.ratings import Ratings
from reviewapp.stats.reads import NO_ANSWER, Answer, Read

UNANSWERED = -1

_YES_NO = (None, False, True)
_ANSWERS = {
    Answer(*fields): index
    for index, fields in enumerate(product(_YES_NO, (None, *GRADES), _YES_NO))
}
_CATEGORIES = {
    outcome.name: np.array(
        [UNANSWERED if found is None else int(found) for found in map(outcome.category, _ANSWERS)]
    )
    for outcome in OUTCOMES
}


@dataclass(frozen=True, eq=False)
class Grid:
    """Each array has an entry for each read. `case` and `reader` index the ratings' names."""

    ratings: Ratings
    case: Ints
    reader: Ints
    round: Ints
    answers: dict[str, Ints]

    def categories(self, outcome: str, source: str) -> Ints:
        """The category of each read's answer, or UNANSWERED."""
        return np.asarray(_CATEGORIES[outcome][self.answers[source]])

    def columns(self, outcomes: Sequence[str]) -> Iterator[tuple[str, str, Ints]]:
        """The categories for each outcome and source that has an answer."""
        for outcome, source in product(outcomes, self.answers):
            categories = self.categories(outcome, source)
            if (categories != UNANSWERED).any():
                yield outcome, source, categories

    def splits(self, outcome: str, categories: Ints) -> Floats:
        """For every case, its count of answers in each of the outcome's categories."""
        return counted(self.case, len(self.ratings.cases), categories, BY_NAME[outcome].categories)


def counted(rows: Ints, height: int, categories: Ints, width: int) -> Floats:
    """A table of how often each row has each category, without what is UNANSWERED."""
    cells = (rows * width + categories)[(rows != UNANSWERED) & (categories != UNANSWERED)]
    return np.bincount(cells, minlength=height * width).reshape(height, width).astype(float)


def grid_of(ratings: Ratings, reads: Sequence[Read]) -> Grid:
    cases, readers = (
        {name: index for index, name in enumerate(names)}
        for names in (ratings.cases, ratings.readers)
    )
    return Grid(
        ratings,
        case=np.array([cases[read.case] for read in reads], np.intp),
        reader=np.array([readers[read.reader] for read in reads], np.intp),
        round=np.array([read.round for read in reads], np.intp),
        answers={
            source: np.array([_ANSWERS[r.answers.get(source, NO_ANSWER)] for r in reads], np.intp)
            for source in ratings.sources
        },
    )
