"""The coordinator's script in `examples/`, against a live server. The test plays the others."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest

from tests.importing import LIVER, as_files, patient, zipped
from tests.models import write_threshold
from tests.server import eventually
from tests.world import Person, read_csv, run_jobs

SCRIPT = Path(__file__).parents[2] / "examples/ct_study.py"


@pytest.fixture
def script(site, live_server, tmp_path, monkeypatch):
    """Runs it while playing the worker, and calls `meanwhile` with what it has printed."""
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    write_threshold(tmp_path / "models/bright")
    token = Person("coordinator", coordinator=True).post("/api/account/tokens/", name="Script")[
        "token"
    ]
    variables = {**os.environ, "SITE": live_server.url, "TOKEN": token, "NO_PROXY": "*"}
    log = tmp_path / "log"

    def run(*arguments, meanwhile=lambda printed: None):
        def ended():
            run_jobs("measure")
            meanwhile(log.read_text())
            return process.poll() is not None

        with log.open("w") as output:
            options = {"stdout": output, "stderr": output, "cwd": tmp_path, "env": variables}
            process = subprocess.Popen([sys.executable, SCRIPT, *arguments], **options)
        try:
            eventually(ended)
        finally:
            process.kill()
        return process.returncode, log.read_text()

    return run


def test_the_script_runs_the_study_from_the_export_to_the_report(script, tmp_path):
    files = as_files("a", patient(1, {"Liver": LIVER})) | as_files(
        "b", patient(2, {"Liver": LIVER})
    )
    (tmp_path / "export.zip").write_bytes(zipped(files))
    (tmp_path / "groups.csv").write_text("patient ID,group\nP1,HCC\nP2,Metastases\n")
    readers = {}

    def join(printed, names=("Second", "First")):
        """Out of order, so that the first reader's code is not R1."""
        links = dict(re.findall(r"Send (\w+) this link: (\S+)", printed))
        for name in names if len(links) == 3 else ():
            if name not in readers:
                readers[name] = Person(name.lower())
                readers[name].post(links[name], 302)

    starting = "start Trial export.zip groups.csv --model bright --washout-days 0 --readers"
    status, printed = script(*starting.split(), "First", "Second", "Third", meanwhile=join)
    assert status == 0, printed
    number = re.search(r"Study (\d+)", printed)[1]
    (links,) = tmp_path.glob("linking-list-*.csv")
    assert [row["patient_id"] for row in read_csv(links.read_bytes())] == ["P1", "P2"]

    readers["First"].read_round(1, prefers="manual")
    readers["First"].read_round(2, prefers="network")
    status, waiting = script("finish", number)
    assert (status, "Still waiting for Second, Third." in waiting) == (1, True), waiting
    join(printed, ["Third"])
    readers["Second"].read_round(2, prefers="network")
    readers["Third"].read_round(2, prefers="manual")

    status, printed = script("finish", number)
    assert status == 0, printed
    assert "network" in printed
    assert "2 of 2" in pypdf.PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    rows = read_csv((tmp_path / "ratings.csv").read_bytes())
    assert {(row["case"], row["group"]) for row in rows} == {
        ("C001", "HCC"),
        ("C002", "Metastases"),
    }
    assert {(r["round"], r["reader"], r["source"]) for r in rows if r["preferred"] == "1"} == {
        ("1", "R2", "manual"),
        ("2", "R2", "network"),
        ("2", "R1", "network"),
        ("2", "R3", "manual"),
    }
    assert read_csv((tmp_path / "geometry.csv").read_bytes())
