"""Commands on image files. They need no database."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

import inference
from inference.errors import ImagingError
from inference.files import suffix_among
from inference.levelset.presets import DEFAULT_PRESET, PRESETS
from inference.progress import Progress

_FILE = click.Path(path_type=Path, readable=False)
_output = click.option("-o", "--output", type=_FILE, required=True, help="The file to write.")
_modality = click.option(
    "--modality",
    type=click.Choice(["CT", "MR"], case_sensitive=False),
    metavar="CT|MR",
    help="Guessed from the intensities if left out.",
)


@click.command()
@click.argument("image", type=_FILE)
@_output
@click.option("--model", help="An installed model's name, or a model folder.")
@_modality
def segment(image: Path, output: Path, model: str | None, modality: str | None) -> None:
    """Segment the liver in a CT or MR scan."""
    from inference.formats import WRITABLE_SUFFIXES

    _check_output(output, WRITABLE_SUFFIXES, image)
    scan = inference.read_image(image)
    with _progress_bar("Segmenting") as progress:
        mask = inference.segment(scan, model, modality, progress)
    inference.write_volume(mask, output)
    if not mask.array.any():
        click.echo(f"{image}: the network found no liver, so the mask is empty", err=True)


@click.command()
@click.argument("image", type=_FILE)
@click.argument("mask", type=_FILE)
@_output
@click.option("--preset", type=click.Choice(PRESETS), default=DEFAULT_PRESET, show_default=True)
@_modality
def refine(image: Path, mask: Path, output: Path, preset: str, modality: str | None) -> None:
    """Move a mask onto the scan's edges with a level set."""
    from inference.formats import WRITABLE_SUFFIXES

    _check_output(output, WRITABLE_SUFFIXES, image)
    scan = inference.read_image(image)
    with _blaming(mask):
        start = inference.place_on(inference.read_mask(mask), scan)
    with _progress_bar("Refining") as progress:
        refined = inference.refine(scan, start, preset, modality, progress)
    inference.write_volume(refined, output)


@click.command()
@click.argument("mask", type=_FILE)
@_output
def mesh(mask: Path, output: Path) -> None:
    """Write a mask's surface as GLB, STL, PLY or OBJ, in RAS millimetres."""
    from inference.mesh import MESH_SUFFIXES

    _check_output(output, MESH_SUFFIXES, mask)
    surface = inference.build_mesh(inference.read_mask(mask))
    if surface.is_empty:
        raise ImagingError("the mask is empty, so it has no surface", mask)
    inference.write_mesh(surface, output)


@click.command()
@click.argument("reference", type=_FILE)
@click.argument("candidate", type=_FILE)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    metavar="MM",
    help="For surface Dice.  [default: 2]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON; undefined is null.")
def compare(reference: Path, candidate: Path, tolerance: float | None, as_json: bool) -> None:
    """Score a candidate mask against a reference."""
    from inference.metrics import DEFAULT_TOLERANCE_MM

    masks = inference.read_mask(reference), inference.read_mask(candidate)
    tolerance = DEFAULT_TOLERANCE_MM if tolerance is None else tolerance
    with _blaming(candidate):
        scores = dataclasses.asdict(inference.compare(*masks, tolerance))
    if as_json:
        click.echo(json.dumps(scores, indent=2))
        return
    for name, value in scores.items():
        click.echo(f"{name:<26} {'undefined' if value is None else f'{value:.4f}':>10}")


@click.command()
@click.option("--from", "wheel", type=_FILE, help="The default model's wheel, if it is at hand.")
def models(wheel: Path | None) -> None:
    """Fetch the default model if it is missing, and list the installed ones."""
    from inference.networks.default_model import install_default
    from inference.networks.folders import installed_models, read_card, read_weights

    default = install_default(wheel)
    for folder in installed_models():
        card = read_card(folder)
        read_weights(folder, card)
        click.echo(f"{folder.name}{' (default)' if folder == default else ''}")
        click.echo(f"  {card.credit}\n  {folder}\n  SHA-256 {card.checksum}")


def _check_output(output: Path, suffixes: tuple[str, ...], source: Path) -> None:
    """Refuse before the work, not after it."""
    suffix_among(suffixes, output)
    if not output.parent.is_dir():
        raise ImagingError("its folder does not exist", output)
    if output.exists() and output.samefile(source):
        raise ImagingError("the output would overwrite the input", output)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the file in an error from code that saw only its voxels."""
    try:
        yield
    except ImagingError as error:
        raise ImagingError(error.cause, error.path or path) from None


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error. It starts with the work, so an early refusal stays one line."""
    from tqdm import tqdm

    with tqdm(desc=label, total=1, delay=1e-3, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def show(done: float) -> None:
            bar.update(min(done, 1) - bar.n)

        yield show


COMMANDS: list[click.Command] = [segment, refine, mesh, compare, models]
