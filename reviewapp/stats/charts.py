"""What each kind of figure shows. `drawing` turns these into pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reviewapp.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Forest:
    """For each arm and each row, a share of the cases and its two limits."""

    arms: Sequence[str]  # all of the study's, so that each keeps its colour
    shares: Mapping[str, Mapping[str, tuple[float, float, float]]]


@dataclass(frozen=True)
class Mosaic:
    """A panel of readers by cases, whose cells index `labels`; -1 is no answer."""

    title: str
    labels: Sequence[str]
    graded: bool  # the labels run from good to bad
    cells: Ints


@dataclass(frozen=True)
class ReaderGrid:
    readers: Sequence[str]
    cases: Sequence[str]
    panels: Sequence[Mosaic]


@dataclass(frozen=True)
class PairedTimes:
    test: str
    reference: str
    test_minutes: Floats
    reference_minutes: Floats


@dataclass(frozen=True)
class Boxes:
    """For each metric and each arm, the cases' values."""

    arms: Sequence[str]
    values: Mapping[str, Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class FlowChart:
    """Each step's text, and the lines that say which cases left after it."""

    steps: Sequence[tuple[str, Sequence[str]]]


Chart = Forest | ReaderGrid | PairedTimes | Boxes | FlowChart
