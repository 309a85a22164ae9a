"""From an upload, a folder or a zip to plain files, folder by folder.

Nothing is written under a name that came with it, so no path can lead out of the workspace.
"""

import lzma
import os
import shutil
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from inference.formats import SUFFIXES
from reviewapp.errors import Refusal
from reviewapp.imports.records import Asides
from reviewapp.imports.workspace import Workspace, workspaces
from reviewapp.web.outages import outage_behind

MAX_FILES = 500_000
MAX_BYTES = 500 * 10**9
MAX_ZIP_DEPTH = 3
MANIFEST = "manifest"
_SUFFIXES = (*SUFFIXES, ".nhdr", ".mhd")
VOXELS_BESIDE_A_HEADER = (".raw", ".zraw", ".raw.gz", ".raw.bz2")
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".iso")
_ZIP_ERRORS = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
_BAD_ZIP = "a zip that is damaged, has a password or uses an unusual compression"


@dataclass(frozen=True)
class Entry:
    """Where a file is, and what its owner calls it."""

    path: Path
    name: PurePosixPath


def shown(name: str) -> PurePosixPath:
    """A path fit to display. Bytes in another encoding, and control characters, become "?"."""
    text = unicodedata.normalize("NFC", name.replace("\\", "/"))
    text = "".join("?" if unicodedata.category(sign) in ("Cc", "Cs") else sign for sign in text)
    return PurePosixPath(*(part for part in text.split("/") if part not in ("", ".", "..")))


def require_room(files: int, size: int, to_write: int) -> None:
    if files > MAX_FILES:
        raise Refusal(f"{files:,} files is past the limit of {MAX_FILES:,} in one import.")
    if size > MAX_BYTES:
        limit = f"{MAX_BYTES / 1e9:,.0f} GB"
        raise Refusal(f"{size / 1e9:,.1f} GB is past the limit of {limit} in one import.")
    if to_write > shutil.disk_usage(workspaces().parent).free:
        raise Refusal(f"The server's disk has no room for {to_write / 1e9:,.1f} GB.")


@dataclass
class Unpacker:
    space: Workspace
    asides: Asides
    files: int = 0
    size: int = 0
    _archives: int = field(default=0, init=False)

    def upload(self) -> Iterator[Entry]:
        """Cut the upload into its files, from the end, so that no byte is on the disk twice."""
        manifest = list(self.space.read_lines(MANIFEST))
        entries = self._places("upload", [each["name"] for each in manifest])
        starts = list(accumulate((each["size"] for each in manifest), initial=0))
        with self.space.upload.open("r+b") as upload:
            for index in reversed(range(len(entries))):
                start, path = starts[index], entries[index].path
                if upload.seek(0, os.SEEK_END) > start or not path.exists():
                    upload.seek(start)
                    with path.open("wb") as file:
                        shutil.copyfileobj(upload, file)
                    upload.truncate(start)
        self.files, self.size = len(entries), starts[-1]
        return self._opened(sorted(entries, key=_by_folder))

    def folder(self, root: Path) -> Iterator[Entry]:
        """The files where they lie. They are only read."""
        for entry in self._walk(root, report=False):
            self.files += 1
            self.size += entry.path.stat().st_size if entry.path.exists() else 0
            require_room(self.files, self.size, 0)
        return self._opened(self._walk(root, report=True))

    def _walk(self, root: Path, report: bool) -> Iterator[Entry]:
        def entry(path: Path) -> Entry:
            return Entry(path, shown(str(path.relative_to(root.parent))))

        def closed(error: OSError) -> None:
            if report:
                self.asides.add(str(entry(Path(error.filename)).name), "it cannot be opened")

        if not root.is_dir():
            yield entry(root)
            return
        visited = set()
        for folder, inner, names in os.walk(root, onerror=closed, followlinks=True):
            visited.add(os.path.realpath(folder))
            inner[:] = sorted(n for n in inner if os.path.realpath(Path(folder, n)) not in visited)
            yield from (entry(Path(folder, name)) for name in sorted(names))

    def _opened(self, entries: Iterable[Entry], depth: int = 0) -> Iterator[Entry]:
        archives = []
        for entry in entries:
            name = entry.name.name.lower()
            if is_hidden(entry.name) or not name.endswith((".zip", *_OTHER_ARCHIVES)):
                yield entry
            elif name.endswith(".zip") and depth < MAX_ZIP_DEPTH:
                archives.append(entry)
            else:
                self.asides.add(str(entry.name), "an archive that must be unpacked first")
        for archive in archives:
            try:
                yield from self._opened(self._unzipped(archive), depth + 1)
            except Refusal as refusal:
                self.asides.add(str(archive.name), f"a zip that is too large. {refusal}"[:-1])
            except _ZIP_ERRORS as error:
                self._set_aside(archive, _BAD_ZIP, error)

    def _set_aside(self, entry: Entry, reason: str, error: Exception) -> None:
        if outage_behind(error):  # a full disk is no fault of the zip's
            raise error
        self.asides.add(str(entry.name), reason)

    def _unzipped(self, archive: Entry) -> Iterator[Entry]:
        with ZipFile(archive.path) as packed:
            members = [member for member in packed.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)  # none yields more than it states
            require_room(self.files + len(members), self.size + size, size)
            self.files, self.size = self.files + len(members), self.size + size
            self._archives += 1
            names = [f"{archive.name.with_suffix('')}/{member.filename}" for member in members]
            entries = self._places(f"zip{self._archives}", names)
            pairs = sorted(zip(entries, members, strict=True), key=lambda p: _by_folder(p[0]))
            for entry, member in pairs:
                try:
                    with packed.open(member) as source, entry.path.open("wb") as file:
                        shutil.copyfileobj(source, file)
                except _ZIP_ERRORS as error:
                    self._set_aside(entry, f"it could not be unpacked from {_BAD_ZIP}", error)
                else:
                    yield entry

    def _places(self, part: str, names: list[str]) -> list[Entry]:
        folders: dict[PurePosixPath, Path] = {}
        entries = []
        for index, name in enumerate(map(shown, names)):
            if name.parent not in folders:
                folders[name.parent] = self.space / f"files/{part}-{len(folders)}"
                folders[name.parent].mkdir(exist_ok=True)
            entries.append(Entry(folders[name.parent] / _stored_name(index, name.name), name))
        return entries


def is_hidden(name: PurePosixPath) -> bool:
    return name.name.startswith("._") or "__MACOSX" in name.parts


def _by_folder(entry: Entry) -> tuple[tuple[str, ...], str]:
    return entry.name.parent.parts, entry.name.name


def _stored_name(index: int, name: str) -> str:
    if name.lower().endswith(VOXELS_BESIDE_A_HEADER) and len(name.encode()) < 256:
        return name  # the one exception: a header finds its voxels by this last part of the path
    return f"{index}{next((s for s in _SUFFIXES if name.lower().endswith(s)), '')}"
