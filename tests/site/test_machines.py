"""Several machines: a real S3 server, and a web app and workers with no folder in common."""

import gzip
import io
import shutil
import subprocess
import time
import zipfile
from contextlib import ExitStack
from datetime import timedelta

import nibabel
import numpy as np
import psycopg
import pytest
import SimpleITK
from botocore.client import BaseClient
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inference import read_mask
from inference.display.bundle import section
from inference.levelset.library import save_preset
from inference.levelset.presets import PRESETS
from reviewapp.cases.models import Mask
from reviewapp.cases.storage import folder_checksum, read_stored, staging
from reviewapp.cli.models import models
from reviewapp.imports import buckets, purging
from reviewapp.imports.models import Import
from reviewapp.jobs import leases
from reviewapp.operations import folders
from reviewapp.operations.backup.encryption import Keys
from reviewapp.operations.backup.saving import back_up
from tests import importing
from tests.importing import BOTH, LIVER, Batch, as_files, filled, folder, patient, zipped
from tests.server import SEGJURY, Server, environment, eventually, free_port, launch
from tests.services import kill_family, postgres, redis
from tests.site.remote import FIRST_LINK, Newcomer, RemoteWorld, browser_session
from tests.site.seaweed import ACCESS_KEY, SECRET_KEY, seaweed
from tests.world import SHAPE, World, ball, case_files, nifti, run_jobs, snapshot, tool_request

PATIENT = "Marker-Patient-7"
BYTES = "application/octet-stream"


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as store:
        yield store


@pytest.fixture
def store(s3_server):
    s3_server.empty()
    return s3_server


def buckets_at(endpoint):
    access = {"endpoint_url": endpoint, "access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
    return {
        alias: {
            "BACKEND": "reviewapp.cases.buckets.BucketStorage",
            "OPTIONS": {**access, "bucket_name": bucket, "location": "a/b", "region_name": "here"},
        }
        for alias, bucket in [("default", "files"), ("staging", "staging")]
    }


@pytest.fixture
def world(transactional_db, store, settings):
    settings.STORAGES, settings.STAGING_IN_S3 = settings.STORAGES | buckets_at(store.endpoint), True
    return World(cases=0, readers=0)


def metaimage(tmp_path, seed):
    """A header whose voxels lie in a file beside it."""
    importing.write_files(tmp_path, folder("meta", seed))
    source = tmp_path / "meta/image.nii.gz"
    SimpleITK.WriteImage(SimpleITK.ReadImage(source), tmp_path / "meta/image.mhd")
    source.unlink()
    return {f"meta/{path.name}": path.read_bytes() for path in (tmp_path / "meta").iterdir()}


def test_each_job_of_an_import_fetches_its_files_and_leaves_none(
    world, store, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(buckets, "BUNDLE_BYTES", 5000)
    files = {"a.zip": zipped(as_files("a", patient(1, BOTH, PATIENT))), **metaimage(tmp_path, 2)}
    batch = Batch(world, files, upload=False)
    spans = [(0, 900), (950, 999), (0, 400), (800, 2000)]  # a gap, a repeat and an overlap
    assert [batch.send(*span)["received"] for span in spans] == [900, 900, 900, 2000]
    batch.send(2000, len(batch.content))
    run_jobs()
    assert not [key for key in store.contents("staging") if "/pieces/" in key]
    assert world.coordinator.get(batch.url + "table/1/picture/").startswith(b"\x89PNG")
    assert [outcome["code"] for outcome in batch.confirm()] == ["C001", "C002"]
    assert all("/outcomes/" in key for key in store.contents("staging"))
    for mask in Mask.objects.filter(arm__name="large"):
        assert np.array_equal(read_stored(read_mask, mask.voxel_file).array, filled(LIVER))
        assert folder_checksum(mask.folder) == mask.checksum
    assert Mask.objects.count() == 4
    world.coordinator.post(batch.url + "linking-list/", saved=True)
    assert store.contents("staging") == {}
    assert not [path for path in settings.HOME.glob("staging/**/*") if path.is_file()]


def test_an_import_outlasts_an_outage_of_the_store(world, settings, monkeypatch):
    batch = Batch(world, folder("p1", 1))
    world.coordinator.post(batch.url + "confirm/")
    stores, job = settings.STORAGES, Import.objects.get().job
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    away = buckets_at(f"http://127.0.0.1:{free_port()}")
    settings.STORAGES = stores | {"default": away["default"]}
    leases.run(job.pk)
    job.refresh_from_db()
    assert job.state == "queued"
    settings.STORAGES = stores
    run_jobs()
    assert world.states() == {"C001": "ready"}


def test_strays_in_the_bucket_are_purged_but_not_what_is_in_use(world, store, monkeypatch):
    world.upload(case_files(1))
    Batch(world, folder("p1", 1), upload=False).send(0, 100)
    staging().save("not-ours.txt", ContentFile(b"x"))
    wanted = set(store.contents("staging"))
    for name in (f"{'a' * 32}.nii", f"imports/{'b' * 32}/found"):
        staging().save(name, ContentFile(b"x"))
    purging.purge()
    assert len(store.contents("staging")) == len(wanted) + 2
    monkeypatch.setattr(purging, "STRAYS_KEPT", timedelta(minutes=-1))
    purging.purge()
    assert set(store.contents("staging")) == wanted


def test_what_a_killed_worker_stored_is_removed_from_the_bucket(world, store, monkeypatch):
    world.add_case()
    wanted = set(store.contents("files"))
    time.sleep(1)  # S3 gives whole seconds, and what is older than the database is spared
    default_storage.save(f"scans/{'a' * 32}/image.nii.gz", ContentFile(b"x"))
    folders.remove_orphans()
    assert len(store.contents("files")) == len(wanted) + 1
    monkeypatch.setattr(folders, "ORPHANS_KEPT", timedelta(minutes=-1))
    folders.remove_orphans()
    assert set(store.contents("files")) == wanted


def test_the_review_page_asks_the_store_no_more_for_more_cases(world, monkeypatch):
    calls, send = [], BaseClient._make_api_call
    monkeypatch.setattr(BaseClient, "_make_api_call", lambda *call: calls.append(1) or send(*call))

    def requests_for(cases):
        files = {name: data for n in range(cases) for name, data in folder(f"p{n}", n).items()}
        batch = Batch(world, files)
        calls.clear()
        assert f"p{cases - 1}".encode() in world.coordinator.get(f"/studies/{world.id}/import/")
        made = len(calls)
        world.coordinator.call("delete", batch.url)
        return made

    assert 0 < requests_for(1) == requests_for(3)


def test_an_object_is_private_and_a_missing_one_is_as_on_a_disk(world, store):
    default_storage.save("scans/x", ContentFile(b"x"))
    assert list(store.contents("files")) == ["a/b/scans/x"]
    assert browser_session().get(f"{store.endpoint}/files/a/b/scans/x").status_code == 403
    with pytest.raises(FileNotFoundError):
        default_storage.open("scans/y")


def test_a_backup_moves_a_site_from_one_bucket_to_another(world, store, tmp_path):
    world.add_case()
    back_up(path=tmp_path / "backup", keys=Keys(), progress=lambda fraction: None)
    given = environment(tmp_path / "home", **store.variables)
    subprocess.run([SEGJURY, "restore", tmp_path / "backup"], env=given, check=True)
    held = store.contents("files")
    old = {key.removeprefix("a/b/"): held[key] for key in held if key.startswith("a/b/")}
    assert len(old) > 5
    assert old == {
        key.removeprefix("liver/"): held[key] for key in held if key.startswith("liver/")
    }


def test_a_shared_folder_may_be_mounted_at_another_path_for_each_job(site, settings, tmp_path):
    def mount(name):
        store = {**settings.STORAGES["staging"], "OPTIONS": {"location": tmp_path / name}}
        settings.STORAGES = settings.STORAGES | {"staging": store}

    (tmp_path / "here").mkdir()
    mount("here")
    world = World(cases=0, readers=0)
    batch = Batch(world, as_files("a", patient(1, BOTH)) | folder("b", 2))
    (tmp_path / "here").rename(tmp_path / "there")
    mount("there")
    batch.finish()
    assert world.states() == {"C001": "ready", "C002": "ready"}


class Machines(ExitStack):
    def __init__(self, root, store):
        super().__init__()
        self.root, self.logs, self.founder = root, [], None
        self.database = self.enter_context(postgres(root / "postgres")).url
        broker = self.enter_context(redis(root / "redis")).url
        self.variables = {"SEGJURY_DATABASE_URL": self.database, "SEGJURY_BROKER_URL": broker}
        self.variables |= {**store.variables, "SEGJURY_MODELS": ""}

    def start(self, name, *arguments, **variables):
        process, log = launch([SEGJURY, *arguments], self.root / name, **self.variables | variables)
        self.callback(process.wait)
        self.callback(lambda: process.poll() is None and kill_family(process.pid))
        self.logs.append(log)
        return process, log

    def serve(self, name):
        port = free_port()
        return Server(*self.start(name, "serve", "--no-workers", "--port", str(port)), port)

    def refusal(self, name, **variables):
        given = environment(self.root / name, **self.variables | variables)
        result = subprocess.run([SEGJURY, "worker"], env=given, capture_output=True, timeout=120)
        assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
        return result.stderr.decode()

    def sql(self, statement):
        with psycopg.connect(self.database) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def give_keys(self, name):
        shutil.copytree(self.root / self.founder / "secrets", self.root / name / "secrets")


def start_two_at_once(site):
    """On an empty database, each with keys of its own. Returns the one that founds the site."""
    webs = {name: site.serve(name) for name in ("east", "west")}
    (loser,) = eventually(lambda: [name for name, web in webs.items() if web.process.poll()])
    (line,) = webs.pop(loser).log.read_text().splitlines()
    assert "not this site's keys" in line
    applied = site.sql("select app, name from django_migrations")
    assert len(applied) == len(set(applied))
    ((site.founder, web),) = webs.items()
    return web


def register_model(root, monkeypatch, *machines):
    """One that takes no time to run, on each of these machines."""
    mask = root / "box.nii.gz"
    mask.write_bytes(nifti(filled(LIVER), importing.COARSE))
    command = ["sh", "-c", 'test -s "$0" && cp "$1" "$2"', "{image}", str(mask), "{mask}"]
    for name in machines:
        monkeypatch.setenv("SEGJURY_MODELS", str(root / name / "models"))
        arguments = ["add-command", "box", "--modality=CT", "--", *command]
        assert CliRunner().invoke(models, arguments).exit_code == 0


def correct_with_a_tool(coordinator):
    world = RemoteWorld(coordinator).only_corrections()
    world.upload(case_files(5))
    reader = Newcomer("reader", world.invite())
    assert world.settled() == {"C001": "ready"}
    world.open()
    url = reader.urls(1, "correct")[0]
    reader.post(url + "sittings/")
    request = tool_request(ball(20) & ~ball(8))
    reply = reader.call("post", url + "tools/fill-holes/", request, content_type=BYTES)
    assert reply == section(snapshot(ball(20)))
    assert voxels(reader.get(url + "scan.nii.gz")).shape == SHAPE


def voxels(content):
    return np.asanyarray(nibabel.Nifti1Image.from_bytes(gzip.decompress(content)).dataobj)


def test_a_whole_study_on_machines_that_share_no_folder(tmp_path, store, monkeypatch):
    with Machines(tmp_path, store) as site:
        assert "copy this folder" in site.refusal("first")
        assert not (tmp_path / "first/secrets").exists()
        web = start_two_at_once(site)
        monkeypatch.setenv("SEGJURY_HOME", str(tmp_path / site.founder))
        save_preset("ours", PRESETS["volume"])
        register_model(tmp_path, monkeypatch, site.founder, "second")
        for name in ("first", "second", "editor"):
            site.give_keys(name)
        first, _ = site.start("first", "worker")
        editor, editor_log = site.start("editor", "worker", "--queue", "interactive")
        own_files = {"SEGJURY_FILES_URL": "", "SEGJURY_STAGING_URL": ""}
        assert "does not see the site's files" in site.refusal("second", **own_files)

        # One worker sorts the upload and is gone. Another makes the case.
        world = RemoteWorld(Newcomer("operator", web.printed(FIRST_LINK)[0]))
        world.post("arms/", name="network", source="network", model="box")
        world.post("arms/", name="refined", source="level_set", base="network", preset="ours")
        batch = world.review(as_files(PATIENT, patient(1, BOTH, PATIENT)), piece_bytes=4000)
        kill_family(first.pid)
        site.start("second", "worker")
        assert [outcome["code"] for outcome in world.confirm(batch)] == ["C001"]
        assert world.settled() == {"C001": "ready"}
        assert PATIENT.encode() in world.coordinator.get(batch.url + "linking-list/")
        world.coordinator.post(batch.url + "linking-list/", saved=True)

        correct_with_a_tool(world.coordinator)
        Newcomer("rater", world.invite())
        world.open().unblind()
        exported = zipfile.ZipFile(io.BytesIO(world.get("case-folders.zip")))
        assert np.array_equal(voxels(exported.read("C001/large.nii.gz")), filled(LIVER))
        assert {"C001/network.nii.gz", "C001/refined.nii.gz"} < set(exported.namelist())
        names = zipfile.ZipFile(io.BytesIO(world.get("dicom.zip"))).namelist()
        assert len([name for name in names if name.endswith(".dcm")]) > importing.GRID[2]

        assert list(store.contents("staging").values()) == [b""]  # the site's marker
        kept = [*store.contents("files").values(), *(log.read_bytes() for log in site.logs)]
        assert not [content for content in kept if PATIENT.encode() in content]
        for name in (site.founder, "second", "editor"):
            assert not (tmp_path / name / "files").exists()
            assert not [path for path in (tmp_path / name).glob("staging/**/*") if path.is_file()]

        site.sql("insert into django_migrations values (999, 'cases', '0002_later', now())")
        assert (editor.wait(60), web.process.wait(60)) == (1, 1)
        assert "newer SegJury" in editor_log.read_text()
        assert "newer SegJury" in site.refusal("editor")
