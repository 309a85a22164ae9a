"""`segjury train` and `segjury recipes`. They need no database."""

import math
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewapp.cli.convert import FILE
from reviewapp.cli.labelled import passing_bar, truth_options

if TYPE_CHECKING:
    from inference.cases.files import Truth

_COLUMNS = {
    "dice": ("Dice", ".4f"),
    "mean_surface_distance_mm": ("MSD mm", ".2f"),
    "hd95_mm": ("HD95 mm", ".2f"),
    "cutoff": ("Cutoff", ".2f"),
    "epoch": ("Epoch", "d"),
}


@click.command()
@click.argument("cases", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, help="The model's folder.")
@click.option("--recipe", "sources", multiple=True, help="One of `segjury recipes`, or a file.")
@click.option("--loss", "losses", multiple=True, help="In place of the recipe's loss.")
@click.option("--set", "assignments", multiple=True, metavar="TABLE.KEY=VALUE", help="Any other.")
@click.option("--start", metavar="MODEL", help="Go on from this model, such as leuven-liver.")
@truth_options
@click.option(
    "--validation",
    "share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.2,
    show_default=True,
    help="The share of patients who choose the epoch and cutoff.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--cache", type=FILE, help="Where to keep preprocessed cases while it runs.")
def train(
    cases: Path,
    output: Path,
    sources: Sequence[str],
    losses: Sequence[str],
    assignments: Sequence[str],
    start: str | None,
    truth: "Truth",
    share: float,
    seed: int,
    cache: Path | None,
) -> None:
    """Train a model on a folder of labelled cases, such as a study's export.

    Repeat the command to go on after a stop. Give --recipe, --loss or one key of --set several
    times to train every combination, each in its own folder under the output.
    """
    if not (sources or start):
        raise click.ClickException("give a --recipe (see `segjury recipes`) or a model to --start")
    if math.isnan(share):
        raise click.ClickException("--validation must be a number")
    from inference.training import job
    from inference.training.library import FINE_TUNING
    from inference.training.recipe import load_recipes, read_changes
    from inference.training.run import Console

    changes = read_changes([*assignments, *(f"training.loss={loss}" for loss in losses)])
    chosen = load_recipes(sources or [FINE_TUNING], changes)
    work = job.Job(cases, output, chosen, truth, start, share, seed, cache)
    outcome = job.train(work, Console(lambda line: click.echo(line, err=True), passing_bar))
    if outcome.rows:
        click.echo("\n".join(_table(outcome.rows)))
        click.echo("The validation cases chose the epoch, so judge a model on others:")
        click.echo(f"  segjury evaluate OTHER_CASES --model {shlex.quote(str(output))}")
    if outcome.faults:
        raise click.ClickException("\n".join(outcome.faults))


@click.command()
@click.argument("name", required=False)
def recipes(name: str | None) -> None:
    """List the training recipes, or print one to save and change."""
    from inference.training.library import recipe_path, shipped_recipes

    if name:
        click.echo(recipe_path(name).read_bytes(), nl=False)
        return
    for each, path in shipped_recipes().items():
        click.echo(f"{each:<21}{path.read_text('utf-8').splitlines()[0].removeprefix('# ')}")


def _table(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    width = max(len("Validation"), *(len(row["model"]) for row in rows))
    yield "Validation".ljust(width) + "".join(f"{head:>11}" for head, _ in _COLUMNS.values())
    for row in rows:
        cells = (
            "undefined" if row[key] is None else format(row[key], style)
            for key, (_, style) in _COLUMNS.items()
        )
        yield row["model"].ljust(width) + "".join(f"{cell:>11}" for cell in cells)


COMMANDS: list[click.Command] = [train, recipes]
