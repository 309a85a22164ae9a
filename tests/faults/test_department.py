"""A department: PostgreSQL, Redis, two web processes, and workers that run apart."""

import signal
import time

import pytest
from redis import Redis

from tests.faults.either_set_up import EitherSetUp, upload
from tests.faults.hospital import LEASE_S, Hospital, soon
from tests.server import eventually
from tests.services import kill_family, postgres, redis

NO_DATABASE = "The database is not answering. Try again in a moment."


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("department")
    with postgres(folder) as database, redis(folder) as broker, Hospital() as hospital:
        hospital.database, hospital.broker = database, broker
        servers = {"SEGJURY_DATABASE_URL": database.url, "SEGJURY_BROKER_URL": broker.url}
        hospital.start(folder, "--no-workers", "--web-processes", "2", **servers)
        hospital.launch("worker")
        hospital.launch("worker", "--queue", "interactive")
        hospital.open()
        yield hospital


@pytest.fixture(scope="module")
def second_worker(hospital):
    process, _ = hospital.launch("worker")
    eventually(lambda: process.pid in hospital.steward.workers())


class TestDepartment(EitherSetUp):
    def while_the_disk_is_full(self, hospital):
        hospital.everyone_goes_on()  # answers and edits are in the database, on another volume
        assert hospital.errors() == set()

    def test_postgresql_is_killed_for_longer_than_a_lease(self, hospital):
        code, _ = hospital.job_in_hand()
        waiting = hospital.steward.add_case()
        hospital.in_mid_work()
        hospital.database.kill()
        try:
            hospital.steward.release()  # so the job meets the outage
            hospital.everyone_meets(503)
            assert hospital.errors() == {(503, NO_DATABASE)}
            page = hospital.as_coordinator("GET", "/")
            assert (page.status, NO_DATABASE in page.body.decode()) == (503, True)
            assert hospital.as_coordinator("GET", "/health").status == 503
            soon(lambda: f"will be tried again. {NO_DATABASE}" in hospital.logs())
            time.sleep(LEASE_S)
        finally:
            hospital.database.start()
        hospital.check(code, waiting)

    def test_redis_is_killed_with_messages_in_it(self, hospital):
        steward = hospital.steward
        codes = [hospital.job_in_hand()[0], steward.add_case(), steward.add_case()]
        assert Redis(port=hospital.broker.port).llen("segjury.batch")
        hospital.broker.kill()
        try:
            steward.release()
            codes.append(upload(hospital, 88).json()["code"])
            hospital.everyone_goes_on()
            assert hospital.errors() == set()
        finally:
            hospital.broker.start()
        hospital.check(*codes)

    def test_a_worker_frozen_with_a_study_locked_loses_the_lock(self, hospital):
        code, worker = hospital.job_in_hand()
        hospital.steward.release()
        codes = hospital.freeze_in_a_transaction(worker)
        try:
            hospital.everyone_goes_on()
        finally:
            worker.send_signal(signal.SIGCONT)
        hospital.check(code, *codes)

    @pytest.mark.usefixtures("second_worker")
    def test_a_worker_frozen_past_its_lease_wakes_to_find_its_job_taken(self, hospital):
        steward = hospital.steward
        code, child = hospital.job_in_hand()
        frozen = [child.parent(), child]
        for process in frozen:
            process.send_signal(signal.SIGSTOP)
        try:
            soon(lambda: set(steward.held_up()) - {child.pid})
        finally:
            for process in frozen:
                process.send_signal(signal.SIGCONT)
        soon(lambda: len(steward.held_up()) == 2)  # both are on the job, and now they race
        steward.release()
        hospital.check(code)
        assert steward.case(code)["job"]["attempt"] == 2

    @pytest.mark.usefixtures("second_worker")
    def test_another_worker_finishes_the_job_of_one_that_was_killed(self, hospital):
        code, child = hospital.job_in_hand()
        kill_family(child.ppid())
        hospital.steward.release()
        hospital.check(code)
        assert hospital.steward.case(code)["job"]["attempt"] == 2
