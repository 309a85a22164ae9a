"""An import's workspace in S3, for machines that share no folder.

The upload is kept as the pieces that arrived. The worker that sorts it unpacks it on its own disk
and stores the files in bundles, so that any worker can fetch one case without the rest, and without
a request for each slice. A worker's copies last as long as its job.
"""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

from django.conf import settings
from django.core.files import File

from reviewapp.cases.storage import staging
from reviewapp.imports.unpacking import VOXELS_BESIDE_A_HEADER, require_room
from reviewapp.imports.workspace import FILES, IMPORTS, OUTCOMES, Workspace

BUNDLE_BYTES = 64 * 2**20
PIECES, BUNDLES, CONTENTS = "pieces", "bundles", "contents"


class BucketWorkspace(Workspace):
    _scratch: Path
    _unfetched: dict[str, int] | None = None

    def _make_folders(self) -> None:
        pass

    def __truediv__(self, part: str) -> Path:
        return self._scratch / self.name / part

    def _key(self, name: str) -> str:
        return f"{IMPORTS}/{self.name}/{name}".rstrip("/")

    def receive(self, offset: int, content: bytes) -> None:
        with self.writing(f"{PIECES}/{offset:015}-{len(content)}") as file:
            file.write(content)

    @contextmanager
    def at_hand(self) -> Iterator[None]:
        with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
            self._scratch, self._unfetched = Path(scratch), None
            (self / FILES).mkdir(parents=True)
            yield

    @contextmanager
    def unpacking(self, size: int) -> Iterator[None]:
        require_room(0, size, size)
        self._join_pieces(size)
        yield
        self.write_lines(CONTENTS, map(self._store_bundle, enumerate(self._bundles())))
        self._unfetched = {}

    def _join_pieces(self, size: int) -> None:
        with self.upload.open("wb") as upload:
            for name in self.names_in(PIECES):
                offset = int(PurePosixPath(name).name.partition("-")[0])
                if offset <= upload.seek(0, 2):
                    upload.seek(offset)
                    with self.open(name) as piece:
                        shutil.copyfileobj(piece, upload)
        if self.upload.stat().st_size != size:
            raise OSError(errno.EIO, "A piece of the upload is missing from the S3 store")

    def _bundles(self) -> Iterator[list[Path]]:
        bundle: list[Path] = []
        size = 0
        for path in sorted((self / FILES).glob("*/*"), key=_in_order_of_arrival):
            own = path.stat().st_size
            if bundle and size + own > BUNDLE_BYTES:
                yield bundle
                bundle, size = [], 0
            bundle.append(path)
            size += own
        yield bundle

    def _store_bundle(self, numbered: tuple[int, list[Path]]) -> list[str]:
        number, paths = numbered
        with self.writing(f"{BUNDLES}/{number}") as file, ZipFile(file, "w") as bundle:
            for path in paths:
                bundle.write(path, self._inner(str(path)))
        return [self._inner(str(path)) for path in paths]

    def drop_upload(self) -> None:
        for name in self.names_in(PIECES):
            self.forget(name)

    def fetch(self, file: str) -> str:
        if self._unfetched is None:
            listed = enumerate(self.read_lines(CONTENTS))
            self._unfetched = {name: number for number, names in listed for name in names}
        wanted = [self._inner(file)]
        if file.endswith((".nhdr", ".mhd")):
            beside = (n for n in self._unfetched if n.startswith(f"{Path(wanted[0]).parent}/"))
            wanted += [name for name in beside if name.lower().endswith(VOXELS_BESIDE_A_HEADER)]
        for number in {self._unfetched[name] for name in wanted if name in self._unfetched}:
            with self.open(f"{BUNDLES}/{number}") as held, ZipFile(held) as bundle:
                bundle.extractall(self / "")
                for name in bundle.namelist():
                    del self._unfetched[name]
        return super().fetch(file)

    def open(self, name: str) -> Any:
        return staging().open(self._key(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            yield file
            staging().save(self._key(name), File(file))

    def names_in(self, folder: str) -> list[str]:
        bucket: Any = staging()
        keys = (key for key, _ in bucket.walk(self._key(folder)))
        return sorted(key.removeprefix(f"{self._key('')}/") for key in keys)

    def forget(self, name: str) -> None:
        staging().delete(self._key(name))

    def keep_only_outcomes(self) -> None:
        for name in self.names_in(""):
            if not name.startswith(f"{OUTCOMES}/"):
                self.forget(name)

    def delete(self) -> None:
        for name in self.names_in(""):
            self.forget(name)


def _in_order_of_arrival(path: Path) -> tuple[Path, int, str]:
    """A file is named by its place in the upload, where a series' slices lie together."""
    return path.parent, len(path.name.partition(".")[0]), path.name


def shared_workspaces() -> type[Workspace]:
    """The kind that the web app and every worker can reach."""
    return BucketWorkspace if settings.STAGING_IN_S3 else Workspace
