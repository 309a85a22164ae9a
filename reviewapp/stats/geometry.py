"""Summaries of the masks' metrics, and how well the metrics predict the clinicians."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

from reviewapp.stats.arrays import aligned, grouped, means
from reviewapp.stats.cells import key
from reviewapp.stats.comparisons import PairedMeans, Scores, corrected, paired_means
from reviewapp.stats.intervals import Interval, Share, share, spearman, summary
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.study import CorrectionGeometry, Geometry, LesionCoverage
from reviewapp.stats.times import ArmSummary

METRICS = (
    "dice",
    "jaccard",
    "over_segmentation",
    "under_segmentation",
    "hd95_mm",
    "mean_surface_distance_mm",
    "surface_dice",
)
# Which of two corrections is "over" the other is arbitrary.
_DIRECTED = ("over_segmentation", "under_segmentation")
_AGAINST = ("own", "intersection", "union", "correction")


@dataclass(frozen=True)
class MetricSet:
    """The metrics of one arm against `against`: "reference", or as in CorrectionGeometry."""

    arm: str
    against: str
    other_arm: str
    border: int
    cases: int
    metrics: tuple[ArmSummary, ...]
    by_case: Scores = field(repr=False)  # for each metric


@dataclass(frozen=True)
class Lesions:
    """`whole` is the share of cases in which no part of a lesion is missed."""

    arm: str
    covered: ArmSummary
    whole: Share | None


@dataclass(frozen=True)
class Prediction:
    """Spearman's correlation over one arm's cases. None if they are under three or do not vary."""

    arm: str
    metric: str
    target: str
    cases: int
    correlation: Interval | None


def defined(value: float | None) -> float | None:
    return value if value is not None and isfinite(value) else None


def against_reference(rows: Sequence[Geometry]) -> Iterator[MetricSet]:
    for (border, arm), found in sorted(grouped(rows, lambda r: (r.border, key(r.arm))).items()):
        yield _metric_set(found, arm, "reference", "", border)


def against_corrections(rows: Sequence[CorrectionGeometry]) -> Iterator[MetricSet]:
    def place(row: CorrectionGeometry) -> tuple[bool, str, int, str]:
        among_corrections = row.against == "correction"
        return among_corrections, key(row.arm), _AGAINST.index(row.against), key(row.other_arm)

    for (_, arm, _, other_arm), found in sorted(grouped(rows, place).items()):
        yield _metric_set(found, arm, found[0].against, other_arm, 0)


def _metric_set(
    rows: Sequence[Geometry | CorrectionGeometry], arm: str, against: str, other: str, border: int
) -> MetricSet:
    by_case, summaries = {}, []
    for metric in METRICS:
        given = [(key(r.case), defined(r.metrics[metric])) for r in rows if metric in r.metrics]
        if given and not (against == "correction" and metric in _DIRECTED):
            by_case[metric] = values = means(given)
            undefined = len(dict(given)) - len(values)
            summaries.append(ArmSummary(arm, metric, summary(values.values()), undefined))
    cases = len({key(row.case) for row in rows})
    return MetricSet(arm, against, other, border, cases, tuple(summaries), by_case)


def paired_metrics(sets: Sequence[MetricSet], comparison: Comparison) -> tuple[PairedMeans, ...]:
    """One family: every metric of every two arms."""
    return corrected(
        paired
        for metric in METRICS
        for paired in paired_means(
            metric, {found.arm: found.by_case.get(metric, {}) for found in sets}, comparison
        )
    )


def lesion_coverage(rows: Sequence[LesionCoverage]) -> Iterator[Lesions]:
    for arm, found in sorted(grouped(rows, lambda row: key(row.arm)).items()):
        values = means((key(row.case), defined(row.covered)) for row in found).values()
        covered = ArmSummary(arm, "lesion_coverage", summary(values), len(found) - len(values))
        yield Lesions(arm, covered, share(sum(value >= 1 for value in values), len(values)))


def predictions(sets: Sequence[MetricSet], targets: Mapping[str, Scores]) -> Iterator[Prediction]:
    for found in sets:
        for metric, values in found.by_case.items():
            for target, scores in targets.items():
                x, y = aligned(values, scores.get(found.arm, {}))
                if len(x):
                    yield Prediction(found.arm, metric, target, len(x), spearman(x, y))
