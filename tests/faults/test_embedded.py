"""One machine: `segjury serve`, on SQLite and the embedded workers."""

import pytest

from tests.faults.either_set_up import DISK_FULL, EitherSetUp
from tests.faults.hospital import Hospital, soon
from tests.faults.visitor import UNREACHABLE
from tests.services import is_running, kill_family


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    with Hospital() as hospital:
        # Only one test waits for it, and a shorter one would kill a worker that is merely starved.
        hospital.start(tmp_path_factory.mktemp("embedded"), SEGJURY_LEASE_SECONDS="8")
        hospital.open()
        yield hospital


class TestEmbedded(EitherSetUp):
    def while_the_disk_is_full(self, hospital):
        hospital.everyone_meets(507)
        assert (507, DISK_FULL) in hospital.errors()

    def test_a_worker_killed_in_mid_job_is_replaced(self, hospital):
        code, worker = hospital.job_in_hand()
        worker.kill()
        hospital.steward.release()
        hospital.check(code)
        assert hospital.steward.case(code)["job"]["attempt"] == 2

    def test_a_worker_frozen_with_the_write_lock_is_replaced(self, hospital):
        code, worker = hospital.job_in_hand()
        hospital.steward.release()
        codes = hospital.freeze_in_a_transaction(worker)
        soon(lambda: not is_running(worker))
        hospital.check(code, *codes)

    def test_the_whole_server_is_killed_and_started_again(self, hospital):
        code, _ = hospital.job_in_hand()
        hospital.in_mid_work()
        kill_family(hospital.server.process.pid)
        hospital.steward.release()
        hospital.everyone_meets(UNREACHABLE)
        hospital.serve()
        hospital.check(code)
