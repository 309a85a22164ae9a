"""The endpoints that open, follow and end a study."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.cases import services as cases
from reviewapp.cases.api import CaseShape, OneCaseView, Reason
from reviewapp.coordination import reminders, stages
from reviewapp.coordination.progress import progress
from reviewapp.errors import Refusal
from reviewapp.studies.access import StudyView
from reviewapp.studies.api import study_response
from reviewapp.studies.people import active_readers
from reviewapp.studies.shapes import MemberShape, StudyShape
from reviewapp.web.api import Shape, validated


class ProgressShape(Shape):
    round = fields.IntegerField(source="round.number")
    reader = fields.CharField(allow_null=True, help_text="Null for a panel.")
    name = fields.CharField()
    task = fields.CharField()
    assigned = fields.IntegerField()
    answered = fields.IntegerField()
    unsaved = fields.IntegerField()
    finished = fields.BooleanField()
    withdrawn = fields.BooleanField()
    overdue = fields.BooleanField()
    last_answer_at = fields.DateTimeField(allow_null=True)


class Confirmation(Shape):
    confirm = fields.BooleanField(required=False)


class OpenStudyView(StudyView):
    @extend_schema(request=None, responses=StudyShape)
    def post(self, request: Request, study_id: int) -> Response:
        """Fix the protocol, draw the allocation and let the readers start."""
        stages.open_study(study=self.study, by=self.user)
        return study_response(self.study)


class AdmitView(StudyView):
    @extend_schema(request=None, responses=StudyShape)
    def post(self, request: Request, study_id: int) -> Response:
        """Let the cases added since opening join the open rounds."""
        stages.admit_cases(study=self.study, by=self.user)
        return study_response(self.study)


class ExclusionView(OneCaseView):
    @extend_schema(request=Reason, responses=CaseShape)
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Exclude a case."""
        cases.exclude_case(case=self.case, by=self.user, **validated(Reason, request.data))
        return self.status()

    @extend_schema(responses=CaseShape)
    def delete(self, request: Request, study_id: int, code: str) -> Response:
        """Undo an exclusion."""
        stages.restore_case(case=self.case, by=self.user)
        return self.status()


class WithdrawView(StudyView):
    @extend_schema(request=Reason, responses=StudyShape)
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Withdraw a reader. Their answers stay."""
        readers = {reader.code: reader for reader in active_readers(self.study)}
        if code.upper() not in readers:
            raise Http404
        given = validated(Reason, request.data)
        stages.withdraw_reader(reader=readers[code.upper()], by=self.user, **given)
        return study_response(self.study)


class ProgressView(StudyView):
    @extend_schema(responses=ProgressShape(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """Counts by round and reader."""
        return Response(ProgressShape(progress(self.study), many=True).data)


class RemindersView(StudyView):
    @extend_schema(request=None, responses={200: MemberShape(many=True)})
    def post(self, request: Request, study_id: int) -> Response:
        """Mail the readers who have cases waiting, each at most once an hour."""
        reminded = reminders.remind(study=self.study, by=self.user)
        return Response(MemberShape(reminded, many=True).data)


class UnblindView(StudyView):
    @extend_schema(request=Confirmation, responses=StudyShape)
    def post(self, request: Request, study_id: int) -> Response:
        """End all reading and reveal the arms. Without `confirm` it says what is unfinished."""
        if not validated(Confirmation, request.data).get("confirm"):
            left = [line for row in progress(self.study) for line in row.unfinished]
            raise Refusal(" ".join(["Unblinding cannot be undone. Confirm it.", *left]))
        stages.unblind(study=self.study, by=self.user)
        return study_response(self.study)
