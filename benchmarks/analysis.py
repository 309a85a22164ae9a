"""Time `segjury analyze` against a plain pandas and statsmodels script, then a whole report.

    python -m benchmarks.analysis

The plain script checks nothing and gives only the votes, their intervals and kappa.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from reviewapp.stats.cells import GRADES
from reviewapp.stats.ratings import REQUIRED, ratings_from_rows
from reviewapp.stats.report import Report, build_report
from reviewapp.stats.tables import MAX_MEGABYTES, write_csv
from tests.stats.examples import ct_rows, ct_study

REPEATS = 3
SIZES = [(50, 3), (500, 10), (5000, 10)]
COMMAND = [str(Path(sys.executable).with_name("segjury")), "analyze", "--json"]

PLAIN_SCRIPT = """
import json, sys
import pandas as pd
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

table = pd.read_csv(sys.argv[1])
table = table.assign(usable=table.edits != "major", minor=table.edits == "minor",
                     major=table.edits == "major")
latest = table.sort_values("round").drop_duplicates(["case", "reader", "source"], keep="last")
outcomes = ["preferred", "usable", "minor", "major"]
votes, kappas = [], []
for reads, rows in [("all", table), ("one_per_reader", latest)]:
    share = rows.groupby(["source", "case"])[outcomes].mean()
    rules = {"majority": (share > 0.5) + (share == 0.5) / 2, "at_least_one": share > 0}
    for rule, scores in rules.items():
        for source, cases in scores.groupby("source"):
            for outcome, count in cases.sum().items():
                low, high = proportion_confint(count, len(cases), method="wilson")
                votes.append([reads, rule, outcome, source, count, len(cases), low, high])
for source, rows in latest.groupby("source"):
    for outcome in outcomes:
        wide = rows.pivot(index="case", columns="reader", values=outcome).astype(int)
        kappas.append(fleiss_kappa(aggregate_raters(wide)[0]))
print(json.dumps({"votes": votes, "kappas": kappas}))
"""


def study(cases: int, readers: int) -> Iterator[list[object]]:
    chance = random.Random(cases)
    for case in range(cases):
        for reader in range(readers):
            choice = chance.choice(["auto", "manual", None])
            for source in ("auto", "manual"):
                yield [f"c{case}", f"r{reader}", 1, source, choice == source, chance.choice(GRADES)]


def run(*command: object, status: int = 0) -> bytes:
    result = subprocess.run(list(map(str, command)), capture_output=True)
    if result.returncode != status:
        sys.exit(result.stderr.decode())
    return result.stdout


def seconds(*jobs: Callable[[], object]) -> list[float]:
    """The median time of each job. They take turns, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(REPEATS):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return list(map(median, times))


def compare(path: Path) -> list[float]:
    ours = partial(run, *COMMAND, path)
    plain = partial(run, sys.executable, "-c", PLAIN_SCRIPT, path)
    votes = [list(vote.values())[:6] for vote in json.loads(ours())["votes"]]
    if any(vote[:6] not in votes for vote in json.loads(plain())["votes"]):
        sys.exit("The two programs count different votes.")
    return seconds(ours, plain)


def page(cases: int, readers: int) -> Callable[[], Report]:
    """What a results page does, from the rows on, for a study with every part of the CT design."""
    study, rows = ct_study(cases, readers), list(ct_rows(cases, readers))
    return lambda: build_report(replace(study, ratings=ratings_from_rows(rows)))


def whole_reports() -> None:
    pages = [page(*size) for size in SIZES]
    pdfs = [lambda build=build: build().to_pdf() for build in pages]
    for name, jobs in [("Page", pages), ("PDF", pdfs)]:
        small, medium, large = seconds(*jobs)
        print(
            f"{name}, once loaded: {small:.2f} s, {medium:.2f} s and {large:.2f} s; "
            f"10 times the cases take {large / medium:.1f} times as long"
        )


def main(folder: Path) -> None:
    paths = [folder / f"{cases}.csv" for cases, _ in SIZES]
    for (cases, readers), path in zip(SIZES, paths, strict=True):
        path.write_bytes(write_csv(REQUIRED, study(cases, readers)))
        ours, plain = compare(path)
        print(
            f"{cases} cases, {readers} readers, from cold: {ours:.2f} s; "
            f"plain script {plain:.2f} s; {plain / ours:.1f} times as fast"
        )
    (cold,) = seconds(partial(run, *COMMAND, paths[0], "--report", folder / "report.pdf"))
    print(f"{SIZES[0][0]} cases with the PDF, from cold: {cold:.2f} s")
    whole_reports()
    with paths[0].open("wb") as file:
        file.truncate(20 * MAX_MEGABYTES * 1_000_000)
    (refusal,) = seconds(partial(run, *COMMAND, paths[0], status=1))
    print(f"A file of 20 times the size limit is refused in {refusal:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
