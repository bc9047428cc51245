"""The look of every figure.

Panels have fixed sizes and no layout engine runs. Labels and legends may stick out on any side:
`svg.py` widens the picture to hold them.
"""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import rcsetup, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from workbench.data.splitting.split import PARTS
from workbench.report.labels import text_width
from workbench.report.numbers import number_labels

# Okabe and Ito's palette for colour-blind readers, with their faint yellow replaced by grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8a8a8a")
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
INK = "#222222"
MUTED = "#6b7280"
FAINT = "#c4c9d0"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
PART_COLOURS = dict(zip(PARTS, (COLOURS[0], COLOURS[2], COLOURS[1]), strict=True))
PART_MARKERS = dict(zip(PARTS, MARKERS, strict=False))

# Widths of the plotting area in inches. The page sets two HALF figures side by side.
HALF = 3.3
FULL = 7.2
FONT_SIZE = 9
COLOUR_BAR = "colour bar"  # the label of its axes

_RC: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.7,
    "axes.labelcolor": INK,
    "axes.titlesize": FONT_SIZE,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares measuring every tick label
    "axes.axisbelow": True,
    "axes.formatter.offset_threshold": 6,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#e5e7eb",
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "image.cmap": SEQUENTIAL,
    "path.simplify_threshold": 0.3,
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextmanager
def report_style() -> Iterator[None]:
    """Figures are made inside this, which leaves a notebook's own settings alone."""
    with matplotlib.style.context(["default", _RC]):
        yield


class ReportFigure(Figure):
    """Keeps its look and its labels when a user saves it, or a notebook shows it."""

    def savefig(self, fname: Any, **options: Any) -> None:
        options.setdefault("bbox_inches", "tight")
        options.setdefault("dpi", 200)
        with matplotlib.style.context(_RC):
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        self.savefig(picture := io.StringIO(), format="svg")
        return picture.getvalue()


def new_figure(
    panels: int = 1,
    *,
    columns: int = 3,
    width: float | None = None,
    height: float = 2.4,
    gap: tuple[float, float] = (0.7, 0.8),
    sharex: bool = False,
    sharey: bool = False,
) -> tuple[Figure, list[Axes]]:
    """Panels in rows of `columns`. In inches: all columns' `width`, one row's `height`, gaps."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    width = width or (HALF if columns == 1 else FULL)
    total_height = rows * height + (rows - 1) * gap[1]
    panel_width = (width - (columns - 1) * gap[0]) / columns
    figure = ReportFigure(figsize=(width, total_height), dpi=72, frameon=False)
    axes: list[Axes] = []
    for index in range(panels):
        row, column = divmod(index, columns)
        left = column * (panel_width + gap[0]) / width
        bottom = (rows - 1 - row) * (height + gap[1]) / total_height
        panel = figure.add_axes(
            (left, bottom, panel_width / width, height / total_height),
            sharex=axes[0] if axes and sharex else None,
            sharey=axes[0] if axes and sharey else None,
        )
        panel.locator_params(nbins=5)
        if sharey and column:
            panel.tick_params(labelleft=False)
        axes.append(panel)
    return figure, axes


def new_row(widths: Sequence[float], height: float, gap: float) -> tuple[Figure, list[Axes]]:
    """Panels of different widths in one row, all in inches."""
    total = sum(widths) + gap * (len(widths) - 1)
    figure = ReportFigure(figsize=(total, height), dpi=72, frameon=False)
    lefts = np.cumsum([0, *widths[:-1]]) + gap * np.arange(len(widths))
    places = zip(lefts / total, np.divide(widths, total), strict=True)
    return figure, [figure.add_axes((left, 0, width, 1)) for left, width in places]


def series(index: int) -> dict[str, Any]:
    """Colour and dashes for the n-th line, distinct in black and white too."""
    turn, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": DASHES[(place + turn) % len(DASHES)]}


def add_legend(figure: Figure, handles: Sequence[Artist] | None = None) -> None:
    """One legend above the panels, of `handles` or else all that has a label, each label once."""
    if handles is None:
        handles = [h for axes in figure.axes for h in axes.get_legend_handles_labels()[0]]
    by_label = {str(handle.get_label()): handle for handle in handles}
    if not by_label:
        return
    room = (figure.get_figwidth() + 0.5) * 72 / FONT_SIZE
    widths = [text_width(label) + 3.5 for label in by_label]
    columns = len(widths) if sum(widths) <= room else max(int(room / max(widths)), 1)
    titled = any(axes.get_title("left") for axes in figure.axes)
    figure.legend(
        list(by_label.values()),
        list(by_label),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=offset_copy(figure.transFigure, figure, y=0.3 if titled else 0.2),
        ncols=columns,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.8,
        handletextpad=0.5,
        columnspacing=1.2,
    )


class _LogTicks(ticker.Locator):
    """A few round values however narrow or wide the range is."""

    def __init__(self, most: int, knee: float | None = None) -> None:
        self._most, self._knee = most, knee

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        if self._knee:
            return [
                10.0 ** round(math.log10(low) * 5 / 6 + math.log10(self._knee) / 6),
                *self._within(self._knee, high),
            ]
        return self._within(low, high)

    def _within(self, low: float, high: float) -> list[float]:
        first, last = math.floor(math.log10(low)), min(math.ceil(math.log10(high)), 307)
        for multiples in ((1,), (1, 3), (1, 2, 5)):
            ticks = [m * 10.0**power for power in range(first, last + 1) for m in multiples]
            ticks = [tick for tick in ticks if low <= tick <= high]
            if len(ticks) >= min(3, self._most - 1):
                return ticks[:: math.ceil(len(ticks) / self._most)]
        even = np.asarray(
            ticker.MaxNLocator(min(4, self._most), steps=[1, 2, 5, 10]).tick_values(low, high)
        )
        return list(even[(even >= low) & (even <= high)])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not (np.isfinite([v0, v1]).all() and max(v0, v1) > 0):
            return 1.0, 10.0
        assert self.axis is not None
        low, high = (v if v > 0 else self.axis.get_minpos() for v in sorted((v0, v1)))
        return (low / 2, high * 2) if math.isclose(low, high) else (low, high)


def log_label(value: float, _position: int | None = None) -> str:
    if 1e-3 <= value < 1e5:
        return f"{value:,.6g}"
    mantissa, power = f"{value:.5e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×"
    return f"{factor}10{str(int(power)).translate(_SUPERSCRIPTS)}"


def log_axis(axes: Axes, which: Literal["x", "y"] = "y", most: int = 8) -> None:
    """Use this for every log scale: matplotlib's own ticks are slow and need its maths parser."""
    (axes.set_xscale if which == "x" else axes.set_yscale)("log")
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(_LogTicks(most))
    axis.set_major_formatter(ticker.FuncFormatter(log_label))
    axis.set_minor_locator(ticker.NullLocator())


def squeeze_below(axes: Axes, which: Literal["x", "y"], knee: float) -> None:
    """Gives all of a log axis below `knee` a fifth of its length, and marks where that begins."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = np.log10(axis.get_view_interval())
    bend = math.log10(knee)
    slope = (high - bend) / 4 / (bend - low)

    def forward(values: Any) -> Any:
        above = np.log10(np.maximum(values, 1e-300)) - bend
        return np.where(above < 0, above * slope, above)

    def inverse(places: Any) -> Any:
        return 10 ** (bend + np.where(places < 0, places / slope, places))

    (axes.set_xscale if which == "x" else axes.set_yscale)("function", functions=(forward, inverse))
    axis.set_major_locator(_LogTicks(5, knee))
    axis.set_major_formatter(ticker.FuncFormatter(log_label))
    line = axes.axvline if which == "x" else axes.axhline
    line(knee, color=FAINT, linewidth=3, linestyle=(0, (1, 0.6)), label="change of scale", zorder=1)


def add_colour_bar(figure: Figure, mappable: Any, label: str, *, log: bool = False) -> None:
    """A bar to the right of the panels. With `log`, the mappable has a LogNorm."""
    width = figure.get_figwidth()
    bar = figure.add_axes((1 + 0.12 / width, 0, 0.12 / width, 1), label=COLOUR_BAR)
    if log:  # matplotlib draws a bar of 50 colours or more as a bitmap
        mappable = ScalarMappable(mappable.norm, mappable.cmap.resampled(40))
    drawn = figure.colorbar(mappable, cax=bar, label=label)
    drawn.outline.set_visible(False)
    if drawn.solids:
        drawn.solids.set_edgecolor("face")  # no seams between the colours
    if log:
        log_axis(bar)
    else:
        ticks = mappable.levels[:: math.ceil(len(mappable.levels) / 7)]
        bar.set_yticks(ticks, number_labels(ticks))
