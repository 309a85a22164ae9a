"""The pages on which a coordinator confirms an erasure or a deletion."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from reviewapp.accounts.services import signed_in
from reviewapp.cases.models import case_number
from reviewapp.operations.erasure.cases import erased_with, related_to
from reviewapp.operations.models import Leftover
from reviewapp.studies.access import coordinated_by, own_study


def erase_case(request: HttpRequest, study_id: int, code: str) -> HttpResponse:
    study, user = own_study(request, study_id), signed_in(request)
    case = get_object_or_404(study.cases, number=case_number(code))
    erased = erased_with(case, user)
    context = {
        "study": study,
        "case": case,
        "twins": [each for each in erased if each != case],
        "related": related_to(erased).filter(study__in=coordinated_by(user)),
        "unscrubbed": Leftover.objects.exists(),
    }
    return render(request, "study/erase.html", context)


def delete_study(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    return render(request, "study/delete.html", {"study": study, "cases": study.cases.count()})
