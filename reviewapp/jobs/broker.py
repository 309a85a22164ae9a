"""The Celery application: Redis when it is named, else a queue inside the worker's process."""

from celery import Celery
from django.conf import settings

RUN_JOB = "segjury.run_job"
TIME_LIMIT_S = 3600

app = Celery("segjury", include=["reviewapp.jobs.tasks"])
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://localhost/",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=2,
    broker_transport_options={} if settings.BROKER_URL else {"polling_interval": 0.02},
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_pool_start_method="spawn",  # CUDA does not survive a fork
    worker_prefetch_multiplier=1,
    worker_proc_alive_timeout=60,
    worker_redirect_stdouts=False,
)


def queue_name(queue: str) -> str:
    return f"segjury.{queue}"
