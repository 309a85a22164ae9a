"""The web server and the workers as child processes, which end when their parent does."""

import logging
import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from reviewapp.cli.listening import Listener
from reviewapp.errors import Refusal
from reviewapp.jobs.registry import BATCH, QUEUES
from reviewapp.site import load_django

WEB = "web"
WEB_THREADS = 16  # each slow upload holds one
STOP_WITHIN_S = 10
RESTART_AFTER_S = 1

log = logging.getLogger(__name__)


def _follow_parent() -> None:
    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(STOP_WITHIN_S)
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def _application(target: str) -> Any:
    """Runs in each of granian's own children, which would otherwise outlive it on the port."""
    _follow_parent()
    return pkgutil.resolve_name(target)


def _web(listener: Listener) -> None:
    from granian import Granian
    from granian.constants import Interfaces, SSLProtocols
    from granian.log import LogLevels

    from reviewapp.settings import LOGGING

    Granian(
        "reviewapp.wsgi:application",
        address=listener.host,
        port=listener.port,
        interface=Interfaces.WSGI,
        workers=listener.processes,
        blocking_threads=WEB_THREADS,
        ssl_cert=listener.certificate,
        ssl_key=listener.key,
        ssl_protocol_min=SSLProtocols.tls12,
        log_level=LogLevels.error,
        log_dictconfig=LOGGING,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
    ).serve(target_loader=_application)


def _worker(queue: str) -> None:
    load_django()
    from reviewapp.jobs.worker import work

    if queue == BATCH and hasattr(os, "nice"):
        os.nice(10)  # pages come before the network
    work(queue)


def _child(target: Callable[..., None], *arguments: Any) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C goes to the parent alone, which stops us in order
    _follow_parent()
    try:
        target(*arguments)
    except Refusal as refusal:
        log.error("%s", str(refusal))
        sys.exit(1)
    except Exception:  # multiprocessing would print its text
        log.exception("A process failed.")
        sys.exit(1)


def _end_group(process: BaseProcess) -> None:
    """Kill the process and whatever it started."""
    if process.pid and hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


class Site:
    """The running web server and workers."""

    def __init__(self, listener: Listener, queues: Sequence[str]) -> None:
        self.listener = listener
        self.children = {name: self._start(name) for name in (WEB, *queues)}

    def _start(self, name: str) -> BaseProcess:
        job = (_web, self.listener) if name == WEB else (_worker, name)
        process = multiprocessing.get_context("spawn").Process(target=_child, args=job)
        process.start()
        return process

    def watch(self, seconds: float) -> None:
        """Wait a little, and replace what has died."""
        wait([process.sentinel for process in self.children.values()], seconds)
        for name, process in self.children.items():
            if not process.is_alive():
                log.error("The %s process ended with status %s.", name, process.exitcode)
                _end_group(process)
                time.sleep(RESTART_AFTER_S)
                self.children[name] = self._start(name)

    def wait_until_up(self) -> None:
        while self.listener.health() is None:
            self.children[WEB].join(0.05)
            if not self.children[WEB].is_alive():
                raise Refusal("The web server could not start.")

    def stop(self) -> None:
        for process in self.children.values():
            process.terminate()
        deadline = time.monotonic() + STOP_WITHIN_S
        for process in self.children.values():
            process.join(max(0, deadline - time.monotonic()))
            _end_group(process)


@contextmanager
def running_site(listener: Listener, queues: Sequence[str] = QUEUES) -> Iterator[Site]:
    """Ctrl-C and SIGTERM end the block quietly."""
    listener.require_safe()
    listener.require_free()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    site = Site(listener, queues)
    try:
        site.wait_until_up()
        yield site
    except KeyboardInterrupt:
        pass
    finally:
        site.stop()
