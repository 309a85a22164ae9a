from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from reviewapp.accounts.services import signed_in
from reviewapp.allocation.key import revealed_rounds
from reviewapp.errors import Refusal
from reviewapp.reports import figures
from reviewapp.reports.files import mask_suffixes
from reviewapp.reports.measuring import measuring
from reviewapp.reports.results import report_of
from reviewapp.reports.unblinded import (
    case_details,
    included_case,
    included_cases,
    record_named_sight,
)
from reviewapp.stats.study import StudyData
from reviewapp.studies.access import own_study
from reviewapp.web.views import notice

# A figure styles itself and may hold a raster. It runs and fetches nothing.
PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


def results(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    context = {"study": study, "measuring": measuring(study)}
    if revealed_rounds(study).exists():
        report = report_of(study)
        context |= {
            "report": report,
            "figures_key": figures.keep(study, report.figures),
            "tables": _tables(report.results.study),
            "cases": [scan.case for scan in report.results.study.cohort],
        }
    return render(request, "study/results.html", context)


def _tables(data: StudyData) -> list[tuple[str, str, bool]]:
    """Each table that has rows: its name, its title and whether it can hold free text."""
    every = [
        (data.ratings.reads, "ratings", "Ratings", True),
        (data.verdicts, "panel", "Panel verdicts", True),
        (data.questions, "questions", "Added questions", True),
        (data.corrections or data.missing_corrections, "times", "Correction times", False),
        (data.geometry or data.lesions or data.correction_geometry, "geometry", "Geometry", False),
        (True, "dictionary", "Data dictionary", False),
    ]
    return [(name, title, has_text) for rows, name, title, has_text in every if rows]


def figure(request: HttpRequest, study_id: int, figure: str) -> HttpResponse:
    """As the results page shows it, which is not an export."""
    study = own_study(request, study_id)
    try:
        content = figures.picture(study, figure, "svg", request.GET.get("of", ""))
    except Refusal:
        raise Http404 from None
    headers = {"Content-Security-Policy": PICTURE_POLICY}
    return HttpResponse(content, figures.TYPES["svg"], headers=headers)


@ensure_csrf_cookie
def case(request: HttpRequest, study_id: int, code: str) -> HttpResponse:
    study = own_study(request, study_id)
    try:
        shown = included_case(study, code)
    except Refusal as refusal:
        return notice(request, "Still blind", str(refusal), 409)
    record_named_sight(user=signed_in(request), case=shown)
    cases = included_cases(study)
    context = {
        "study": study,
        "case": case_details(shown),
        "previous": cases.filter(number__lt=shown.number).last(),
        "next": cases.filter(number__gt=shown.number).first(),
        "suffixes": mask_suffixes(),
    }
    return render(request, "reports/case.html", context)
