"""Files in an S3 bucket, which fails as a disk does: with `OSError`."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile, SpooledTemporaryFile
from typing import IO, Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files import File
from storages.backends.s3 import S3Storage

CHUNK_BYTES = 2**20
IN_MEMORY_BYTES = 16 * 2**20


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        if code in ("NoSuchKey", "404"):
            raise FileNotFoundError(errno.ENOENT, "The S3 store has no such file") from error
        raise OSError(errno.EIO, f"The S3 store answered {code}") from error
    except BotoCoreError as error:
        cause = f"The S3 store cannot be reached ({type(error).__name__})"
        raise ConnectionError(errno.ECONNABORTED, cause) from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Objects get no ACL and no link, so they are as private as their bucket."""

    def get_default_settings(self) -> dict[str, Any]:
        client = Config(
            s3={"addressing_style": "path"},
            signature_version="s3v4",
            defaults_mode="legacy",  # "auto" would ask a cloud's metadata address where we are
            connect_timeout=5,
            max_pool_connections=32,
            retries={"mode": "standard", "max_attempts": 3},
        )
        return {
            **super().get_default_settings(),
            "security_token": None,
            "session_profile": None,
            "client_config": client,
            "transfer_config": TransferConfig(max_concurrency=4),
            "object_parameters": {"ContentType": "application/octet-stream"},
        }

    @_as_os_errors()
    def _download(self, name: str, file: IO[bytes]) -> None:
        """One request, where the library's own file makes three."""
        body = self.bucket.Object(self._normalize_name(name)).get()["Body"]
        file.writelines(body.iter_chunks(CHUNK_BYTES))
        file.seek(0)

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        scratch = str(settings.FILE_UPLOAD_TEMP_DIR)
        file = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=scratch)  # noqa: SIM115
        self._download(name, file)
        return File(file, name)

    @contextmanager
    def local_copy(self, name: str) -> Iterator[Path]:
        suffix = "".join(Path(name).suffixes)
        with NamedTemporaryFile(suffix=suffix, dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            self._download(name, file)
            yield Path(file.name)

    def walk(self, folder: str = "") -> Iterator[tuple[str, datetime]]:
        """Every object below the folder, in order of name, and when it was written."""
        root = self._normalize_name("")
        with _as_os_errors():
            for each in self.bucket.objects.filter(Prefix=root + (folder and f"{folder}/")):
                yield each.key.removeprefix(root), each.last_modified

    _save = _as_os_errors()(S3Storage._save)
    delete = _as_os_errors()(S3Storage.delete)
    exists = _as_os_errors()(S3Storage.exists)
    get_modified_time = _as_os_errors()(S3Storage.get_modified_time)
    listdir = _as_os_errors()(S3Storage.listdir)
    size = _as_os_errors()(S3Storage.size)
