"""The coordinators' endpoints for importing. Names and IDs travel in bodies, never in a URL."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.imports import services, shapes, sheets
from reviewapp.imports.models import Import
from reviewapp.imports.naming import Targets
from reviewapp.imports.outcomes import outcomes_in
from reviewapp.imports.plans import Choices, plan_for
from reviewapp.imports.records import asides_in, found_in
from reviewapp.imports.table import Table, rule_of
from reviewapp.stats.tables import MAX_MEGABYTES
from reviewapp.studies.access import StudyView
from reviewapp.web.api import validated

Stage = Import.Stage


class ImportsView(StudyView):
    body_bytes = 128 * 2**20

    @extend_schema(responses=shapes.ImportState(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """The import under way, if there is one."""
        return Response(shapes.ImportState(Import.objects.filter(study=self.study), many=True).data)

    @extend_schema(request=shapes.FileList, responses={201: shapes.ImportState})
    def post(self, request: Request, study_id: int) -> Response:
        """Announce the files. Announcing the same files again resumes their upload."""
        given = validated(shapes.FileList, request.data)
        batch = services.start(study=self.study, by=self.user, **given)
        return Response(shapes.ImportState(batch).data, status=201)


class OneImportView(StudyView):
    batch: Import

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.batch = get_object_or_404(Import, study=self.study, pk=kwargs["import_id"])

    def state(self) -> Response:
        return Response(shapes.ImportState(self.batch).data)


class ImportView(OneImportView):
    @extend_schema(responses=shapes.ImportState)
    def get(self, request: Request, **_: int) -> Response:
        """How far it has come."""
        return self.state()

    @extend_schema(request=shapes.ImportChoices, responses=shapes.ImportState)
    def patch(self, request: Request, **_: int) -> Response:
        """Change the rule for names, or what holds for all the cases."""
        services.choose(batch=self.batch, **validated(shapes.ImportChoices, request.data))
        return self.state()

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: int) -> Response:
        """Discard the import. Cases that it has added stay, and so does their linking list."""
        services.end(batch=self.batch, by=self.user)
        return Response(status=204)


class BytesView(OneImportView):
    body_bytes = shapes.CHUNK_BYTES

    @extend_schema(
        request={"application/octet-stream": OpenApiTypes.BINARY},
        parameters=[shapes.Offset],
        responses=shapes.ImportState,
    )
    def put(self, request: Request, **_: int) -> Response:
        """Up to 16 MB of the files' bytes, joined in the order in which they were announced."""
        given = validated(shapes.Offset, request.query_params)
        services.receive(batch=self.batch, content=request.read(shapes.CHUNK_BYTES), **given)
        return self.state()


class TableView(OneImportView):
    @extend_schema(responses=shapes.ImportTable)
    def get(self, request: Request, **_: int) -> Response:
        """The cases found, the rule for names, and the files set aside."""
        services.require_stage(self.batch, Stage.REVIEW)
        table = Table(self.study, self.batch.workspace)
        parts = {"cases": table.rows(), "rule": rule_of(table), "set_aside": asides_in(table.space)}
        return Response(shapes.ImportTable(parts).data)


class FoundView(OneImportView):
    @extend_schema(request=shapes.FoundChoices, responses=shapes.ImportState)
    def patch(self, request: Request, number: int, **_: int) -> Response:
        """Make an exception for one found case."""
        given = validated(shapes.FoundChoices, request.data)
        services.choose_for_case(batch=self.batch, number=number, **given)
        return self.state()


class ThumbnailView(OneImportView):
    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    def get(self, request: Request, number: int, **_: int) -> HttpResponse:
        """A slice of a found case, with its contours."""
        services.require_stage(self.batch, Stage.REVIEW)
        space = self.batch.workspace
        for found in found_in(space, number):
            plan = plan_for(found, Choices.read(space), Targets.of(self.study))
            with suppress(FileNotFoundError), space.open(f"{plan.check_file}.png") as file:
                return HttpResponse(file.read(), content_type="image/png")
        raise Http404


class SheetUpload(StudyView):
    parser_classes = [MultiPartParser]
    body_bytes = MAX_MEGABYTES * 2**20

    def lines(self, request: Request) -> list[sheets.Line]:
        with NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            file.writelines(validated(shapes.SheetFile, request.data)["sheet"].chunks())
            file.flush()
            return sheets.read_sheet(Path(file.name), Targets.of(self.study))


class ImportSheetView(SheetUpload, OneImportView):
    @extend_schema(request=shapes.SheetFile, responses=shapes.ImportState)
    def post(self, request: Request, **_: int) -> Response:
        """Add a sheet of groups and authors, in place of any earlier one."""
        services.choose(batch=self.batch, sheet=[asdict(line) for line in self.lines(request)])
        return self.state()


class StudySheetView(SheetUpload):
    @extend_schema(request=shapes.SheetFile, responses=shapes.SheetResult)
    def post(self, request: Request, study_id: int) -> Response:
        """Set the groups and contour authors of the study's cases from a sheet."""
        named, unmatched = sheets.apply_sheet(
            study=self.study, by=self.user, lines=self.lines(request)
        )
        return Response({"cases": named, "unmatched_rows": unmatched})


class ConfirmView(OneImportView):
    @extend_schema(request=None, responses=shapes.ImportState)
    def post(self, request: Request, **_: int) -> Response:
        """Add the cases as the table shows them."""
        services.confirm(batch=self.batch, by=self.user)
        return self.state()


class RetryView(OneImportView):
    @extend_schema(request=None, responses=shapes.ImportState)
    def post(self, request: Request, **_: int) -> Response:
        """Go on after a failed job, or check the cases again after a change of arms."""
        services.retry(batch=self.batch)
        return self.state()


class OutcomesView(OneImportView):
    @extend_schema(responses=shapes.OutcomeShape(many=True))
    def get(self, request: Request, **_: int) -> Response:
        """What became of each found case."""
        return Response(shapes.OutcomeShape(outcomes_in(self.batch.workspace), many=True).data)


class LinkingListView(OneImportView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, **_: int) -> HttpResponse:
        """The list that links study codes to patients."""
        content = services.hand_over_list(batch=self.batch, by=self.user)
        headers = {"Content-Disposition": 'attachment; filename="linking-list.csv"'}
        return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)

    @extend_schema(request=shapes.Saved, responses={204: None})
    def post(self, request: Request, **_: int) -> Response:
        """Confirm that the list is saved. The server's copy is deleted, and the import ends."""
        services.require_stage(self.batch, Stage.DONE)
        saved = validated(shapes.Saved, request.data)["saved"]
        services.end(batch=self.batch, by=self.user, list_saved=saved)
        return Response(status=204)
