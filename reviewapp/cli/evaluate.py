"""`segjury evaluate`: score models and a level set on labelled cases, and tune the latter."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inference.errors import ImagingError
from inference.levelset.presets import PLANES, Preset
from reviewapp.cli.convert import FILE
from reviewapp.cli.imaging import preset_option, progress_bar, showing_command_output
from reviewapp.cli.labelled import passing_bar, truth_options

if TYPE_CHECKING:
    from inference.cases.checking import Case
    from inference.cases.files import Truth
    from inference.evaluation.entrants import Entrant
    from inference.evaluation.scores import CaseScores
    from inference.evaluation.search import Setting


@click.command()
@click.argument("cases", type=FILE)
@click.option("--model", "models", multiple=True, help="A name, a folder or a grid's. Repeat it.")
@click.option("--start", metavar="NAME", help="Score this stored mask, as if a model had made it.")
@truth_options
@click.option("--skip-trained", is_flag=True, help="Leave out the patients who trained a model.")
@click.option("--no-level-set", is_flag=True, help="Score only the models' own masks.")
@preset_option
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
    truth: "Truth",
    skip_trained: bool,
    no_level_set: bool,
    preset: str,
    search: bool,
    save: str | None,
    as_json: bool,
    output: Path | None,
    **grid: Sequence[Any],
) -> None:
    """Score models, with and without a level set, on a folder of labelled cases.

    Repeat --alpha, --lambda, --iterations or --plane to give the values that a search tries.
    """
    from inference.cases.checking import truth_of
    from inference.cases.files import case_folders
    from inference.evaluation.entrants import find_entrants
    from inference.evaluation.search import settings_to_try, with_settings
    from inference.levelset.library import find_preset
    from reviewapp.cli import evaluation_output as out

    base, searching = find_preset(preset), bool(search or save is not None or any(grid.values()))
    if searching:
        _check_search(grid, save)
    settings = settings_to_try(base, grid) if searching else [] if no_level_set else [{}]
    folders, entrants = case_folders(cases), find_entrants(models, start)
    if searching and (len(entrants) > 1 or no_level_set):
        raise click.ClickException("a search needs the level set, and takes one model")
    if output:
        _make_folder(output)
    presets = [with_settings(base, {"CT": each, "MR": each}) for each in settings]
    scores = _scored(_checked(folders, truth, entrants, start), entrants, presets, skip_trained)
    scored = [each.case for each in scores]
    result: dict[str, Any] = {
        "models": {each.name: each.card and each.card.version for each in entrants},
        "preset": None if no_level_set else preset,
        "truth": truth_of(scored),
        "skipped": sorted({each.name for each in folders} - {case.name for case in scored}),
        **(_searched(base, settings, scores, save) if searching else {}),
    }
    found = out.evaluation_of(scores, entrants)
    click.echo(out.as_json(found, result) if as_json else out.as_printed(found, result))
    if output:
        out.write_files(output, found, result, scores)


def _check_search(grid: Mapping[str, Sequence[Any]], save: str | None) -> None:
    from inference.levelset.library import check_new_name

    if any(map(math.isnan, [*grid["alpha"], *grid["lambda_"]])):
        raise click.ClickException("α and λ must be numbers")
    if save is not None:
        check_new_name(save)


def _make_folder(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise ImagingError("this folder holds files, which would mix with the new ones", output)


def _checked(
    folders: Sequence[Path], truth: "Truth", entrants: Sequence["Entrant"], start: str | None
) -> list["Case"]:
    from inference.cases.checking import check_cases
    from inference.evaluation.entrants import require_modality

    with passing_bar("Checking the cases") as progress:
        return check_cases(folders, truth, partial(require_modality, entrants), start, progress)


def _scored(
    cases: Sequence["Case"],
    entrants: Sequence["Entrant"],
    presets: Sequence[Preset],
    skip_trained: bool,
) -> list["CaseScores"]:
    from inference.evaluation.scores import score_cases, without_training_scans

    if skip_trained:
        cases = without_training_scans(cases, entrants)
    with showing_command_output(), progress_bar("Scoring") as progress:
        return score_cases(cases, entrants, presets, progress)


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
