"""`segjury demo` as a process, with the real network."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from redis import Redis

from tests.server import SEGJURY, environment, eventually, free_port, running
from tests.services import postgres, redis
from tests.world import case_files

ROOT = Path(__file__).parents[2]
SIGN_IN = r"(demo-\w+) +(\S+)"


def signed_in(server, username):
    password = dict(server.printed(SIGN_IN + r"(?=[\s\S]*Ctrl-C)"))[username]
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    page = browser.open(server.url + "/sign-in/").read().decode()
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
    form = {"login": username, "password": password, "csrfmiddlewaretoken": csrf}
    browser.open(server.url + "/sign-in/", urlencode(form).encode())
    return lambda path: browser.open(server.url + path).read()


def query(home, sql):
    with closing(sqlite3.connect(home / "segjury.sqlite3", timeout=20)) as database:
        return database.execute(sql).fetchall()


def write_cases(root, **folders):
    for name, files in folders.items():
        (root / name).mkdir(parents=True)
        for file_name, content in files.items():
            (root / name / file_name).write_bytes(content)
    return root


@pytest.fixture
def installed(tmp_path):
    """In CI, SegJury from a wheel, outside the checkout and with no model yet."""
    if not os.environ.get("SEGJURY_TEST_ALL"):  # it installs torch again
        yield {}
        return
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    venv.create(tmp_path / "venv")
    (wheel,) = tmp_path.glob("*.whl")
    install = ["install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel]
    subprocess.run([*pip, "--python", tmp_path / "venv/bin/python", *install], check=True)
    yield {"program": tmp_path / "venv/bin/segjury", "SEGJURY_MODELS": ""}
    shutil.rmtree(tmp_path / "venv")


def test_the_installed_demo_goes_on_after_being_killed_in_mid_job(tmp_path, installed):
    home, port = tmp_path / "home", free_port()
    segmenting = "select 1 from cases_step s join jobs_job j on j.id = job_id join studies_arm a"
    segmenting += " on a.id = arm_id where state = 'running' and source = 'network'"
    with running("demo", home=home, port=port, **installed) as server:
        passwords = server.printed(SIGN_IN + r"(?=[\s\S]*Ctrl-C)")
        assert len({password for _, password in passwords}) == 4
        get = signed_in(server, "demo-coordinator")
        eventually(lambda: query(home, segmenting))
        assert b"Preparing" in get("/studies/1/")
        second = subprocess.run(
            [SEGJURY, "demo", "--port", str(port)],
            env=environment(home),
            capture_output=True,
            text=True,
        )
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert f"Port {port}" in second.stderr
        server.process.kill()
        eventually(lambda: not query(home, segmenting))
    with running("demo", home=home, **installed) as server:
        server.printed("The study is open")
        assert server.printed(SIGN_IN) == passwords
        get = signed_in(server, "demo-reader3")
        (worklist,) = json.loads(get("/api/worklists/"))
        assert len(worklist["entries"]) == 3
        room = get(re.search(r"/read/\w+/", get("/").decode())[0]).decode()
        assets = re.findall(r'"(/static/[^"]+)"', room)
        assert len(assets) >= 4
        assert all(get(asset) for asset in assets)
        assert "Traceback" not in server.log.read_text()
    assert query(home, "select count(*) from cases_mask") == [(9,)]
    computed = query(home, "select provenance from cases_mask where provenance like '%checksum%'")
    assert [len(json.loads(each)["checksum"]) for (each,) in computed] == [64] * 3
    assert home.stat().st_mode & 0o077 == 0


def test_each_bad_case_gets_one_line_that_names_its_folder(tmp_path):
    """On PostgreSQL and Redis, with the workers that the command starts itself."""
    good = case_files(1, ["small"])
    cases = write_cases(
        tmp_path / "cases",
        cut={**good, "image.nii.gz": good["image.nii.gz"][:5000]},
        letter={**good, "image.nii.gz": b"Dear colleague"},
        empty={"notes.txt": b""},
    )
    lines = [r"cut \(C001\): Scan: .*cut short", r"letter \(C002\): Scan: ", "empty: There"]
    with postgres(tmp_path) as database, redis(tmp_path) as broker:
        variables = {"SEGJURY_DATABASE_URL": database.url, "SEGJURY_BROKER_URL": broker.url}
        with running("demo", "--cases", cases, home=tmp_path / "home", **variables) as server:
            server.printed("C001, C002 must be fixed")
            assert [len(server.printed(line)) for line in lines] == [1, 1, 1]
            assert Redis(port=broker.port).info("commandstats")["cmdstat_lpush"]["calls"] >= 2
    assert not (tmp_path / "home/segjury.sqlite3").exists()
