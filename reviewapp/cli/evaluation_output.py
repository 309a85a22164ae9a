"""What `segjury evaluate` prints and writes."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from inference.cases.checking import patients
from inference.evaluation.entrants import Entrant
from inference.evaluation.scores import CaseScores
from inference.files import replacing
from reviewapp.stats import evaluation_report as report
from reviewapp.stats.document import Table, as_text
from reviewapp.stats.evaluation import Case, Evaluation, Masks
from reviewapp.stats.tables import write_csv
from reviewapp.stats.wording import UNDEFINED

_SHOWN_TRIALS = 10
_TRIAL_COLUMNS = {"dice": "Dice", "mean_surface_distance_mm": "MSD (mm)", "hd95_mm": "HD95 (mm)"}
_OPTION_NAMES = {"lambda_": "lambda", "steps": "iterations"}


def evaluation_of(scores: Sequence[CaseScores], entrants: Sequence[Entrant]) -> Evaluation:
    checked = [each.case for each in scores]
    person = {case: own[0].name for own in patients(checked) for case in own}
    known = {entrant.name: set(entrant.trained_on(checked)) for entrant in entrants}
    cases = []
    against: dict[Masks, dict[str, Any]] = {}
    between: dict[tuple[str, str], dict[str, Any]] = {}
    for each in scores:
        case = each.case
        trained = tuple(model for model, own in known.items() if case in own)
        cases.append(Case(case.name, case.modality, case.files.group, person[case], trained))
        for model, found in each.models.items():
            for stage, by_border in ((False, found.start), (True, found.refined)):
                for border, metrics in by_border.items():
                    against.setdefault(Masks(model, stage, border), {})[case.name] = asdict(metrics)
        for pair, metrics in each.between.items():
            between.setdefault(pair, {})[case.name] = asdict(metrics)
    return Evaluation(cases, against, between)


def as_json(found: Evaluation, result: dict[str, Any]) -> str:
    whole = {**result, "warnings": list(report.warnings(found)), **report.records(found)}
    return json.dumps(whole, indent=2)


def as_printed(found: Evaluation, result: dict[str, Any]) -> str:
    parts = list(map(as_text, (*report.tables(found), *_search_tables(result))))
    parts.append(result["truth"])
    if "saved" in result:
        parts.append(f"Saved {result['saved']}")
    if skipped := result["skipped"]:
        parts.append(f"Left out, since their patients trained a model: {', '.join(skipped)}")
    return "\n\n".join([*parts, *(f"Warning: {line}" for line in report.warnings(found))])


def _search_tables(result: dict[str, Any]) -> Iterator[Table]:
    note = "These cases chose the best setting, so score it on others before using it."
    for kind, trials in result.get("search", {}).items():
        rows = []
        for trial in trials[:_SHOWN_TRIALS]:
            setting = ", ".join(
                f"{_OPTION_NAMES.get(k, k)} {v}" for k, v in trial["setting"].items()
            )
            means = (trial["summary"][metric] for metric in _TRIAL_COLUMNS)
            figures = (UNDEFINED if mean is None else f"{mean:.4f}" for mean in means)
            rows.append((setting or "unchanged", *figures))
        title = f"The best of {len(trials)} settings for {kind}"
        yield Table(title, ("Setting", *_TRIAL_COLUMNS.values()), tuple(rows), note)


def write_files(
    folder: Path, found: Evaluation, result: dict[str, Any], scores: Sequence[CaseScores]
) -> None:
    from inference.evaluation.pictures import draw_cases  # only -o waits for matplotlib
    from reviewapp.stats.drawing import draw

    def write(name: str, suffix: str, content: bytes) -> None:
        stem = re.sub(r"[^\w.]+", "-", name.lower())[:60].strip("-")
        path, number = folder / f"{stem}.{suffix}", 1
        while path.exists():  # two names that differ only in their signs
            number += 1
            path = folder / f"{stem}-{number}.{suffix}"
        with replacing(path) as file:
            file.write(content)

    write("tables", "txt", f"{as_printed(found, result)}\n".encode())
    write("evaluation", "json", as_json(found, result).encode())
    for name, rows in report.records(found).items():
        if rows:
            write(name, "csv", write_csv(list(rows[0]), rows))
    for name, boxes in report.box_plots(found):
        write(f"boxes {name}", "png", draw(boxes, "png", name[0].upper() + name[1:]))
    for model in found.models:
        write(f"cases {model}", "png", draw_cases(scores, model))
