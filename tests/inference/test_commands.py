"""Other programs as models. Each here is a few lines of Python."""

import fcntl
import json
import subprocess
import sys
import time

import numpy as np
import pytest

from inference import ImagingError, Volume, read_image, write_volume
from inference.networks.commands import Command, CommandError, run_command
from tests.inference.shapes import ball, grid, moved, stored_as
from tests.models import copying, python

LIVER = ball((24, 20, 12), grid((2, 2, 3), (0, 0, 0)), (28, 20, 15), 12)
IMAGE = Volume(np.where(LIVER.array, 100, -100).astype(np.int16), LIVER.affine)
# Its child holds a lock for as long as it lives, and neither heeds a request to stop.
STUBBORN = """
import fcntl, os, signal, sys, time
if os.fork() == 0:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    fcntl.flock(held := open(sys.argv[1], "w"), fcntl.LOCK_EX)
    print("locked", file=held, flush=True)
time.sleep(60)
"""


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_free(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    yield tmp_path / "scratch"
    assert not list((tmp_path / "scratch").iterdir())


@pytest.fixture
def labels(tmp_path):
    """A liver (5) with a lesion (6), and a spleen (1), stored another way than the scan."""
    array = LIVER.array * np.uint8(5)
    array[14, 10, 5], array[:2, :2, :2] = 6, 1
    path = tmp_path / "labels.nii.gz"
    write_volume(stored_as(Volume(array, LIVER.affine), (2, 0, 1), (True, False, True)), path)
    return path


def test_the_chosen_labels_come_back_on_the_scans_grid(labels, scratch):
    mask = run_command(Command(copying(labels), labels=(5, 6)), IMAGE, scratch)
    assert np.array_equal(mask.array, LIVER.array)
    assert np.array_equal(mask.affine, IMAGE.affine)
    assert not run_command(Command(copying(labels), labels=(9,)), IMAGE).array.any()
    with pytest.raises(ImagingError, match=r"holds 3 labels.*--label"):
        run_command(Command(copying(labels)), IMAGE)


def test_folders_as_nnunet_takes_them_with_no_shell_and_no_secret(
    labels, tmp_path, scratch, monkeypatch
):
    script = """
import json, os, shutil, sys
given, out, answer, notes, odd = sys.argv[1:]
(name,) = os.listdir(given)
shutil.copy(os.path.join(given, name), notes + ".nii.gz")
shutil.copy(answer, os.path.join(out, name.replace("_0000.", ".")))
with open(notes, "w") as file:
    json.dump([name, odd, os.stat(".").st_mode & 0o777, dict(os.environ)], file)
"""
    for name in ("SEGJURY_DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("nnUNet_results", "/results")
    odd = "$HOME; echo * `date`"
    arguments = python(script, "{image_folder}", "{mask_folder}", labels, tmp_path / "seen", odd)
    mask = run_command(Command(arguments, labels=(5, 6), environment=("A=b=c",)), IMAGE, scratch)
    assert np.array_equal(mask.array, LIVER.array)
    assert np.array_equal(read_image(tmp_path / "seen.nii.gz").array, IMAGE.array)
    *facts, environment = json.loads((tmp_path / "seen").read_text())
    assert facts == ["case_0000.nii.gz", odd, 0o700]
    assert "hush" not in environment.values()
    assert (environment["nnUNet_results"], environment["A"]) == ("/results", "b=c")
    assert environment["TMPDIR"].startswith(str(scratch))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("sys.exit(3)", "failed with exit status 3"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("pass", "wrote no case.nii.gz"),
        ("open(sys.argv[2], 'w').write('Jane Doe' * 99)", "not a NIfTI"),
        ("shutil.copy(*sys.argv[1:])", "is not a mask"),
    ],
)
def test_a_failure_keeps_what_was_printed_out_of_its_message(scratch, script, cause):
    talk = "import os, shutil, sys; print('x' * 10**6, '\\x1b[2JJane Doe', flush=True); "
    with pytest.raises(CommandError, match=cause) as raised:
        run_command(Command(python(talk + script, "{image}", "{mask}")), IMAGE, scratch)
    assert "Jane" not in f"{raised.value!r} {raised.value.cause}"
    assert raised.value.output.endswith(" [2JJane Doe")
    assert len(raised.value.output) <= 10_000


def test_a_missing_program_and_a_misplaced_mask(tmp_path, scratch):
    with pytest.raises(ImagingError, match="could not start: No such file"):
        run_command(Command((str(tmp_path / "absent"), "{image}", "{mask}")), IMAGE, scratch)
    write_volume(moved(LIVER, (0, 0, 500)), tmp_path / "far.nii.gz")
    with pytest.raises(ImagingError, match="misses its scan"):
        run_command(Command(copying(tmp_path / "far.nii.gz")), IMAGE, scratch)


def test_the_time_limit_ends_its_children_too(tmp_path, scratch):
    command = Command(python(STUBBORN, tmp_path / "lock", "{image}", "{mask}"), time_limit_s=2)
    with pytest.raises(ImagingError, match="time limit of 2 s"):
        run_command(command, IMAGE, scratch)
    assert (tmp_path / "lock").read_text() == "locked\n"
    soon(lambda: is_free(tmp_path / "lock"))


def test_a_killed_worker_leaves_no_process_and_no_scan(tmp_path, scratch):
    lock = tmp_path / "lock"
    script = """
import sys, numpy
from inference.networks.commands import Command, Volume, run_command
run_command(Command(sys.argv[2:]), Volume(numpy.ones((2, 2, 2)), numpy.eye(4)), sys.argv[1])
"""
    arguments = python(STUBBORN, lock, "{image}", "{mask}")
    with subprocess.Popen([sys.executable, "-c", script, scratch, *arguments]) as worker:
        try:
            soon(lambda: lock.exists() and lock.read_text())
            assert not is_free(lock)
            assert list(scratch.glob("*/in/case_0000.nii.gz"))
        finally:
            worker.kill()
    soon(lambda: is_free(lock))
