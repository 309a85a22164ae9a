"""Scans and masks as files to take away. An archive is made while it is sent, a case at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings
from django.utils.crypto import salted_hmac

from inference.cases.layout import DETAILS_FILE
from inference.errors import ImagingError
from inference.formats import WRITABLE_SUFFIXES, read_image, read_mask, write_volume
from inference.formats.records import Facts
from inference.volume import resolve_modality
from reviewapp.accounts.models import User
from reviewapp.cases.models import Case, Mask
from reviewapp.cases.storage import local_copy, read_stored
from reviewapp.errors import Refusal
from reviewapp.reports.unblinded import NamedMask, included_cases, named_masks, record_named_sight
from reviewapp.studies.models import Study

CHUNK_BYTES = 2**20

# Gives each of a case's files and its name in the case's folder. It may write in the given folder.
Packer = Callable[[Case, Sequence[NamedMask], Path], Iterable[tuple[str, Path]]]


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def mask_suffixes() -> list[str]:
    from inference.mesh import MESH_SUFFIXES  # the site does not wait for trimesh when it starts

    return [suffix[1:] for suffix in (*WRITABLE_SUFFIXES, *MESH_SUFFIXES)]


def mask_file(mask: Mask, suffix: str) -> bytes:
    """Its voxels, or its surface in the frame and unit of that format."""
    from inference.mesh import MESH_SUFFIXES, build_mesh, write_mesh

    voxels = read_stored(read_mask, mask.voxel_file)
    with _scratch() as folder:
        path = folder / f"mask.{suffix}"
        if path.suffix not in MESH_SUFFIXES:
            write_volume(voxels, path)
        elif voxels.array.any():
            write_mesh(build_mesh(voxels), path)
        else:
            raise Refusal("This mask is empty, so it has no surface.")
        return path.read_bytes()


def _details(case: Case, scratch: Path) -> tuple[str, Path]:
    details = {"modality": case.modality, "group": case.group, "patient": case.patient_hash[:32]}
    details["note"] = "From a pilot, which was not blind." if case.study.pilot else ""
    path = scratch / DETAILS_FILE
    path.write_text(json.dumps({key: text for key, text in details.items() if text}, indent=2))
    return DETAILS_FILE, path


def as_case_folder(
    case: Case, masks: Sequence[NamedMask], scratch: Path
) -> Iterator[tuple[str, Path]]:
    yield _details(case, scratch)
    stored = [("image", case.image_file), *((each.name, each.mask.voxel_file) for each in masks)]
    for name, file in stored:
        with local_copy(file) as path:
            yield f"{name}.nii.gz", path


def as_dicom(case: Case, masks: Sequence[NamedMask], scratch: Path) -> Iterator[tuple[str, Path]]:
    yield _details(case, scratch)
    try:
        paths = _write_dicom(case, masks, scratch)
    except ImagingError as error:  # the download has begun, and the other cases can still go
        paths = [scratch / "not-exported.txt"]
        paths[0].write_text(f"{case.code} could not be written as DICOM: {error.cause}.\n", "utf-8")
    for path in paths:
        yield path.relative_to(scratch).as_posix(), path


def _write_dicom(case: Case, masks: Sequence[NamedMask], folder: Path) -> list[Path]:
    from inference.formats.export import write_case  # only this download waits for the writers

    image = read_stored(read_image, case.image_file)
    return write_case(
        folder,
        image,
        {each.name: read_stored(read_mask, each.mask.voxel_file) for each in masks},
        code=f"S{case.study_id}-{case.code}",
        modality=resolve_modality(image, case.modality),
        facts=Facts(**case.facts),
        uid_seed=salted_hmac("dicom export", case.folder, algorithm="sha256").hexdigest(),
    )


class _Outlet:
    """Holds what a ZipFile writes until it is sent."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self.pieces.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    close = flush

    def take(self) -> Iterator[bytes]:
        if self.pieces:
            taken, self.pieces = b"".join(self.pieces), []
            yield taken


def archive(*, study: Study, by: User, pack: Packer) -> Iterator[bytes]:
    """The pieces of a ZIP file with a folder for each case. It refuses before the first piece."""
    included = included_cases(study)
    cases, masks = list(included.defer("display_header")), named_masks(included)

    def pieces() -> Iterator[bytes]:
        outlet = _Outlet()
        with ZipFile(outlet, "w") as packed:
            for case in cases:
                record_named_sight(user=by, case=case)
                with _scratch() as scratch:
                    for name, path in pack(case, masks[case.pk], scratch):
                        for _ in _copy(path, packed, f"{case.code}/{name}"):
                            yield from outlet.take()
        yield from outlet.take()

    return pieces()


def _copy(path: Path, packed: ZipFile, name: str) -> Iterator[None]:
    """Pauses after each chunk."""
    entry = ZipInfo(name)  # undated: a file's time would tell when its case was imported
    entry.file_size, entry.external_attr = path.stat().st_size, 0o100644 << 16
    # Some programs cannot unpack a streamed entry unless it is deflated.
    entry.compress_type = ZIP_DEFLATED
    entry._compresslevel = 0 if name.endswith(".gz") else 1  # type: ignore[attr-defined]
    with path.open("rb") as source, packed.open(entry, "w") as target:
        while chunk := source.read(CHUNK_BYTES):
            target.write(chunk)
            yield None
