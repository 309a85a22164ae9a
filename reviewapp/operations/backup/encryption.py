"""Encrypting an archive with age, as a stream.

pyrage streams only to keys. So with a passphrase the archive begins with a new key, itself
encrypted with that passphrase, and goes on as an age file for that key.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

import pyrage

from reviewapp.errors import Refusal
from reviewapp.operations.backup.archives import CHUNK_BYTES, ArchiveError

_AGE = b"age-encryption.org/"
_KEY_BEGINS, _KEY_ENDS = (
    b"-----BEGIN AGE ENCRYPTED FILE-----",
    b"-----END AGE ENCRYPTED FILE-----\n",
)
_WRONG = "the {} is wrong, or the archive is damaged"
_BROKEN = "the archive is damaged or cut short"


@dataclass
class Keys:
    """`passphrase` is called only if one is needed, so that it can ask."""

    recipients: Sequence[Any] = ()
    identities: Sequence[Any] = field(default=(), repr=False)
    passphrase: Callable[[], str] | None = None


def read_recipients(path: Path) -> list[Any]:
    return _read_keys(path, pyrage.x25519.Recipient, "public keys (age1…)")


def read_identities(path: Path) -> list[Any]:
    return _read_keys(path, pyrage.x25519.Identity, "private keys (AGE-SECRET-KEY-1…)")


def _read_keys(path: Path, kind: Any, what: str) -> list[Any]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.strip() for line in file.read(CHUNK_BYTES).splitlines()]
    with suppress(pyrage.RecipientError, pyrage.IdentityError):
        if keys := [kind.from_str(line) for line in lines if line and not line.startswith("#")]:
            return keys
    raise Refusal(f"{path}: this is not a file of age {what}, one to a line.")


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    source, sink = os.pipe()
    return os.fdopen(source, "rb", CHUNK_BYTES), os.fdopen(sink, "wb", CHUNK_BYTES)


class _Relay:
    """pyrage turns a file's errors into its own, which would pass a full disk off as damage."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: OSError | None = None

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except OSError as error:
            self.error = error
            raise

    def read(self, size: int) -> Any:
        return self._call(self.file.read, size)

    def write(self, content: bytes) -> Any:
        return self._call(self.file.write, content)

    def flush(self) -> None:
        self._call(self.file.flush)


@contextmanager
def encrypting(file: IO[bytes], keys: Keys) -> Iterator[IO[bytes]]:
    """What is written to the stream reaches `file` encrypted. Without keys it is `file` itself."""
    recipients = list(keys.recipients)
    if keys.passphrase:
        key = pyrage.x25519.Identity.generate()
        file.write(pyrage.passphrase.encrypt(f"{key}\n".encode(), keys.passphrase(), armored=True))
        recipients = [key.to_public()]
    if not recipients:
        yield file
        return
    (source, sink), relay = _pipe(), _Relay(file)

    def encrypt() -> None:
        with source:
            pyrage.encrypt_io(source, relay, recipients)

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(encrypt)
        with suppress(BrokenPipeError), sink:  # the other end knows why it broke
            yield sink
        if done.exception() and relay.error:
            raise relay.error
        done.result()


def _unlocked(locked_key: bytes, passphrase: Callable[[], str]) -> Any:
    try:
        key = pyrage.passphrase.decrypt(locked_key, passphrase())
        return pyrage.x25519.Identity.from_str(key.decode(errors="replace").strip())
    except (pyrage.DecryptError, pyrage.IdentityError):
        raise ArchiveError(_WRONG.format("passphrase")) from None


def _identities_for(file: BufferedReader, keys: Keys) -> list[Any]:
    start = file.read(1024)
    file.seek(0)
    if start.startswith(_KEY_BEGINS):
        if not keys.passphrase:
            raise ArchiveError("it is encrypted with a passphrase: give --passphrase-file")
        length = len(start.partition(_KEY_ENDS)[0]) + len(_KEY_ENDS)
        return [_unlocked(file.read(length), keys.passphrase)]
    if not start.startswith(_AGE):
        return []
    if not keys.identities:
        raise ArchiveError("it is encrypted to a key: give --identity-file")
    return list(keys.identities)


@contextmanager
def decrypting(file: BufferedReader, keys: Keys) -> Iterator[IO[bytes]]:
    """The archive, decrypted if it needs to be."""
    identities = _identities_for(file, keys)
    if not identities:
        yield file
        return
    source, sink = _pipe()
    reader, writer = _Relay(file), _Relay(sink)

    def decrypt() -> None:
        with suppress(BrokenPipeError), sink:
            pyrage.decrypt_io(reader, writer, identities)

    with ThreadPoolExecutor(1) as pool:
        done, seen = pool.submit(decrypt), None
        try:
            with source:
                yield source
        except ArchiveError as error:  # perhaps only because the decryption stopped
            seen = error
        if (failure := done.exception()) and not writer.error:
            if reader.error:
                raise reader.error
            wrong_key = "No matching keys" in str(failure)
            seen = ArchiveError(_WRONG.format("key") if wrong_key else _BROKEN)
        if seen:
            raise seen
