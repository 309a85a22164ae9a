"""Private PostgreSQL and Redis servers on loopback, which a test may kill and start again."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.conftest import skip_or_fail
from tests.server import eventually, free_port


def kill_family(pid):
    """kill -9 a process and all that it started, as a power cut would."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.send_signal(signal.SIGSTOP)  # so that it starts no more
        family = [parent, *parent.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        eventually(lambda: not any(map(is_running, family)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Service:
    def __init__(self, command, port, url, log, answers, **options):
        self.command, self.port, self.url, self.log = command, port, url, log
        self.answers, self.options = answers, options
        self.process = None

    def start(self):
        """Returns once the server answers."""
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self.command, stdout=output, stderr=output, **self.options
            )

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            return self.answers(self.url)

        eventually(is_up)

    def kill(self):
        if self.process.poll() is None:
            kill_family(self.process.pid)
        self.process.wait()


@contextmanager
def _started(service):
    try:
        service.start()
        yield service
    finally:
        if service.process and service.process.poll() is None:
            service.process.send_signal(signal.SIGINT)
            service.process.wait(60)


def _postgres_answers(url):
    import psycopg

    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


@contextmanager
def postgres(folder):
    """An empty database with PostgreSQL's default settings, fsync too. The log is in `folder`."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = installed[-1] if installed else shutil.which("initdb")
    if not initdb:
        skip_or_fail("PostgreSQL's server programs are not installed")
    folder.mkdir(parents=True, exist_ok=True)
    # PostgreSQL refuses to run as root, and no other user can enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="segjury-postgres-") as data:
        options = {"cwd": data}
        if os.geteuid() == 0:
            shutil.chown(data, "postgres", "postgres")
            options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        create = ["--username=segjury", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N"]
        subprocess.run([initdb, *create, data], check=True, capture_output=True, **options)
        port = free_port()
        where = ["-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        command = [Path(initdb).with_name("postgres"), *where, "-c", "fsync=on"]
        url = f"postgres://segjury@127.0.0.1:{port}/postgres"
        log = folder / "postgres.log"
        with _started(Service(command, port, url, log, _postgres_answers, **options)) as service:
            yield service


def _redis_answers(url):
    from redis import Redis, RedisError

    with suppress(RedisError), Redis.from_url(url) as client:
        return client.ping()
    return False


@contextmanager
def redis(folder):
    """It keeps nothing on disk, so a kill loses every message."""
    if not shutil.which("redis-server"):
        skip_or_fail("redis-server is not on the PATH")
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    url, log = f"redis://127.0.0.1:{port}/0", folder / "redis.log"
    with _started(Service(command, port, url, log, _redis_answers, cwd=folder)) as service:
        yield service
