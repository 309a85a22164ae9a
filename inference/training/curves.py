"""A run's curves, each as a CSV file and a picture."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from inference.files import replacing

Rows = Sequence[Mapping[str, Any]]


def write_table(path: Path, rows: Rows) -> None:
    text = io.StringIO()
    table = csv.DictWriter(text, list(rows[0]))
    table.writeheader()
    table.writerows(rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode())


def write_learning(folder: Path, rows: Rows, best_epoch: int) -> None:
    with _curve(folder / "learning", rows, panels=2) as (loss, dice):
        _line(loss, rows, "epoch", "training_loss", "Training")
        _line(loss, rows, "epoch", "validation_loss", "Validation")
        _line(dice, rows, "epoch", "validation_dice", "Validation", color="C1")
        for panel, name in ((loss, "Loss"), (dice, "Dice")):
            _finish(panel, "Epoch", name, best_epoch, f"Kept: epoch {best_epoch}")
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))


def write_range_test(folder: Path, curve: Sequence[tuple[float, float]], rate: float) -> None:
    rows = [{"learning_rate": each, "loss": loss} for each, loss in curve]
    with _curve(folder / "range-test", rows) as (panel,):
        _line(panel, rows, "learning_rate", "loss", "Training, smoothed")
        panel.set_xscale("log")
        _finish(panel, "Learning rate", "Loss", rate, f"Chosen: {rate:g}")


def write_sweep(folder: Path, curve: Mapping[float, float], cutoff: float) -> None:
    rows = [{"cutoff": each, "validation_dice": dice} for each, dice in curve.items()]
    with _curve(folder / "cutoffs", rows) as (panel,):
        _line(panel, rows, "cutoff", "validation_dice", "Validation", color="C1")
        _finish(panel, "Cutoff", "Dice", cutoff, f"Chosen: {cutoff:g}")


@contextmanager
def _curve(stem: Path, rows: Rows, panels: int = 1) -> Iterator[list[Axes]]:
    write_table(stem.with_suffix(".csv"), rows)
    figure = Figure((5.5 * panels, 4), layout="constrained")
    yield [figure.add_subplot(1, panels, index + 1) for index in range(panels)]
    with replacing(stem.with_suffix(".png")) as file:
        figure.savefig(file, format="png")


def _line(panel: Axes, rows: Rows, x: str, y: str, label: str, **style: Any) -> None:
    if points := [(row[x], row[y]) for row in rows if row[y] is not None]:
        panel.plot(*zip(*points, strict=True), ".-", markersize=3, label=label, **style)


def _finish(panel: Axes, x: str, y: str, chosen: float, label: str) -> None:
    panel.axvline(chosen, color="grey", linestyle=":", label=label)
    panel.set(xlabel=x, ylabel=y)
    panel.legend(frameon=False)
