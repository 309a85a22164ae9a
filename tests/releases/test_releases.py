"""Each release's home folder and backup open whole in the current code."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.server import SEGJURY, environment
from tests.services import postgres

ROOT = Path(__file__).parents[2]
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/site.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)

LATER_MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("studies", {last!r})]
    operations = [
        migrations.AddField("study", "title", models.TextField(null=True)),
        migrations.RunSQL("UPDATE studies_study SET title = upper(name)"),
    ]
"""


def run(home, *command, status=0, **variables):
    variables = environment(home, SEGJURY_MODELS=str(home / "models"), **variables)
    done = subprocess.run(command, env=variables, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture
def later_python(tmp_path):
    """Runs a module as a later release would, whose schema has one more migration."""
    later = shutil.copytree(ROOT / "reviewapp/studies/migrations", tmp_path / "later")
    last = max(later.glob("0*.py")).stem
    (later / "9999_later.py").write_text(LATER_MIGRATION.format(last=last))
    code = f"""import runpy, sys, django.conf.global_settings as defaults
sys.path.append({str(tmp_path)!r})
defaults.MIGRATION_MODULES["studies"] = "later"
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")"""
    return sys.executable, "-c", code


@pytest.fixture
def new_postgres(tmp_path):
    with postgres(tmp_path) as server:
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute("ALTER DATABASE postgres SET timezone = 'Asia/Kolkata'")
        yield server.url


def assert_opens_whole(release, home, python=(sys.executable,), **variables):
    """A later version may add tables and columns, but not change those that there were."""
    record = release / "site.json"
    visit = Path(__file__).with_name("visit.py")
    seen = json.loads(run(home, *python, visit, record, PYTHONPATH=str(ROOT), **variables))
    expected = json.loads(record.read_text())["seen"]
    for name, rows in expected["tables"].items():
        seen["tables"][name] = [{c: row[c] for c in rows[0]} for row in seen["tables"][name]]
    assert seen == expected


def titles(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT title FROM studies_study WHERE id = 1").fetchall()


def test_a_release_is_kept_and_is_small():
    assert RELEASES
    for release in RELEASES:
        assert sum(path.stat().st_size for path in release.iterdir()) < 500_000


@each_release
def test_its_home_is_snapshotted_then_migrated_and_opens_whole(release, tmp_path, later_python):
    home = tmp_path / "home"
    with tarfile.open(release / "home.tar.xz") as archive:
        archive.extractall(home, filter="data")
    assert_opens_whole(release, home, later_python)
    assert titles(home / "segjury.sqlite3") == [("STUDY",)]
    (snapshot,) = home.glob("snapshots/before-migration-*")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        titles(snapshot)


@each_release
def test_its_backup_moves_to_postgresql_and_back_into_a_later_schema(
    release, tmp_path, new_postgres, later_python
):
    first, second, moved = tmp_path / "first", tmp_path / "second", tmp_path / "moved.tar"
    on_postgres = {"SEGJURY_DATABASE_URL": new_postgres}
    run(first, SEGJURY, "restore", release / "backup.tar", **on_postgres)
    assert_opens_whole(release, first, **on_postgres)
    head = run(first, SEGJURY, "backup", moved, **on_postgres).split()[-1]

    assert "is not empty" in run(second, SEGJURY, "restore", moved, status=1, **on_postgres)
    assert not second.exists()

    run(second, *later_python, SEGJURY, "restore", moved)
    assert titles(second / "segjury.sqlite3") == [("STUDY",)]
    assert "Nothing is wrong" in run(second, *later_python, SEGJURY, "verify", "--head", head)
