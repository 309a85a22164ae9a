"""The operator's endpoints, which a monitoring system can poll."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.accounts.access import OperatorView
from reviewapp.operations.condition.services import condition, retry_failed_jobs
from reviewapp.web.api import Shape


class WorkerShape(Shape):
    name = fields.CharField()
    started_at = fields.DateTimeField()
    seen_at = fields.DateTimeField()


class QueueShape(Shape):
    name = fields.CharField()
    workers = WorkerShape(many=True)
    waiting = fields.IntegerField()
    running = fields.IntegerField()
    waiting_since = fields.DateTimeField(allow_null=True)


class FailureShape(Shape):
    id = fields.IntegerField()
    kind = fields.CharField()
    at = fields.DateTimeField(allow_null=True)
    error = fields.CharField()


class DiskShape(Shape):
    name = fields.CharField()
    free_bytes = fields.IntegerField()
    total_bytes = fields.IntegerField()


class ConditionShape(Shape):
    warnings = fields.ListField(child=fields.CharField(), help_text="Empty when all is well.")
    queues = QueueShape(many=True)
    failed = fields.IntegerField()
    failures = FailureShape(many=True, help_text="The latest.")
    disks = DiskShape(many=True)
    withdrawals_waiting = fields.IntegerField(help_text="Cases that are neither erased nor kept.")
    last_backup_at = fields.DateTimeField(allow_null=True)
    version = fields.CharField()


class ConditionView(OperatorView):
    @extend_schema(responses=ConditionShape)
    def get(self, request: Request) -> Response:
        """Workers, queues, failed jobs, disk space and the last backup."""
        return Response(ConditionShape(condition()).data)


class RetryJobsView(OperatorView):
    @extend_schema(request=None, responses=ConditionShape)
    def post(self, request: Request) -> Response:
        """Queue the failed jobs again, but for imports and refused uploads."""
        retry_failed_jobs(by=self.user)
        return Response(ConditionShape(condition()).data)
