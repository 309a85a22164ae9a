"""The stored files. Each scan and mask has a randomly named folder, written once."""

import hashlib
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, default_storage, storages

Content = TypeVar("Content")


class DurableStorage(FileSystemStorage):
    """A file is on disk before the database is told of it."""

    def _save(self, name: str, content: File[Any]) -> str:
        name = super()._save(name, content)  # type: ignore[misc]
        path = Path(self.path(name))
        for flushed in (path, path.parent, path.parent.parent):
            descriptor = os.open(flushed, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return str(name)

    @contextmanager
    def local_copy(self, name: str) -> Iterator[Path]:
        yield Path(self.path(name))


def staging() -> Storage:
    """Uploads as they came, header text and all. They stay only until a worker has read them."""
    return storages["staging"]


def new_folder(kind: str) -> str:
    return f"{kind}/{secrets.token_hex(16)}"


def read_bytes(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())


@contextmanager
def local_copy(name: str, storage: Storage = default_storage) -> Iterator[Path]:
    """A path at which a stored file can be read, within the block."""
    with storage.local_copy(name) as path:  # type: ignore[attr-defined]
        yield path


def read_stored(read: Callable[[Path], Content], name: str) -> Content:
    with local_copy(name) as path:
        return read(path)


def folder_checksum(folder: str) -> str:
    """The SHA-256 of what `sha256sum *` prints in the folder, in byte order of name."""
    lines = hashlib.sha256()
    for name in sorted(default_storage.listdir(folder)[1]):
        with default_storage.open(f"{folder}/{name}") as file:
            lines.update(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n".encode())
    return lines.hexdigest()


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
