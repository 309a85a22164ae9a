"""What a survey finds and what a load returns.

A survey's records hold file names, patient IDs, UIDs and structure names, so they are patient
data. Only `facts`, labels, problems, reasons and notes are safe to keep. For JSON, use
`dataclasses.asdict(record)` one way and `from_json(kind, data)` the other.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from inference.volume import (
    MAX_SHARE_OUTSIDE,
    Modality,
    Volume,
    place_on,
    same_lattice,
    share_outside,
)

Record = TypeVar("Record")
# A slice's slope and intercept, how many bits it stores, and whether they are signed.
Encoding = tuple[float, float, int, bool]
RESAMPLED = "The mask was drawn on another grid, and was resampled to the scan's."


@dataclass(frozen=True)
class Loaded:
    """A volume, and plain sentences on what was doubtful or changed. They quote no header."""

    volume: Volume
    notes: tuple[str, ...] = ()

    def placed_on(self, image: Volume, max_outside: float = MAX_SHARE_OUTSIDE) -> "Loaded":
        """This mask on the scan's exact grid, with a note if it was resampled or cut."""
        placed = place_on(self.volume, image, max_outside)
        notes = self.notes + (RESAMPLED,) * (not same_lattice(self.volume, image))
        notes += outside_notes(share_outside(self.volume, image))
        return Loaded(placed, tuple(dict.fromkeys(notes)))


def outside_notes(share: float) -> tuple[str, ...]:
    amount = f"{share:.0%}" if share >= 0.01 else "Under 1%"
    return (f"{amount} of the mask lies outside the scan, and was left out.",) * (share > 0)


@dataclass(frozen=True)
class Facts:
    """All that may be kept of a scan's header. `contrast` is None where the header is silent."""

    maker: str = ""
    model: str = ""
    kvp: float | None = None
    field_strength_t: float | None = None
    contrast: bool | None = None


@dataclass(frozen=True)
class Scan:
    """One acquisition of a DICOM series. With a `problem` it cannot be loaded.

    `label` ("acquisition 2", "echo 4.6 ms") is empty unless the series holds several. `frames`
    gives each slice, in spatial order, as an index into `files` and a frame of that file.
    `image_uids` runs beside `files`. `size` and `spacing_mm` are those of the loaded volume.
    `acquired` says where the slices lie on that volume's third axis, if they had to be resampled.
    `affine`, `encodings` and `offsets` let the pixels be read without the headers again.
    `notes` are those that loading it will give.
    """

    files: tuple[str, ...]
    frames: tuple[tuple[int, int], ...]
    image_uids: tuple[str, ...]
    patient_id: str
    study_uid: str
    series_uid: str
    frame_of_reference_uid: str
    series_number: int | None
    label: str
    modality: Modality
    size: tuple[int, int, int]
    spacing_mm: tuple[float, float, float] | None
    acquired: tuple[float, ...]
    affine: tuple[float, ...]
    encodings: tuple[Encoding, ...]
    offsets: tuple[int | None, ...]
    facts: Facts
    problem: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """Such as "CT series 4, acquisition 2, 88 slices"."""
        series = "" if self.series_number is None else f" series {self.series_number}"
        count = len(self.frames)
        parts = (self.modality + series, self.label, f"{count} slice{'s' * (count != 1)}")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Structure:
    """`name` is unique in its file. `points` marks markers and open lines: they have no volume."""

    name: str
    empty: bool = False
    points: bool = False


@dataclass(frozen=True)
class StructureSet:
    """An RTSTRUCT or a SEG. `referenced_images` is a sample of those that it was drawn on."""

    file: str
    kind: Literal["RTSTRUCT", "SEG"]
    uid: str
    patient_id: str
    frame_of_reference_uid: str
    referenced_series: tuple[str, ...]
    referenced_images: tuple[str, ...]
    structures: tuple[Structure, ...]

    def drawn_on(self, scan: Scan) -> bool:
        """Whether it names this acquisition's images, or a series that holds no other."""
        if not set(self.referenced_images).isdisjoint(scan.image_uids):
            return True
        return scan.series_uid in self.referenced_series and not scan.label


@dataclass(frozen=True)
class VolumeFile:
    """A NIfTI, NRRD or MetaImage file. Only its voxels can tell a scan from a mask.

    `structures` holds a Slicer segmentation's segments; `structures_in` also finds labels.
    """

    file: str
    size: tuple[int, int, int]
    spacing_mm: tuple[float, float, float]
    structures: tuple[Structure, ...] = ()


@dataclass(frozen=True)
class SetAside:
    """A file that is neither a scan nor a mask, or cannot be read. `reason` is a plain phrase."""

    file: str
    kind: Literal["localiser", "report", "dose", "copy", "stray", "unreadable"]
    reason: str


@dataclass(frozen=True)
class Survey:
    scans: tuple[Scan, ...] = ()
    structure_sets: tuple[StructureSet, ...] = ()
    volumes: tuple[VolumeFile, ...] = ()
    set_aside: tuple[SetAside, ...] = ()


def from_json(kind: type[Record], data: dict[str, Any]) -> Record:
    """The record that `dataclasses.asdict` and JSON turned into `data`."""
    hints = get_type_hints(kind)
    return kind(**{name: _revived(hints[name], value) for name, value in data.items()})


def _revived(hint: Any, value: Any) -> Any:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return from_json(hint, value)
    if isinstance(value, list | tuple):
        inner = get_args(hint)[0] if get_origin(hint) is tuple else None
        return tuple(_revived(inner, item) for item in value)
    return value
