"""`segjury convert`, and how every command on files opens and writes them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import inference
from inference.errors import ImagingError
from inference.files import suffix_among

if TYPE_CHECKING:
    from inference.formats.export import Kind
    from inference.formats.records import Scan
    from inference.volume import Volume

FILE = click.Path(path_type=Path, readable=False)
output_option = click.option("-o", "--output", type=FILE, required=True, help="The file to write.")
structure_option = click.option(
    "--structure", metavar="NAME", help="Which structure, segment or label, if there are several."
)
acquisition_option = click.option(
    "--acquisition", type=int, metavar="N", help="Which scan, if the DICOM folder holds several."
)
format_option = click.option(
    "--format",
    "kind",
    type=click.Choice(["rtstruct", "seg"], case_sensitive=False),
    help="What a .dcm output is.  [default: rtstruct]",
)
_NEEDS_SERIES = "an RTSTRUCT or a SEG is written against a DICOM series"


@click.command()
@click.argument("source", type=FILE)
@output_option
@click.option("--image", type=FILE, help="Take SOURCE as a mask, and put it on this scan's grid.")
@structure_option
@acquisition_option
@format_option
@click.option("--name", help="The structure's name in a .dcm output.  [default: as in SOURCE]")
def convert(
    source: Path,
    output: Path,
    image: Path | None,
    structure: str | None,
    acquisition: int | None,
    kind: "Kind | None",
    name: str | None,
) -> None:
    """Convert a scan or a mask: DICOM, RTSTRUCT, SEG, NIfTI, NRRD or MetaImage.

    The output is .nii, .nii.gz or .nrrd. A mask can also become .dcm, with a DICOM series as
    --image, or a surface: .stl, .ply, .obj or .glb.
    """
    from inference.formats import WRITABLE_SUFFIXES

    if output.name.lower().endswith((*WRITABLE_SUFFIXES, ".dcm")):
        check_mask_output(output, kind, source, *filter(None, [image]))
    else:
        from inference.mesh import MESH_SUFFIXES  # slow to import

        check_output(output, (*WRITABLE_SUFFIXES, ".dcm", *MESH_SUFFIXES), source)
    is_volume = output.name.lower().endswith(WRITABLE_SUFFIXES)
    if image is None and _is_dcm(output):
        raise ImagingError(f"{_NEEDS_SERIES}: name one with --image", output)
    if image is None and structure is None and is_volume:
        inference.write_volume(_scan_or_mask(source, acquisition), output)
        return
    grid, scan = open_image(image, acquisition, output) if image else (None, None)
    mask = open_mask(source, grid, structure, scan)
    if is_volume or _is_dcm(output):
        write_mask(mask, name or _name_in(source, structure), output, scan, kind)
    else:
        write_surface(mask, source, output)


def check_output(output: Path, suffixes: tuple[str, ...], *sources: Path) -> None:
    """Refuse before the work, not after it."""
    suffix_among(suffixes, output)
    if not output.parent.is_dir():
        raise ImagingError("its folder does not exist", output)
    if output.exists() and any(map(output.samefile, sources)):
        raise ImagingError("the output would overwrite the input", output)


def check_mask_output(output: Path, kind: "Kind | None", *sources: Path) -> None:
    from inference.formats import WRITABLE_SUFFIXES

    check_output(output, (*WRITABLE_SUFFIXES, ".dcm"), *sources)
    if kind and not _is_dcm(output):
        raise ImagingError("with --format, the name must end in .dcm", output)


def open_image(
    path: Path, acquisition: int | None, output: Path | None = None
) -> "tuple[Volume, Scan | None]":
    """The voxels, and the DICOM series if they came from one, as a .dcm `output` needs."""
    from inference.formats import find_scan, load_image
    from inference.formats.names import ChoiceError
    from inference.formats.survey import load_scan

    try:
        scan = find_scan(path, acquisition)
    except ChoiceError as error:
        raise ChoiceError(f"{error.cause} with --acquisition", error.choices, path) from None
    if output and _is_dcm(output):
        if scan is None:
            raise ImagingError(f"{_NEEDS_SERIES}, and this is not one", path)
        if output.exists() and any(map(output.samefile, scan.files)):
            raise ImagingError("the output would overwrite the input", output)
    loaded = load_scan(scan) if scan else load_image(path)
    _tell(path, loaded.notes)
    return loaded.volume, scan


def open_mask(
    path: Path,
    image: "Volume | None" = None,
    structure: str | None = None,
    scan: "Scan | None" = None,
) -> "Volume":
    from inference.formats import load_mask

    loaded = load_mask(path, image, structure, scan)
    _tell(path, loaded.notes)
    return loaded.volume


def write_mask(
    mask: "Volume",
    name: str,
    output: Path,
    scan: "Scan | None",
    kind: "Kind | None",
    automatic: bool = False,
) -> None:
    if scan is None or not _is_dcm(output):
        inference.write_volume(mask, output)
        return
    from inference.formats.checks import blaming
    from inference.formats.export import write_structures

    with blaming(output):
        _tell(output, write_structures({name: mask}, scan, output, kind or "rtstruct", automatic))


def write_surface(mask: "Volume", source: Path, output: Path) -> None:
    surface = inference.build_mesh(mask)
    if surface.is_empty:
        raise ImagingError("the mask is empty, so it has no surface", source)
    inference.write_mesh(surface, output)


def _scan_or_mask(source: Path, acquisition: int | None) -> "Volume":
    from inference.formats.checks import NO_SCAN_CAUSES, SINGLE_SLICE
    from inference.formats.grids import knows

    try:
        return open_image(source, acquisition)[0]
    except ImagingError as error:
        if source.is_dir() or error.cause not in NO_SCAN_CAUSES:
            raise
        if error.cause == SINGLE_SLICE and not knows(source):
            raise ImagingError(f"{error.cause}: name the folder of its series", source) from None
    return open_mask(source)


def _name_in(source: Path, structure: str | None) -> str:
    """The name as the file spells it; for a plain mask, the name given, or else the file's."""
    from inference.formats.names import choose
    from inference.formats.survey import survey

    found = survey([source])
    held = [*(s.structures for s in found.structure_sets), *(v.structures for v in found.volumes)]
    names = [each.name for structures in held for each in structures]
    return choose(names, structure) if names else structure or source.name.partition(".")[0]


def _is_dcm(path: Path) -> bool:
    return path.name.lower().endswith(".dcm")


def _tell(path: Path, notes: tuple[str, ...]) -> None:
    for note in notes:
        click.echo(f"{path}: {note}", err=True)
