"""A backup archive: a plain tar of files, ending in their checksums. docs/data.md has the format.

Every byte is accounted for: a header and its padding must be exactly those that we would write.
Nothing here needs Django, so an archive can be checked before there is a site.
"""

import hashlib
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO

from reviewapp.errors import Refusal

FORMAT = 1
MANIFEST, CHECKSUMS = "manifest.json", "SHA256SUMS"
CHUNK_BYTES = 2**20
NOT_AN_ARCHIVE = "this is not a SegJury backup"
CUT_SHORT, DAMAGED = "the archive is cut short", "the archive is damaged"
NEWER = "a newer SegJury made it ({}): restore it with that version or a later one"

_PART = r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*"
_NAMES = re.compile(
    rf"database/\w+/\d+\.json\.gz|(secrets|presets)/{_PART}|(models|files)(/{_PART}){{2,8}}"
)
_END = bytes(2 * tarfile.BLOCKSIZE)


class ArchiveError(Refusal):
    """Its text is the cause alone. The caller names the file."""


def _header(name: str, size: int) -> bytes:
    info = tarfile.TarInfo(name)
    info.size, info.mode = size, 0o600
    return info.tobuf(tarfile.USTAR_FORMAT, "utf-8")


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


def checksum_line(name: str, digest: str) -> bytes:
    return f"{digest}  {name}\n".encode(errors="surrogateescape")


class Writer:
    def __init__(self, stream: IO[bytes], checksums: IO[bytes]) -> None:
        self._stream, self._checksums = stream, checksums

    def add(self, name: str, file: IO[bytes]) -> str:
        """Returns the file's SHA-256."""
        if name not in (MANIFEST, CHECKSUMS) and not _NAMES.fullmatch(name):
            raise ArchiveError(f"an archive cannot hold a file named {name!r}")
        left = size = file.seek(0, 2)
        file.seek(0)
        try:
            self._stream.write(_header(name, size))
        except ValueError:
            raise ArchiveError(f"{name} has too long a name, or is over 8 GB") from None
        digest = hashlib.sha256()
        while left and (chunk := file.read(min(left, CHUNK_BYTES))):
            digest.update(chunk)
            self._stream.write(chunk)
            left -= len(chunk)
        if left:
            raise ArchiveError(f"{name} changed while it was being read")
        self._stream.write(_padding(size))
        self._checksums.write(checksum_line(name, digest.hexdigest()))
        return digest.hexdigest()

    def add_bytes(self, name: str, content: bytes) -> None:
        self.add(name, BytesIO(content))


@contextmanager
def writing(stream: IO[bytes]) -> Iterator[Writer]:
    with SpooledTemporaryFile(CHUNK_BYTES) as checksums:
        writer = Writer(stream, checksums)
        yield writer
        writer.add(CHECKSUMS, checksums)
        stream.write(_END)


def _exactly(stream: IO[bytes], size: int) -> bytes:
    content = stream.read(size)
    if len(content) < size:
        raise ArchiveError(CUT_SHORT)
    return content


class Member:
    """It can be read once, and only until the next is asked for."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self.name, self.size = name, size
        self._stream, self._left, self._hash = stream, size, hashlib.sha256()

    def chunks(self) -> Iterator[bytes]:
        while self._left:
            chunk = _exactly(self._stream, min(self._left, CHUNK_BYTES))
            self._left -= len(chunk)
            self._hash.update(chunk)
            yield chunk

    def read(self, at_most: int) -> bytes:
        if self.size > at_most:
            raise ArchiveError(f"{self.name} is too large")
        return b"".join(self.chunks())

    def digest(self) -> str:
        for _ in self.chunks():
            pass
        return self._hash.hexdigest()


def _next_member(stream: IO[bytes], fault: str) -> Member:
    block = stream.read(tarfile.BLOCKSIZE)
    try:
        info = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        cut = fault == DAMAGED and len(block) < tarfile.BLOCKSIZE
        raise ArchiveError(CUT_SHORT if cut else fault) from None
    if fault == NOT_AN_ARCHIVE:
        if info.name != MANIFEST:
            raise ArchiveError(fault)
    elif not (info.isreg() and (info.name == CHECKSUMS or _NAMES.fullmatch(info.name))):
        raise ArchiveError(f"it holds {info.name!r}, which no backup would")
    if not 0 <= info.size < 8**11 or block != _header(info.name, info.size):
        raise ArchiveError(fault)
    return Member(stream, info.name, info.size)


def members(stream: IO[bytes]) -> Iterator[Member]:
    """The manifest comes first. The archive is sound only if this ends without an error."""
    lines, fault = hashlib.sha256(), NOT_AN_ARCHIVE
    while True:
        member, fault = _next_member(stream, fault), DAMAGED
        if member.name != CHECKSUMS:
            yield member
        digest, padding = member.digest(), _padding(member.size)
        if _exactly(stream, len(padding)) != padding:
            raise ArchiveError(DAMAGED)
        if member.name == CHECKSUMS:
            break
        lines.update(checksum_line(member.name, digest))
    if digest != lines.hexdigest():
        raise ArchiveError(f"{DAMAGED}: its files do not match their checksums")
    if _exactly(stream, len(_END)) != _END or stream.read(1):
        raise ArchiveError(DAMAGED)
