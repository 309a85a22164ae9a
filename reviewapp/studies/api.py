"""The coordinators' endpoints that touch the protocol and the invitations alone."""

from django.db.models import Exists, OuterRef, prefetch_related_objects
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from reviewapp.accounts.services import signed_in
from reviewapp.studies import networks, people, protocol, rounds, shapes
from reviewapp.studies.access import StudyView, coordinated_by
from reviewapp.studies.models import Study
from reviewapp.web.api import validated
from reviewapp.web.views import site_link


def study_response(study: Study, status: int = 200) -> Response:
    study = Study.objects.get(pk=study.pk)
    prefetch_related_objects([study], "arms__base", "rounds__readers", "members__user")
    return Response(shapes.StudyShape(study).data, status=status)


class ProtocolView(StudyView):
    @extend_schema(responses=shapes.StudyShape)
    def get(self, request: Request, study_id: int) -> Response:
        """The protocol, the stage and the members."""
        return study_response(self.study)

    @extend_schema(request=shapes.Protocol, responses=shapes.StudyShape)
    def patch(self, request: Request, study_id: int) -> Response:
        """Change a draft's protocol, or any study's name."""
        options = validated(shapes.Protocol, request.data, partial=True)
        protocol.change_protocol(study=self.study, by=self.user, **options)
        return study_response(self.study)


class ModelsView(APIView):
    @extend_schema(responses=shapes.ModelShape(many=True))
    def get(self, request: Request) -> Response:
        """The models that an arm can run. Only the command line adds one."""
        user = signed_in(request)
        if not user.may_create_studies and not coordinated_by(user).exists():
            raise Http404
        return Response(shapes.ModelShape(networks.offers(), many=True).data)


class QuestionsView(StudyView):
    @extend_schema(request=shapes.NewQuestion, responses={201: shapes.QuestionShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Add a question to a draft."""
        wording = validated(shapes.NewQuestion, request.data)
        question = protocol.add_question(study=self.study, by=self.user, **wording)
        return Response(shapes.QuestionShape(question).data, status=201)


class QuestionView(StudyView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, question_id: int) -> Response:
        """Remove an added question from a draft."""
        question = get_object_or_404(self.study.questions, pk=question_id, added=True)
        protocol.remove_question(question=question, by=self.user)
        return Response(status=204)


class CloseRoundView(StudyView):
    @extend_schema(request=None, responses=shapes.StudyShape)
    def post(self, request: Request, study_id: int, number: int) -> Response:
        """End a round's reading, for good."""
        rounds.close_round(round=get_object_or_404(self.study.rounds, number=number), by=self.user)
        return study_response(self.study)


class ReleaseRoundView(StudyView):
    @extend_schema(request=None, responses=shapes.StudyShape)
    def post(self, request: Request, study_id: int, number: int) -> Response:
        """Show a closed round's results to the coordinators. The results say that this was done."""
        round = get_object_or_404(self.study.rounds, number=number)
        rounds.release_round(round=round, by=self.user)
        return study_response(self.study)


class InvitationsView(StudyView):
    @extend_schema(responses=shapes.InvitationState(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """The links made so far, oldest first, and who joined by each."""
        codes = {(each.user_id, each.role): each.code for each in self.study.members.all()}
        usable = Exists(people.usable_invitations().filter(pk=OuterRef("pk")))
        states = [
            {**each, "member": codes.get((each["used_by_id"], each["role"]))}
            for each in self.study.invitations.annotate(usable=usable).order_by("pk").values()
        ]
        return Response(shapes.InvitationState(states, many=True).data)

    @extend_schema(request=shapes.NewInvitation, responses={201: shapes.InvitationShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Make a link with which one person joins the study."""
        wishes = validated(shapes.NewInvitation, request.data)
        invitation, secret = people.invite(study=self.study, by=self.user, **wishes)
        link = site_link(request, reverse("join", args=[secret]))
        made = {"id": invitation.pk, "link": link, "expires_at": invitation.expires_at}
        return Response(shapes.InvitationShape(made).data, status=201)


class InvitationView(StudyView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, invitation_id: int) -> Response:
        """Make a link stop working."""
        invitation = get_object_or_404(self.study.invitations, pk=invitation_id)
        people.revoke_invitation(invitation=invitation, by=self.user)
        return Response(status=204)
