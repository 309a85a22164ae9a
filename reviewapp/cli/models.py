"""`segjury models`: the models that this machine can run. The web cannot add one."""

import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inference.errors import ImagingError
from reviewapp.cli.convert import FILE

if TYPE_CHECKING:
    from inference.networks.cards import Card

trained_on_option = click.option(
    "--trained-on",
    type=FILE,
    metavar="CASES",
    help="The folder of cases that trained it, so that a study can warn of them.",
)


@click.group(invoke_without_command=True)
@click.option("--from", "wheel", type=FILE, help="The default model's wheel, if it is at hand.")
@click.pass_context
def models(context: click.Context, wheel: Path | None) -> None:
    """List, add or remove models.

    By itself, this fetches the default model if it is missing, then checks and lists them all.
    """
    from inference.networks import folders
    from inference.networks.default_model import install_default

    if context.invoked_subcommand:
        return
    problems = []
    try:
        install_default(wheel)
    except ImagingError as error:
        if wheel:
            raise
        problems.append(error)  # a site with no network may have only models of its own
    for folder in folders.installed_models():
        try:
            card = folders.installed_card(folder.name)
            if card.kind != "command":
                folders.read_weights(folder, card)
            _show(card)
        except ImagingError as error:
            problems.append(error)
    if problems:
        raise click.ClickException("\n".join(map(str, problems)))


@models.command()
@click.argument("source", type=FILE)
@click.option("--card", type=FILE, help="The card of an ONNX file.")
@click.option("--name", help="What coordinators pick it by. By default, the card's name.")
@trained_on_option
def add(source: Path, card: Path | None, name: str | None, trained_on: Path | None) -> None:
    """Register a copy of a model folder, or of an ONNX file."""
    from inference.networks.registering import add_model

    _show(add_model(source, card, name, _fingerprints(trained_on)))


@models.command(name="add-command")
@click.argument("name")
@click.argument("arguments", nargs=-1, required=True, metavar="-- PROGRAM ARGUMENTS...")
@click.option(
    "--modality",
    "modalities",
    type=click.Choice(["CT", "MR"], case_sensitive=False),
    metavar="CT|MR",
    multiple=True,
    required=True,
    help="What it can segment. Repeat it for both.",
)
@click.option("--label", "labels", type=int, multiple=True, help="Each label that is liver.")
@click.option("--mask-name", help="Its output in {mask_folder}.  [default: case.nii.gz]")
@click.option("--time-limit", "time_limit_s", type=int, help="Seconds a scan.  [default: 1800]")
@click.option("--env", "environment", metavar="NAME=VALUE", multiple=True, help="A variable.")
@click.option("--credit", default="", help="Who made it, and its licence.")
@trained_on_option
def add_command(
    name: str, modalities: list[str], credit: str, trained_on: Path | None, **options: Any
) -> None:
    """Register a program that turns a NIfTI scan into a mask.

    Its arguments name the scan as {image} or {image_folder}, and the mask as {mask} or
    {mask_folder}. No shell reads them.
    """
    from inference.networks import registering
    from inference.networks.commands import Command

    registering.check_new_name(name)
    program, *rest = options["arguments"]
    if "{" in program:
        raise click.ClickException("give the program and its arguments after --, without quotes")
    for argument in rest:
        if not Path(argument).is_absolute() and _is_file(argument):
            raise ImagingError("the command runs in another folder: give the whole path", argument)
    options["arguments"] = [str(Path(program).absolute()) if "/" in program else program, *rest]
    command = Command.from_dict({key: value for key, value in options.items() if value is not None})
    _show(registering.add_command(name, command, modalities, credit, _fingerprints(trained_on)))
    if not shutil.which(program):
        click.echo(f"{program} cannot be run here. Every worker must be able to run it.", err=True)


@models.command()
@click.argument("name")
@click.confirmation_option(prompt="A study that uses it will take no more cases. Delete it?")
def remove(name: str) -> None:
    """Delete a registered model. The masks that it made stay."""
    from inference.networks.registering import remove_model

    remove_model(name)
    click.echo(f"Removed {name}")


def _is_file(argument: str) -> bool:
    try:
        return Path(argument).is_file()
    except OSError:  # too long for a name
        return False


def _fingerprints(cases: Path | None) -> list[str]:
    from tqdm import tqdm

    from inference.cases.files import find_scans
    from inference.formats import read_image
    from inference.volume import fingerprint

    scans = find_scans(cases) if cases else []
    return [fingerprint(read_image(scan)) for scan in tqdm(scans, "Reading scans", delay=1)]


def _show(card: "Card") -> None:
    from inference.networks.folders import DEFAULT_MODEL, models_folder

    what = {"network": f"Network {card.architecture}", "onnx": "ONNX file", "command": "Command"}
    lines = [
        f"{what[card.kind]}, for {' and '.join(card.modalities)}",
        card.kind == "command" and shlex.join(card.options["arguments"]),
        card.credit,
        card.training_scans and f"Training scans known: {len(card.training_scans)}",
        models_folder() / card.name,
        card.checksum and f"SHA-256 {card.checksum}",
        f"Version {card.version[:12]}",
    ]
    click.echo(f"{card.name}{' (default)' if card.name == DEFAULT_MODEL else ''}")
    click.echo("\n".join(f"  {line}" for line in lines if line))
