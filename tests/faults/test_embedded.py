"""One machine: `segjury serve`, on SQLite and the embedded workers."""

import signal
import time

import pytest

from tests.faults.either_set_up import DISK_FULL, EitherSetUp
from tests.faults.hospital import Hospital, soon
from tests.services import is_running


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    with Hospital() as hospital:
        hospital.start(tmp_path_factory.mktemp("embedded"))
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

    def test_a_worker_that_wakes_within_its_lease_keeps_its_job(self, hospital):
        code, worker = hospital.job_in_hand()
        worker.send_signal(signal.SIGSTOP)
        hospital.steward.release()
        time.sleep(1)
        worker.send_signal(signal.SIGCONT)
        hospital.check(code)
        assert hospital.steward.case(code)["job"]["attempt"] == 1
