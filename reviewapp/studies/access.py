"""Who may change a study, and when."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.views import APIView

from reviewapp.accounts.models import User
from reviewapp.accounts.services import signed_in
from reviewapp.errors import Refusal
from reviewapp.studies.models import Membership, Role, Study

TOO_LATE: dict[str, str] = {
    Study.Stage.DRAFT: "The study has not opened yet.",
    Study.Stage.OPEN: "The study has opened, so this is fixed.",
    Study.Stage.CLOSED: "Reading has ended. Add a round to go on.",
    Study.Stage.UNBLINDED: "The study is unblinded, so this is fixed.",
}
ARCHIVED = "The study is archived, so nothing in it can change."
DELETED = "The study has been deleted."
BLINDED = (Study.Stage.DRAFT, Study.Stage.OPEN, Study.Stage.CLOSED)


def coordinated_by(user: User) -> QuerySet[Study]:
    roles = Membership.objects.filter(user=user, role=Role.COORDINATOR, ended_at=None)
    return Study.objects.filter(pk__in=roles.values("study")).order_by("-pk")


def own_study(request: HttpRequest, study_id: int) -> Study:
    """Another's study is the same 404 as one that does not exist."""
    return get_object_or_404(coordinated_by(signed_in(request)), pk=study_id)


def hold(study: Study) -> None:
    """Keep others from changing the study until the transaction ends."""
    try:
        study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    except Study.DoesNotExist:
        raise Refusal(DELETED) from None


def lock(study: Study, *stages: str) -> None:
    """Hold the study, and refuse if it is archived or not in one of `stages`.

    Changes to one study take turns, so none acts on a stage that has just ended.
    """
    hold(study)
    if study.archived_at:
        raise Refusal(ARCHIVED)
    if stages and study.stage not in stages:
        raise Refusal(TOO_LATE[study.stage])


def lock_for_reader(study_id: int, member_id: int) -> None:
    """As `lock`, but different readers do not wait for each other. Do not call `lock` after it."""
    share = " FOR SHARE" if connection.features.has_select_for_update else ""  # the ORM lacks it
    with connection.cursor() as cursor:
        cursor.execute("SELECT archived_at FROM studies_study WHERE id = %s" + share, [study_id])
        row = cursor.fetchone()
    if row is None or row[0]:
        raise Refusal(ARCHIVED if row else DELETED)
    list(Membership.objects.select_for_update(no_key=True).filter(pk=member_id).values("pk"))


class StudyView(APIView):
    """An endpoint for the coordinators of the study in its URL."""

    study: Study
    user: User

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.user = signed_in(request)
        self.study = own_study(request, kwargs["study_id"])
