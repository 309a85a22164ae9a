"""One structure of an RTSTRUCT or a SEG, judged against the scan that it is meant for."""

from inference.errors import ImagingError
from inference.formats.dicom import elements, rtstruct
from inference.formats.names import choose
from inference.formats.records import Loaded, Scan, StructureSet
from inference.volume import Volume


def load(found: StructureSet, name: str | None, image: Volume | None, scan: Scan | None) -> Loaded:
    name = choose([structure.name for structure in found.structures], name)
    with elements.quietly():
        dataset = elements.read(found.file)
        if image is None:
            raise ImagingError("an RTSTRUCT has no grid of its own: give the scan it was drawn on")
        notes = _kinship(found, rtstruct.frame_of(dataset, name), scan)
        own = scan is None or not _drawn_elsewhere(found, scan)
        loaded = rtstruct.load(dataset, name, image, scan.acquired if scan else (), own)
    return Loaded(loaded.volume, notes + loaded.notes)


def _drawn_elsewhere(found: StructureSet, scan: Scan) -> bool:
    if found.drawn_on(scan):
        return False
    if scan.series_uid in found.referenced_series:
        return bool(found.referenced_images)
    return any(found.referenced_series)


def _kinship(found: StructureSet, frame: str, scan: Scan | None) -> tuple[str, ...]:
    if scan is None:
        return ()
    notes = []
    if not (frame and scan.frame_of_reference_uid):
        notes.append("The mask or its scan names no frame of reference, so the match is unchecked.")
    elif frame != scan.frame_of_reference_uid:
        raise ImagingError("the mask belongs to another frame of reference than its scan")
    if found.patient_id and scan.patient_id and found.patient_id != scan.patient_id:
        notes.append("The mask and its scan carry different patient IDs.")
    if _drawn_elsewhere(found, scan):
        other = "acquisition" if scan.series_uid in found.referenced_series else "series"
        notes.append(f"The mask was drawn on another {other} in the same frame of reference.")
    return tuple(notes)
