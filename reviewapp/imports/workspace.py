"""An import's folder in staging: the only place that holds names, IDs and UIDs."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Self

from django.conf import settings

from inference.files import replacing
from inference.formats.records import Record, from_json
from reviewapp.cases.storage import staging
from reviewapp.cases.strays import remove

IMPORTS, FILES, OUTCOMES = "imports", "files", "outcomes"


def workspaces() -> Path:
    """With staging in S3, only `segjury import` works here."""
    root = settings.HOME / "staging" if settings.STAGING_IN_S3 else staging().path("")
    return Path(root, IMPORTS)


@dataclass
class Workspace:
    """On a disk that the web app and the workers all see, though perhaps by different paths."""

    name: str

    @classmethod
    def create(cls) -> Self:
        space = cls(secrets.token_hex(16))
        space._make_folders()
        return space

    def _make_folders(self) -> None:
        workspaces().mkdir(mode=0o700, exist_ok=True)
        for part in ("", FILES, "records", "checks", OUTCOMES):
            (self / part).mkdir(mode=0o700)
        self.upload.touch(mode=0o600)

    def __truediv__(self, part: str) -> Path:
        return workspaces() / self.name / part

    @property
    def upload(self) -> Path:
        """The bytes of all the uploaded files, one after another."""
        return self / "upload"

    def receive(self, offset: int, content: bytes) -> None:
        with self.upload.open("r+b") as file:
            file.seek(offset)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def at_hand(self) -> Iterator[None]:
        """A worker uses paths only within this block."""
        yield

    @contextmanager
    def unpacking(self, size: int) -> Iterator[None]:
        """`upload` is whole within this block, and every worker gets what is put into `files`."""
        yield

    def drop_upload(self) -> None:
        self.upload.unlink(missing_ok=True)

    def fetch(self, file: str) -> str:
        """This worker's path to a file, given the path that it had on the worker that sorted it."""
        inner = self._inner(file)
        return str(self / inner) if inner else file

    def _inner(self, file: str) -> str:
        return PurePath(file).as_posix().partition(f"/{self.name}/")[2]

    def open(self, name: str) -> IO[bytes]:
        return (self / name).open("rb")

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """It appears whole or not at all."""
        return replacing(self / name)

    def names_in(self, folder: str) -> list[str]:
        return sorted(f"{folder}/{path.name}" for path in (self / folder).glob("[!.]*"))

    def forget(self, name: str) -> None:
        (self / name).unlink(missing_ok=True)

    def keep_only_outcomes(self) -> None:
        for path in (self / "").glob("*"):
            if path.name != OUTCOMES:
                remove(path)

    def delete(self) -> None:
        remove(self / "")

    def read(self, name: str, default: Any = None) -> Any:
        try:
            with self.open(name) as file:
                return json.load(file)
        except FileNotFoundError:
            return default

    def write(self, name: str, value: Any) -> None:
        self.write_lines(name, [value])

    def record(self, kind: type[Record], name: str) -> Record:
        return from_json(kind, self.read(name))

    def read_lines(self, name: str) -> Iterator[Any]:
        with self.open(name) as file:
            yield from map(json.loads, file)

    def write_lines(self, name: str, values: Iterable[Any]) -> None:
        with self.writing(name) as file:
            for value in values:
                file.write(json.dumps(value, default=asdict).encode() + b"\n")
