"""Masks and whole cases as DICOM. For NIfTI and NRRD there is `write_volume`."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np

from inference.errors import ImagingError
from inference.formats.dicom import rtstruct_writer, seg_writer, series_writer
from inference.formats.dicom.elements import quietly
from inference.formats.dicom.target import Stamp, labels, target_of
from inference.formats.records import Facts, Loaded, Scan
from inference.volume import Modality, Volume, place_on

Kind = Literal["rtstruct", "seg"]

_WRITERS = {"rtstruct": rtstruct_writer.write, "seg": seg_writer.write}
# DICOM demands some dates. A real one could identify a patient, and today's would not repeat.
_NO_DATE = datetime(2000, 1, 1, tzinfo=UTC)
_UNWRITABLE = "the series' header holds a value that cannot be written as DICOM"
_UNEVEN = "The series is unevenly spaced: only the slices that it has were written."
_NO_UIDS = "The series' UIDs are blank, so the file refers to its frame of reference alone."


def write_structures(
    masks: Mapping[str, Volume], scan: Scan, path: Path | str, kind: Kind, automatic: bool = False
) -> tuple[str, ...]:
    """Write named masks as one RTSTRUCT or SEG against a user's own series, and return notes.

    The file carries that series' patient and study, so that a planning system files it there.
    `automatic` marks masks that a program drew.
    """
    if not masks:
        raise ImagingError("there is no mask to write")
    with quietly(_UNWRITABLE):
        target = target_of(scan)
        placed = [Loaded(mask).placed_on(target.grid) for mask in masks.values()]
        arrays = dict(zip(labels(masks), (one.volume.array for one in placed), strict=True))
        stamp = Stamp(datetime.now().astimezone(), secrets.token_hex(16), automatic)
        _WRITERS[kind](arrays, target, stamp, path)
    notes = tuple(dict.fromkeys(note for one in placed for note in one.notes))
    return notes + (_UNEVEN,) * bool(scan.acquired) + (_NO_UIDS,) * (not target.has_uids)


def write_case(
    folder: Path,
    image: Volume,
    masks: Mapping[str, Volume],
    *,
    code: str,
    modality: Modality,
    facts: Facts,
    uid_seed: str,
) -> list[Path]:
    """Write `series/0001.dcm` onwards, `rtstruct.dcm` and `seg.dcm`, and return their paths.

    The patient's name and ID are `code`. The same arguments give the same bytes. UIDs are hashes
    of `uid_seed` and `code`, so give each scan its own pair. Without masks, only the series is
    written. Whole values that span 16 bits are kept exactly; others to 1/65,534 of their range.
    """
    image = series_writer.as_slices(image)
    arrays = dict(
        zip(labels(masks), (place_on(m, image).array for m in masks.values()), strict=True)
    )
    stamp = Stamp(_NO_DATE, f"{uid_seed} {code}")
    (folder / "series").mkdir(parents=True, exist_ok=True)
    with quietly(_UNWRITABLE):
        target = series_writer.write(image, folder / "series", code, modality, facts, stamp)
        paths = [Path(frame.file) for frame in target.frames]
        # An archive ignores a second file with a UID that it knows, so other masks need others.
        digest = hashlib.sha256(repr((stamp.seed, *arrays)).encode())
        for array in arrays.values():
            digest.update(np.packbits(array.T).tobytes())
        for kind, write in _WRITERS.items() if arrays else ():
            paths.append(folder / f"{kind}.dcm")
            write(arrays, target, replace(stamp, seed=digest.hexdigest()), paths[-1])
    return paths
