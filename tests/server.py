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


def eventually(find, seconds=180, pause_s=0.1):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause_s)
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

        return eventually(search, 600)


def environment(home, **variables):
    """A site's, which is on SQLite unless `variables` say otherwise."""
    # Without cached bytecode, each of the many processes would compile the same modules again.
    left_out = ("DJANGO_", "SEGJURY_DATABASE_URL", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    return {**inherited, "SEGJURY_HOME": str(home), **variables}


def launch(command, home, **variables):
    """The process, and the file beside the home folder that takes its output."""
    log = home.with_name(f"output-{time.monotonic_ns()}.txt")
    with log.open("w") as output:
        options = {"stdout": output, "stderr": output, "cwd": home.parent}
        return subprocess.Popen(command, env=environment(home, **variables), **options), log


@contextmanager
def running(*arguments, home, program=SEGJURY, port=None, **variables):
    """`segjury serve` or `demo`."""
    port = port or free_port()
    process, log = launch([program, *arguments, "--port", str(port)], home, **variables)
    try:
        server = Server(process, log, port)
        server.printed("SegJury is at")
        yield server
    finally:
        process.terminate()
        process.wait(60)
