"""What every process of a worker loads."""

from typing import Any

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from reviewapp.jobs import leases, services
from reviewapp.jobs.broker import RUN_JOB, TIME_LIMIT_S, app


@app.task(name=RUN_JOB, time_limit=TIME_LIMIT_S)
def run_job(job_id: int) -> None:
    if first := leases.patiently(lambda: services.overtaker_of(job_id)):
        leases.run(first)
    leases.run(job_id)


def limit_idle_locks(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """A worker that freezes in a transaction would keep its study's readers waiting for ever."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            limit = f"{settings.LEASE_SECONDS}s"
            cursor.execute(
                "SELECT set_config('idle_in_transaction_session_timeout', %s, false)", [limit]
            )


connection_created.connect(limit_idle_locks)
