"""Models compared on labelled cases: summaries, and paired t tests by patient."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import stdtr

from reviewapp.stats.arrays import Floats, grouped, means
from reviewapp.stats.cells import key
from reviewapp.stats.comparisons import Contrast, corrected
from reviewapp.stats.intervals import Interval, Summary, mean_interval, summary
from reviewapp.stats.study import Metrics

OVERLAP = ("dice", "jaccard", "over_segmentation", "under_segmentation", "hd95_mm")
DISTANCE = ("dice", "mean_surface_distance_mm", "hausdorff_mm")
METRICS = tuple(dict.fromkeys((*OVERLAP, *DISTANCE, "surface_dice")))
TESTED = ("dice", "mean_surface_distance_mm", "hd95_mm")


@dataclass(frozen=True)
class Case:
    name: str
    modality: str
    group: str
    patient: str  # the same for all of one person's cases
    trained: tuple[str, ...]  # the models that were trained on that person


@dataclass(frozen=True)
class Masks:
    """One model's masks, with or without the level set, less a border of so many voxels."""

    model: str
    level_set: bool = False
    border: int = 0

    def __str__(self) -> str:
        return self.model + " + level set" * self.level_set


ByCase = Mapping[str, Metrics]


@dataclass(frozen=True)
class Described:
    """`undefined` counts the cases that the summary leaves out, as for an empty mask."""

    summary: Summary | None
    undefined: int


@dataclass(frozen=True)
class PairedT(Contrast):
    """`test` minus `reference`. `p` is None where the patients are too few or do not vary."""

    patients: int
    metric: str
    difference: Interval


@dataclass(frozen=True)
class Evaluation:
    """`between` scores pairs of models against each other."""

    cases: Sequence[Case]
    scores: Mapping[Masks, ByCase]
    between: Mapping[tuple[str, str], ByCase]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(masks.model for masks in self.scores))

    @property
    def whole(self) -> list[Masks]:
        return [masks for masks in self.scores if not masks.border]

    @property
    def stages(self) -> list[bool]:
        """Without the level set, and with it if it was run."""
        return sorted({masks.level_set for masks in self.scores})

    @property
    def groups(self) -> dict[str, list[str]]:
        """Each group's cases. CT and MR never share a group."""
        mixed = len({case.modality for case in self.cases}) > 1
        unnamed = "No group" if any(case.group for case in self.cases) else "All"
        found: dict[str, list[str]] = {}
        for _, cases in sorted(grouped(self.cases, lambda c: (key(c.group), c.modality)).items()):
            label = (cases[0].group or unnamed) + f", {cases[0].modality}" * mixed
            found[label] = [*found.get(label, ()), *(case.name for case in cases)]
        return found

    @property
    def tests(self) -> dict[str, tuple[PairedT, ...]]:
        """Two families, each with its own Holm correction."""
        families = {
            "models": [
                (Masks(first, stage), Masks(second, stage))
                for stage in self.stages
                for first, second in self.between
            ],
            "level_set": [(masks, Masks(masks.model)) for masks in self.whole if masks.level_set],
        }
        patients = {case.name: case.patient for case in self.cases}
        return {
            name: corrected(test for pair in pairs for test in self._tests(*pair, patients))
            for name, pairs in families.items()
        }

    def _tests(self, first: Masks, second: Masks, patients: Mapping[str, str]) -> Iterable[PairedT]:
        for metric in TESTED:
            one, other = (values(self.scores[masks], metric) for masks in (first, second))
            both = [case for case in one if case in other]
            by_patient = means((patients[case], one[case] - other[case]) for case in both)
            if len(gaps := np.array(list(by_patient.values()))):
                p, names = paired_t(gaps), (str(first), str(second))
                yield PairedT(*names, len(both), p, p, len(gaps), metric, mean_interval(gaps))


def values(scores: ByCase, metric: str, cases: Iterable[str] | None = None) -> dict[str, float]:
    """Those that are defined."""
    return {c: v for c in cases or scores if (v := scores[c][metric]) is not None}


def described(scores: ByCase, metric: str, cases: Sequence[str] | None = None) -> Described:
    found = values(scores, metric, cases)
    return Described(summary(found.values()), len(cases or scores) - len(found))


def paired_t(differences: Floats) -> float | None:
    """Student's two-sided p."""
    if mean_interval(differences).low is None:
        return None
    t = differences.mean() / differences.std(ddof=1) * sqrt(len(differences))
    return 2 * float(stdtr(len(differences) - 1, -abs(t)))
