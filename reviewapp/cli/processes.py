"""The web server and the workers as child processes, which end when their parent does."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from multiprocessing.process import BaseProcess
from typing import Any

from reviewapp.errors import Refusal
from reviewapp.jobs.registry import QUEUES
from reviewapp.site import load_django

LOOPBACK = "127.0.0.1"
WEB_THREADS = 16  # each slow upload holds one
STOP_WITHIN_S = 10


def _web(port: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "reviewapp.wsgi:application",
        address=LOOPBACK,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=WEB_THREADS,
        log_level=LogLevels.error,
        workers_kill_timeout=3,
    ).serve()


def _worker(queue: str) -> None:
    if queue == "batch" and hasattr(os, "nice"):
        os.nice(10)  # pages come before the network
    load_django()
    from reviewapp.jobs.worker import work

    try:
        work(queue)
    except Refusal as refusal:
        sys.exit(str(refusal))


def _child(target: Callable[..., None], *arguments: Any) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C goes to the parent alone, which stops us in order
    threading.Thread(target=follow_parent, daemon=True).start()
    target(*arguments)


def _start(*job: Any) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_child, args=job)
    process.start()
    return process


def _require_free(port: int) -> None:
    """The server shares ports with its own kind, so it would not notice another SegJury."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError as error:
            raise Refusal(f"Port {port}: {error.strerror}. Choose another with --port.") from None


class Site:
    """The running web server and workers."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.web = _start(_web, port)
        self.workers = {queue: _start(_worker, queue) for queue in QUEUES}

    def watch(self, seconds: float) -> None:
        """Wait a little, and replace a worker that has died."""
        self.web.join(seconds)
        if not self.web.is_alive():
            raise Refusal("The web server stopped.")
        for queue, worker in self.workers.items():
            if not worker.is_alive():
                time.sleep(1)
                self.workers[queue] = _start(_worker, queue)

    def wait_until_up(self) -> None:
        while True:
            connection = HTTPConnection(LOOPBACK, self.port, timeout=30)
            try:
                connection.request("GET", "/health")
                connection.getresponse()
                return
            except OSError:
                self.watch(0.05)
            finally:
                connection.close()

    def stop(self) -> None:
        for process in (self.web, *self.workers.values()):
            process.terminate()
        for process in (self.web, *self.workers.values()):
            process.join(STOP_WITHIN_S)
            process.kill()


@contextmanager
def running_site(port: int) -> Iterator[Site]:
    """Ctrl-C and SIGTERM end the block quietly."""
    _require_free(port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    site = Site(port)
    try:
        site.wait_until_up()
        yield site
    except KeyboardInterrupt:
        pass
    finally:
        site.stop()
