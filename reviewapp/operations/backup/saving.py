"""Backing up a site while it is in use."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from inference.files import replacing
from inference.levelset.library import presets_folder
from inference.networks.folders import installed_models
from inference.progress import Progress
from reviewapp.audit import chain
from reviewapp.audit import services as audit
from reviewapp.audit.models import Entry
from reviewapp.errors import Refusal
from reviewapp.operations import folders
from reviewapp.operations.backup import archives, tables
from reviewapp.operations.backup.encryption import Keys, encrypting
from reviewapp.operations.consistency import one_moment

BACKED_UP = "backed up"
TRIES = 3


@dataclass(frozen=True)
class Backup:
    head: chain.Head
    damaged: list[folders.Folder]
    """They were damaged on the site already, and are in the archive as they were found."""


class _FolderWentError(Exception):
    """A case was erased, or a study or an arm deleted, after the database had been read."""


def last_backup() -> datetime | None:
    """When the last complete archive was written."""
    return Entry.objects.filter(action=BACKED_UP).values_list("at", flat=True).order_by("pk").last()


def back_up(*, path: Path, keys: Keys, progress: Progress = lambda _: None) -> Backup:
    """The database as it was at one moment, and the files that it then referred to."""
    if path.exists():
        raise Refusal(f"{path}: this exists already. Give the archive a new name.")
    for _ in range(TRIES):
        chain.link_waiting()
        try:
            with (
                replacing(path) as file,
                encrypting(file, keys) as stream,
                archives.writing(stream) as archive,
            ):
                made = _fill(archive, progress)
        except _FolderWentError:
            continue
        except archives.ArchiveError as error:
            raise Refusal(f"{path}: {error}.") from None
        encrypted = bool(keys.recipients or keys.passphrase)
        action = "backed up with damage" if made.damaged else BACKED_UP
        audit.record(None, action, up_to=made.head.position, encrypted=encrypted)
        return made
    raise Refusal(f"{path}: cases kept being erased or deleted meanwhile. Try again.")


def _fill(archive: archives.Writer, progress: Progress) -> Backup:
    with one_moment():
        head = chain.head()
        manifest = {
            "format": archives.FORMAT,
            "version": settings.VERSION,
            "made_at": timezone.now().isoformat(),
            "head": head.digest,
            "migrations": tables.applied_migrations(),
            "last_keys": tables.last_keys(),
        }
        archive.add_bytes(archives.MANIFEST, json.dumps(manifest, indent=1).encode())
        _add_local(archive, "secrets", settings.HOME / "secrets")  # a restore needs them first
        for name, part in tables.dump():
            archive.add_bytes(name, part)
        stored = folders.referred_to()
    _add_local(archive, "presets", presets_folder())
    for model in installed_models():
        _add_local(archive, f"models/{model.name}", model, "**/*")
    damaged = []
    for done, folder in enumerate(stored):
        progress(done / len(stored))
        if _add_folder(archive, folder) != folder.checksum:
            if not folders.in_use(folder.name):
                raise _FolderWentError
            damaged.append(folder)
    return Backup(head, damaged)


def _add_local(archive: archives.Writer, prefix: str, root: Path, pattern: str = "*") -> None:
    """A hidden file is half written, a cache, or a permit to run a command on this machine."""
    for path in sorted(root.glob(pattern)):
        inner = path.relative_to(root)
        if path.is_file() and not any(part.startswith(".") for part in inner.parts):
            try:
                file = path.open("rb")
            except OSError as error:
                raise Refusal(f"{path}: {error.strerror}.") from None
            with file:
                archive.add(f"{prefix}/{inner.as_posix()}", file)


def _add_folder(archive: archives.Writer, folder: folders.Folder) -> str:
    """Returns its checksum, as `storage.folder_checksum` would, without reading it twice."""
    lines = hashlib.sha256()
    for name in sorted(folders.listing(folder.name)[1]):
        if name.startswith("."):
            continue
        try:
            file = default_storage.open(f"{folder.name}/{name}")
        except FileNotFoundError:
            continue
        except OSError as error:
            raise Refusal(f"{folder} cannot be read: {error.strerror}.") from None
        with file:
            digest = archive.add(f"files/{folder.name}/{name}", file)
        lines.update(archives.checksum_line(name, digest))
    return lines.hexdigest()
