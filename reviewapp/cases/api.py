"""The coordinators' endpoints for cases."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.cases import services
from reviewapp.cases.models import Case, case_number
from reviewapp.cases.status import STATES, case_statuses
from reviewapp.errors import Refusal
from reviewapp.studies.access import StudyView
from reviewapp.web.api import Shape, validated

UPLOAD_BYTES = 16 * 2**30


class Files(Shape):
    files = fields.ListField(
        child=fields.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="The files of one case folder: `image.nii.gz`, and a mask named for each arm.",
    )
    author = fields.CharField(
        max_length=150, required=False, allow_blank=True, help_text="Who drew the masks."
    )


class CaseChange(Shape):
    group = fields.CharField(max_length=60, required=False, allow_blank=True)
    practice = fields.BooleanField(required=False)


class NewCase(Files, CaseChange):
    modality = fields.ChoiceField(
        Case.Modality.choices, required=False, allow_blank=True, help_text="Guessed if not given."
    )


class Reason(Shape):
    reason = fields.CharField(max_length=500)


class CaseShape(Shape):
    code = fields.CharField(source="case.code")
    modality = fields.CharField(source="case.modality")
    group = fields.CharField(source="case.group")
    practice = fields.BooleanField(source="case.practice")
    excluded_reason = fields.CharField(source="case.excluded_reason")
    state = fields.ChoiceField(STATES)
    progress = fields.FloatField()
    problems = fields.ListField(child=fields.CharField())
    same_scan_as = fields.CharField()
    flags = fields.ListField(child=fields.CharField(), help_text="What loading doubted or changed.")
    trained_arms = fields.ListField(
        child=fields.CharField(), help_text="The arms whose model was trained on this scan."
    )
    facts = fields.DictField(source="case.facts", help_text="All that is kept of its header.")


class Patient(Shape):
    patient_id = fields.CharField(max_length=200)


class PatientCases(Shape):
    codes = fields.ListField(child=fields.CharField())


class Uploaded(Shape):
    code = fields.CharField()
    unused = fields.ListField(child=fields.CharField(), help_text="Files that were not kept.")


class CasesView(StudyView):
    parser_classes = [MultiPartParser]
    body_bytes = UPLOAD_BYTES

    @extend_schema(responses=CaseShape(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """Each case, and how far its preparation has come."""
        return Response(CaseShape(case_statuses(self.study), many=True).data)

    @extend_schema(request=NewCase, responses={201: Uploaded})
    def post(self, request: Request, study_id: int) -> Response:
        """Add one case. A worker then reads its files and makes the other arms' masks."""
        given = validated(NewCase, request.data)
        case, unused = services.add_case(study=self.study, by=self.user, **given)
        return Response({"code": case.code, "unused": unused}, status=201)


class FindPatientView(StudyView):
    @extend_schema(request=Patient, responses=PatientCases)
    def post(self, request: Request, study_id: int) -> Response:
        """Find a patient's cases. The search is logged; the ID is not kept."""
        given = validated(Patient, request.data)
        return Response({"codes": services.find_patient(study=self.study, by=self.user, **given)})


class OneCaseView(StudyView):
    case: Case

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.case = get_object_or_404(self.study.cases, number=case_number(kwargs["code"]))

    def status(self) -> Response:
        return Response(CaseShape(case_statuses(self.study, only=self.case)[0]).data)


class CaseView(OneCaseView):
    @extend_schema(request=CaseChange, responses=CaseShape)
    def patch(self, request: Request, study_id: int, code: str) -> Response:
        """Change a case's group, or whether it is for practice."""
        if self.case.erased_at:
            raise Refusal(f"{self.case} has been erased.")
        services.change_case(case=self.case, by=self.user, **validated(CaseChange, request.data))
        return self.status()


class CaseFilesView(OneCaseView):
    parser_classes = [MultiPartParser]
    body_bytes = UPLOAD_BYTES

    @extend_schema(request=Files, responses=Uploaded)
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Supply a missing file, or replace a wrong one."""
        given = validated(Files, request.data)
        unused = services.replace_files(case=self.case, by=self.user, **given)
        return Response({"code": self.case.code, "unused": unused})


class RetryView(OneCaseView):
    @extend_schema(request=None, responses=CaseShape)
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Run the case's failed jobs again."""
        services.retry_case(case=self.case, by=self.user)
        return self.status()
