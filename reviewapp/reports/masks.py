"""What was done to the masks and measured on them, as the statistics take it."""

from collections import defaultdict
from typing import Any, NamedTuple

from reviewapp.cases.models import Case, case_code
from reviewapp.corrections.models import Correction
from reviewapp.reports.models import Measurement
from reviewapp.reports.reads import Read, revealed_assignments
from reviewapp.stats import study as stats
from reviewapp.stats.times import SIZES
from reviewapp.stats.wording import counted
from reviewapp.studies.models import Study, Task

Against = Measurement.Against
_CLOCKS = ("from_first_change", "from_opening", "active")


class Corrections(NamedTuple):
    """`correctors` names the maker of each corrected mask that counts."""

    accepted: list[stats.Correction]
    missing: list[stats.Correction]
    correctors: dict[int, str]


def corrections(study: Study, reads: list[Read], case: Case | None = None) -> Corrections:
    counting = Correction.objects.filter(assignment__in=revealed_assignments(study), late=False)
    if case:
        counting = counting.filter(assignment__case=case)
    stored: dict[int, Any] = {row["assignment_id"]: row for row in counting.values()}
    found = Corrections([], [], {})
    for read in (read for read in reads if read.task == Task.CORRECT):
        names = read.case, read.reader, read.sources[0].arm.name, read.turn, read.round.number
        if (row := stored.get(read.assignment)) is None:
            found.missing.append(stats.Correction(*names))
            continue
        facts = {f"minutes_{clock}": _minutes(row[f"{clock}_ms"]) for clock in _CLOCKS}
        facts["minutes_self_reported"] = row["self_reported_minutes"]
        if study.stage == Study.Stage.UNBLINDED:  # they are geometry
            facts |= {size: row["sizes"].get(size) for size in SIZES}
        found.accepted.append(stats.Correction(*names, **facts))  # type: ignore[arg-type]
        found.correctors[row["mask_id"]] = read.reader
    return found


def _minutes(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 60_000


def measurements(study: Study, correctors: dict[int, str]) -> dict[str, Any]:
    """The fields of StudyData that hold geometry. There are none before unblinding."""
    if study.stage != Study.Stage.UNBLINDED:
        return {}
    arms = {arm.pk: arm.name for arm in study.arms.all()}
    stored = Measurement.objects.filter(mask__case__study=study, mask__case__excluded_reason="")
    rows = stored.order_by("mask__case__number", "mask__arm", "pk").values_list(
        "mask__case__number", "mask__arm", "against", "other", "other__arm", "border", "metrics"
    )
    whole, lesions, corrected = [], [], []
    for number, arm, against, other, other_arm, border, metrics in rows:
        case, name, other_name = case_code(number), arms[arm], arms.get(other_arm, "")
        if against == Against.REFERENCE:
            whole.append(stats.Geometry(case, name, metrics, border, other_name))
        elif against == Against.LESIONS:
            lesions.append(stats.LesionCoverage(case, name, metrics["covered"]))
        elif other in correctors:
            kind: Any = against
            second = other_name if against == Against.CORRECTION else ""
            row = stats.CorrectionGeometry(case, correctors[other], name, kind, metrics, second)
            corrected.append(row)
    return {
        "reference": _reference(whole),
        "geometry": tuple(whole),
        "lesions": tuple(lesions),
        "correction_geometry": tuple(corrected),
    }


def _reference(rows: list[stats.Geometry]) -> str:
    cases = defaultdict(set)
    for row in rows:
        cases[row.other_arm or "the reference mask"].add(row.case)
    if len(cases) == 1:
        return next(iter(cases))
    return " or ".join(f"{name} ({counted(len(some), 'case')})" for name, some in cases.items())
