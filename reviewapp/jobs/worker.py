"""A worker process: Celery, and beside it a thread that sweeps the job table."""

import faulthandler
import logging
import os
import signal
import threading
import time
import warnings
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string
from filelock import FileLock, Timeout

from reviewapp.errors import Refusal
from reviewapp.jobs import services
from reviewapp.jobs.broker import TIME_LIMIT_S, app
from reviewapp.jobs.registry import CHORES

CHORE_INTERVAL_S = 3600

log = logging.getLogger(__name__)


def _keep_house(interval_s: float) -> None:
    next_chores = time.monotonic()
    while True:
        try:
            services.sweep()
            if time.monotonic() >= next_chores:
                next_chores = time.monotonic() + CHORE_INTERVAL_S
                for chore in CHORES:
                    import_string(chore)()
        except Exception:
            log.exception("Housekeeping failed, and will be tried again.")
            close_old_connections()
            time.sleep(5)
        time.sleep(interval_s)


def _serve(pool: str, sweep_interval_s: float) -> None:
    def start_housekeeping(**_: Any) -> None:
        threading.Thread(target=_keep_house, args=[sweep_interval_s], daemon=True).start()

    signals.worker_ready.connect(start_housekeeping, weak=False)
    # Celery's warning about running as root concerns pickled messages; ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", f"--pool={pool}", "--concurrency=1", *options])


def _stop_embedded(*_: Any) -> None:
    """Leave at once, not after the job in hand. Another thread has its own transaction."""

    def leave() -> None:
        services.hand_back()
        os._exit(0)

    threading.Thread(target=leave).start()


def _embed() -> None:
    def on_ready(**_: Any) -> None:
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, _stop_embedded)

    def start_clock(**_: Any) -> None:
        # The solo pool has no time limit of its own. The supervisor starts a new worker.
        faulthandler.dump_traceback_later(TIME_LIMIT_S, exit=True)

    def stop_clock(**_: Any) -> None:
        faulthandler.cancel_dump_traceback_later()

    signals.worker_ready.connect(on_ready, weak=False)
    signals.task_prerun.connect(start_clock, weak=False)
    signals.task_postrun.connect(stop_clock, weak=False)
    services.take_over()
    _serve("solo", sweep_interval_s=0.2)


def work() -> None:
    """Run jobs until stopped."""
    if settings.BROKER_URL:
        _serve("prefork", sweep_interval_s=5)
        return
    try:
        with FileLock(settings.HOME / "worker.lock", timeout=10):
            _embed()
    except Timeout:
        raise Refusal("A worker is running already. Several need SEGJURY_BROKER_URL.") from None
