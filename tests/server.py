"""The real commands as processes, on loopback."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SEGJURY = Path(sys.executable).with_name("segjury")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(find, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Server:
    def __init__(self, process, log, port):
        self.process, self.log, self.port = process, log, port
        self.url = f"http://127.0.0.1:{port}"

    def printed(self, pattern):
        def search():
            output = self.log.read_text()
            assert self.process.poll() is None, output
            return re.findall(pattern, output)

        return eventually(search)


@contextmanager
def running(*arguments, home, program=SEGJURY, port=None, **variables):
    """`segjury serve` or `demo`, on SQLite unless `variables` say otherwise."""
    port = port or free_port()
    left_out = ("DJANGO_", "SEGJURY_DATABASE_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    log = home.with_name(f"output-{time.monotonic_ns()}.txt")
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, *arguments, "--port", str(port)],
            env={**inherited, "SEGJURY_HOME": str(home), **variables},
            stdout=output,
            stderr=output,
            cwd=home.parent,
        )
    try:
        server = Server(process, log, port)
        server.printed("SegJury is at")
        yield server
    finally:
        process.terminate()
        process.wait(60)
