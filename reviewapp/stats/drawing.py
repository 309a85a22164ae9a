"""Charts as SVG and PNG, as wide as a page's text."""

import io
import textwrap
from collections.abc import Sequence
from math import ceil
from threading import Lock
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text

from reviewapp.stats.charts import Boxes, Chart, FlowChart, Forest, PairedTimes, ReaderGrid

DPI, WIDTH_INCHES, FONT_POINTS = 300, 6.7, 8
NAMED_TICKS = 60

# Told apart with any kind of colour vision, and the grades also in grey.
_ARMS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
_ARMS += [to_hex(colormaps["tab20b"](index)) for index in range(20)]
_GRADES = ["#cfe3d4", "#e9a95c", "#8c2d2d"]
_INK, _SLATE, _GREY = "#222222", "#44546a", "#b5b5b5"
# The first comes with matplotlib. The others fill in Chinese, Japanese and Korean, if installed.
_FONTS = ["DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"]
_ONE_AT_A_TIME = Lock()  # matplotlib's text layout shares caches between figures


def draw(chart: Chart, format: str, stamp: str = "") -> bytes:
    if format not in ("svg", "png"):
        raise ValueError(f"a figure is svg or png, not {format!r}")
    with _ONE_AT_A_TIME:
        figure = Figure(layout="constrained")
        figure.set_size_inches(WIDTH_INCHES, _draw(chart, figure) + 0.2 * bool(stamp))
        if stamp:
            figure.supxlabel(stamp, x=0.99, ha="right", fontsize=FONT_POINTS)
        fonts = [font for font in _FONTS if font in get_font_names()]
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        for text in figure.findobj(Text):
            text.set(parse_math=False, fontfamily=fonts)
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=DPI, metadata={"Date": None})
        return file.getvalue()


def _draw(chart: Chart, figure: Figure) -> float:
    """Each drawing gives its height in inches."""
    match chart:
        case Forest():
            return _forest(chart, figure)
        case ReaderGrid():
            return _grid(chart, figure)
        case PairedTimes():
            return _times(chart, figure)
        case Boxes():
            return _boxes(chart, figure)
        case FlowChart():
            return _flow(chart, figure)


def _axes(figure: Figure, rows: int, columns: int, index: int, title: str = "") -> Axes:
    axes = figure.add_subplot(rows, columns, index + 1)
    axes.tick_params(labelsize=FONT_POINTS)
    axes.set_title(_short(title, 90), loc="left", fontsize=FONT_POINTS + 1)
    return axes


def _short(name: str, length: int = 28) -> str:
    return name if len(name) <= length else f"{name[: length - 1]}…"


def _legend(owner: Figure | Axes, labels: list[str], colours: list[str], **place: Any) -> None:
    handles = [Patch(facecolor=c, edgecolor=_GREY) for c in colours]
    owner.legend(handles, list(map(_short, labels)), frameon=False, fontsize=FONT_POINTS, **place)


def _colour(arms: Sequence[str], arm: str) -> str:
    return _ARMS[arms.index(arm) % len(_ARMS)]


def _arm_legend(figure: Figure, arms: Sequence[str], shown: list[str]) -> None:
    colours = [_colour(arms, arm) for arm in shown]
    _legend(figure, shown, colours, loc="outside upper center", ncols=3)


def _forest(chart: Forest, figure: Figure) -> float:
    axes, arms = _axes(figure, 1, 1, 0), len(chart.shares)
    rows = list(dict.fromkeys(row for shares in chart.shares.values() for row in shares))
    for index, (arm, shares) in enumerate(chart.shares.items()):
        colour = _colour(chart.arms, arm)
        value, low, high = 100 * np.array(list(shares.values())).T
        y = np.array([rows.index(row) for row in shares]) + 0.6 * ((index + 0.5) / arms - 0.5)
        axes.hlines(y, low, high, color=colour)
        axes.plot(value, y, "osD^"[index % 4], color=colour, markersize=5, clip_on=False)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
    axes.set_xlabel("Cases (%)", fontsize=FONT_POINTS)
    axes.grid(axis="x", color="#e6e6e6")
    _arm_legend(figure, chart.arms, list(chart.shares))
    return 0.7 + 0.2 * ceil(arms / 3) + len(rows) * (0.14 + 0.11 * arms)


def _grid(chart: ReaderGrid, figure: Figure) -> float:
    readers, cases = len(chart.readers), len(chart.cases)
    for index, panel in enumerate(chart.panels):
        axes = _axes(figure, len(chart.panels), 1, index, panel.title)
        last = len(panel.labels) - 1
        colours = [*_GRADES[:last], _GRADES[-1]] if panel.graded else [*_ARMS[:last], _GREY]
        palette = np.array([to_rgb(colour) for colour in (*colours, "white")])
        axes.imshow(palette[panel.cells], aspect="auto", interpolation="nearest")
        step = ceil(readers / 12)
        axes.set_yticks(range(0, readers, step), [_short(r, 12) for r in chart.readers[::step]])
        axes.set_xticks([])
        if cases <= NAMED_TICKS:
            axes.vlines(np.arange(1, cases) - 0.5, -0.5, readers - 0.5, "white", linewidth=0.6)
        axes.hlines(np.arange(1, readers) - 0.5, -0.5, cases - 0.5, "white", linewidth=0.6)
        labels, colours = [*panel.labels, "no answer"], [*colours, "white"]
        _legend(axes, labels, colours, loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.2)
    if cases <= NAMED_TICKS:
        names = [_short(case, 12) for case in chart.cases]
        axes.set_xticks(range(cases), names, rotation=90, fontsize=5.5)
    axes.set_xlabel(f"Cases (n = {cases})", fontsize=FONT_POINTS)
    tallest = max(min(readers, 12), *(len(panel.labels) + 1 for panel in chart.panels))
    return 0.6 + len(chart.panels) * (0.3 + 0.14 * tallest)


def _times(chart: PairedTimes, figure: Figure) -> float:
    test, reference = chart.test_minutes, chart.reference_minutes
    faint = min(0.8, max(0.03, 30 / len(test)))
    lines = _axes(figure, 1, 2, 0, "Each case")
    x = np.resize([0, 1, np.nan], 3 * len(test))
    y = np.column_stack([reference, test, test]).ravel()
    lines.plot(x, y, "o-", color=_SLATE, alpha=max(faint, 0.3), linewidth=0.6, markersize=3)
    lines.set_xticks([0, 1], [_short(chart.reference, 22), _short(chart.test, 22)])
    lines.set_xlim(-0.3, 1.3)
    lines.set_ylabel("Correction time (min)", fontsize=FONT_POINTS)
    gaps = _axes(figure, 1, 2, 1, "Difference")
    gaps.axhline(0, color=_GREY, linewidth=0.8)
    gaps.plot((test + reference) / 2, test - reference, "o", color=_SLATE, alpha=faint, ms=3)
    gaps.axhline(float((test - reference).mean()), color=_INK, linestyle="--", linewidth=0.8)
    gaps.set_xlabel("Mean of the two times (min)", fontsize=FONT_POINTS)
    label = f"{_short(chart.test, 20)} − {_short(chart.reference, 20)} (min)"
    gaps.set_ylabel(label, fontsize=FONT_POINTS)
    for line in (*lines.lines, *gaps.lines):
        line.set_rasterized(len(test) > 500)
    return 2.9


def _boxes(chart: Boxes, figure: Figure) -> float:
    columns = min(len(chart.values), 3)
    rows = ceil(len(chart.values) / columns)
    arms = list(dict.fromkeys(arm for by_arm in chart.values.values() for arm in by_arm))
    for index, (metric, by_arm) in enumerate(chart.values.items()):
        axes = _axes(figure, rows, columns, index, metric)
        for arm, values in by_arm.items():
            axes.boxplot(
                values,
                positions=[arms.index(arm)],
                widths=0.55,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": _colour(chart.arms, arm)},
                medianprops={"color": _INK},
                flierprops={"markersize": 2.5, "rasterized": len(values) > 500},
            )
        axes.locator_params(axis="y", nbins=5)
        axes.set(xticks=[], xlim=(-0.7, len(arms) - 0.3))
    _arm_legend(figure, chart.arms, arms)
    return 0.2 * ceil(len(arms) / 3) + 1.5 * rows + 0.1


def _flow(chart: FlowChart, figure: Figure) -> float:
    axes = figure.add_subplot()
    axes.set_axis_off()

    def box(text: str, left: float, top: float, width: float, height: float) -> None:
        axes.add_patch(Rectangle((left, top), width, height, fc="#f3f6f9", ec=_INK, lw=0.7))
        axes.text(left + 0.1, top + height / 2, text, va="center", fontsize=FONT_POINTS)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": _INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=style)

    top = 0.0
    for index, (step, losses) in enumerate(chart.steps, 1):
        box(step, 0.1, top, 2.9, 0.32)
        top += 0.32
        if index < len(chart.steps):
            lines = [line for loss in losses for line in textwrap.wrap(loss, 48)]
            gap = 0.25 + 0.15 * len(lines)
            arrow((1.55, top), (1.55, top + gap))
            if lines:
                arrow((1.55, top + gap / 2), (3.3, top + gap / 2))
                box("\n".join(lines), 3.3, top + 0.05, 3.2, gap - 0.1)
            top += gap
    axes.set(xlim=(0, WIDTH_INCHES - 0.1), ylim=(top + 0.03, -0.03))
    return top + 0.15
