"""Django's cache and password hasher, set so that a rush of sign-ins holds up no answer."""

from pathlib import Path
from typing import Any

from django.contrib.auth.hashers import Argon2PasswordHasher
from django.core.cache.backends.filebased import FileBasedCache
from filelock import FileLock


class SharedFiles(FileBasedCache):
    """allauth's locks and its one use of each code need an `add` that is atomic."""

    def __init__(self, dir: str, params: dict[str, Any]) -> None:
        super().__init__(dir, params)
        self._adding = FileLock(Path(dir) / "lock")

    def add(self, *args: Any, **kwargs: Any) -> bool:
        with self._adding:
            return super().add(*args, **kwargs)


class Argon2(Argon2PasswordHasher):
    """OWASP's parameters. Django's own take 100 MB and eight threads for each sign-in."""

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1
