"""docker-compose.yml, as Compose reads it, with its containers played by plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from inference.networks.default_model import install_default
from tests.conftest import skip_or_fail
from tests.server import eventually, free_port
from tests.services import kill_family
from tests.site.remote import FIRST_LINK, Newcomer, RemoteWorld, browser_session, make_certificate
from tests.world import case_files

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "p@ss/word:1", "REDIS_PASSWORD": "0f3a9c"}
PROXY_VARIABLES = ("HTTP_PROXY", "http_proxy")
FOLDERS = [Path(sys.executable).parent, *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]]
PATH = os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]])


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name, path=PATH)]:
        skip_or_fail(f"Not on the PATH: {', '.join(missing)}")


def compose_config(folder, **variables):
    require("docker-compose")
    for name in ("docker-compose.yml", "Caddyfile"):
        shutil.copy(ROOT / name, folder)
    (folder / ".env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))
    command = ["docker-compose", "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"PATH": PATH}, capture_output=True, text=True)


def services_of(folder, **variables):
    result = compose_config(folder, **PASSWORDS, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(tmp_path, missing):
    result = compose_config(tmp_path, **{**PASSWORDS, missing: ""}, SEGJURY_URL="https://a.test")
    assert result.returncode
    assert missing in result.stderr


def test_every_service_is_checked_and_not_root_and_only_the_proxy_is_published(tmp_path):
    services = services_of(tmp_path, SEGJURY_URL="https://a.test", SEGJURY_IDLE_MINUTES="10")
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
    assert [name for name, each in services.items() if "profiles" in each] == ["gpu-worker"]
    assert services["gpu-worker"]["command"] == services["worker"]["command"]
    assert services["web"]["environment"]["SEGJURY_IDLE_MINUTES"] == "10"
    assert [services["proxy"]["environment"][name] for name in PROXY_VARIABLES] == ["", ""]
    for each in services.values():
        assert each["user"].partition(":")[0] not in ("", "0", "root")
        assert each["healthcheck"]["test"][0] == "CMD"
    user = re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert user == [services["web"]["user"]]


def test_the_build_context_holds_all_that_the_wheel_is_made_from():
    given = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel, project = given["tool"]["hatch"]["build"]["targets"]["wheel"], given["project"]
    needed = [*wheel["packages"], *wheel["force-include"], *project["license-files"]]
    needed += [project["readme"], "pyproject.toml", "constraints.txt"]
    context = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {Path(name).parts[0] for name in needed} == set(context)


class Engine(ExitStack):
    """Runs each service's own command, with its names, ports and volumes moved to this machine."""

    def __init__(self, folder, services, https_port):
        super().__init__()
        self.folder, self.services, self.processes = folder, services, {}
        self.healthy = set()
        self.moves = {str(port): str(free_port()) for port in (5432, 6379, 8000, 8080)}
        self.moves |= {"8443": str(https_port), "/run/caddy": str(folder / "caddy")}
        self.moves |= {f"{name}:": "127.0.0.1:" for name in services}
        self.moves |= {"0.0.0.0/0": "0.0.0.0/0", "0.0.0.0": "127.0.0.1"}
        for volume in (
            each for service in services.values() for each in service.get("volumes", ())
        ):
            if volume["type"] == "bind":
                self.moves[volume["target"]] = volume["source"]
            elif volume["target"] not in self.moves:  # not in pytest's folder, which is ours alone
                self.moves[volume["target"]] = self.enter_context(tempfile.TemporaryDirectory())
        (folder / "Caddyfile").write_text(self.moved((folder / "Caddyfile").read_text()))

    def moved(self, text):
        olds = "|".join(map(re.escape, self.moves))
        return re.sub(rf"(?<![\w.])(?:{olds})", lambda old: self.moves[old[0]], text)

    def options(self, name):
        given = self.services[name]["environment"]
        variables = {key: self.moved(text) for key, text in given.items() if key != "SEGJURY_URL"}
        options = {"env": {"PATH": PATH, **given, **variables}, "cwd": "/"}
        if name == "database" and os.geteuid() == 0:
            shutil.chown(variables["PGDATA"], "postgres")
            options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        return options

    def create_database(self):
        """What the image's entry point does with its variables."""
        options = self.options("database")
        given = options["env"]
        script = 'initdb -N -E UTF8 -A scram-sha-256 -U "$POSTGRES_USER" --pwfile=<(echo "$0")'
        script += ' && echo "create database $POSTGRES_DB" | postgres --single postgres'
        script += """ && echo "unix_socket_directories = ''" >> "$PGDATA/postgresql.conf" """
        command = ["bash", "-c", script, given["POSTGRES_PASSWORD"]]
        subprocess.run(command, check=True, capture_output=True, **options)

    def start(self, name):
        if name in self.processes:
            return
        for needed in self.services[name].get("depends_on", ()):
            self.start(needed)
            self.await_health(needed)
        command = [self.moved(word) for word in self.services[name]["command"]]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, **self.options(name))
        self.processes[name] = process
        self.callback(self.stop, name)

    def stop(self, name):
        kill_family(self.processes[name].pid)
        self.processes[name].wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def is_healthy(self, name):
        check = [self.moved(word) for word in self.services[name]["healthcheck"]["test"][1:]]
        return subprocess.run(check, capture_output=True, **self.options(name)).returncode == 0

    def await_health(self, name):
        def is_up():
            assert self.processes[name].poll() is None, self.log(name)
            return self.is_healthy(name)

        if name not in self.healthy:
            eventually(is_up, pause_s=0.5)
            self.healthy.add(name)


def test_a_case_goes_in_through_the_proxy_and_comes_out_ready(tmp_path):
    require("caddy", "wget", "initdb", "redis-server")
    port = free_port()
    site, (certificate, _) = f"https://localhost:{port}", make_certificate(tmp_path / "tls")
    models = install_default().parent
    services = services_of(tmp_path, SEGJURY_URL=site, SEGJURY_MODELS=models, OMP_NUM_THREADS=1)
    with Engine(tmp_path, services, port) as engine:
        engine.create_database()
        engine.start("proxy")
        assert not engine.is_healthy("worker")
        wanted = [name for name, each in services.items() if "profiles" not in each]
        for name in wanted:
            engine.start(name)
        (link,) = eventually(lambda: re.findall(FIRST_LINK, engine.log("web")))
        assert link.startswith(site)
        world = RemoteWorld(Newcomer("operator", link, certificate))
        world.post("arms/", name="network", source="network")
        world.upload(case_files(1))
        assert world.settled() == {"C001": "ready"}
        for name in wanted:
            engine.await_health(name)
        assert all(cookie.secure for cookie in world.coordinator.session.cookies)

        around = browser_session().get(engine.moved("http://web:8000/"), allow_redirects=False)
        assert around.headers["Location"] == site + "/"

        database = engine.moved(services["web"]["environment"]["SEGJURY_DATABASE_URL"])
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(database, password="wrong")
        with (
            psycopg.connect(database, password=PASSWORDS["POSTGRES_PASSWORD"]) as connection,
            pytest.raises(psycopg.IntegrityError),
        ):
            connection.execute("insert into cases_sitefact (name) values ('MARKER')")
        assert "not-null" in engine.log("database")

        engine.stop("web")
        assert not engine.is_healthy("web")
        assert browser_session(certificate).get(site + "/join/MARKER/").status_code == 502
        eventually(lambda: '"status":502' in engine.log("proxy"))
        assert not [name for name in wanted if "MARKER" in engine.log(name)]
        for name in ("worker", "interactive-worker"):
            assert all(map(json.loads, engine.log(name).splitlines()))
