"""The MR rehearsal's report and exports, against the script's record and plain NumPy."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nibabel
import numpy as np

from benchmarks.rehearsal_clinicians import VERDICT_KEYS, Experts, Repair, Sight, dice, verdict_on
from inference.volume import Array

ARMS = ("network", "network + level set")
ROUNDING_SECONDS = 0.003  # the tab reports whole milliseconds

Checks = Iterator[tuple[str, list[bool]]]


def upright(path: Path) -> Array:
    return np.asarray(nibabel.as_closest_canonical(nibabel.load(path)).dataobj) > 0


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


class Exports:
    """Cases go by the names of the folders that they were imported from."""

    def __init__(self, folder: Path, linking_list: Path, texts: dict[str, str]) -> None:
        self.folder, self.texts = folder, texts
        self.codes = {Path(row["folder"]).name: row["case"] for row in _rows(linking_list)}

    def mask(self, patient: str, arm: str, corrected: bool = False) -> Array:
        name = f"{arm} corrected by R1 (round 2)" if corrected else arm
        return upright(self.folder / "cases" / self.codes[patient] / f"{name}.nii.gz")

    def arm_of(self, patient: str, seen: Array) -> str:
        """Known by its voxels alone, since the script was blind."""
        (arm,) = (arm for arm in ARMS if np.array_equal(self.mask(patient, arm), seen))
        return arm

    def row(self, table: str, patient: str, arm: str, **cells: str) -> dict[str, str]:
        wanted = {"case": self.codes[patient], "source": arm, **cells}.items()
        (row,) = (row for row in _rows(self.folder / f"{table}.csv") if wanted <= row.items())
        return row

    def printed(self, title: str, arm: str) -> Iterator[list[str]]:
        """The numbers from an arm's row onwards, on the page and then in the PDF."""
        for text in self.texts.values():
            table = " ".join(text.split()).partition(title)[2]
            yield re.findall(r"\d[\d.]*", re.split(rf"{re.escape(arm)} (?=\d)", table)[1])


def _rounds_to(value: float, printed: str) -> bool:
    return abs(value - float(printed)) <= 0.5 * 0.1 ** len(printed.partition(".")[2])


def _verdicts(exports: Exports, experts: Experts, sights: list[Sight]) -> Checks:
    counts, matches = Counter(), []
    for patient, masks in sights:
        for letter, mask in zip("AB", masks, strict=True):
            arm, verdict = exports.arm_of(patient, mask), verdict_on(mask, experts[patient])
            row = exports.row("panel", patient, arm)
            matches.append((row["slot"], row["verdict"]) == (letter, verdict))
            counts[arm, verdict] += 1
    yield "exported verdicts are those given for that shape", matches
    for arm in ARMS:
        given = [counts[arm, verdict] for verdict in VERDICT_KEYS]
        rows = exports.printed("by the panel in round 1", arm)
        yield (
            f"reports count {given} yes, no and “cannot agree” for {arm}",
            [list(map(int, numbers[5:8])) == given for numbers in rows],
        )


def _times(exports: Exports, repairs: list[Repair]) -> Checks:
    arms = np.array([exports.arm_of(each.sight.patient, *each.sight.masks) for each in repairs])
    patients = [each.sight.patient for each in repairs]
    rows = [exports.row("times", *each) for each in zip(patients, arms, strict=True)]
    seconds = 60 * np.array([float(row["minutes_from_first_change"]) for row in rows])
    least, most = np.array([(each.seconds.least, each.seconds.most) for each in repairs]).T
    doubt = (most - least) / 2 + ROUNDING_SECONDS
    watch = (least + most) / 2
    yield (
        f"times ({seconds.min():.1f} to {seconds.max():.1f} s) are within the stopwatch’s doubt; "
        f"they differ by a median of {np.median(abs(seconds - watch)):.2f} s, "
        f"at most {abs(seconds - watch).max():.2f} s",
        list(abs(seconds - watch) <= doubt),
    )
    medians = [
        _rounds_to(np.median(seconds[arms == arm]) / 60, numbers[1])
        for arm in ARMS
        for numbers in exports.printed("Minutes to correct (from the first change)", arm)
    ]
    yield "reported medians are those of these times", medians
    places = [patients[:n].count(patient) + 1 for n, patient in enumerate(patients)]
    exported = [int(row["position"]) for row in rows]
    yield "corrections have their true place in the crossover", list(np.equal(places, exported))
    firsts = Counter(arms[np.equal(places, 1)].tolist())
    sentence = f"{ARMS[1]} came before {ARMS[0]} in {firsts[ARMS[1]]}."
    yield (
        "reports state that order",
        [sentence in " ".join(text.split()) for text in exports.texts.values()],
    )
    half = len(set(patients)) / 2
    yield (
        f"arms came first in half the cases: {dict(firsts)}",
        [abs(firsts[a] - half) < 1 for a in ARMS],
    )


def _geometry(exports: Exports, experts: Experts) -> Checks:
    scores, matches, gains = {arm: [] for arm in ARMS}, [], []
    for patient, expert in experts.items():
        for arm in ARMS:
            mask, corrected = exports.mask(patient, arm), exports.mask(patient, arm, corrected=True)
            for against, other in (("reference", expert), ("own", corrected)):
                row = exports.row("geometry", patient, arm, against=against, border="0")
                matches.append(abs(float(row["dice"]) - dice(mask, other)) < 1e-9)
            scores[arm].append(dice(mask, expert))
            gains.append(dice(corrected, expert) - scores[arm][-1])
    yield "exported Dice values equal NumPy’s", matches
    for arm, each in scores.items():
        rows = exports.printed("Metrics against the reference mask", arm)
        yield (
            f"reports give the mean Dice of {np.mean(each):.3f} for {arm}",
            [_rounds_to(np.mean(each), numbers[1]) for numbers in rows],
        )
    yield (
        f"corrections gain Dice against the expert’s mask, on average {np.mean(gains):.3f}",
        [gain > 0 for gain in gains],
    )


def all_checks(
    exports: Exports, experts: Experts, sights: list[Sight], repairs: list[Repair]
) -> Checks:
    yield from _verdicts(exports, experts, sights)
    yield from _times(exports, repairs)
    yield from _geometry(exports, experts)
