"""The endpoints that create a study and change its arms and rounds."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from reviewapp.accounts.services import signed_in
from reviewapp.coordination import setup
from reviewapp.studies import rounds, shapes
from reviewapp.studies.access import StudyView, coordinated_by
from reviewapp.studies.api import study_response
from reviewapp.web.api import validated


class StudiesView(APIView):
    @extend_schema(responses=shapes.StudySummary(many=True))
    def get(self, request: Request) -> Response:
        """The studies that one coordinates."""
        return Response(shapes.StudySummary(coordinated_by(signed_in(request)), many=True).data)

    @extend_schema(request=shapes.NewStudy, responses={201: shapes.StudyShape})
    def post(self, request: Request) -> Response:
        """Create a draft study from one of the two designs."""
        plan = validated(shapes.NewStudy, request.data)
        return study_response(setup.start_study(by=signed_in(request), **plan), 201)


class FollowUpView(StudyView):
    @extend_schema(request=shapes.FollowUp, responses={201: shapes.StudyShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Create a draft study with this one's cases and arms."""
        plan = validated(shapes.FollowUp, request.data)
        return study_response(setup.start_follow_up(source=self.study, by=self.user, **plan), 201)


class ArmsView(StudyView):
    @extend_schema(request=shapes.NewArm, responses={201: shapes.ArmShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Add an arm to a draft."""
        arm = setup.add_arm(
            study=self.study, by=self.user, **validated(shapes.NewArm, request.data)
        )
        return Response(shapes.ArmShape(arm).data, status=201)


class ArmView(StudyView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, arm_id: int) -> Response:
        """Remove an arm, with its masks, from a draft."""
        arm = get_object_or_404(self.study.arms, pk=arm_id, compared=True)
        setup.remove_arm(arm=arm, by=self.user)
        return Response(status=204)


class RoundsView(StudyView):
    @extend_schema(request=shapes.NewRound, responses={201: shapes.RoundShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Add a round. In an open study it gets a new allocation at once."""
        plan = validated(shapes.NewRound, request.data)
        round = setup.add_round(study=self.study, by=self.user, **plan)
        return Response(shapes.RoundShape(round).data, status=201)


class RoundView(StudyView):
    @extend_schema(request=shapes.RoundChange, responses=shapes.RoundShape)
    def patch(self, request: Request, study_id: int, number: int) -> Response:
        """Change a round's plan."""
        round = get_object_or_404(self.study.rounds, number=number)
        setup.change_round(round=round, by=self.user, **validated(shapes.RoundChange, request.data))
        return Response(shapes.RoundShape(round).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, number: int) -> Response:
        """Remove a round from a draft."""
        rounds.remove_round(round=get_object_or_404(self.study.rounds, number=number), by=self.user)
        return Response(status=204)
