"""Sorting files into scans and files of masks, a folder at a time so that memory stays level."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path, PurePosixPath

from django.core.files import File

from inference.cases.layout import DETAILS_FILE, plain
from inference.errors import ImagingError
from inference.formats import grids, structures_in, survey
from inference.formats.checks import NOT_A_MASK
from inference.formats.records import Scan, StructureSet, Survey, VolumeFile
from reviewapp.cases.folders import read_details
from reviewapp.errors import Refusal
from reviewapp.imports.records import Asides, Source
from reviewapp.imports.unpacking import Entry, is_hidden
from reviewapp.imports.workspace import Workspace

Size = tuple[int, ...]
SCAN_WORDS = "image|imaging|img|scan|volume|ct|mri?|t1|t2"
_ANY_SCAN = re.compile(SCAN_WORDS, re.IGNORECASE)
_DOSE = re.compile(r"(rt[ _-]?)?dose(?![a-z])", re.IGNORECASE)


@dataclass
class MaskFile:
    """`record` names its `StructureSet` if it is DICOM, else its list of structures."""

    name: PurePosixPath
    record: str
    file: str = ""
    size: Size = ()
    warning: str = ""


@dataclass
class Series:
    """A DICOM series with all its acquisitions, or one volume file."""

    folder: PurePosixPath
    sources: list[Source]
    size: Size = ()
    file_name: str = ""
    patient_id: str = ""
    uid: str = ""
    frame_uid: str = ""
    modality: str = ""
    scattered: bool = False
    warnings: list[str] = field(default_factory=list)
    masks: list[MaskFile] = field(default_factory=list)

    @property
    def own_stem(self) -> str:
        """Its file's name, unless that could be any case's."""
        stem = stem_of(PurePosixPath(self.file_name))
        return "" if _ANY_SCAN.fullmatch(stem) else stem


def stem_of(name: PurePosixPath) -> str:
    for suffix in (".nii.gz", ".seg.nrrd"):
        if name.name.lower().endswith(suffix):
            return name.name[: -len(suffix)].strip()
    return name.stem.strip()


def dimensions(size: Size, spacing_mm: tuple[float, ...] | None) -> str:
    steps = f" at {'×'.join(f'{step:.3g}' for step in spacing_mm)} mm" if spacing_mm else ""
    return "×".join(map(str, size)) + steps


class Sorter:
    def __init__(self, space: Workspace, asides: Asides, targets: Collection[str]) -> None:
        self.space, self.asides, self.targets = space, asides, set(map(plain, targets))
        self.series: dict[tuple[str, ...], Series] = {}
        self.masks: list[MaskFile] = []
        self.details: dict[PurePosixPath, dict[str, str]] = {}
        self._records = 0
        self._sets: dict[int, list[str]] = defaultdict(list)

    def sort(self, entries: Iterable[Entry]) -> None:
        for folder, held in groupby(entries, lambda entry: entry.name.parent):
            self._sort_folder(folder, held)
        for series in self.series.values():
            if series.scattered:
                self._gather(series)

    def _sort_folder(self, folder: PurePosixPath, entries: Iterable[Entry]) -> None:
        names = {}
        for entry in entries:
            if is_hidden(entry.name):
                self.asides.add(str(entry.name), "not a scan or a mask", damaged=False)
            elif plain(entry.name.name) == DETAILS_FILE:
                self.details[folder] = _details(entry.path)
            else:
                names[str(entry.path)] = entry.name
        found = survey.survey(map(Path, names))
        images = {file for file, name in names.items() if _is_named_image(name)}
        for aside in found.set_aside:
            name = names[aside.file]
            if aside.file in images:  # it stays a case, so that its masks go to no other
                self._add_volume(name, Source("", aside.file, problem=aside.reason))
            else:
                self.asides.add(str(name), aside.reason, aside.kind == "unreadable")
        for scan in found.scans:
            self._add_scan(folder, scan)
        for each in found.structure_sets:
            self._add_set(names[each.file], each)
        for volume in found.volumes:
            self._sort_volume(names[volume.file], volume, images)

    def _keep(self, record: object) -> str:
        self._records += 1
        name = f"records/{self._records}"
        self.space.write(name, record)
        return name

    def _source(self, scan: Scan) -> Source:
        summary = f"{scan.summary}, {dimensions(scan.size[:2], scan.spacing_mm)}"
        return Source(summary, record=self._keep(scan), problem=scan.problem or "")

    def _add_scan(self, folder: PurePosixPath, scan: Scan) -> None:
        uids = (scan.study_uid, scan.series_uid or str(folder), scan.frame_of_reference_uid)
        new = Series(folder, [], scan.size, "", scan.patient_id, scan.series_uid, uids[2])
        series = self.series.setdefault((scan.patient_id, scan.modality, *uids), new)
        series.modality = scan.modality
        series.scattered |= series.folder != folder
        series.sources.append(self._source(scan))

    def _gather(self, series: Series) -> None:
        """A series that lies in several folders is sorted again, as a whole."""
        scans = (self.space.record(Scan, source.record) for source in series.sources)
        files = dict.fromkeys(file for scan in scans for file in scan.files)
        whole: Survey = survey.survey(map(Path, files))
        if whole.scans:
            series.sources = [self._source(scan) for scan in whole.scans]
            series.size = whole.scans[0].size
        if any(aside.kind == "copy" for aside in whole.set_aside):
            series.warnings.append("This series is here twice, in two folders. One copy is used.")

    def _add_set(self, name: PurePosixPath, found: StructureSet) -> None:
        namesakes = self._sets[hash(replace(found, file=""))]
        if any(survey.is_copy(found.file, file) for file in namesakes):
            self.asides.add(str(name), "a second copy of another file", damaged=False)
        else:
            namesakes.append(found.file)
            self.masks.append(MaskFile(name, self._keep(found)))

    def _add_volume(self, name: PurePosixPath, source: Source, size: Size = ()) -> None:
        self.series[source.file,] = Series(name.parent, [source], size, name.name)

    def _sort_volume(self, name: PurePosixPath, volume: VolumeFile, images: set[str]) -> None:
        as_scan = Source(dimensions(volume.size, volume.spacing_mm), volume.file)
        if volume.file in images:
            self._add_volume(name, as_scan, volume.size)
            return
        try:
            structures = structures_in(volume.file)
        except ImagingError as error:
            meant_as_mask = images or plain(stem_of(name)) in self.targets
            if error.cause == NOT_A_MASK and _DOSE.match(name.name):
                self.asides.add(str(name), "a dose file", damaged=False)
            elif error.cause == NOT_A_MASK and not meant_as_mask:
                self._add_volume(name, as_scan, volume.size)
            else:
                self.asides.add(str(name), error.cause)
            return
        record = self._keep({"named": bool(volume.structures), "structures": structures})
        self.masks.append(MaskFile(name, record, volume.file, volume.size))


def _is_named_image(name: PurePosixPath) -> bool:
    return plain(stem_of(name)) == "image" and grids.knows(Path(name.name))


def _details(path: Path) -> dict[str, str]:
    try:
        with path.open("rb") as file:
            return read_details(File(file))
    except Refusal as refusal:
        return {"problem": str(refusal).removesuffix(".")}
    except OSError:
        return {"problem": f"{DETAILS_FILE} cannot be opened"}
