"""A process beside a running site, with its settings and its view of the disks.

It prepares studies and looks into the database for the tests, whose own Django has another site.
"""

import fcntl
import json
import os
import secrets
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from reviewapp.site import prepare_site


def session_of(person):
    return person.client.cookies["sessionid"].value


class Steward:
    def prepare(self):
        """A study to rate and one to correct, as drafts."""
        from tests.world import World, case_files

        self.rated = World(cases=0, readers=2)
        self.corrected = World(self.rated.coordinator, cases=0).only_corrections()
        for seed, world in enumerate((self.rated, self.corrected)):
            world.upload(case_files(seed))

    def open(self):
        from tests.world import rating

        readers = [(each, each.urls()[0]) for each in self.rated.open().readers]
        (corrector,) = self.corrected.open().readers
        (worklist,) = corrector.get("/api/worklists/")
        correction = f"/api/readings/{worklist['entries'][0]['token']}/"
        return {
            "study": self.rated.url,
            "coordinator": session_of(self.rated.coordinator),
            "raters": [(session_of(each), url, rating(url)) for each, url in readers],
            "corrector": (session_of(corrector), correction),
        }

    def add_case(self, held=False):
        """Its code. A worker that opens a held case's scan waits there, in mid-job."""
        from django.db import transaction

        from reviewapp.cases.models import Step
        from reviewapp.cases.storage import staging
        from tests.world import case_files

        with transaction.atomic():
            code = self.rated.upload(case_files(secrets.randbits(32)))["code"]
            if held:
                self.scan = staging().path(Step.objects.filter(kind=Step.SCAN).latest("pk").staged)
                self.hold()
        return code

    def hold(self):
        """Linux makes whoever opens a leased file wait until the lease is given up."""
        self.lease = os.open(self.scan, os.O_RDONLY)
        fcntl.fcntl(self.lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)

    def release(self):
        os.close(self.lease)

    def held_up(self):
        """The processes that are waiting for the held scan."""
        locks = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        ours = {lock[0] for lock in locks if lock[1] == "LEASE" and lock[4] == str(os.getpid())}
        return [int(lock[5]) for lock in locks if lock[0] in ours and lock[1] == "->"]

    def can_lock_study(self, within_ms):
        from django.db import OperationalError, connection, transaction

        from reviewapp.studies.access import lock
        from reviewapp.studies.models import Study

        setting = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
        with connection.cursor() as cursor:
            cursor.execute(f"{setting} = {within_ms}")
            try:
                with transaction.atomic():
                    lock(Study(pk=self.rated.id))
            except OperationalError:
                return False
            finally:
                cursor.execute(f"{setting} = 20000")
        return True

    def fill_disk(self):
        from django.conf import settings
        from django.db import OperationalError, connection

        if connection.vendor == "sqlite":  # or writes would go on in the room that the log has
            with suppress(OperationalError):  # it is full already
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with (settings.HOME / "ballast").open("ab", buffering=0) as file, suppress(OSError):
            while shutil.disk_usage(settings.HOME).free:
                file.write(bytes(2**20))

    def free_disk(self):
        from django.conf import settings

        (settings.HOME / "ballast").unlink()

    def workers(self):
        from reviewapp.jobs.presence import alive

        return [int(each.name.rpartition(":")[2]) for each in alive()]

    def unfinished_jobs(self):
        from reviewapp.jobs.models import Job

        return list(Job.objects.exclude(state="done").values("kind", "state", "attempt", "error"))

    def case(self, code):
        """Its state, its scan's job, and whether each stored scan or mask is whole."""
        from reviewapp.cases.models import Case, Step
        from reviewapp.cases.storage import folder_checksum

        case = Case.objects.get(study=self.rated.id, number=int(code[1:]))
        job = case.steps.get(kind=Step.SCAN).job
        stored = [("scan", case)] if case.folder else []
        stored += [(mask.arm.name, mask) for mask in case.masks.all()]
        return {
            "state": self.rated.states()[code],
            "job": {"state": job.state, "attempt": job.attempt, "error": job.error},
            "stored": sorted((name, folder_checksum(x.folder) == x.checksum) for name, x in stored),
        }

    def rating(self, url):
        from reviewapp.audit.models import Entry
        from reviewapp.reading.models import Answer, Draft

        draft = Draft.objects.get(assignment__token=url.split("/")[3])
        versions = draft.assignment.submissions.all()
        comments = Answer.objects.filter(submission__in=versions, question__key="comment")
        logged = Entry.objects.filter(details__submission__in=[each.pk for each in versions])
        return {
            "comments": list(comments.order_by("submission").values_list("value", flat=True)),
            "logged": logged.count(),
            "active_ms": draft.active_ms,
        }

    def correction(self, url):
        import base64

        from reviewapp.corrections.models import Event, WorkingMask

        working = WorkingMask.objects.get(assignment__token=url.split("/")[3])
        events = Event.objects.filter(sitting__assignment=working.assignment)
        return {
            "revision": working.revision,
            "snapshot": base64.b64encode(working.snapshot).decode(),
            "events": list(events.values_list("number", flat=True)),
        }


def main():
    """Each line of input names a method and its arguments, and gets one line back."""
    prepare_site()
    from django.conf import settings
    from django.db import close_old_connections
    from django.test.utils import setup_test_environment

    setup_test_environment()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # the kernel's request to give up a lease
    steward = Steward()
    for line in sys.stdin:
        name, arguments = json.loads(line)
        close_old_connections()
        try:
            reply = {"result": getattr(steward, name)(*arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
