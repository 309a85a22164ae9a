"""NRRD, and the named segments of Slicer's `.seg.nrrd`.

pynrrd parses the header but not the voxels: it would unpack any amount, from any path.
"""

import bz2
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import igzip
from nibabel.affines import from_matvec

from inference.errors import ImagingError
from inference.formats import checks, voxels
from inference.formats.names import unique
from inference.formats.voxels import Header
from inference.volume import LPS, Array, Volume

_SIGNS = {
    "right-anterior-superior": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "left-posterior-superior": (-1, -1, 1),
    "ras": (1, 1, 1),
    "las": (-1, 1, 1),
    "lps": (-1, -1, 1),
}
_C_TYPES = {"char": "int8", "short": "int16", "": "int32", "longlong": "int64"}
_FLOATS = {"float": "float32", "double": "float64"}


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        return _header(_fields(file))


def read(path: Path) -> tuple[Header, Array]:
    with path.open("rb") as file:
        fields = _fields(file)
        header, shape = _header(fields), tuple(map(int, fields["sizes"]))
        if any(fields.get(skip) for skip in ("byte skip", "byteskip", "line skip", "lineskip")):
            raise ImagingError(voxels.UNSUPPORTED)
        with voxels.data_file(path, file, fields.get("data file", fields.get("datafile"))) as data:
            encoding = fields["encoding"].lower()
            unpack = {"raw": lambda raw: raw, "gz": igzip.open, "bz": bz2.open}
            opener: Any = unpack.get(encoding) or unpack.get(encoding[:2])
            if opener is None:
                raise ImagingError(voxels.UNSUPPORTED)
            array = voxels.read_run(opener(data), shape, _dtype(fields))
    others = np.flatnonzero(~_is_spatial(fields))
    layers = np.moveaxis(array, others, range(len(others))).reshape(-1, *header.size)
    return header, layers if len(layers) > 1 else layers[0]


def write(volume: Volume, file: BinaryIO) -> None:
    dtype = voxels.stored_type(volume.array).newbyteorder("<")
    *axes, origin = (f"({x!r},{y!r},{z!r})" for x, y, z in (LPS @ volume.affine)[:3].T.tolist())
    names = {theirs: ours for ours, theirs in _FLOATS.items()}
    fields = {
        "type": names.get(dtype.name, dtype.name),
        "dimension": 3,
        "space": "left-posterior-superior",
        "sizes": " ".join(map(str, volume.array.shape)),
        "space directions": " ".join(axes),
        "kinds": "domain domain domain",
        "endian": "little",
        "encoding": "gzip",
        "space origin": origin,
    }
    lines = ["NRRD0004", *(f"{name}: {value}" for name, value in fields.items())]
    file.write("\n".join([*lines, "", ""]).encode())
    with voxels.gzipped(file) as stream:
        voxels.write_run(stream, volume.array, dtype)


def _fields(file: BinaryIO) -> dict[str, Any]:
    import nrrd  # type: ignore[import-untyped]

    try:
        # Decoded here, since pynrrd drops every letter outside ASCII from a segment's name.
        return dict(nrrd.read_header(voxels.text_lines(file, b"NRRD", "NRRD")))
    except nrrd.NRRDError:
        raise ImagingError(checks.DAMAGED) from None


def _is_spatial(fields: dict[str, Any]) -> Array:
    return np.array([a is not None and not np.isnan(a).all() for a in fields["space directions"]])


def _header(fields: dict[str, Any]) -> Header:
    signs = _SIGNS.get(fields.get("space", "").lower())
    if signs is None or not {"space directions", "space origin"} <= fields.keys():
        raise ImagingError(checks.NO_GEOMETRY)
    if any(unit.strip('"') not in ("mm", "") for unit in fields.get("space units", ())):
        raise ImagingError(checks.NOT_MILLIMETRES)
    spatial, sizes = _is_spatial(fields), fields["sizes"]
    size, layers = tuple(map(int, sizes[spatial])), tuple(map(int, sizes[~spatial]))
    segments = _segments(fields, layered=bool(layers))
    size = checks.spatial_shape(size + layers, layered=bool(segments))
    axes = np.array([fields["space directions"][axis] for axis in np.flatnonzero(spatial)])
    affine = np.diag([*signs, 1]) @ from_matvec(axes.T, fields["space origin"])  # type: ignore[no-untyped-call]
    return Header(size, checks.real_geometry(affine), segments=segments)


def _segments(fields: dict[str, Any], layered: bool) -> dict[str, tuple[int, int | None]]:
    kind = "".join(fields.get(f"Segmentation_{k}Representation", "") for k in ("Source", "Master"))
    if "Fractional" in kind:
        raise ImagingError("this is a fractional segmentation: save it as a binary label map")
    found = sorted({int(m[1]) for key in fields if (m := re.fullmatch(r"Segment(\d+)_\w+", key))})
    segments: dict[str, tuple[int, int | None]] = {}
    names = unique(fields.get(f"Segment{n}_Name", "") for n in found)
    for n, name in zip(found, names, strict=True):
        # Older files give each segment a layer of its own, and no label.
        label = fields.get(f"Segment{n}_LabelValue")
        if label is None and len(found) > 1 and not layered:
            raise ImagingError("the segments do not say which label each has")
        layer = int(fields.get(f"Segment{n}_Layer", n if label is None else 0))
        segments[name] = layer, None if label is None else int(label)
    return segments


def _dtype(fields: dict[str, Any]) -> np.dtype[Any]:
    """NRRD spells each type in several ways: "unsigned short int", "ushort", "uint16_t"."""
    spelt = fields["type"].lower()
    bare = re.sub(r"^(unsigned|signed|u)|int$|_t$| ", "", spelt)
    name = _FLOATS.get(bare) or "u" * spelt.startswith("u") + _C_TYPES.get(bare, bare)
    return np.dtype(name).newbyteorder(">" if fields.get("endian") == "big" else "<")
