"""Writing a file so that a reader, or a kill, never meets half of it."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from inference.errors import ImagingError


def suffix_among(suffixes: Iterable[str], path: Path | str) -> str:
    """Which of the lower-case `suffixes` the name ends in, in any letter case."""
    for suffix in suffixes:
        if Path(path).name.lower().endswith(suffix):
            return suffix
    raise ImagingError(f"unknown kind of file: the name must end in {' or '.join(suffixes)}", path)


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file that takes the name `path` only once it is whole and on disk."""
    partial = Path(path).with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
