"""The faults that both set-ups can meet. Each set-up's module runs them on its own site."""

import psutil
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from reviewapp.jobs.services import ATTEMPTS, GAVE_UP
from tests.faults.hospital import soon
from tests.faults.visitor import UNREACHABLE
from tests.services import is_running
from tests.world import case_files

DISK_FULL = "The server's disk is full. Tell the operator, then try again."


def upload(hospital, seed):
    files = [SimpleUploadedFile(*file) for file in case_files(seed).items()]
    body = encode_multipart(BOUNDARY, {"files": files})
    return hospital.as_coordinator("POST", hospital.study + "cases/", body, MULTIPART_CONTENT)


class EitherSetUp:
    def test_a_killed_web_process_is_replaced(self, hospital):
        web = hospital.web_processes()
        hospital.in_mid_work()
        for process in web:
            process.kill()
        hospital.everyone_meets(UNREACHABLE)
        hospital.check()

    def test_a_scan_that_kills_its_worker_fails_alone(self, hospital):
        steward = hospital.steward
        poison, worker = hospital.job_in_hand()
        innocent = steward.add_case()
        for tries in range(ATTEMPTS):
            if tries:
                worker = psutil.Process(*soon(steward.held_up))
            worker.kill()
            soon(lambda worker=worker: not is_running(worker))
            steward.release()
            steward.hold()
        soon(lambda: steward.case(poison)["job"]["state"] == "failed")
        steward.release()
        job = {"state": "failed", "attempt": ATTEMPTS, "error": GAVE_UP}
        assert steward.case(poison) == {"state": "blocked", "job": job, "stored": []}
        soon(lambda: steward.case(innocent)["state"] == "ready")
        assert hospital.errors() == set()

        # The coordinator tries again, and now the worker survives it.
        retried = hospital.as_coordinator("POST", f"{hospital.study}cases/{poison}/retry/", {})
        assert retried.status in (200, 204)
        hospital.check(poison, innocent)

    def test_a_full_disk_loses_nothing_and_work_resumes_once_there_is_room(self, hospital):
        steward = hospital.steward
        code, _ = hospital.job_in_hand()
        steward.fill_disk()
        steward.release()
        try:
            soon(lambda: "will be tried again. The server's disk is full" in hospital.logs())
            steward.fill_disk()
            refused = upload(hospital, 77)
            assert (refused.status, refused.json()) == (507, {"detail": DISK_FULL})
            self.while_the_disk_is_full(hospital)
        finally:
            steward.free_disk()
        hospital.check(code, upload(hospital, 77).json()["code"])
