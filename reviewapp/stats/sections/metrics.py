"""The masks' geometry."""

from collections.abc import Callable, Sequence

from reviewapp.stats.arrays import grouped
from reviewapp.stats.cells import key, natural
from reviewapp.stats.charts import Boxes
from reviewapp.stats.comparisons import PairedMeans
from reviewapp.stats.document import Figure, Section, Table, filled, section
from reviewapp.stats.geometry import METRICS, MetricSet
from reviewapp.stats.intervals import Summary
from reviewapp.stats.layout import explained
from reviewapp.stats.results import Results
from reviewapp.stats.sections.contrasts import contrast_table
from reviewapp.stats.sections.readers import MAX_CASES
from reviewapp.stats.wording import (
    CLOCKS,
    LABELS,
    NOTHING,
    UNDEFINED,
    interval,
    listed,
    mean_and_sd,
    percent,
    quartiles,
    rounded,
    sentences,
    share_cell,
)

_SHORT = {
    "over_segmentation": "OS",
    "under_segmentation": "US",
    "mean_surface_distance_mm": "MSD (mm)",
}
_KEY = "OS and US are over- and under-segmentation, and MSD is the mean surface distance."
_LIKE_DICE = "jaccard"  # it ranks the cases just as Dice does
_TARGETS = {"grade": "Grade of edits", "verdict": "Panel’s “ready”", "time": "Correction time"}
_RANKS = {
    "grade": "A higher grade means more edits.",
    "verdict": "“Cannot agree” ranks between no and yes.",
}
_AGAINST = {
    "own": "{arm} against its correction",
    "intersection": "{arm} against the intersection",
    "union": "{arm} against the union",
    "correction": "Correction of {arm} against that of {other}",
}


def geometry_section(results: Results) -> tuple[Section, ...]:
    whole = [found for found in results.geometry if not found.border]
    against = f"against {results.study.reference}"
    columns: dict[str, Callable[[PairedMeans], object]] = {
        "Metric": lambda c: LABELS[c.measure],
        "Mean difference (95% CI)": lambda c: interval(c.difference, _places(c.measure)),
    }
    note = "First minus second, with Student’s interval. p is from Wilcoxon’s signed-rank test."
    erosion = (
        "The arm’s mask alone is eroded by a cube of that many voxels, then scored. This is our "
        "reading of the border removal of Nainamalai et al."
    )
    eroded = [found for found in results.geometry if found.border]
    corrected = (
        "A correction starts from the arm’s mask, so it is no independent reference. The union and "
        "the intersection are of one corrector’s corrections of every arm of a case."
    )
    return section(
        "Geometry",
        _definitions(results) if whole or results.correction_geometry else None,
        _summaries(results, f"Metrics {against}", whole),
        _figure(results, whole),
        contrast_table("Paired metrics", results.paired_geometry, results.arms, columns, note),
        _summaries(results, f"Metrics after border removal, {against}", eroded, erosion),
        _lesions(results),
        _summaries(results, "Arms and their corrections", results.correction_geometry, corrected),
        _predictions(results),
    )


def appendix(results: Results) -> tuple[Section, ...]:
    whole = [found for found in results.geometry if not found.border]
    title = f"Median metrics against {results.study.reference}"
    return section(
        "Geometry of each case",
        _summaries(results, title, whole, medians=True),
        *(_by_case(results, found) for found in whole),
    )


def _places(metric: str) -> int:
    return 2 if metric.endswith("_mm") else 3


def _heading(metric: str) -> str:
    return _SHORT.get(metric, LABELS[metric])


def _definitions(results: Results) -> str:
    scored = [row.metrics for row in results.study.geometry]
    scored += [row.metrics for row in results.study.correction_geometry]
    used = {metrics.get("surface_dice_tolerance_mm") for metrics in scored}
    tolerances = listed(f"{mm:g}" for mm in sorted(mm for mm in used if mm is not None))
    return sentences(
        "Over- and under-segmentation are twice the volume wrongly included, or wrongly left out, "
        "over the sum of both volumes. HD95 is the larger of the two directed 95th percentiles of "
        "surface distance; the mean surface distance pools both directions.",
        tolerances and f"Surface Dice has a tolerance of {tolerances} mm.",
    )


def _name(results: Results, found: MetricSet) -> str:
    arm = results.arms[found.arm]
    if found.against in _AGAINST:
        return _AGAINST[found.against].format(arm=arm, other=results.arms.get(found.other_arm))
    return f"{arm}, eroded by {found.border}" if found.border else arm


def _summaries(
    results: Results, title: str, sets: Sequence[MetricSet], note: str = "", medians: bool = False
) -> Table | None:
    metrics = [metric for metric in METRICS if any(metric in found.by_case for found in sets)]
    show: Callable[[Summary | None, int], str] = quartiles if medians else mean_and_sd
    rows = []
    for found in sets:
        cells = {
            m.measure: show(m.summary, _places(m.measure))
            + (f" ({m.undefined} undefined)" if m.undefined else "")
            for m in found.metrics
        }
        rows.append(
            (_name(results, found), str(found.cases), *(cells.get(m, NOTHING) for m in metrics))
        )
    undefined = any(metric.undefined for found in sets for metric in found.metrics)
    note = sentences(
        "Median (quartiles)." if medians else "Mean ± SD.",
        _KEY,
        "Undefined values, as for an empty mask, are left out, which flatters the arm."
        if undefined
        else None,
        note,
    )
    return filled(Table(title, ("Arm", "Cases", *map(_heading, metrics)), tuple(rows), note))


def _figure(results: Results, sets: Sequence[MetricSet]) -> Figure | None:
    values = {
        LABELS[metric]: by_arm
        for metric in METRICS
        if metric != _LIKE_DICE
        and (
            by_arm := {
                results.arms[found.arm]: list(found.by_case[metric].values())
                for found in sets
                if found.by_case.get(metric)
            }
        )
    }
    note = (
        "Boxes span the quartiles, with a line at the median. Whiskers reach the furthest case "
        "within 1.5 box lengths; circles are the cases beyond."
    )
    title = f"Metrics against {results.study.reference}"
    return Figure("metrics", title, note, Boxes(results.arm_names, values)) if values else None


def _lesions(results: Results) -> Table | None:
    rows = tuple(
        (
            results.arms[found.arm],
            share_cell(found.whole),
            *((f"{percent(s.median)}%", f"{percent(s.minimum)}%") if s else [UNDEFINED] * 2),
            str(found.covered.undefined),
        )
        for found in results.lesions
        for s in [found.covered.summary]
    )
    columns = (
        "Arm",
        "Cases with every lesion whole",
        "Median covered",
        "Least covered",
        "Undefined",
    )
    note = "Cases with a lesion mask. “Covered” is the share of its volume inside the arm’s mask."
    return filled(Table("Lesion coverage", columns, rows, note))


def _predictions(results: Results) -> Table | None:
    targets = [t for t in _TARGETS if any(p.target == t for p in results.predictions)]
    shown = (p for p in results.predictions if p.metric != _LIKE_DICE)
    rows = []
    for (arm, metric), found in grouped(shown, lambda p: (p.arm, p.metric)).items():
        cells = {p.target: f"{interval(p.correlation, 2)}, n = {p.cases}" for p in found}
        rows.append((results.arms[arm], LABELS[metric], *(cells.get(t, NOTHING) for t in targets)))
    note = (
        "Spearman’s correlation over n cases, with 95% intervals that do not allow for the number "
        "of correlations: this is exploratory. It is undefined with under three cases, or no "
        "variation."
    )
    note += "".join(f" {_RANKS[target]}" for target in targets if target in _RANKS)
    if "time" in targets:
        note += f" The correction time is {CLOCKS[results.times[0].clock]}."
    columns = ("Arm", "Metric", *(_TARGETS[target] for target in targets))
    title = "How well each metric predicts the clinicians"
    return explained(Table(title, columns, tuple(rows), note))


def _by_case(results: Results, found: MetricSet) -> Table:
    cases = [
        key(r.case) for r in results.study.geometry if key(r.arm) == found.arm and not r.border
    ]
    note = _KEY
    if len(cases) > MAX_CASES:
        note += (
            f" These are the {MAX_CASES} of {len(cases)} with the lowest Dice; exports have all."
        )
        dice = found.by_case.get("dice", {})
        cases = sorted(cases, key=lambda case: dice.get(case, -1))[:MAX_CASES]
    rows = tuple(
        (
            results.cases[case],
            *(
                rounded(values[case], _places(metric)) if case in values else UNDEFINED
                for metric, values in found.by_case.items()
            ),
        )
        for case in sorted(cases, key=natural)
    )
    title = f"Each case: {results.arms[found.arm]} against {results.study.reference}"
    columns = ("Case", *map(_heading, found.by_case))
    return Table(title, columns, rows, note, tuple(row[0] for row in rows))
