"""Commands on image files. They need no database."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

import inference
from inference.errors import ImagingError
from inference.levelset.presets import DEFAULT_PRESET
from inference.progress import Progress
from reviewapp.cli.convert import (
    FILE,
    acquisition_option,
    check_mask_output,
    check_output,
    convert,
    format_option,
    open_image,
    open_mask,
    output_option,
    structure_option,
    write_mask,
    write_surface,
)
from reviewapp.cli.models import models

if TYPE_CHECKING:
    from inference.formats.export import Kind

preset_option = click.option(
    "--preset",
    default=DEFAULT_PRESET,
    show_default=True,
    help="The level set: volume, paper, or one saved by `segjury evaluate`.",
)
modality_option = click.option(
    "--modality",
    type=click.Choice(["CT", "MR"], case_sensitive=False),
    metavar="CT|MR",
    help="Guessed from the intensities if left out.",
)


@click.command()
@click.argument("image", type=FILE)
@output_option
@click.option("--model", help="An installed model's name, or a model folder.")
@modality_option
@acquisition_option
@format_option
def segment(
    image: Path,
    output: Path,
    model: str | None,
    modality: str | None,
    acquisition: int | None,
    kind: "Kind | None",
) -> None:
    """Segment the liver in a CT or MR scan: a file, or a folder of DICOM.

    A .dcm output is an RTSTRUCT or a SEG on that DICOM series.
    """
    check_mask_output(output, kind, image)
    volume, scan = open_image(image, acquisition, output)
    with showing_command_output(), progress_bar("Segmenting") as progress:
        mask = inference.segment(
            volume, model, modality or (scan.modality if scan else None), progress
        )
    write_mask(mask, "Liver", output, scan, kind, automatic=True)
    if not mask.array.any():
        click.echo(f"{image}: the network found no liver, so the mask is empty", err=True)


@click.command()
@click.argument("image", type=FILE)
@click.argument("mask", type=FILE)
@output_option
@preset_option
@modality_option
@structure_option
@acquisition_option
@format_option
def refine(
    image: Path,
    mask: Path,
    output: Path,
    preset: str,
    modality: str | None,
    structure: str | None,
    acquisition: int | None,
    kind: "Kind | None",
) -> None:
    """Move a mask onto the scan's edges with a level set."""
    check_mask_output(output, kind, image)
    volume, scan = open_image(image, acquisition, output)
    start = open_mask(mask, volume, structure, scan)
    with progress_bar("Refining") as progress:
        refined = inference.refine(
            volume, start, preset, modality or (scan.modality if scan else None), progress
        )
    write_mask(refined, "Liver", output, scan, kind)


@click.command()
@click.argument("mask", type=FILE)
@output_option
@structure_option
def mesh(mask: Path, output: Path, structure: str | None) -> None:
    """Write a mask's surface: STL, PLY or OBJ in LPS millimetres, or GLB in metres, head up."""
    from inference.mesh import MESH_SUFFIXES

    check_output(output, MESH_SUFFIXES, mask)
    write_surface(open_mask(mask, structure=structure), mask, output)


@click.command()
@click.argument("reference", type=FILE)
@click.argument("candidate", type=FILE)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    metavar="MM",
    help="For surface Dice.  [default: 2]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON; undefined is null.")
def compare(reference: Path, candidate: Path, tolerance: float | None, as_json: bool) -> None:
    """Score a candidate mask against a reference."""
    from inference.formats.checks import blaming
    from inference.metrics import DEFAULT_TOLERANCE_MM

    masks = open_mask(reference), open_mask(candidate)
    tolerance = DEFAULT_TOLERANCE_MM if tolerance is None else tolerance
    with blaming(candidate):
        scores = dataclasses.asdict(inference.compare(*masks, tolerance))
    if as_json:
        click.echo(json.dumps(scores, indent=2))
        return
    for name, value in scores.items():
        click.echo(f"{name:<26} {'undefined' if value is None else f'{value:.4f}':>10}")


@contextmanager
def showing_command_output() -> Iterator[None]:
    """What a model's command printed before it failed is shown here, and never by a worker."""
    from inference.networks.commands import CommandError

    try:
        yield
    except ImagingError as error:
        failure = error.__cause__ or error
        if isinstance(failure, CommandError) and failure.output:
            click.echo(failure.output, err=True)
        raise


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error. It starts with the work, so an early refusal stays one line."""
    from tqdm import tqdm

    with tqdm(desc=label, total=1, delay=1e-3, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def show(done: float) -> None:
            bar.update(min(done, 1) - bar.n)

        yield show


COMMANDS: list[click.Command] = [segment, refine, mesh, compare, convert, models]
