"""The corrector's endpoints. Like a reader's, they know an assignment by its token alone."""

import base64
import binascii
from typing import IO, Any

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as fields
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from inference.editing.names import OPERATIONS
from reviewapp.audit import services as audit
from reviewapp.cases.api import UPLOAD_BYTES
from reviewapp.corrections import services
from reviewapp.corrections.clock import TAB_EVENTS
from reviewapp.corrections.outside import snapshot_of_upload
from reviewapp.corrections.tools import use_tool
from reviewapp.errors import Refusal
from reviewapp.reading.access import require_sight
from reviewapp.reading.api import BINARY, OCTETS, AssignmentView
from reviewapp.reading.shapes import WorklistShape
from reviewapp.reading.worklists import worklists
from reviewapp.studies.models import Task
from reviewapp.web.api import Number, Shape, validated

SNAPSHOT_BYTES = 64 * 2**20
LONGEST_MS = 2**40


@extend_schema_field(OpenApiTypes.BYTE)
class Base64(fields.Field[bytes, str, str, Any]):
    def to_representation(self, value: bytes) -> str:
        return base64.b64encode(value).decode()

    def to_internal_value(self, data: str) -> bytes:
        try:
            return base64.b64decode(data, validate=True)
        except (binascii.Error, TypeError, ValueError):
            raise fields.ValidationError("This is not Base64 text.") from None


class BytesParser(BaseParser):
    media_type = "*/*"

    def parse(self, stream: IO[bytes], *args: Any, **kwargs: Any) -> dict[str, bytes]:
        return {"bytes": stream.read()}


class SittingShape(Shape):
    sitting = fields.CharField()
    snapshot = Base64(source="working.snapshot", allow_null=True, help_text="The work so far.")
    seeds = fields.ListField(child=Base64(), source="working.seeds")
    worklist = WorklistShape()


class EventShape(Shape):
    number = fields.IntegerField(min_value=1, max_value=2**30)
    at_ms = fields.IntegerField(min_value=0, max_value=LONGEST_MS)
    kind = fields.ChoiceField(TAB_EVENTS)


class Work(Shape):
    sitting = fields.CharField(max_length=32)
    now_ms = fields.IntegerField(
        min_value=0, max_value=LONGEST_MS, help_text="Times count from the sitting's start."
    )
    events = fields.ListField(child=EventShape(), default=list, max_length=20_000)
    snapshot = Base64(allow_null=True, default=None)
    seeds = fields.ListField(
        child=Base64(), default=list, max_length=2, help_text="Not yet grown: inside, then outside."
    )
    snapshot_number = fields.IntegerField(min_value=0, max_value=2**30, default=0)


class Acceptance(Shape):
    sitting = fields.CharField(max_length=32)
    at_ms = fields.IntegerField(min_value=0, max_value=LONGEST_MS)


class OutsideWork(Shape):
    mask = fields.FileField()
    minutes = Number(min_value=0, max_value=1440)


class Accepted(Shape):
    late = fields.BooleanField(help_text="The round had closed, so it will not be analysed.")


class CorrectionView(AssignmentView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.assignment.task != Task.CORRECT:
            raise Http404


class SittingsView(CorrectionView):
    @extend_schema(request=None, responses={201: SittingShape})
    def post(self, request: Request, token: str) -> Response:
        """Open the correction, and get the work so far."""
        sitting, working = services.open_sitting(assignment=self.assignment, user=self.user)
        worklist = next(iter(worklists(self.user, like=self.assignment)), None)
        opened = {"sitting": sitting.key, "working": working, "worklist": worklist}
        return Response(SittingShape(opened).data, status=201)


class WorkView(CorrectionView):
    body_bytes = SNAPSHOT_BYTES

    @extend_schema(request=Work, responses={204: None})
    def post(self, request: Request, token: str) -> Response:
        """Save the mask and the clock's events. Refused if another tab has saved since."""
        work = validated(Work, request.data)
        services.save_work(assignment=self.assignment, user=self.user, **work)
        return Response(status=204)


class ToolView(CorrectionView):
    parser_classes = [BytesParser]
    body_bytes = SNAPSHOT_BYTES

    @extend_schema(request={OCTETS: OpenApiTypes.BINARY}, responses=BINARY)
    def post(self, request: Request, token: str, tool: str) -> HttpResponse:
        """Run one of the editor's tools on the mask in the request."""
        if tool not in OPERATIONS:
            raise Http404
        require_sight(self.user, self.assignment)
        body = dict(request.data).get("bytes", b"")
        reply = use_tool(assignment=self.assignment, name=tool, request=body)
        return HttpResponse(reply, OCTETS)


class AcceptView(CorrectionView):
    @extend_schema(request=Acceptance, responses=Accepted)
    def post(self, request: Request, token: str) -> Response:
        """Accept the saved mask, for good."""
        given = validated(Acceptance, request.data)
        correction = services.accept(assignment=self.assignment, user=self.user, **given)
        return Response(Accepted(correction).data)


class DownloadView(CorrectionView):
    @extend_schema(responses={(200, "application/gzip"): OpenApiTypes.BINARY})
    def get(self, request: Request, token: str, part: str) -> FileResponse:
        """The `scan` or the uncorrected `mask`, as NIfTI, for another program."""
        assignment = self.assignment
        names = {"scan": assignment.case.image_file, "mask": assignment.slots.get().mask.voxel_file}
        if part not in names:
            raise Http404
        if assignment.opened_at is None:
            raise Refusal("Open this case before downloading it.")
        study_id, case_id = assignment.round.study_id, assignment.case_id
        audit.record(self.user, "exported", study_id, file=f"{part}.nii.gz", case=case_id)
        file_name = f"{assignment.alias}-{part}.nii.gz"
        return FileResponse(
            default_storage.open(names[part]), as_attachment=True, filename=file_name
        )


class OutsideView(CorrectionView):
    parser_classes = [MultiPartParser]
    body_bytes = UPLOAD_BYTES

    @extend_schema(request=OutsideWork, responses=Accepted)
    def post(self, request: Request, token: str) -> Response:
        """Accept a mask that was corrected in another program, with the minutes that it took."""
        given = validated(OutsideWork, request.data)
        correction = services.accept_outside_work(
            assignment=self.assignment,
            user=self.user,
            snapshot=snapshot_of_upload(self.assignment, given["mask"]),
            minutes=given["minutes"],
        )
        return Response(Accepted(correction).data)
