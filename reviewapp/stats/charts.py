"""What each kind of figure shows. `drawing` turns these into pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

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


def describe(chart: Chart) -> str:
    """What the picture shows, in words."""
    match chart:
        case Forest():
            parts = [
                f"{arm}: " + ", ".join(f"{row} {share[0]:.0%}" for row, share in rows.items())
                for arm, rows in chart.shares.items()
            ]
        case ReaderGrid():
            size = f"Readers: {len(chart.readers)}; cases: {len(chart.cases)}"
            parts = [size, "The appendix lists the answers"]
        case PairedTimes():
            sides = {chart.test: chart.test_minutes, chart.reference: chart.reference_minutes}
            parts = [f"{arm}: median {median(taken):.1f} minutes" for arm, taken in sides.items()]
        case Boxes():
            parts = [
                f"{metric}, median: " + ", ".join(f"{a} {median(v):.3g}" for a, v in arms.items())
                for metric, arms in chart.values.items()
            ]
        case FlowChart():
            parts = [line for step, losses in chart.steps for line in (step, *losses)]
    return " ".join(f"{part}." for part in parts)
