"""Whole studies with made-up data, shaped like the two published designs."""

import random
from hashlib import sha256

from reviewapp.stats import study as s
from reviewapp.stats.cells import GRADES
from reviewapp.stats.protocol import Arm, Comparison, Protocol, Round, SampleSize
from reviewapp.stats.ratings import ratings_from_rows

LEVEL_SET = "network + level set"
STANDARD = "Include lesions and vessels. Leave out the gallbladder."


def metrics(chance, error):
    over, under = error * chance.uniform(0.5, 1.5), error * chance.uniform(0.5, 1.5)
    dice = 1 - (over + under) / 2
    return {
        "dice": dice,
        "jaccard": dice / (2 - dice),
        "over_segmentation": over,
        "under_segmentation": under,
        "hd95_mm": 120 * error * chance.lognormvariate(0, 0.4),
        "mean_surface_distance_mm": 30 * error * chance.uniform(0.8, 1.2),
        "surface_dice": 1 - 3 * error,
        "surface_dice_tolerance_mm": 2.0,
    }


def errors(cases):
    chance = random.Random(cases)
    return {
        f"C{n:03}": min(0.04 * chance.lognormvariate(0, 0.4), 0.15) for n in range(1, cases + 1)
    }


def ct_rows(cases=50, readers=3, arms=("Network", "Manual")):
    """The first reader reads twice. A few reads are missing or unreadable."""
    chance = random.Random(1)
    sittings = [*((f"R{n}", 1) for n in range(1, readers + 1)), ("R1", 2)]
    for index, (case, error) in enumerate(errors(cases).items()):
        for reader, round in sittings:
            state = chance.choices(["answered", "missing", "unreadable"], [96, 3, 1])[0]
            flaws = {arm: chance.gauss(0.045, 0.02) for arm in arms}
            flaws[arms[0]] = chance.gauss(error - 0.008, 0.01)
            best = min(flaws, key=flaws.get) if chance.random() < 0.9 else None
            for arm, slot in zip(arms, chance.sample("ABCD"[: len(arms)], len(arms)), strict=True):
                row = {"case": case, "reader": reader, "round": round, "source": arm, "slot": slot}
                row |= {"primary": round == 1, "unreadable": state == "unreadable"}
                row |= {"group": ("HCC", "Metastases")[index % 2], "comment": "=dome cut off"}
                if state == "answered":
                    grade = GRADES[(flaws[arm] > 0.035) + (flaws[arm] > 0.065)]
                    row |= {"preferred": arm == best, "edits": grade}
                yield row


def ct_study(cases=50, readers=3, arms=("Network", "Manual")):
    chance, error = random.Random(2), errors(cases)
    protocol = Protocol(
        "Network against clinical contours on CT",
        arms=tuple(
            Arm(arm, "uploaded" if arm == "Manual" else "made by a network") for arm in arms
        ),
        standard=STANDARD,
        rounds=(Round(1), Round(2, washout_days=120)),
        comparison=Comparison(*arms[:2], margin=0.1),
        sample_size=SampleSize(50, 0.7, 0.1),
        added_questions=("Is the dome complete?",),
        ask_machine=True,
    )
    replies = (s.Reply(case, "R1", chance.choice(["Yes", "Yes", "No", None])) for case in error)
    return s.StudyData(
        ratings_from_rows(ct_rows(cases, readers, arms)),
        protocol,
        questions=(s.AddedQuestion("Is the dome complete?", ("Yes", "No"), tuple(replies)),),
        guesses=tuple(
            s.Guess(c, r, chance.random() < 0.6) for c in [*error][:10] for r in ("R1", "R2")
        ),
        reference=arms[1],
        geometry=tuple(
            s.Geometry(case, arms[0], metrics(chance, e + border / 100), border)
            for case, e in error.items()
            for border in (0, 3, 5)
        ),
        lesions=tuple(
            s.LesionCoverage(c, arm, min(1, chance.uniform(0.9, 1.4)))
            for c in error
            for arm in arms
        ),
        cohort=tuple(
            s.Scan(
                case,
                ("HCC", "Metastases")[n % 2],
                "CT",
                (0.8, 0.8, 2.5 + n % 3),
                ("", "Scanner X")[n % 5 > 0],
            )
            for n, case in enumerate(error)
        ),
        flow=s.Flow(cases + 3, {"No manual contour": 2, "The liver is not wholly in the scan": 1}),
        conduct=s.Conduct((s.Deviation("Washout shortened", "Leave", "2026-05-04"),), (1,), 2),
        versions={"Liver model": sha256(b"model").hexdigest()},
        commitments=(s.Commitment("R1, round 1", sha256(b"block").hexdigest(), "2026-01-05"),),
    )


def mr_study(cases=19, correctors=("R1",), order="fixed"):
    chance, error, arms = random.Random(3), errors(cases), ("network", LEVEL_SET)
    protocol = Protocol(
        "Level set after the network on MR",
        "panel",
        (Arm("network", "made by a network"), Arm(LEVEL_SET, "refined by a level set")),
        standard=STANDARD,
        rounds=(Round(1, "panel"), Round(2, tasks=("correct",))),
        comparison=Comparison(LEVEL_SET, "network"),
        correction_order=order,
        correction_washout_days=35,
        required_specialties=("radiologist", "surgeon"),
    )
    verdicts, corrections, scored = [], [], []
    for index, (case, e) in enumerate(error.items()):
        for position, arm in enumerate(arms[:: -1 if order == "crossover" and index % 2 else 1], 1):
            verdict = "yes" if chance.gauss(e, 0.006) < 0.035 else "no"
            verdicts.append(
                s.PanelVerdict(case, arm, "cannot_agree" if index == 4 else verdict, 1, "1")
            )
            for who in correctors:
                taken = 430 * e * chance.lognormvariate(0, 0.2) * 0.9**position
                clocks = taken, taken + 1.5, taken * 0.9, None
                corrections.append(
                    s.Correction(
                        case, who, arm, position, 2, *clocks, 900 * e, 700 * e, 20, 4e4 * e
                    )
                )
                for against in ("own", "union", "intersection"):
                    scored.append(s.CorrectionGeometry(case, who, arm, against, metrics(chance, e)))
        scored.append(
            s.CorrectionGeometry(
                case, "R1", "network", "correction", metrics(chance, 0.02), LEVEL_SET
            )
        )
    return s.StudyData(
        ratings_from_rows([]),
        protocol,
        verdicts=tuple(verdicts),
        meetings=(s.Meeting("1", ("radiologist", "surgeon", "surgeon"), True),),
        corrections=tuple(corrections),
        geometry=tuple(
            s.Geometry(c, arm, metrics(chance, e)) for c, e in error.items() for arm in arms
        ),
        correction_geometry=tuple(scored),
        cohort=tuple(s.Scan(case, modality="MR", spacing_mm=(1.2, 1.2, 2.0)) for case in error),
        flow=s.Flow(cases),
        conduct=s.Conduct(opened="2026-01-05", unblinded="2026-04-01"),
    )
