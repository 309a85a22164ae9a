"""Opening DICOM files and taking values out, quickly and without a word of them being logged."""

import logging
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.tag import BaseTag, Tag
from pydicom.uid import (
    DeflatedExplicitVRLittleEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
)

from inference.errors import ImagingError
from inference.formats.checks import DAMAGED, TRUNCATED

_MAX_INFLATED_BYTES = 512 << 20
_UNDEFINED_LENGTH = 0xFFFFFFFF


@contextmanager
def quietly(cause: str = DAMAGED) -> Iterator[None]:
    """Silence the libraries, whose messages quote headers, and refuse what they choke on."""
    # Never undone, since restoring the filters would race with other threads.
    warnings.filterwarnings("ignore", module=r"pydicom|inference\.formats")
    for name in ("pydicom", "pylibjpeg", "openjpeg", "jpeg_ls"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        with np.errstate(all="ignore"):
            yield
    except (ImagingError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise ImagingError(cause) from None


def read(path: Path | str, tags: list[BaseTag] | None = None, pixels: bool = False) -> Dataset:
    with Path(path).open("rb") as file:
        return parse(file, tags, pixels)


def parse(file: BinaryIO, tags: list[BaseTag] | None = None, pixels: bool = False) -> Dataset:
    """The file's elements, or only those in `tags`. Old archives write no preamble."""
    if DeflatedExplicitVRLittleEndian.encode() in file.read(1024):
        _limit_inflation(file)
    file.seek(0)
    dataset = dcmread(file, force=True, stop_before_pixels=not pixels, specific_tags=tags)
    for element in dataset.values():
        # pydicom takes what there is, and half a list of contours would pass for the whole.
        if (
            isinstance(element, RawDataElement)
            and element.length != _UNDEFINED_LENGTH
            and len(element.value or b"") < element.length
        ):
            raise ImagingError(TRUNCATED)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        syntax = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def plain_pixels(file: BinaryIO, dataset: Dataset, length: int) -> int | None:
    """Where `length` bytes of pixels start, if `parse` has stopped before just that, unpacked."""
    kinds = {ImplicitVRLittleEndian: b"", ExplicitVRLittleEndian: b"OW\0\0"}
    kind = kinds.get(dataset.file_meta.TransferSyntaxUID)
    if kind is None or length >= _UNDEFINED_LENGTH:
        return None
    expected = b"\xe0\x7f\x10\0" + kind + length.to_bytes(4, "little")
    return file.tell() if file.read(len(expected)) == expected else None


def _limit_inflation(file: BinaryIO) -> None:
    """pydicom unpacks a deflated file whole, even to read its header."""
    file.seek(140)  # the length of the file's meta information, which is not deflated
    file.seek(144 + int.from_bytes(file.read(4), "little"))
    inflater, total = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while chunk := file.read(1 << 14):
        total += len(inflater.decompress(chunk))
        if total > _MAX_INFLATED_BYTES:
            raise ImagingError("it is deflated, and unpacks to more than the limit of 512 MB")


@cache
def tag(keyword: str) -> BaseTag:
    return Tag(keyword)


def code(dataset: Dataset, keyword: str) -> str:
    """A UID, code or number as written. pydicom's own conversion takes twenty times as long."""
    element = dataset.get_item(tag(keyword))
    value = None if element is None else element.value
    if isinstance(value, bytes):
        return value.decode("latin-1").strip(" \0")
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "\\".join(map(str, value))
    return "" if value is None else str(value)


def text(dataset: Dataset, keyword: str) -> str:
    """Free text, in the file's character set."""
    written = code(dataset, keyword)
    if written.isascii() and "\x1b" not in written:
        return written
    dataset[tag(keyword)]  # decodes it in place
    return code(dataset, keyword).strip()


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    if dictionary_VR(tag(keyword)) not in ("DS", "IS"):
        dataset.get(tag(keyword))  # decodes it in place
    written = code(dataset, keyword)
    return tuple(map(float, written.split("\\"))) if written else ()


def number(dataset: Dataset, keyword: str) -> float | None:
    """One number that nothing depends on, so a malformed one counts as absent."""
    try:
        return next(filter(np.isfinite, numbers(dataset, keyword)), None)
    except ValueError:
        return None


def items(dataset: Dataset, *keywords: str) -> list[Dataset]:
    """Every item at the end of a path of nested sequences."""
    found = [dataset]
    for key in map(tag, keywords):
        found = [item for parent in found if key in parent for item in parent[key].value or ()]
    return found


def frame_groups(dataset: Dataset) -> list[list[Dataset]]:
    """For each frame, where its attributes may be: its own groups, the shared ones, the top."""

    def macros(groups: Dataset) -> list[Dataset]:
        public = [groups[key] for key in groups.keys() if not key.is_private]  # noqa: SIM118
        return [macro.value[0] for macro in public if macro.VR == "SQ" and macro.value]

    shared = [
        m for group in items(dataset, "SharedFunctionalGroupsSequence") for m in macros(group)
    ]
    frames = items(dataset, "PerFrameFunctionalGroupsSequence")
    return [[*macros(frame), *shared, dataset] for frame in frames] or [[*shared, dataset]]


def holder(places: list[Dataset], keyword: str) -> Dataset:
    """The first of a frame's places that has the attribute, or else the last."""
    key = tag(keyword)
    return next((place for place in places[:-1] if place.get_item(key) is not None), places[-1])
