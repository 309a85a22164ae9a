"""A worker process: Celery, and beside it a thread that sweeps the job table."""

import faulthandler
import logging
import os
import signal
import threading
import time
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import DatabaseError, close_old_connections
from django.utils.module_loading import import_string
from filelock import FileLock, Timeout

from reviewapp.errors import Refusal
from reviewapp.jobs import leases, presence, services, watchdog
from reviewapp.jobs.broker import TIME_LIMIT_S, app, queue_name
from reviewapp.jobs.registry import BATCH, CHORES
from reviewapp.web.outages import outage_behind

CHORE_INTERVAL_S = 3600
ALERT_FOR_S = 1800

log = logging.getLogger(__name__)


class Worker:
    """Jobs come through the broker; the sweep only finds those that it lost."""

    pool = "prefork"

    def __init__(self, queue: str) -> None:
        self.queue = queue

    def sweep_interval_s(self) -> float:
        return 2

    def run(self) -> None:
        signals.worker_ready.connect(self.on_ready, weak=False)
        # Celery's warning about running as root concerns pickled messages; ours are JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        quiet = [
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
            "--loglevel=WARNING",
        ]
        options = [f"--pool={self.pool}", "--concurrency=1", f"--queues={queue_name(self.queue)}"]
        app.worker_main(["--quiet", "worker", *options, *quiet])

    def on_ready(self, **_: Any) -> None:
        threading.Thread(target=self._keep_house, daemon=True).start()

    def _keep_house(self) -> None:
        next_sign = time.monotonic()
        next_chores = dict.fromkeys(CHORES if self.queue == BATCH else [], next_sign)
        while True:
            try:
                services.sweep(self.queue)
                if time.monotonic() >= next_sign:
                    next_sign = time.monotonic() + presence.INTERVAL_S
                    presence.announce(self.queue)
                for chore, due in next_chores.items():
                    if time.monotonic() >= due:  # one that fails does not cost the rest their turn
                        next_chores[chore] = time.monotonic() + CHORE_INTERVAL_S
                        import_string(chore)()
            except Exception as error:
                self._recover(error)
            time.sleep(self.sweep_interval_s())

    def _recover(self, error: Exception) -> None:
        if outage := outage_behind(error):
            log.warning("Housekeeping waits. %s", outage.text)
        else:
            log.error("Housekeeping failed, and will be tried again.", exc_info=error)
        close_old_connections()
        with suppress(DatabaseError):
            leases.patiently(partial(presence.announce, self.queue))
        # Leases ran out during the outage through no fault of their jobs. Let them be renewed.
        time.sleep(2 * leases.HEARTBEAT_S)


class EmbeddedWorker(Worker):
    """The queue's only worker, with no broker: the sweep is what feeds it."""

    pool = "solo"
    alert_until = 0.0

    def sweep_interval_s(self) -> float:
        in_use = self.queue != BATCH and time.monotonic() < self.alert_until
        return 0.02 if in_use else 0.25

    def run(self) -> None:
        signals.task_prerun.connect(self._on_job, weak=False)
        signals.task_postrun.connect(self._after_job, weak=False)
        try:
            with FileLock(settings.HOME / f"{self.queue}-worker.lock", timeout=10):
                watchdog.guard_this_process(settings.LEASE_SECONDS)
                leases.patiently(partial(services.take_over, self.queue))
                super().run()
        except Timeout:
            raise Refusal("A worker is running already. Several need SEGJURY_BROKER_URL.") from None

    def on_ready(self, **_: Any) -> None:
        super().on_ready()
        for name in (signal.SIGTERM, signal.SIGINT):
            # Another thread has its own connection, outside any transaction of the job's.
            signal.signal(name, lambda *_: threading.Thread(target=self._leave).start())

    def _leave(self) -> None:
        """Stop at once, not after the job in hand."""
        try:
            services.hand_back(self.queue)
        finally:
            os._exit(0)

    def _on_job(self, **_: Any) -> None:
        self.alert_until = time.monotonic() + ALERT_FOR_S
        # The solo pool has no time limit of its own. The supervisor starts a new worker.
        faulthandler.dump_traceback_later(TIME_LIMIT_S, exit=True)

    def _after_job(self, **_: Any) -> None:
        faulthandler.cancel_dump_traceback_later()


def work(queue: str) -> None:
    """Run a queue's jobs until stopped."""
    (Worker if settings.BROKER_URL else EmbeddedWorker)(queue).run()
