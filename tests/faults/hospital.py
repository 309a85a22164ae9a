"""A site of real processes on a small volume, with people at work on it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from tests.conftest import skip_or_fail
from tests.faults.traffic import Corrector, Rater
from tests.faults.visitor import Visitor
from tests.server import SEGJURY, Server, environment, eventually, free_port, launch
from tests.services import kill_family

LEASE_S = 4
PATIENCE_S = 120
WHOLE = [["large", True], ["scan", True], ["small", True]]


def soon(find):
    return eventually(find, PATIENCE_S, pause_s=0.2)


@contextmanager
def small_volume(folder):
    """Mount 64 MB in a namespace that ends with the block. Yields the command that enters it."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        skip_or_fail("A small volume needs Linux's unshare and nsenter")
    create, enter = ["unshare", "--mount"], ["nsenter", "--mount"]
    if os.geteuid():
        create, enter = [*create, "--map-root-user"], [*enter, "--user", "--preserve-credentials"]
    folder.mkdir()
    script = 'mount -t tmpfs -o size=64m,mode=700 tmpfs "$0" && echo mounted && exec cat'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*create, "sh", "-c", script, folder], **pipes) as keeper:
        if not keeper.stdout.readline():
            skip_or_fail("This user may not mount a tmpfs")
        yield [*enter, f"--target={keeper.pid}", f"--wd={Path(__file__).parents[2]}"]


class StewardProxy:
    """Calls the methods of `steward.Steward`, in its process."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, name):
        def call(*arguments):
            print(json.dumps([name, arguments]), file=self.process.stdin, flush=True)
            reply = json.loads(self.process.stdout.readline())
            assert "error" not in reply, reply["error"]
            return reply["result"]

        return call


class Hospital(ExitStack):
    """Leaving it ends every process that it started."""

    def start(self, folder, *serve_options, **variables):
        self.home, self.port, self.serve_options = folder / "home", free_port(), serve_options
        self.variables = {"SEGJURY_LEASE_SECONDS": str(LEASE_S), **variables}
        self.inside = self.enter_context(small_volume(self.home))
        steward = subprocess.Popen(
            [*self.inside, sys.executable, "-m", "tests.faults.steward"],
            env=environment(self.home, **self.variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.steward = StewardProxy(self.enter_context(steward))
        self.steward.prepare()
        self.serve()

    def launch(self, *arguments):
        process, log = launch([*self.inside, SEGJURY, *arguments], self.home, **self.variables)
        self.callback(process.wait)
        self.callback(lambda: process.poll() is None and kill_family(process.pid))
        return process, log

    def serve(self):
        process, log = self.launch("serve", "--port", str(self.port), *self.serve_options)
        self.server = Server(process, log, self.port)
        self.server.printed("SegJury is at")

    def open(self):
        eventually(lambda: not self.steward.unfinished_jobs())
        opened = self.steward.open()
        self.study, self.coordinator = opened["study"], opened["coordinator"]
        self.people = [Rater(self.port, *rater) for rater in opened["raters"]]
        self.people.append(Corrector(self.port, *opened["corrector"]))
        for person in self.people:
            person.start()
            self.callback(setattr, person, "leaving", True)
        eventually(lambda: not self.steward.unfinished_jobs())

    def as_coordinator(self, *request):
        return Visitor(self.port, self.coordinator).send(*request)

    def web_processes(self):
        family = psutil.Process(self.server.process.pid).children(recursive=True)
        return [
            process
            for process in family
            if any(each.laddr.port == self.port for each in process.net_connections("tcp"))
        ]

    def job_in_hand(self):
        """A new case's code, and the process that is in the middle of reading its scan."""
        code = self.steward.add_case(True)
        (worker,) = soon(self.steward.held_up)
        return code, psutil.Process(worker)

    def freeze_in_a_transaction(self, worker):
        """Stop the worker at one moment after another, until it is caught with the study locked."""
        codes, deadline = [], time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            if not self.steward.unfinished_jobs():
                codes.append(self.steward.add_case())
            worker.send_signal(signal.SIGSTOP)
            if not (self.steward.can_lock_study(100) or self.steward.can_lock_study(1000)):
                return codes
            worker.send_signal(signal.SIGCONT)
            time.sleep(0.003)
        raise AssertionError("The worker was never caught.")

    def errors(self):
        """What people have been told since the last check, as (status, message)."""
        return set(sum((person.errors.copy() for person in self.people), Counter()))

    def in_mid_work(self):
        """Returns while everyone is sending one request after another."""
        self.hurry(4)
        eventually(lambda: any(each.wanted - each.done < 4 for each in self.people), pause_s=0.005)

    def everyone_meets(self, status):
        def has_met(person):
            assert person.failure is None, person.failure
            return any(met == status for met, _ in person.errors.copy())

        self.hurry(1)
        soon(lambda: all(map(has_met, self.people)))

    def hurry(self, pieces):
        for person in self.people:
            person.hurry(pieces)

    def everyone_goes_on(self):
        self.hurry(2)
        soon(lambda: all(each.failure or each.done >= each.wanted for each in self.people))
        assert [person.failure for person in self.people if person.failure] == []

    def check(self, *codes):
        """Work goes on, all that was acknowledged is stored once, and the cases get ready."""
        self.everyone_goes_on()
        soon(lambda: all(job["state"] == "failed" for job in self.steward.unfinished_jobs()))
        assert self.steward.unfinished_jobs() == []
        for code in codes:
            case = self.steward.case(code)
            assert (case["state"], case["stored"]) == ("ready", WHOLE)
        for person in self.people:
            with person.busy:
                person.check(self.steward)
                person.errors.clear()

    def logs(self):
        return "".join(log.read_text() for log in sorted(self.home.parent.glob("output-*.txt")))
