"""The readers' endpoints. An assignment is known to them by its random token alone."""

from typing import Any

from django.db.models import Q
from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from reviewapp.accounts.models import User
from reviewapp.accounts.services import signed_in
from reviewapp.allocation import blinded
from reviewapp.allocation.models import Assignment
from reviewapp.cases.models import Case
from reviewapp.cases.storage import read_bytes
from reviewapp.errors import Refusal
from reviewapp.reading import answers, drafts, meetings, shapes
from reviewapp.reading.access import own_assignment, require_sight
from reviewapp.reading.models import Draft
from reviewapp.reading.questionnaire import questionnaire_of
from reviewapp.reading.worklists import worklists
from reviewapp.web.api import validated

OCTETS = "application/octet-stream"
BINARY = {(200, OCTETS): OpenApiTypes.BINARY}


def slab_response(case: Case, index: int) -> HttpResponse:
    if index >= case.slab_count:
        raise Http404
    return HttpResponse(
        read_bytes(case.slab_file(index)), OCTETS, headers={"Content-Encoding": "gzip"}
    )


class WorklistsView(APIView):
    @extend_schema(responses=shapes.WorklistShape(many=True))
    def get(self, request: Request) -> Response:
        """What one has to read, by study and round."""
        return Response(shapes.WorklistShape(worklists(signed_in(request)), many=True).data)


class ErasedError(APIException):
    status_code = 410
    default_detail = "This case has been withdrawn from the study."


class AssignmentView(APIView):
    assignment: Assignment
    user: User

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.user = signed_in(request)
        try:
            self.assignment = own_assignment(self.user, kwargs["token"])
        except Http404:
            # A browser keeps unsent work that meets a 404, taking it for another person's.
            erased = Assignment.objects.filter(token=kwargs["token"], case__erased_at__isnull=False)
            writers = Q(reader=None, round__study__members__user=self.user)
            if erased.filter(Q(reader__user=self.user) | writers).exists():
                raise ErasedError from None
            raise
        if request.method in ("GET", "HEAD"):
            require_sight(self.user, self.assignment)


class ReadingView(AssignmentView):
    @extend_schema(responses=shapes.ReadingShape)
    def get(self, request: Request, token: str) -> Response:
        """What to show and ask. Fetching this ahead does not count as seeing the case."""
        assignment = self.assignment
        positions = Draft.objects.filter(assignment=assignment).values_list("position", flat=True)
        reading = {
            "alias": assignment.alias,
            "practice": assignment.case.practice,
            "kind": assignment.round.kind,
            "study": assignment.round.study,
            "slots": assignment.slots.all(),
            "questions": questionnaire_of(assignment).questions,
            "header": assignment.case.display_header,
            "box": blinded.framing_box(assignment),
            "position": positions.first(),
        }
        return Response(shapes.ReadingShape(reading).data)


class SlabView(AssignmentView):
    @extend_schema(responses=BINARY)
    def get(self, request: Request, token: str, index: int) -> HttpResponse:
        """A few slices of the scan."""
        return slab_response(self.assignment.case, index)


class ContoursView(AssignmentView):
    @extend_schema(responses=BINARY)
    def get(self, request: Request, token: str) -> HttpResponse:
        """The masks and models of all slots, in one body."""
        try:
            return HttpResponse(blinded.contours_body(self.assignment), OCTETS)
        except OSError:
            raise Refusal("This case cannot be shown. Tell the coordinator.") from None


class OpenView(AssignmentView):
    @extend_schema(request=None, responses=shapes.Opened)
    def post(self, request: Request, token: str) -> Response:
        """Record that the case is on screen, and get its draft. This comes before any answer."""
        draft = answers.open_reading(assignment=self.assignment, user=self.user)
        worklist = next(iter(worklists(self.user, like=self.assignment)), None)
        return Response(shapes.Opened({"values": draft.values, "worklist": worklist}).data)


class ChangesView(AssignmentView):
    @extend_schema(request=shapes.Changes, responses=shapes.DraftShape)
    def post(self, request: Request, token: str) -> Response:
        """Merge edits into the draft, and add reading time and slices seen."""
        assignment = self.assignment
        changes = validated(shapes.Changes, request.data)
        draft = drafts.apply_changes(assignment=assignment, user=self.user, **changes)
        ended = assignment.locked_at or assignment.round.closed_at
        return Response({"values": None if ended else draft.values})


class AnswersView(AssignmentView):
    @extend_schema(request=shapes.Answers, responses=shapes.Receipt)
    def post(self, request: Request, token: str) -> Response:
        """Submit or amend the answers. Every version is kept."""
        given = validated(shapes.Answers, request.data)
        submission = answers.submit(assignment=self.assignment, user=self.user, **given)
        return Response(shapes.Receipt(submission).data)


class FinishView(AssignmentView):
    @extend_schema(request=shapes.Finish, responses={204: None})
    def post(self, request: Request, token: str) -> Response:
        """Finish the round that this reading is in. Its answers become final."""
        given = validated(shapes.Finish, request.data)
        answers.finish_round(assignment=self.assignment, user=self.user, **given)
        return Response(status=204)


class MeetingView(AssignmentView):
    @extend_schema(request=shapes.NewMeeting, responses={204: None})
    def post(self, request: Request, token: str) -> Response:
        """Start a meeting of the panel that this reading is for."""
        given = validated(shapes.NewMeeting, request.data)
        meetings.start_meeting(round=self.assignment.round, by=self.user, **given)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, token: str) -> Response:
        """End the meeting."""
        meetings.end_meeting(round=self.assignment.round)
        return Response(status=204)
