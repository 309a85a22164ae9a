"""`segjury evaluate`: score the network and a level set on labelled cases, and tune the latter."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inference.levelset.presets import PLANES
from reviewapp.cli.convert import FILE
from reviewapp.cli.imaging import modality_option, preset_option, progress_bar

if TYPE_CHECKING:
    from inference.evaluation.scores import CaseScores

_SHOWN_TRIALS = 10
_COLUMNS = {"dice": "Dice", "mean_surface_distance_mm": "MSD mm", "hd95_mm": "HD95 mm"}
_OPTION_NAMES = {"lambda_": "lambda", "steps": "iterations"}


@click.command()
@click.argument("cases", type=FILE)
@click.option("--reference", default="manual", show_default=True, help="The true mask's name.")
@click.option("--start", metavar="NAME", help="Refine this stored mask, not the network's.")
@click.option("--model", help="An installed model's name, or a model folder.")
@preset_option
@modality_option
@click.option("--search", is_flag=True, help="Try a grid of the level set's parameters.")
@click.option("--alpha", type=click.FloatRange(-50, 50), multiple=True, help="An α to try.")
@click.option("--lambda", "lambda_", type=click.FloatRange(0, 50), multiple=True, help="A λ.")
@click.option("--iterations", "steps", type=click.IntRange(1, 10_000), multiple=True)
@click.option("--plane", type=click.Choice(PLANES), multiple=True, help="For a slice preset.")
@click.option("--save", metavar="NAME", help="Search, and save the best as a new preset.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; undefined is null.")
def evaluate(
    cases: Path,
    reference: str,
    start: str | None,
    model: str | None,
    preset: str,
    modality: str | None,
    search: bool,
    save: str | None,
    as_json: bool,
    **grid: Sequence[Any],
) -> None:
    """Score the network and a level set on a folder of labelled cases.

    Repeat --alpha, --lambda, --iterations or --plane to give the values that a search tries.
    """
    from inference.evaluation.cases import find_cases
    from inference.evaluation.scores import score_cases
    from inference.evaluation.search import ranked, settings_to_try, with_settings
    from inference.levelset.library import check_new_name, find_preset, save_preset

    if any(map(math.isnan, [*grid["alpha"], *grid["lambda_"]])):
        raise click.ClickException("α and λ must be numbers")
    base = find_preset(preset)
    if save is not None:
        check_new_name(save)
    searching = search or save or any(grid.values())
    settings = settings_to_try(base, grid) if searching else [{}]
    files = find_cases(cases, reference, start, modality)
    with progress_bar("Scoring") as progress:
        presets = [with_settings(base, {"CT": each, "MR": each}) for each in settings]
        scores = score_cases(files, presets, model, progress)
    result = _result(preset, scores)
    if searching:
        ranking = ranked(base, settings, scores)
        result["search"] = {kind: list(map(asdict, trials)) for kind, trials in ranking.items()}
        if save:
            best = {kind: trials[0].setting for kind, trials in ranking.items()}
            result["saved"] = str(save_preset(save, with_settings(base, best)))
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(_lines(result)))


def _result(preset: str, scores: Sequence["CaseScores"]) -> dict[str, Any]:
    from inference.evaluation.scores import summarise

    pairs = {case.name: {"start": case.start, "refined": case.refined[0]} for case in scores}
    return {
        "preset": preset,
        "cases": {
            name: {stage: asdict(each) for stage, each in pair.items()}
            for name, pair in pairs.items()
        },
        "means": {
            kind: {
                stage: asdict(
                    summarise([pairs[c.name][stage] for c in scores if c.modality == kind])
                )
                for stage in ("start", "refined")
            }
            for kind in sorted({case.modality for case in scores})
        },
    }


def _lines(result: dict[str, Any]) -> list[str]:
    heads = "".join(f"{head:>10}" for head in _COLUMNS.values())
    rows = [*result["cases"].items(), *((f"Mean, {k}", v) for k, v in result["means"].items())]
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':<{width}}{'The start':>30}{'After ' + result['preset']:>30}"]
    lines.append(f"{'Case':<{width}}{heads}{heads}")
    lines += [f"{n:<{width}}{_figures(row['start'])}{_figures(row['refined'])}" for n, row in rows]
    for kind, means in result["means"].items():
        if empty := means["refined"]["undefined"]:
            lines.append(f"Empty {kind} masks, left out of the mean distances: {empty}")
    for kind, trials in result.get("search", {}).items():
        lines += ["", f"The best of {len(trials)} settings for {kind}", heads]
        for trial in trials[:_SHOWN_TRIALS]:
            values = [f"{_OPTION_NAMES.get(k, k)} {v}" for k, v in trial["setting"].items()]
            lines.append(f"{_figures(trial['summary'])}  {', '.join(values) or 'unchanged'}")
    if "search" in result:
        lines += ["", "These cases chose the best setting, so score it on others before using it."]
    if "saved" in result:
        lines.append(f"Saved {result['saved']}")
    return lines


def _figures(scores: dict[str, Any]) -> str:
    return "".join(
        f"{'undefined':>10}" if scores[key] is None else f"{scores[key]:10.4f}" for key in _COLUMNS
    )
