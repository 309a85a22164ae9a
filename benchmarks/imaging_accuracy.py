"""Accuracy of the network and the level sets: python -m benchmarks.imaging_accuracy -h"""

from pathlib import Path

import click

from inference.evaluation.cases import find_cases
from inference.evaluation.scores import score_cases, summarise
from inference.levelset.presets import PRESETS
from inference.metrics import Comparison

_HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "both": slice(None)}


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folders", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--half", type=click.Choice(_HALVES), default="both", show_default=True)
def main(folders: tuple[Path, ...], half: str) -> None:
    """Score folders of cases. By name, the 1st, 3rd and so on are the tuning half."""
    print("Dice, mean surface distance and HD95 of the network, then after", " and ".join(PRESETS))
    for folder in folders:
        rows = []
        for case in find_cases(folder)[_HALVES[half]]:
            (scores,) = score_cases([case], list(PRESETS.values()))
            rows.append([scores.start, *scores.refined])
            print(f"{scores.name:<14}", *(_means([each]) for each in rows[-1]), flush=True)
        columns = list(zip(*rows, strict=True))
        print(f"{'mean':<14}", *map(_means, columns))
        print(f"{'lowest Dice':<14}", *(f"| {summarise(c).lowest_dice:<19.4f}" for c in columns))
        changes = [[(each.dice or 0) - (row[0].dice or 0) for each in row] for row in rows]
        worst = map(min, zip(*changes, strict=True))
        print(f"{'worst change':<14}", *(f"| {change:<+19.4f}" for change in worst), flush=True)


def _means(comparisons: list[Comparison] | tuple[Comparison, ...]) -> str:
    means = summarise(comparisons)
    distance, hd95 = (
        float("nan") if mm is None else mm for mm in (means.mean_surface_distance_mm, means.hd95_mm)
    )
    return f"| {means.dice:.4f} {distance:5.2f} {hd95:6.2f}"


if __name__ == "__main__":
    main()
