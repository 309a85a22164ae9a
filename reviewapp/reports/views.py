"""Results and exports: the page and its API."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.allocation.key import revealed_rounds
from reviewapp.audit import services as audit
from reviewapp.reports.reads import revealed_reads
from reviewapp.reports.results import results
from reviewapp.reports.tables import panel_table, ratings_table
from reviewapp.stats.tables import write_csv
from reviewapp.studies.access import StudyView, own_study
from reviewapp.web.api import Shape, validated

TABLES = {"ratings": ratings_table, "panel": panel_table}


def results_page(request: HttpRequest, study_id: int) -> HttpResponse:
    study = own_study(request, study_id)
    rounds = revealed_rounds(study)
    context = {
        "study": study,
        "results": results(study) if rounds else None,
        "kinds": {round.kind for round in rounds},
    }
    return render(request, "study/results.html", context)


class ResultsView(StudyView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, study_id: int) -> Response:
        """What `segjury analyze --json` gives for the ratings, and what a report must state."""
        found = results(self.study)
        return Response({**found.analysis.to_json(), "statements": found.statements})


class ExportOptions(Shape):
    free_text = serializers.BooleanField(required=False, help_text="Include comments.")


class ExportView(StudyView):
    @extend_schema(parameters=[ExportOptions], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, study_id: int, table: str) -> HttpResponse:
        """The table `ratings` or `panel`, with a row for each read and source."""
        if table not in TABLES:
            raise Http404
        options = validated(ExportOptions, request.query_params)
        data = TABLES[table](self.study, revealed_reads(self.study), **options)
        audit.record(self.user, "exported", study_id, table=table)
        pilot = "-pilot-not-blind" if self.study.pilot else ""
        disposition = f'attachment; filename="study-{study_id}-{table}{pilot}.csv"'
        return HttpResponse(
            write_csv(data.columns, data.rows),
            "text/csv; charset=utf-8",
            headers={"Content-Disposition": disposition},
        )
