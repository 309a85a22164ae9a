"""Accuracy of the network and the level sets: python -m benchmarks.imaging_accuracy -h"""

from pathlib import Path

import click
import numpy as np

import inference
from benchmarks.measuring import FOLDER
from inference.cases.checking import check_cases
from inference.cases.files import Truth, case_folders
from inference.evaluation.entrants import find_entrants
from inference.evaluation.scores import score_cases
from inference.evaluation.search import summarise
from inference.levelset.presets import PRESETS
from inference.metrics import Comparison
from inference.volume import Array, Volume, bounding_box

_HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "both": slice(None)}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    pass


@main.command()
@click.argument("folders", type=FOLDER, nargs=-1, required=True)
@click.option("--half", type=click.Choice(_HALVES), default="both", show_default=True)
def cases(folders: tuple[Path, ...], half: str) -> None:
    """Score folders of cases. By name, the 1st, 3rd and so on are the tuning half."""
    print("Dice, mean surface distance and HD95 of the network, then after", " and ".join(PRESETS))
    for folder in folders:
        rows = []
        entrants = find_entrants([])
        for case in check_cases(case_folders(folder)[_HALVES[half]], Truth()):
            (scores,) = score_cases([case], entrants, list(PRESETS.values()))[0].models.values()
            rows.append([scores.start[0], *scores.tried])
            print(f"{case.name:<14}", *(_means([each]) for each in rows[-1]), flush=True)
        columns = list(zip(*rows, strict=True))
        print(f"{'mean':<14}", *map(_means, columns))
        print(f"{'lowest Dice':<14}", *(f"| {summarise(c).lowest_dice:<19.4f}" for c in columns))
        changes = [[(each.dice or 0) - (row[0].dice or 0) for each in row] for row in rows]
        worst = map(min, zip(*changes, strict=True))
        print(f"{'worst change':<14}", *(f"| {change:<+19.4f}" for change in worst), flush=True)


@main.command()
@click.argument("folders", type=FOLDER, nargs=-1, required=True)
def unusual(folders: tuple[Path, ...]) -> None:
    """Score unusual scans, each made from a case that is a contrast CT of abdomen and pelvis."""
    for case in folders:
        image = inference.read_image(case / "image.nii.gz").canonical()
        liver = inference.read_mask(case / "manual.nii.gz", image)
        for name, arrays in _variants(image, liver.array).items():
            scan, truth = (Volume(array, image.affine) for array in arrays)
            found = inference.compare(truth, inference.refine(scan, inference.segment(scan)))
            dice = f", Dice {found.dice:.4f}" if truth.array.any() else ""
            print(f"{case.name} {name}: {found.candidate_volume_ml:.0f} mL{dice}", flush=True)


def _variants(image: Volume, liver: Array) -> dict[str, tuple[Array, Array]]:
    scan, held = image.array, bounding_box(liver) or ()
    margins = [round(10 / step) for step in image.spacing_mm]
    tight = tuple(
        slice(max(0, s.start - m), s.stop + m) for s, m in zip(held, margins, strict=True)
    )
    below = np.arange(held[2].start - 2 * margins[2])
    # The pelvis, mirrored over and over, stands in for 60 cm of body at either end.
    filler = np.resize([*below, *below[::-1]], 60 * margins[2])
    long = np.concatenate([filler[::-1], np.arange(scan.shape[2]), filler])
    unenhanced = np.where(scan > 40, 40 + 0.2 * (scan - 40), scan)
    return {
        "tight field of view": (scan[tight], liver[tight]),
        "long": (scan[..., long], liver[..., long]),
        "no contrast": (np.where(scan > 250, scan, unenhanced), liver),
        "no liver": (scan[..., below], liver[..., below]),
    }


def _means(comparisons: list[Comparison] | tuple[Comparison, ...]) -> str:
    means = summarise(comparisons)
    distance, hd95 = (
        float("nan") if mm is None else mm for mm in (means.mean_surface_distance_mm, means.hd95_mm)
    )
    return f"| {means.dice:.4f} {distance:5.2f} {hd95:6.2f}"


if __name__ == "__main__":
    main()
