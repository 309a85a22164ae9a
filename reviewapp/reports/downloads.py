"""The endpoints that give a file. Each one is logged."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from reviewapp.audit import services as audit
from reviewapp.reports import figures, files
from reviewapp.reports.plan import protocol_of
from reviewapp.reports.results import report_of, revealed
from reviewapp.reports.unblinded import included_case, masks_of, record_named_sight
from reviewapp.stats import dictionary
from reviewapp.stats.ethics import protocol_pdf
from reviewapp.stats.exports import workbook
from reviewapp.studies.access import StudyView
from reviewapp.web.api import Shape, validated

TABLES = (*dictionary.TABLES, "dictionary")
OCTETS, PDF, ZIP = "application/octet-stream", "application/pdf", "application/zip"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Method = TypeVar("Method", bound=Callable[..., Any])


def _gives(*types: str, **more: Any) -> Callable[[Method], Method]:
    return extend_schema(responses={(200, *types): OpenApiTypes.BINARY}, **more)


def _one_of(name: str, values: Any) -> OpenApiParameter:
    return OpenApiParameter(name, str, OpenApiParameter.PATH, enum=list(values))


class Download(StudyView):
    def send(
        self, name: str, content: bytes | Iterator[bytes], type: str, **details: int | str
    ) -> HttpResponseBase:
        """`name` goes into the audit log, so it holds nothing that anyone typed."""
        audit.record(self.user, "exported", self.study.pk, file=name, **details)
        return self.attachment(name, content, type)

    def attachment(
        self, name: str, content: bytes | Iterator[bytes], type: str
    ) -> HttpResponseBase:
        stem, _, suffix = name.partition(".")
        pilot = "-pilot-not-blind" if self.study.pilot else ""
        file_name = f"study-{self.study.pk}-{stem}{pilot}.{suffix}"
        headers = {"Content-Disposition": content_disposition_header(True, file_name)}
        if isinstance(content, bytes):
            return HttpResponse(content, type, headers=headers)
        return StreamingHttpResponse(content, type, headers=headers)


class TableOptions(Shape):
    free_text = serializers.BooleanField(default=False, help_text="Include comments.")


class TableView(Download):
    @_gives("text/csv", parameters=[TableOptions, _one_of("table", TABLES)])
    def get(self, request: Request, study_id: int, table: str) -> HttpResponseBase:
        """One tidy table. `dictionary` describes the others' columns."""
        if table not in TABLES:
            raise Http404
        options = validated(TableOptions, request.query_params)
        content = revealed(self.study).tables(**options, only=table)[table].to_csv()
        return self.send(f"{table}.csv", content, "text/csv; charset=utf-8", **options)


class WorkbookView(Download):
    @_gives(XLSX, parameters=[TableOptions])
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """All the tables and their dictionary, a sheet each."""
        options = validated(TableOptions, request.query_params)
        content = workbook(revealed(self.study).tables(**options))
        return self.send("data.xlsx", content, XLSX, **options)


class ReportView(Download):
    @_gives(PDF)
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """The results, with their methods."""
        return self.send("report.pdf", report_of(self.study).to_pdf(), PDF)


class ProtocolView(Download):
    @_gives(PDF)
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """The protocol, for an ethics board."""
        return self.send("protocol.pdf", protocol_pdf(protocol_of(self.study)), PDF)


class FigureView(Download):
    @_gives(*figures.TYPES.values(), parameters=[_one_of("suffix", figures.TYPES)])
    def get(self, request: Request, study_id: int, figure: str, suffix: str) -> HttpResponseBase:
        """One of the figures that the results list. A PNG has 300 dpi."""
        content = figures.picture(self.study, figure, suffix)
        return self.send(f"{figure}.{suffix}", content, figures.TYPES[suffix])


class CaseFoldersView(Download):
    @_gives(ZIP)
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """Each included case as a case folder, with its corrected masks."""
        pieces = files.archive(study=self.study, by=self.user, pack=files.as_case_folder)
        return self.send("cases.zip", pieces, ZIP)


class DicomView(Download):
    @_gives(ZIP)
    def get(self, request: Request, study_id: int) -> HttpResponseBase:
        """Each included case as a pseudonymised series, with an RTSTRUCT and a SEG."""
        pieces = files.archive(study=self.study, by=self.user, pack=files.as_dicom)
        return self.send("dicom.zip", pieces, ZIP)


class MaskView(Download):
    @_gives(OCTETS)
    def get(
        self, request: Request, study_id: int, code: str, mask_id: int, suffix: str
    ) -> HttpResponseBase:
        """One mask of an unblinded case, as voxels (such as `nii.gz`) or a surface (`stl`)."""
        case = included_case(self.study, code)
        named = masks_of(case).get(mask_id)
        if named is None or suffix not in files.mask_suffixes():
            raise Http404
        content = files.mask_file(named.mask, suffix)
        record_named_sight(user=self.user, case=case)
        audit.record(self.user, "exported", study_id, file=f"{code}.{suffix}", mask=mask_id)
        stem = re.sub(r"\W+", "-", named.name).strip("-")
        return self.attachment(f"{code}-{stem}.{suffix}", content, OCTETS)
