"""The Celery application: Redis when it is named, else a queue inside the worker's process."""

import os
from typing import Any

from celery import Celery, signals
from django.conf import settings
from kombu.exceptions import OperationalError

RUN_JOB = "segjury.run_job"
TIME_LIMIT_S = 3600
_REDIS = {
    # The sweep sends lost messages again. With this on, a worker whose acknowledgement meets a
    # dead Redis keeps its one prefetch slot taken, and never fetches another job.
    "ack_emulation": False,
    "socket_connect_timeout": 2,  # a request may be waiting
    "socket_timeout": 5,
}

os.environ["CELERY_SKIP_CHECKS"] = "1"  # they would import every view, in every process
app = Celery("segjury", include=["reviewapp.jobs.tasks"])
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://localhost/",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=2,
    broker_transport_options=_REDIS if settings.BROKER_URL else {"polling_interval": 0.02},
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_pool_start_method="spawn",  # CUDA does not survive a fork
    worker_prefetch_multiplier=1,
    worker_proc_alive_timeout=60,
    worker_redirect_stdouts=False,
)


@signals.setup_logging.connect
def _keep_our_handlers(**_: Any) -> None:
    """Celery sets up handlers of its own unless something listens to this signal."""


def queue_name(queue: str) -> str:
    return f"segjury.{queue}"


def is_drained(queue: str) -> bool:
    """Whether the broker answers, and holds no message for this queue."""
    connection: Any  # kombu's stubs lack the channel's methods
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
            return not connection.channel().queue_declare(queue_name(queue)).message_count
        except (OperationalError, *connection.connection_errors):
            return False
