"""The import page. What it shows depends on the stage of the study's import."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inference.cases.layout import plain
from inference.formats.checks import MAX_VOXELS
from reviewapp.imports import purging, unpacking
from reviewapp.imports.models import Import
from reviewapp.imports.naming import LESION, REFERENCE, UNUSED, Targets
from reviewapp.imports.outcomes import outcomes_in
from reviewapp.imports.records import asides_in
from reviewapp.imports.sheets import cases_named
from reviewapp.imports.table import COMPLETES, NEW, Row, Table, rule_of
from reviewapp.studies.access import own_study

ROWS_PER_PAGE = 50
NAMES_IN_VIEW = 12
LIMITS = {
    "files": f"{unpacking.MAX_FILES:,}",
    "gigabytes": unpacking.MAX_BYTES // 10**9,
    "slices": f"{MAX_VOXELS // 1024**2:,}",
    "hours": int(purging.FILES_KEPT.total_seconds() // 3600),
    "days": purging.LIST_KEPT.days,
}


def import_page(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    batch = Import.objects.filter(study=study).select_related("job").first()
    stage = batch.stage if batch else Import.Stage.UPLOADING
    context: dict[str, Any] = {"study": study, "batch": batch, "limits": LIMITS}
    context["arms"] = Targets.of(study).arms
    if batch and stage == Import.Stage.REVIEW:
        context |= _review(Table(study, batch.workspace), request.GET.get("page"))
    elif batch and stage == Import.Stage.DONE:
        outcomes = list(outcomes_in(batch.workspace))
        context["counts"] = Counter(outcome.verdict for outcome in outcomes)
        context |= {"outcomes": outcomes, "has_list": any(each.code for each in outcomes)}
    name = "working" if stage in (Import.Stage.SORTING, Import.Stage.ADDING) else stage
    return render(request, f"imports/{name}.html", context)


def _review(table: Table, page_number: str | None) -> dict[str, Any]:
    rows, rule = list(table.rows()), rule_of(table)
    page = Paginator(rows, ROWS_PER_PAGE).get_page(page_number)
    counts = Counter(row.verdict for row in rows)
    # By what is suggested, so that a name does not move when its choice changes.
    rule.sort(key=lambda line: -table.targets.relevance(line.name))
    unused = (line for line in table.sheet if line.row not in table.sheet_rows_used)
    return {
        "page": page,
        "rows": [(row, table.choices.of(row.found), _exceptions(table, row)) for row in page],
        "counts": counts,
        "to_import": counts[NEW] + counts[COMPLETES],
        "warned": sum(bool(row.warnings) for row in rows if row.verdict in (NEW, COMPLETES)),
        "rule": rule[:NAMES_IN_VIEW],
        "more_names": rule[NAMES_IN_VIEW:],
        "targets": _options(table.targets),
        "choices": table.choices,
        "unmatched": [line.row for line in unused if not cases_named(table.study, line)],
        "asides": asides_in(table.space),
    }


def _options(targets: Targets) -> list[tuple[str, str]]:
    arms = [(arm.name, f"Arm: {arm.name}") for arm in targets.arms]
    additions = [
        (target, f"Lesions, and part of {mask}" if is_lesion else f"Part of {mask}")
        for target, (mask, is_lesion) in targets.additions.items()
    ]
    return [(UNUSED, "Not used"), *arms, (REFERENCE, "Reference"), (LESION, "Lesions"), *additions]


def _exceptions(table: Table, row: Row) -> list[tuple[str, str | None]]:
    own = table.choices.of(row.found).get("rule", {})
    return [(contour.name, own.get(plain(contour.name))) for contour in row.found.contours]
