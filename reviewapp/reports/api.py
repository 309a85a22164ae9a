"""The coordinators' endpoints for results, planning and unblinded cases."""

from dataclasses import asdict

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.display.bundle import join_contours
from reviewapp.audit import services as audit
from reviewapp.cases.storage import read_bytes
from reviewapp.reading.api import BINARY, OCTETS, slab_response
from reviewapp.reports.measuring import measuring, retry_measuring
from reviewapp.reports.results import report_of
from reviewapp.reports.unblinded import case_details, included_case, masks_of, record_named_sight
from reviewapp.stats.analysis import plain
from reviewapp.stats.planning import LEAST_PREFERENCE, MOST_TIES, cases_needed
from reviewapp.studies.access import StudyView
from reviewapp.web.api import Number, Shape, validated


class ResultsView(StudyView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, study_id: int) -> Response:
        """The keys of `segjury analyze --json`, the figures' names and the study's conduct."""
        report = report_of(self.study)
        more = {"figures": list(report.figures), "conduct": plain(report.results.study.conduct)}
        audit.record(self.user, "exported", study_id, file="results.json")
        return Response(report.to_json() | more)


class MeasuringShape(Shape):
    under_way = serializers.ListField(child=serializers.CharField(), help_text="Case codes.")
    failed = serializers.DictField(child=serializers.CharField(), help_text="The cause, by case.")


class MeasuringView(StudyView):
    @extend_schema(responses=MeasuringShape)
    def get(self, request: Request, study_id: int) -> Response:
        """The cases whose masks are not yet stored and measured."""
        return Response(asdict(measuring(self.study)))

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, study_id: int) -> Response:
        """Try again what has failed."""
        retry_measuring(study=self.study, by=self.user)
        return Response(status=204)


class Expectation(Shape):
    preference = Number(min_value=LEAST_PREFERENCE, max_value=1)
    ties = Number(min_value=0, max_value=MOST_TIES, default=0)


class CasesNeeded(Shape):
    cases = serializers.IntegerField()


class CasesNeededView(StudyView):
    @extend_schema(parameters=[Expectation], responses=CasesNeeded)
    def get(self, request: Request, study_id: int) -> Response:
        """The number of cases from which the sign test keeps 80% power."""
        return Response({"cases": cases_needed(**validated(Expectation, request.query_params))})


class UnblindedCaseView(StudyView):
    @extend_schema(operation_id="studies_results_case", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, study_id: int, code: str) -> Response:
        """A case's masks by name, and each read's answers, comments and pins."""
        case = included_case(self.study, code)
        record_named_sight(user=self.user, case=case)
        return Response(case_details(case))


class UnblindedSlabView(StudyView):
    @extend_schema(responses=BINARY)
    def get(self, request: Request, study_id: int, code: str, index: int) -> HttpResponse:
        """A few slices of the scan."""
        return slab_response(included_case(self.study, code), index)


class ChosenMasks(Shape):
    mask = serializers.ListField(child=serializers.IntegerField(), min_length=1, max_length=4)


class UnblindedContoursView(StudyView):
    @extend_schema(parameters=[ChosenMasks], responses=BINARY)
    def get(self, request: Request, study_id: int, code: str) -> HttpResponse:
        """The chosen masks and their models, in one body."""
        case = included_case(self.study, code)
        chosen, named = validated(ChosenMasks, request.query_params)["mask"], masks_of(case)
        if set(chosen) - set(named):
            raise Http404
        record_named_sight(user=self.user, case=case)
        parts = [read_bytes(named[pk].mask.contour_file) for pk in chosen]
        return HttpResponse(join_contours(parts), OCTETS)


class CaseFigureView(StudyView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, study_id: int, code: str) -> Response:
        """Log that a figure of the case is being exported. The browser draws it."""
        audit.record(self.user, "exported", study_id, file=f"{included_case(self.study, code)}.png")
        return Response(status=204)
