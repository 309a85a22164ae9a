"""Making a site from an archive: first all of it is checked, and then all or nothing is written.

Django is loaded only once the secrets are in place, since its settings hold them.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import Any

from filelock import FileLock

from inference.files import replacing
from inference.home import home
from inference.levelset.library import presets_folder
from inference.networks.folders import models_folder
from inference.progress import Progress, part_of
from reviewapp import site
from reviewapp.errors import Refusal
from reviewapp.operations.backup import archives
from reviewapp.operations.backup.archives import ArchiveError, Member
from reviewapp.operations.backup.encryption import Keys, decrypting

_SMALL_BYTES = 2**20
_MANIFEST = {"version": str, "made_at": str, "head": str, "migrations": list, "last_keys": dict}


@dataclass
class Contents:
    manifest: dict[str, Any]
    secrets: dict[str, bytes] = field(default_factory=dict, repr=False)
    local: dict[Path, str] = field(default_factory=dict)
    """Where each preset and model's file belongs, and its checksum."""


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except ArchiveError as error:
        raise Refusal(f"{path}: {error}.") from None


@contextmanager
def _reading(file: BufferedReader, keys: Keys, progress: Progress) -> Iterator[Iterator[Member]]:
    size = os.fstat(file.fileno()).st_size

    def counted(members: Iterator[Member]) -> Iterator[Member]:
        done = 0
        for member in members:
            yield member
            done += member.size
            if done > _SMALL_BYTES:  # no bar before an early refusal's one line
                progress(done / size)

    with decrypting(file, keys) as stream:
        yield counted(archives.members(stream))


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


def _check(file: BufferedReader, keys: Keys, progress: Progress) -> Contents:
    with _reading(file, keys, progress) as members:
        contents = Contents(_manifest(next(members)))
        for member in members:
            if member.name.startswith("secrets/"):
                contents.secrets[member.name.removeprefix("secrets/")] = member.read(_SMALL_BYTES)
            elif place := _place_of(member):
                contents.local[place] = member.digest()
    return contents


def check(*, path: Path, keys: Keys, progress: Progress) -> dict[str, Any]:
    """Read all of an archive and write nothing. Returns its manifest."""
    with _opened(path) as file:
        return _check(file, keys, progress).manifest


def restore(*, path: Path, keys: Keys, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    """Returns the archive's manifest, and what its operator must know."""
    _require_new_home()
    with _opened(path) as file:
        contents = _check(file, keys, part_of(progress, 0, 0.3))
        lacking = {place for place, digest in contents.local.items() if _is_lacking(place, digest)}
        with _undone_on_failure() as undo:
            for name, secret in contents.secrets.items():
                with _creating(home() / "secrets" / name, undo) as target:
                    target.write(secret)
            _make_folder(home() / "staging", undo)
            for name in site.SECRETS:  # this release may make one that the archive lacks
                undo.callback((home() / "secrets" / name).unlink, missing_ok=True)
            site.create_home()
            site.load_django()
            from reviewapp.operations.backup.filling import filling_site

            with (
                filling_site(contents.manifest, undo) as new_site,
                _reading(file, keys, part_of(progress, 0.3)) as members,
            ):
                for member in members:
                    if (place := _place_of(member)) and place in lacking:
                        with _creating(place, undo) as target:
                            target.writelines(member.chunks())
                    else:
                        new_site.take(member)
    return contents.manifest, new_site.notices


def _require_new_home() -> None:
    site.require_no_restore()
    if any(home().glob("secrets/*")):
        raise Refusal(f"{home()}: there is a site here. Restore into a new SEGJURY_HOME.")


def _is_lacking(place: Path, digest: str) -> bool:
    """Sites may share a folder of models, so a file that is there already may stay."""
    if not place.exists():
        return True
    with place.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != digest:
            raise Refusal(
                f"{place}: the archive has another file of this name. Move this one away."
            )
    return False


@contextmanager
def _undone_on_failure() -> Iterator[ExitStack]:
    """Only a kill leaves the mark, and no site starts while it is there."""
    os.umask(0o077)
    with ExitStack() as undo:
        is_new = not home().exists()
        _make_folder(home().parent, undo)
        home().mkdir(exist_ok=True)
        with FileLock(home() / "setup.lock"):
            _require_new_home()  # again: a site may have started while the archive was checked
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
