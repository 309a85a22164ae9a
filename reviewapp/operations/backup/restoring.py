"""Making a site from an archive: it is checked as it is read, and any fault undoes all.

Django is loaded only once the secrets are in place, since its settings hold them.
"""

import hashlib
import json
import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock

from inference.files import replacing
from inference.home import home
from inference.levelset.library import presets_folder
from inference.networks.folders import models_folder
from inference.progress import Progress
from reviewapp import site
from reviewapp.errors import Refusal
from reviewapp.operations.backup import archives
from reviewapp.operations.backup.archives import ArchiveError, Member
from reviewapp.operations.backup.encryption import Keys, decrypting

_SMALL_BYTES = 2**20
_MANIFEST = {"version": str, "made_at": str, "head": str, "migrations": list, "last_keys": dict}


@contextmanager
def _reading(path: Path, keys: Keys, progress: Progress) -> Iterator[Iterator[Member]]:
    def counted(members: Iterator[Member], size: int) -> Iterator[Member]:
        done = 0
        for member in members:
            yield member
            done += member.size
            if done > _SMALL_BYTES:  # no bar before an early refusal's one line
                progress(done / size)

    try:
        with path.open("rb") as file, decrypting(file, keys) as stream:
            yield counted(archives.members(stream), os.fstat(file.fileno()).st_size)
    except ArchiveError as error:
        raise Refusal(f"{path}: {error}.") from None


def _manifest(member: Member) -> dict[str, Any]:
    try:
        manifest = json.loads(member.read(_SMALL_BYTES))
        if manifest["format"] > archives.FORMAT:
            raise ArchiveError(archives.NEWER.format(f"its format is {manifest['format']}"))
        if all(isinstance(manifest[name], kind) for name, kind in _MANIFEST.items()):
            return dict(manifest)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise ArchiveError(f"{archives.DAMAGED}: its manifest cannot be read")


def _place_of(member: Member) -> Path | None:
    kind, _, inner = member.name.partition("/")
    root = {"presets": presets_folder(), "models": models_folder()}.get(kind)
    return root and root / inner


def check(*, path: Path, keys: Keys, progress: Progress) -> dict[str, Any]:
    """Read all of an archive and write nothing. Returns its manifest."""
    with _reading(path, keys, progress) as members:
        manifest = _manifest(next(members))
        deque(members, maxlen=0)
    return manifest


def restore(*, path: Path, keys: Keys, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    """Returns the archive's manifest, and what its operator must know."""
    _require_new_home()
    with _undone_on_failure() as undo, _reading(path, keys, progress) as members:
        manifest = _manifest(next(members))
        members = _after_secrets(members, undo)
        _make_folder(home() / "staging", undo)
        for name in site.SECRETS:  # this release may make one that the archive lacks
            undo.callback((home() / "secrets" / name).unlink, missing_ok=True)
        site.create_home()
        site.load_django()
        from reviewapp.operations.backup.filling import filling_site

        with filling_site(manifest, undo) as new_site:
            for member in members:
                if place := _place_of(member):
                    _put_local(member, place, undo)
                else:
                    new_site.take(member)
    return manifest, new_site.notices


def _after_secrets(members: Iterator[Member], undo: ExitStack) -> Iterator[Member]:
    """Write the secrets, which come first, and return the other members."""
    for member in members:
        if not member.name.startswith("secrets/"):
            return chain([member], members)
        if not (secret := member.read(_SMALL_BYTES)).isascii():
            raise ArchiveError(archives.DAMAGED)
        with _creating(home() / member.name, undo) as target:
            target.write(secret)
    return members


def _require_new_home() -> None:
    site.require_no_restore()
    if any(home().glob("secrets/*")):
        raise Refusal(f"{home()}: there is a site here. Restore into a new SEGJURY_HOME.")


def _put_local(member: Member, place: Path, undo: ExitStack) -> None:
    """Sites may share a folder of models, so a file that is there already may stay."""
    if not place.exists():
        with _creating(place, undo) as target:
            target.writelines(member.chunks())
        return
    with place.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != member.digest():
            raise Refusal(
                f"{place}: the archive has another file of this name. Move this one away."
            )


@contextmanager
def _undone_on_failure() -> Iterator[ExitStack]:
    """Only a kill leaves the mark, and no site starts while it is there."""
    os.umask(0o077)
    with ExitStack() as undo:
        is_new = not home().exists()
        _make_folder(home().parent, undo)
        home().mkdir(exist_ok=True)
        with FileLock(home() / "setup.lock"):
            _require_new_home()  # again: a site may have started meanwhile
            if is_new:
                undo.callback(_remove_if_ours, home())
            site.restore_mark().touch()
        undo.callback(site.restore_mark().unlink)
        yield undo
        undo.pop_all()
    site.restore_mark().unlink()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.exists():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_ours, folder)


def _remove_if_ours(folder: Path) -> None:
    """Outside the home folder, others may have put something into it meanwhile."""
    if folder.is_relative_to(home()):
        shutil.rmtree(folder, ignore_errors=True)
    elif not any(folder.iterdir()):
        folder.rmdir()


@contextmanager
def _creating(path: Path, undo: ExitStack) -> Iterator[Any]:
    _make_folder(path.parent, undo)
    undo.callback(path.unlink, missing_ok=True)
    with replacing(path) as file:
        yield file
