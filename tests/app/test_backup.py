import gzip
import io
import json
import sqlite3
import subprocess
import tarfile
import threading
from contextlib import closing
from functools import partial

import pyrage
import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.cases.models import Case
from reviewapp.cli.main import main
from reviewapp.errors import Refusal
from reviewapp.operations.backup import archives, restoring, tables
from reviewapp.operations.backup.encryption import Keys, encrypting
from reviewapp.operations.backup.saving import back_up, last_backup
from tests.releases.test_releases import RELEASES, run
from tests.server import SEGJURY
from tests.world import World, case_files

SOUND = RELEASES[-1] / "backup.tar"
KEY = pyrage.x25519.Identity.generate()


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


def packed(members, keys=None):
    file = io.BytesIO()
    with encrypting(file, keys or Keys()) as stream, archives.writing(stream) as archive:
        for name, content in members.items():
            archive.add_bytes(name, content)
    return file.getvalue()


def unpacked(path):
    with tarfile.open(path) as archive:
        return {m.name: archive.extractfile(m).read() for m in archive if m.name != "SHA256SUMS"}


def with_manifest(**changes):
    members = unpacked(SOUND)
    manifest = json.loads(members["manifest.json"]) | changes
    return members | {"manifest.json": json.dumps(manifest).encode()}


def refusal_of(content, folder, **keys):
    (folder / "archive").write_bytes(content)
    with pytest.raises(Refusal) as caught:
        restoring.check(path=folder / "archive", keys=Keys(**keys), progress=lambda _: None)
    return str(caught.value)


TINY = packed({"manifest.json": b"{}", "secrets/a": b"abc", "presets/é.json": bytes(512)})


def read_all(content):
    return {each.name: each.read(1000) for each in archives.members(io.BytesIO(content))}


def test_every_flipped_byte_every_cut_and_any_addition_is_noticed():
    assert read_all(TINY)["secrets/a"] == b"abc"
    flipped = (TINY[:at] + bytes([TINY[at] ^ 1]) + TINY[at + 1 :] for at in range(len(TINY)))
    for content in (*flipped, *(TINY[:at] for at in range(0, len(TINY), 64)), TINY + b"\0"):
        with pytest.raises(archives.ArchiveError):
            read_all(content)


@given(st.lists(st.binary(max_size=700), max_size=4))
def test_tar_and_we_read_what_we_write(contents):
    members = {"manifest.json": b"{}"} | {f"secrets/{n}": c for n, c in enumerate(contents)}
    with tarfile.open(fileobj=io.BytesIO(packed(members))) as archive:
        assert {name: archive.extractfile(name).read() for name in members} == members
    assert read_all(packed(members)) == members


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../outside", tarfile.REGTYPE),
        ("/secrets/a", tarfile.REGTYPE),
        ("files/scans/../../a", tarfile.REGTYPE),
        ("models/.a.permit", tarfile.REGTYPE),
        ("staging/a", tarfile.REGTYPE),
        ("secrets/a", tarfile.SYMTYPE),
    ],
)
def test_a_member_that_no_backup_would_hold_is_refused(name, kind):
    info = tarfile.TarInfo(name)
    info.type, info.mode = kind, 0o600
    with pytest.raises(archives.ArchiveError, match="which no backup would"):
        read_all(TINY[:1024] + info.tobuf(tarfile.USTAR_FORMAT) + TINY[1024:])


def test_each_fault_of_an_archive_is_named(tmp_path):
    refusal, sound = partial(refusal_of, folder=tmp_path), SOUND.read_bytes()
    assert "not a SegJury backup" in refusal(b"")
    assert "cut short" in refusal(sound[:-5000])
    assert "a newer SegJury" in refusal(packed(with_manifest(format=archives.FORMAT + 1)))
    locked = packed(unpacked(SOUND), Keys([KEY.to_public()]))
    assert pyrage.decrypt(locked, [KEY]) == sound
    assert "--identity-file" in refusal(locked)
    assert "key is wrong" in refusal(locked, identities=[pyrage.x25519.Identity.generate()])
    for broken in (locked[:-1], locked[:70_000] + b"x" + locked[70_001:]):
        assert "damaged or cut short" in refusal(broken, identities=[KEY])


def test_a_passphrase_comes_from_a_file_however_it_was_saved(tmp_path):
    archive, file = tmp_path / "locked", tmp_path / "passphrase"
    archive.write_bytes(packed(unpacked(SOUND), Keys(passphrase=lambda: "pass wörd")))
    assert b"manifest" not in archive.read_bytes()

    def check(*options):
        return CliRunner().invoke(main, ["restore", str(archive), "--check", *options]).output

    assert "give --passphrase-file" in check()
    file.write_bytes("pass wörd\r\n".encode("utf-8-sig"))
    assert "is whole" in check("--passphrase-file", str(file))
    file.write_text("another")
    assert "passphrase is wrong" in check("--passphrase-file", str(file))


def test_a_full_disk_is_named_under_encryption_too():
    with (
        pytest.raises(OSError, match="No space"),
        open("/dev/full", "wb", buffering=0) as full,  # noqa: PTH123
        encrypting(full, Keys([KEY.to_public()])) as stream,
    ):
        stream.write(bytes(5 * 2**20))


def test_a_failed_restore_leaves_nothing_and_no_site_is_overwritten(tmp_path):
    home, archive = tmp_path / "home", tmp_path / "archive"
    whole = packed(unpacked(SOUND) | {"models/a/card.json": b"LAST"})
    archive.write_bytes(whole.replace(b"LAST", b"LOST"))  # it shows only once all is written
    assert "do not match their checksums" in run(home, SEGJURY, "restore", archive, status=1)
    assert not home.exists()
    assert "no site here" in run(home, SEGJURY, "backup", tmp_path / "new", status=1)
    (home / "secrets").mkdir(parents=True)
    (home / "secrets/patient").write_text("theirs")
    assert "there is a site here" in run(home, SEGJURY, "restore", SOUND, status=1)
    assert [path.name for path in home.rglob("*")] == ["secrets", "patient"]


def test_rows_of_a_newer_release_or_of_no_table_are_refused(db):
    with pytest.raises(archives.ArchiveError, match="a newer SegJury"):
        tables.Loader([["studies", "9999_later"]])
    rows = gzip.compress(b'{"columns": [], "rows": []}')
    for part in (rows, rows[:10] + b"\xff" + rows[11:], b""):
        with pytest.raises(archives.ArchiveError, match="does not fit its table"):
            tables.Loader([]).load("database/unknown/1.json.gz", io.BytesIO(part))


def test_a_backup_is_of_one_moment_of_a_busy_site(site, tmp_path, monkeypatch, models):
    world = World(cases=3).open()
    world.upload(case_files(9, description="STAGED"))
    (models / "ours").mkdir(parents=True)
    (models / "ours/card.json").write_text("{}")
    (models / ".ours.permit").write_text("")
    (reader,), dump, starts = world.readers, tables.dump, []

    def answer():
        reader.answer(reader.urls()[len(starts) - 1])
        connection.close()

    def dump_while_answering():
        starts.append(True)
        for name, part in dump():
            yield name, part
            if "audit_entry" in name:  # so the answer comes between its entry's table and its own
                writer = threading.Thread(target=answer)
                writer.start()
                writer.join()

    def erase_once(_):
        if not Case.objects.get(number=3).erased_at:
            world.post("cases/C003/erasure/", confirm="C003")

    monkeypatch.setattr(tables, "dump", dump_while_answering)
    archive, key, home = tmp_path / "site.age", tmp_path / "key", tmp_path / "home"
    assert last_backup() is None
    back_up(path=archive, keys=Keys([KEY.to_public()]), progress=erase_once)
    assert len(starts) == 2  # the erasure made it start again
    assert last_backup()

    plain = pyrage.decrypt(archive.read_bytes(), [KEY])
    subprocess.run(["tar", "x"], input=plain, cwd=models, check=True)
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=models, check=True)
    assert not (models / "staging").exists()
    key.write_text(f"# a comment\n{KEY}\n")
    run(home, SEGJURY, "restore", archive, "--identity-file", key)
    assert "submissions 1," in run(home, SEGJURY, "verify")
    assert [path.name for path in (home / "models").rglob("*")] == ["ours", "card.json"]
    assert not [path for path in home.rglob("*") if path.stat().st_mode & 0o077]
    with closing(sqlite3.connect(home / "segjury.sqlite3")) as database:
        undone = "cases_step s JOIN jobs_job j ON j.id = s.job_id WHERE NOT done"
        steps = database.execute(f"SELECT staged, state, error FROM {undone}").fetchall()
    assert [(*step[:2], step[2][-16:]) for step in steps] == [
        ("", "failed", "Upload it again.")
    ] * 3


def test_a_damaged_folder_is_named_and_no_archive_is_overwritten(site, tmp_path):
    World(cases=1, readers=0)
    case = Case.objects.get()
    default_storage.delete(case.slab_file(0))
    (damaged,) = back_up(path=tmp_path / "site.tar", keys=Keys()).damaged
    assert (damaged.name, last_backup()) == (case.folder, None)
    with pytest.raises(Refusal, match="exists already"):
        back_up(path=tmp_path / "site.tar", keys=Keys())
