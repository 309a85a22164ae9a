"""A model's median and worst case, as contours on the scan."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from inference.evaluation.scores import CaseScores
from inference.evaluation.slices import PLANES, Slice
from inference.formats import read_image
from inference.volume import Modality, Volume

_CONTOURS = {"Reference": "#00b7ff", "Model": "#ff3b30", "With the level set": "#ffd60a"}
_CT_WINDOW_HU = (-150, 250)
_MARGIN_MM = 60


def median_and_worst(scores: Sequence[CaseScores], model: str) -> dict[str, CaseScores]:
    """By Dice before any level set. The median of an even number is the lower middle one."""
    ranked = sorted(scores, key=lambda each: each.models[model].start[0].dice or 0)
    return {"median": ranked[(len(ranked) - 1) // 2], "worst": ranked[0]}


def draw_cases(scores: Sequence[CaseScores], model: str) -> bytes:
    """A PNG file with a row for each of the two cases."""
    figure = Figure(figsize=(9, 9), layout="constrained")
    rows = figure.subplots(2, len(PLANES))
    for row, (rank, each) in zip(rows, median_and_worst(scores, model).items(), strict=True):
        image, found = read_image(each.case.files.image).canonical(), each.models[model]
        for axes, part in zip(row, found.slices, strict=True):
            _draw_slice(axes, image, each.case.modality, part)
            title = f"{rank.capitalize()}: {each.case.name[:24]}, Dice {found.start[0].dice:.3f}"
            axes.set_title(f"{title}, {PLANES[part.axis]}", loc="left", fontsize=10)
    names = list(_CONTOURS)[: len(part.masks)]
    lines = [Line2D([], [], color=_CONTOURS[name]) for name in names]
    figure.legend(lines, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.suptitle(f"{model}: the slices with the most wrong voxels")
    for text in figure.findobj(Text):
        text.set(parse_math=False)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=150)
    return file.getvalue()


def _draw_slice(axes: Axes, image: Volume, modality: Modality, part: Slice) -> None:
    """The patient's right is on the left, and the front or the head is at the top."""
    grey = np.moveaxis(image.array, part.axis, 0)[part.index]
    steps = np.delete(image.spacing_mm, part.axis)
    size = steps * grey.shape
    low, high = _CT_WINDOW_HU if modality == "CT" else np.percentile(grey, [0, 99.5])
    extent = (0, size[0], 0, size[1])
    axes.imshow(grey.T, "gray", vmin=low, vmax=high, origin="lower", extent=extent)
    # A blank rim closes a contour that reaches the scan's edge.
    x, y = ((np.arange(n + 2) - 0.5) * step for n, step in zip(grey.shape, steps, strict=True))
    for mask, colour in zip(part.masks, _CONTOURS.values(), strict=False):
        if mask.any():
            axes.contour(x, y, np.pad(mask, 1).T, [0.5], colors=colour, linewidths=0.9)
    held = (np.argwhere(part.masks.any(axis=0)) + 0.5) * steps
    centre = (held.min(axis=0) + held.max(axis=0)) / 2
    reach = np.ptp(held, axis=0).max() / 2 + _MARGIN_MM
    axes.set(xlim=(centre[0] + reach, centre[0] - reach), facecolor="black", xticks=[], yticks=[])
    axes.set(ylim=(centre[1] - reach, centre[1] + reach))
    axes.text(0.02, 0.5, "R", color="white", transform=axes.transAxes)
