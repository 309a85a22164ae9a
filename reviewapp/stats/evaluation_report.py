"""An evaluation as the two published studies' tables, as box plots, and as tidy records."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from reviewapp.stats.charts import Boxes
from reviewapp.stats.document import Table, filled
from reviewapp.stats.evaluation import (
    DISTANCE,
    METRICS,
    OVERLAP,
    ByCase,
    Described,
    Evaluation,
    Masks,
    described,
    values,
)
from reviewapp.stats.intervals import Summary
from reviewapp.stats.layout import explained
from reviewapp.stats.wording import (
    LABELS,
    UNDEFINED,
    counted,
    interval,
    mean_and_sd,
    p_value,
    rounded,
    sentences,
)

Record = dict[str, Any]
Show = Callable[[Summary, int], str]

_LABELS = {**LABELS, "hausdorff_mm": "Hausdorff distance (mm)"}
_HEADINGS = {
    **_LABELS,
    "over_segmentation": "OS",
    "under_segmentation": "US",
    "mean_surface_distance_mm": "MSD (mm)",
    "hausdorff_mm": "Hausdorff (mm)",
}
_TEST_TITLES = {
    "models": "Paired t tests of the models",
    "level_set": "Paired t tests of the level set",
}
_BOXED_BORDER = 5
_LEGEND_SIGNS = 28


def tables(found: Evaluation) -> list[Table]:
    every = (
        *(_each_case(found, model) for model in found.models),
        _means(found, "Mean ± SD of each model", found.whole),
        _means(found, "After border removal", [masks for masks in found.scores if masks.border]),
        _by_group(found),
        *_tests(found),
        _between(found),
    )
    return [table for table in every if table]


def warnings(found: Evaluation) -> Iterator[str]:
    for model in found.models:
        if count := sum(model in case.trained for case in found.cases):
            yield (
                f"{model} was trained on {count} of {counted(len(found.cases), 'case')}, "
                "or on their patients, which flatters it. --skip-trained leaves those out."
            )
    for masks in found.whole:
        if empty := described(found.scores[masks], "hd95_mm").undefined:
            yield (
                f"{masks} gave {counted(empty, 'empty mask')}. Such a case has a Dice of 0, "
                "and is left out of the distances, which flatters them."
            )


def _places(metric: str) -> int:
    return 2 if metric.endswith("_mm") else 4


def _number(value: float | None, metric: str) -> str:
    return UNDEFINED if value is None else rounded(value, _places(metric))


def _cell(found: Described, metric: str, show: Show) -> str:
    text = show(found.summary, _places(metric)) if found.summary else UNDEFINED
    return text + f" ({found.undefined} undefined)" * bool(found.undefined and found.summary)


def _with_range(middle: str, found: Summary, places: int) -> str:
    three = (getattr(found, middle), found.minimum, found.maximum)
    return "{} ({}, {})".format(*(rounded(value, places) for value in three))


_mean_and_range, _median_and_range = partial(_with_range, "mean"), partial(_with_range, "median")


def _each_case(found: Evaluation, model: str) -> Table:
    columns = [(Masks(model, stage), metric) for stage in found.stages for metric in OVERLAP]
    rows = [
        (
            case.name + " *" * (model in case.trained),
            *(_number(found.scores[masks][case.name][m], m) for masks, m in columns),
        )
        for case in found.cases
    ]
    summaries = [(described(found.scores[masks], m).summary, m) for masks, m in columns]
    rows.append(("Mean", *(_number(s.mean if s else None, m) for s, m in summaries)))
    rows.append(("SD", *(_number(s.sd if s else None, m) for s, m in summaries)))
    note = sentences(
        "OS and US are over- and under-segmentation.",
        "LS is after the level set." if True in found.stages else None,
        "* Trained this model." if any(model in case.trained for case in found.cases) else None,
    )
    headings = ("LS " * masks.level_set + _HEADINGS[metric] for masks, metric in columns)
    return Table(f"Each case: {model}", ("Case", *headings), tuple(rows), note)


def _means(found: Evaluation, title: str, sets: Sequence[Masks]) -> Table:
    rows = tuple(
        (
            f"{masks}" + f", eroded by {masks.border}" * bool(masks.border),
            str(len(found.cases)),
            *(_cell(described(found.scores[masks], m), m, mean_and_sd) for m in OVERLAP),
        )
        for masks in sets
    )
    note = (
        "Mean ± SD. The model’s mask alone is eroded by a cube of that many voxels, then scored. "
        "This is our reading of the border removal of Nainamalai et al."
    )
    columns = ("Model", "Cases", *map(_HEADINGS.__getitem__, OVERLAP))
    return Table(title, columns, rows, note * bool(sets[0].border))


def _by_group(found: Evaluation) -> Table:
    rows = tuple(
        (
            group,
            str(len(cases)),
            str(masks),
            *(
                _cell(described(found.scores[masks], m, cases), m, _mean_and_range)
                for m in DISTANCE
            ),
        )
        for group, cases in found.groups.items()
        for masks in found.whole
    )
    note = "Mean (minimum, maximum). MSD is the mean surface distance, and Hausdorff the largest."
    columns = ("Group", "Cases", "Model", *map(_HEADINGS.__getitem__, DISTANCE))
    return Table("By group", columns, rows, note)


def _tests(found: Evaluation) -> Iterator[Table | None]:
    columns = ("First", "Second", "Metric", "Patients", "Difference (95% CI)", "p", "Holm’s p")
    note = (
        "First minus second. A patient’s cases are averaged, and count once. Holm’s p allows for "
        "all the tests in this table."
    )
    for family, tests in found.tests.items():
        rows = tuple(
            (
                *(test.test, test.reference, _HEADINGS[test.metric], str(test.patients)),
                interval(test.difference, _places(test.metric)),
                *map(p_value, (test.p, test.p_holm)),
            )
            for test in tests
        )
        yield explained(Table(_TEST_TITLES[family], columns, rows, note))


def _between(found: Evaluation) -> Table | None:
    distance = "mean_surface_distance_mm"
    rows = tuple(
        (
            *pair,
            _cell(described(scores, distance), distance, mean_and_sd),
            *(_cell(described(scores, m), m, _median_and_range) for m in DISTANCE),
        )
        for pair, scores in found.between.items()
    )
    columns = ("First", "Second", "Mean MSD ± SD", *map(_HEADINGS.__getitem__, DISTANCE))
    note = "One model’s masks against the other’s, with no level set. Median (minimum, maximum)."
    return filled(Table("Distance between the models", columns, rows, note))


def box_plots(found: Evaluation) -> Iterator[tuple[str, Boxes]]:
    """Each model's masks, as in the MR study, and each group's models, as in the CT study."""
    for model in found.models:
        sets = {
            ("With the level set" if stage else "Model") + f", eroded {border}" * bool(border): (
                found.scores[Masks(model, stage, border)]
            )
            for border in (0, _BOXED_BORDER)
            for stage in found.stages
        }
        yield f"model {model}", _boxes(sets, OVERLAP)
    labels = _told_apart(found.models)
    for group, cases in found.groups.items():
        for stage in found.stages:
            sets = {label: found.scores[Masks(model, stage)] for model, label in labels.items()}
            yield f"group {group}" + " with the level set" * stage, _boxes(sets, DISTANCE, cases)


def _told_apart(models: Sequence[str]) -> dict[str, str]:
    """A legend would cut a grid's long names to one text, so they lose the words that all share."""
    words = {model: re.split("[-_/]", model) for model in models}
    shared = set.intersection(*map(set, words.values()))
    short = {model: " ".join(w for w in own if w not in shared) for model, own in words.items()}
    distinct = len(set(short.values()) - {""}) == len(models)
    too_long = max(map(len, models)) > _LEGEND_SIGNS
    return short if too_long and distinct else {model: model for model in models}


def _boxes(sets: dict[str, ByCase], metrics: Sequence[str], cases: Sequence[str] = ()) -> Boxes:
    return Boxes(
        list(sets),
        {
            _LABELS[m]: {name: [*values(each, m, cases).values()] for name, each in sets.items()}
            for m in metrics
        },
    )


def records(found: Evaluation) -> dict[str, list[Record]]:
    """Every figure unrounded, as flat rows for CSV and JSON."""
    groups = [("", [case.name for case in found.cases]), *found.groups.items()]
    return {
        "scores": [
            {"case": case.name, "modality": case.modality, "group": case.group}
            | {**asdict(masks), "trained_on": masks.model in case.trained, **scores[case.name]}
            for masks, scores in found.scores.items()
            for case in found.cases
        ],
        "summary": [
            {**asdict(masks), "group": group, "metric": m, **_summary(described(scores, m, cases))}
            for masks, scores in found.scores.items()
            for group, cases in groups
            for m in METRICS
        ],
        "paired_tests": [
            {"family": family, "first": test.test, "second": test.reference, "metric": test.metric}
            | {"cases": test.cases, "patients": test.patients, "difference": test.difference.value}
            | {"low": test.difference.low, "high": test.difference.high}
            | {"p": test.p, "p_holm": test.p_holm}
            for family, tests in found.tests.items()
            for test in tests
        ],
        "distances": [
            {"case": case, "first": first, "second": second}
            | {metric: metrics[metric] for metric in (*DISTANCE, "hd95_mm")}
            for (first, second), scores in found.between.items()
            for case, metrics in scores.items()
        ],
    }


def _summary(found: Described) -> Record:
    nothing = dict.fromkeys(Summary.__annotations__) | {"cases": 0}
    return (asdict(found.summary) if found.summary else nothing) | {"undefined": found.undefined}
