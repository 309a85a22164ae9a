"""The home page and the coordinator's pages. Their forms post to the API."""

from collections import Counter
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inference.levelset.library import preset_names
from reviewapp.accounts.services import signed_in
from reviewapp.cases.exposures import scans_not_blind
from reviewapp.cases.status import BLOCKED, WORKING, CaseStatus, case_statuses
from reviewapp.coordination.progress import progress
from reviewapp.coordination.stages import blockers
from reviewapp.imports.models import Import
from reviewapp.reading.meetings import running_meeting
from reviewapp.reading.worklists import worklists
from reviewapp.studies.access import coordinated_by, own_study
from reviewapp.studies.models import Question, Role, Specialty, Study, Task
from reviewapp.studies.people import active_readers, usable_invitations

CASES_PER_PAGE = 100


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    studies = list(
        coordinated_by(user).annotate(withdrawals=Count("cases__withdrawal_reported_at"))
    )
    context = {
        "studies": [study for study in studies if not study.archived_at],
        "archived": [study for study in studies if study.archived_at],
        "with_withdrawals": [study for study in studies if study.withdrawals],
        "not_open": user.memberships.filter(
            role=Role.READER, ended_at=None, study__stage=Study.Stage.DRAFT
        ).select_related("study"),
        "worklists": [(each, running_meeting(each.round)) for each in worklists(user)],
    }
    return render(request, "study/home.html", context)


def new_study(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).may_create_studies:
        raise Http404
    return render(request, "study/new.html")


def _preparation(study: Study, statuses: list[CaseStatus]) -> dict[str, Any]:
    return {
        "study": study,
        "case_count": len(statuses),
        "states": Counter(status.state for status in statuses),
        "prepared": sum(status.state != WORKING for status in statuses),
        "repeats": sum(bool(status.same_scan_as) for status in statuses),
        "importing": Import.objects.filter(study=study).select_related("job").first(),
        "blockers": blockers(study, statuses),
        "withdrawn": [status.case for status in statuses if status.case.withdrawal_reported_at],
    }


def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    rows = progress(study)
    context = {
        **_preparation(study, case_statuses(study)),
        "arms": study.arms.filter(compared=True),
        "readers": active_readers(study),
        "rounds": [
            (round, [row for row in rows if row.round == round])
            for round in study.rounds.prefetch_related("readers__user")
        ],
        "all_finished": rows and all(row.finished for row in rows),
        "mail": settings.MAIL_CONFIGURED,
    }
    return render(request, "study/overview.html", context)


def protocol(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    rounds = study.rounds.prefetch_related("readers__user")
    kinds = sorted({round.kind for round in rounds if round.task == Task.RATE})
    questions = study.questions.filter(asked_in__in=kinds) | study.questions.filter(added=True)
    context = {
        "study": study,
        "draft": study.stage == Study.Stage.DRAFT,
        "arms": study.arms.filter(compared=True).select_related("base"),
        "presets": preset_names(),
        "rounds": rounds,
        "kinds": kinds,
        "corrects": any(round.task == Task.CORRECT for round in rounds),
        "clocks": Study.Clock.choices,
        "questions": questions.exclude(kind__in=[Question.Kind.SLICES, Question.Kind.PINS]).exclude(
            key="unreadable"
        ),
        "readers": active_readers(study),
        "specialties": Specialty.choices[:-1],
    }
    return render(request, "study/protocol.html", context)


def cases(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    statuses = case_statuses(study)
    counting = [s.case for s in statuses if not (s.case.practice or s.case.excluded_reason)]
    problems_first = sorted(statuses, key=lambda status: status.state != BLOCKED)
    context = {
        **_preparation(study, statuses),
        "page": Paginator(problems_first, CASES_PER_PAGE).get_page(request.GET.get("page")),
        "groups": sorted({status.case.group for status in statuses} - {""}),
        "group_sizes": sorted(Counter(case.group for case in counting).items()),
        "counting": len(counting),
    }
    return render(request, "study/cases.html", context)


def people(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    members = study.members.select_related("user")
    context = {
        "study": study,
        "members": [
            (member, member.role == Role.READER and len(scans_not_blind(study, member.user_id)))
            for member in members
        ],
        "invitations": usable_invitations().filter(study=study),
    }
    return render(request, "study/people.html", context)


def unblind(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    if study.stage not in (Study.Stage.OPEN, Study.Stage.CLOSED):
        return redirect("results", study_id)
    unfinished = [line for row in progress(study) for line in row.unfinished]
    waiting = study.cases.filter(admitted_at=None, excluded_reason="").count()
    context = {"study": study, "unfinished": unfinished, "waiting": waiting}
    return render(request, "study/unblind.html", context)
