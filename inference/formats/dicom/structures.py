"""One structure of an RTSTRUCT or a SEG, judged against the scan that it is meant for."""

from dataclasses import replace

from inference.errors import ImagingError
from inference.formats.dicom import elements, rtstruct, seg
from inference.formats.dicom.slabs import Kinship
from inference.formats.names import choose
from inference.formats.records import Loaded, Scan, StructureSet
from inference.volume import Volume

# In one frame of reference, a part outside shows that the scan is short, not that the mask is lost.
_MAX_OUTSIDE_IN_FRAME = 0.5


def load(found: StructureSet, name: str | None, image: Volume | None, scan: Scan | None) -> Loaded:
    name = choose([structure.name for structure in found.structures], name)
    with elements.quietly():
        dataset = elements.read(found.file, pixels=True)
        is_seg = found.kind == "SEG"
        frame = found.frame_of_reference_uid if is_seg else rtstruct.frame_of(dataset, name)
        notes = _notes(found, frame, scan) if scan else ()
        kinship = Kinship()
        if scan:
            kinship = Kinship(scan.acquired, own=not _drawn_elsewhere(found, scan))
            if frame and frame == scan.frame_of_reference_uid:
                kinship = replace(kinship, max_outside=_MAX_OUTSIDE_IN_FRAME)
        loaded = (seg if is_seg else rtstruct).load(dataset, name, image, kinship)
    return Loaded(loaded.volume, notes + loaded.notes)


def _drawn_elsewhere(found: StructureSet, scan: Scan) -> bool:
    if found.drawn_on(scan):
        return False
    if scan.series_uid in found.referenced_series:
        return bool(found.referenced_images)
    return any(found.referenced_series)


def _notes(found: StructureSet, frame: str, scan: Scan) -> tuple[str, ...]:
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
