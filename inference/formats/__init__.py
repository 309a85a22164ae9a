"""Scans and masks in files. Each format only decodes; `checks` judges what came out."""

from collections.abc import Callable
from pathlib import Path

from inference.errors import ImagingError
from inference.files import replacing, suffix_among
from inference.formats import checks, nifti
from inference.volume import Array, Volume

_READERS = {".nii.gz": nifti.read, ".nii": nifti.read}
_WRITERS = {".nii.gz": nifti.write_gzipped, ".nii": nifti.write}

SUFFIXES = tuple(_READERS)
WRITABLE_SUFFIXES = tuple(_WRITERS)


def read_image(path: Path | str) -> Volume:
    """A CT or MR scan, with the file's intensity scaling applied."""
    return _read(Path(path), checks.as_scan)


def read_mask(path: Path | str) -> Volume:
    """One structure, as booleans on the file's own grid."""
    return _read(Path(path), checks.as_mask)


def write_volume(volume: Volume, path: Path | str) -> None:
    """Write the voxels and the geometry, and nothing else."""
    write = _WRITERS[suffix_among(_WRITERS, path)]
    with replacing(path) as file:
        write(volume, file)


def _read(path: Path, interpret: Callable[[Array], Array]) -> Volume:
    read = _READERS[suffix_among(_READERS, path)]
    try:
        stored = read(path)
        return Volume(interpret(stored.array), stored.affine)
    except ImagingError as error:
        # No chain: a decoder's own message may quote the header.
        raise ImagingError(error.cause, path) from None
    except MemoryError:
        raise ImagingError("the volume does not fit in this computer's memory", path) from None
