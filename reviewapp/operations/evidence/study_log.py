"""A study's part of the audit log, for its coordinators."""

import json
from collections.abc import Iterator
from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from reviewapp.audit.models import Entry
from reviewapp.cases.models import case_code
from reviewapp.reports.downloads import Download
from reviewapp.stats.tables import write_csv
from reviewapp.studies.models import Role, Study

COLUMNS = ("entry", "time", "by", "action", "case", "details", "hash")
# Of use to `segjury verify` alone.
_DIGESTS = ("answers", "texts", "times", "voxels", "arms", "seals")


class AuditLogView(Download):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """Who did what in the study, and when. It shows no answer and no allocation."""
        table = write_csv(COLUMNS, _rows(self.study))
        return self.send("audit-log.csv", table, "text/csv; charset=utf-8")


def _rows(study: Study) -> Iterator[tuple[Any, ...]]:
    """People go by their codes, as in every export."""
    members = sorted(study.members.all(), key=lambda member: member.role == Role.COORDINATOR)
    people: dict[int | None, str] = {None: "site", **{each.user_id: each.code for each in members}}
    codes = {member.pk: member.code for member in members}
    cases = {pk: case_code(number) for pk, number in study.cases.values_list("pk", "number")}
    for entry in Entry.objects.filter(study_id=study.pk).order_by("position", "pk").iterator():
        details = {name: value for name, value in entry.details.items() if name not in _DIGESTS}
        keys = str(details.pop("case", "")).split()
        if entry.action == "patient looked up":
            keys = details.pop("cases").split()
        if "member" in details:
            details["member"] = codes.get(details["member"])
        yield (
            entry.position,
            entry.at.isoformat(timespec="microseconds"),
            people.get(entry.actor_id, "operator"),
            entry.action,
            " ".join(cases.get(int(key), "") for key in keys),
            json.dumps(details, sort_keys=True) if details else "",
            entry.digest,
        )
