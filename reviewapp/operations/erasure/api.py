"""The coordinators' endpoints for erasure, archiving and deletion."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.cases.api import OneCaseView
from reviewapp.errors import Refusal
from reviewapp.operations.erasure import cases, studies
from reviewapp.studies.access import StudyView
from reviewapp.web.api import Shape, validated


class TypedConfirmation(Shape):
    confirm = fields.CharField(max_length=200, help_text="The case's code, or the study's name.")


class CaseInStudy(Shape):
    study = fields.IntegerField(source="study_id")
    code = fields.CharField()


class Scrubbed(Shape):
    scrubbed = fields.BooleanField(help_text="False: traces are on the disk until a later try.")


class Erased(Scrubbed):
    erased = CaseInStudy(many=True)


def _require_typed(request: Request, name: str) -> None:
    typed = validated(TypedConfirmation, request.data)["confirm"]
    if typed.casefold().split() != name.casefold().split():
        raise Refusal(f"This cannot be undone. Type “{name}” to confirm it.")


class ErasureView(OneCaseView):
    @extend_schema(responses=CaseInStudy(many=True))
    def get(self, request: Request, study_id: int, code: str) -> Response:
        """What erasing would take: this case, and its scan in one's other studies."""
        return Response(CaseInStudy(cases.erased_with(self.case, self.user), many=True).data)

    @extend_schema(request=TypedConfirmation, responses=Erased)
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Erase a withdrawn patient's case for good, at any stage."""
        _require_typed(request, self.case.code)
        erased, scrubbed = cases.erase_case(case=self.case, by=self.user)
        return Response(Erased({"erased": erased, "scrubbed": scrubbed}).data)


class WithdrawalReportView(OneCaseView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, code: str) -> Response:
        """Keep a case that a withdrawal reported from elsewhere does not cover."""
        cases.keep_case(case=self.case, by=self.user)
        return Response(status=204)


class ArchiveView(StudyView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, study_id: int) -> Response:
        """Make an unblinded study read-only, and put it out of the way."""
        studies.archive_study(study=self.study, by=self.user)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int) -> Response:
        """Bring an archived study back."""
        studies.bring_back_study(study=self.study, by=self.user)
        return Response(status=204)


class DeletionView(StudyView):
    @extend_schema(request=TypedConfirmation, responses=Scrubbed)
    def post(self, request: Request, study_id: int) -> Response:
        """Delete a draft or an unblinded study for good."""
        _require_typed(request, self.study.name)
        return Response({"scrubbed": studies.delete_study(study=self.study, by=self.user)})
