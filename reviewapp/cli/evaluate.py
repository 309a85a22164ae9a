"""`segjury evaluate`: score models and a level set on labelled cases, and tune the latter."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inference.errors import ImagingError
from inference.levelset.presets import PLANES, Preset
from reviewapp.cli.convert import FILE
from reviewapp.cli.imaging import (
    modality_option,
    preset_option,
    progress_bar,
    showing_command_output,
)

if TYPE_CHECKING:
    from inference.evaluation.cases import CaseFiles
    from inference.evaluation.entrants import Entrant
    from inference.evaluation.scores import CaseScores
    from inference.evaluation.search import Setting


@click.command()
@click.argument("cases", type=FILE)
@click.option("--model", "models", multiple=True, help="A name or a folder. Repeat it to compare.")
@click.option("--start", metavar="NAME", help="Score this stored mask, as if a model had made it.")
@click.option("--reference", default="manual", show_default=True, help="The true mask's name.")
@click.option("--skip-trained", is_flag=True, help="Leave out the cases that trained a model.")
@click.option("--no-level-set", is_flag=True, help="Score only the models' own masks.")
@preset_option
@modality_option
@click.option("--search", is_flag=True, help="Try a grid of the level set's parameters.")
@click.option("--alpha", type=click.FloatRange(-50, 50), multiple=True, help="An α to try.")
@click.option("--lambda", "lambda_", type=click.FloatRange(0, 50), multiple=True, help="A λ.")
@click.option("--iterations", "steps", type=click.IntRange(1, 10_000), multiple=True)
@click.option("--plane", type=click.Choice(PLANES), multiple=True, help="For a slice preset.")
@click.option("--save", metavar="NAME", help="Search, and save the best as a new preset.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; undefined is null.")
@click.option("-o", "--output", type=FILE, metavar="DIR", help="A new folder for CSV and PNG.")
def evaluate(
    cases: Path,
    models: Sequence[str],
    start: str | None,
    reference: str,
    skip_trained: bool,
    no_level_set: bool,
    preset: str,
    modality: str | None,
    search: bool,
    save: str | None,
    as_json: bool,
    output: Path | None,
    **grid: Sequence[Any],
) -> None:
    """Score models, with and without a level set, on a folder of labelled cases.

    Repeat --alpha, --lambda, --iterations or --plane to give the values that a search tries.
    """
    from inference.evaluation.cases import find_cases
    from inference.evaluation.entrants import find_entrants
    from inference.evaluation.search import settings_to_try, with_settings
    from inference.levelset.library import find_preset
    from reviewapp.cli import evaluation_output as out

    base, searching = find_preset(preset), bool(search or save is not None or any(grid.values()))
    if searching:
        _check_search(grid, save, len(models) + bool(start) > 1 or no_level_set)
    settings = settings_to_try(base, grid) if searching else [] if no_level_set else [{}]
    files, entrants = find_cases(cases, reference, start, modality), find_entrants(models, start)
    if output:
        _make_folder(output)
    presets = [with_settings(base, {"CT": each, "MR": each}) for each in settings]
    scores = _scored(files, entrants, presets, skip_trained)
    scored = {each.case.files for each in scores}
    result: dict[str, Any] = {
        "models": {each.name: each.card and each.card.version for each in entrants},
        "preset": None if no_level_set else preset,
        "skipped": [each.image.parent.name for each in files if each not in scored],
        **(_searched(base, settings, scores, save) if searching else {}),
    }
    found = out.evaluation_of(scores, entrants)
    click.echo(out.as_json(found, result) if as_json else out.as_printed(found, result))
    if output:
        out.write_files(output, found, result, scores)


def _check_search(grid: Mapping[str, Sequence[Any]], save: str | None, unfit: bool) -> None:
    from inference.levelset.library import check_new_name

    if unfit:
        raise click.ClickException("a search needs the level set, and takes one model")
    if any(map(math.isnan, [*grid["alpha"], *grid["lambda_"]])):
        raise click.ClickException("α and λ must be numbers")
    if save is not None:
        check_new_name(save)


def _make_folder(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise ImagingError("this folder holds files, which would mix with the new ones", output)


def _scored(
    files: Sequence["CaseFiles"],
    entrants: Sequence["Entrant"],
    presets: Sequence[Preset],
    skip_trained: bool,
) -> list["CaseScores"]:
    from inference.evaluation.scores import check_cases, score_cases, without_training_scans
    from inference.progress import part_of

    with showing_command_output(), progress_bar("Scoring") as progress:
        cases = check_cases(files, entrants, part_of(progress, 0, 0.05))
        if skip_trained:
            cases = without_training_scans(cases, entrants)
        return score_cases(cases, entrants, presets, part_of(progress, 0.05, 1))


def _searched(
    base: Preset, settings: Sequence["Setting"], scores: Sequence["CaseScores"], save: str | None
) -> dict[str, Any]:
    from inference.evaluation.search import ranked, with_settings
    from inference.levelset.library import save_preset

    ranking = ranked(base, settings, scores)
    result: dict[str, Any] = {"search": {kind: [*map(asdict, t)] for kind, t in ranking.items()}}
    if save:
        best = {kind: trials[0].setting for kind, trials in ranking.items()}
        result["saved"] = str(save_preset(save, with_settings(base, best)))
    return result
