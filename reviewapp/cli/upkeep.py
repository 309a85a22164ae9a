"""What each running command does for its own machine, beside its work."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from reviewapp.cases.strays import purge_scratch
from reviewapp.errors import Refusal
from reviewapp.operations.machines import keep_in_step
from reviewapp.web.outages import outage_behind

INTERVAL_S = 3
PURGE_INTERVAL_S = 3600

log = logging.getLogger(__name__)


@contextmanager
def in_step() -> Iterator[None]:
    """Stops the command, as SIGTERM does, once a newer version has migrated the database."""
    refusals: list[Refusal] = []

    def keep_up() -> None:
        next_purge = time.monotonic()
        while not refusals:
            time.sleep(INTERVAL_S)
            try:
                if time.monotonic() >= next_purge:
                    next_purge = time.monotonic() + PURGE_INTERVAL_S
                    purge_scratch()
                keep_in_step()
            except Refusal as refusal:
                refusals.append(refusal)
                os.kill(os.getpid(), signal.SIGTERM)
            except Exception as error:
                connection.close()
                if not outage_behind(error):
                    log.exception("Upkeep failed, and will be tried again.")

    threading.Thread(target=keep_up, daemon=True).start()
    try:
        yield
    finally:
        if refusals:
            raise refusals[0]
