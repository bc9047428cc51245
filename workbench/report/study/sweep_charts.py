"""Figures of the result against what was swept."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from workbench.analysis import axes as swept
from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Entry
from workbench.data.splitting.split import PARTS
from workbench.report.blocks import Chart
from workbench.report.labels import shortened, text_width
from workbench.report.numbers import number_labels
from workbench.report.study.drawing import (
    MOST_LINES,
    crowd_floor,
    drawable,
    fit_log_axis,
    measure_label,
)
from workbench.report.style import (
    COLOURS,
    MARKERS,
    MUTED,
    PART_COLOURS,
    SEQUENTIAL,
    add_colour_bar,
    add_legend,
    log_axis,
    new_figure,
    series,
)
from workbench.run.labels import words
from workbench.run.settings import HIDDEN

_MOST_OF_A_KIND = 3
_MOST_TICKS = 8
_FEWEST_FOR_A_LINE = 3
_NAME_SIZE = 8  # points
_BARS = "Bars are 95% intervals."


def sweep_charts(comparison: Comparison) -> list[Chart]:
    entries = comparison.entries
    if not np.isfinite(comparison.best.estimate.value):
        return []
    width, settings = swept.width_axis(entries), swept.setting_axes(entries)
    crossings = [swept.layer_axes(entries), *combinations([*settings, width], 2)]
    grids = [(across, up, cells) for across, up in crossings if (cells := swept.grid(across, up))]
    grids = grids[:_MOST_OF_A_KIND]
    mapped = {axis.key for across, up, _ in grids for axis in (across, up)}
    lone = [axis for axis in settings if axis.key not in mapped][:_MOST_OF_A_KIND]
    charts = [
        _width_chart(comparison, width),
        _depth_chart(comparison),
        *(_heat_map(comparison, *found) for found in grids),
        *(_setting_chart(comparison, axis) for axis in lone),
    ]
    return [chart for chart in charts if chart]


def _draw_line(
    axes: Axes, places: Sequence[float], line: Sequence[Entry], label: str, **style: Any
) -> np.ndarray:
    """Returns the values and their limits."""
    value, low, high = intervals = drawable([entry.estimate.interval for entry in line]).T
    axes.vlines(places, low, high, colors=style["color"], alpha=0.45, linewidth=1.2)
    axes.plot(places, value, label=label, **style)
    return intervals


def _lines(axis: swept.Axis) -> list[list[Entry]]:
    lines = [line for line in swept.lines_along(axis) if len(line) >= _FEWEST_FOR_A_LINE]
    return [line for line in lines if any(np.isfinite(e.estimate.value) for e in line)]


def _along(comparison: Comparison, axis: swept.Axis, axes: Axes, lines: list[list[Entry]]) -> str:
    """Draws the lines, and returns what a caption has to say about them."""
    criterion, inputs = comparison.contest.criterion, comparison.contest.all_inputs
    with_parts = len(lines) == 1 and criterion.part == "val"
    drawn, others = [], []
    names = [words(dict(line[0].apart_from(axis.key)), inputs) for line in lines[:MOST_LINES]]
    labels = shortened(names, 42)
    for index, line in enumerate(lines[:MOST_LINES]):
        places = [axis.places[entry] for entry in line]
        label = "validation" if with_parts else labels[names[index]]
        style: dict[str, Any] = series(index)
        style |= {"color": PART_COLOURS["val"]} if with_parts else {}
        drawn.append(_draw_line(axes, places, line, label, marker=MARKERS[index], **style))
    for index, part in enumerate(("test", "train") if with_parts else (), 1):
        if part in comparison.parts:
            errors = drawable([comparison.error(entry, part) for entry in lines[0]])
            style = series(index) | {"color": PART_COLOURS[part], "linewidth": 1.1}
            axes.plot(places, errors, label=PARTS[part], **style)
            others += list(errors)
    intervals = np.hstack(drawn)
    fit_log_axis(axes, "y", [*intervals[0], *others], intervals)
    values = sorted({axis.places[entry] for line in lines[:MOST_LINES] for entry in line})
    if swept.is_wide(values):
        log_axis(axes, "x")
    elif all(value.is_integer() for value in values):
        axes.locator_params(axis="x", integer=True)
    label = f"Typical {criterion.loss_name}" if with_parts else measure_label(comparison)
    axes.set(xlabel=axis.name if "." in axis.name else axis.name.capitalize(), ylabel=label)
    gaps = " A missing point had no finite result." if np.isnan(intervals[0]).any() else ""
    more = f" Only the best {MOST_LINES} lines are drawn." if len(lines) > MOST_LINES else ""
    return f"{_BARS}{gaps}{more}"


def _width_chart(comparison: Comparison, axis: swept.Axis) -> Chart | None:
    if not (lines := _lines(axis)):
        return None
    figure, (axes,) = new_figure()
    notes = _along(comparison, axis, axes, lines)
    inputs, outputs = (comparison.median(comparison.best, name) for name in ("inputs", "outputs"))
    limits = axes.get_xlim()
    formulas = swept.sizing_formulas(inputs, outputs).items()
    for (name, (low, high)), dashes in zip(formulas, ("-", ":", "-."), strict=True):
        if low < high and low < limits[1]:
            axes.axvspan(low, high, color=MUTED, alpha=0.1, linewidth=0, label=name)
        elif max(limits[0], 1) <= low <= limits[1]:
            axes.axvline(low, color=MUTED, linewidth=1, linestyle=dashes, label=name)
    axes.set_xlim(limits)
    add_legend(figure)
    caption = (
        f"The size of a single hidden layer. Grey marks the textbook sizes for n = {inputs:.0f} "
        f"and l = {outputs:.0f}, the numbers of inputs and outputs. {notes}"
    )
    return Chart("width", caption, figure)


def _setting_chart(comparison: Comparison, axis: swept.Axis) -> Chart | None:
    if not (lines := _lines(axis)):
        return None
    figure, (axes,) = new_figure()
    notes = _along(comparison, axis, axes, lines)
    add_legend(figure)
    return Chart("setting", f"The effect of {axis.name}. {notes}", figure)


def _depth_chart(comparison: Comparison) -> Chart | None:
    """Of the configurations that share all other settings, the best family with both depths."""
    families: dict[object, dict[int, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in comparison.entries:
        if entry.hidden and np.isfinite(entry.estimate.value):
            families[entry.apart_from(HIDDEN)][len(entry.hidden)].append(entry)
    family = next((depths for depths in families.values() if {1, 2} <= depths.keys()), None)
    if family is None:
        return None
    figure, (axes,) = new_figure()
    drawn = []
    for index, (depth, members) in enumerate(sorted(family.items())[:MOST_LINES]):
        label = f"{depth} hidden layer{'s' * (depth > 1)}"
        style = {"color": COLOURS[index], "marker": MARKERS[index], "linestyle": "none"}
        drawn.append(_draw_line(axes, [e.weights for e in members], members, label, **style))
    intervals = np.hstack(drawn)
    fit_log_axis(axes, "y", intervals[0], intervals)
    members = [entry for same_depth in family.values() for entry in same_depth]
    weights = [entry.weights for entry in members]
    fit_log_axis(axes, "x", [min(weights) / 1.15, max(weights) * 1.25])
    _name_points(axes, members)
    axes.set(xlabel="Weights and biases", ylabel=measure_label(comparison))
    add_legend(figure)
    shared = words(dict(members[0].apart_from(HIDDEN)), comparison.contest.all_inputs)
    caption = f"One against two hidden layers by weight count{shared and f', for {shared}'}."
    return Chart("depth", f"{caption} {_BARS}", figure)


def _name_points(axes: Axes, entries: Sequence[Entry]) -> None:
    """Each point gets its hidden sizes, on a side where they run into no other point or name."""
    places = [(entry.weights, entry.estimate.value) for entry in entries]
    points = axes.transData.transform(places)
    marks = [Bbox([point - 2, point + 2]) for point in points]
    names: list[Bbox] = []
    for entry, place, (x, y) in zip(entries, places, points, strict=True):
        text = "-".join(map(str, entry.hidden))
        width = text_width(text) * _NAME_SIZE
        for shift in (5, -5 - width):
            box = Bbox.from_bounds(x + shift, y - _NAME_SIZE / 2, width, _NAME_SIZE)
            if box.x0 > 0 and not box.count_overlaps([*marks, *names]):
                axes.annotate(text, place, (shift, -3), textcoords="offset points", size=_NAME_SIZE)
                names.append(box)
                break


def _heat_map(
    comparison: Comparison,
    across: swept.Axis,
    up: swept.Axis,
    cells: dict[tuple[float, float], Entry],
) -> Chart | None:
    columns, rows = (sorted({cell[side] for cell in cells}) for side in (0, 1))
    values = np.full((len(rows), len(columns)), np.nan)
    for (x, y), entry in cells.items():
        values[rows.index(y), columns.index(x)] = entry.estimate.value
    shown = drawable(values)
    if np.isnan(shown).all():
        return None
    figure, (axes,) = new_figure(width=2.7)
    # A cell that blew up, or that fits exactly, must not take the whole range of colours.
    low, high = crowd_floor(shown), min(np.nanmax(shown), 1e3 * np.nanmedian(shown))
    norm = LogNorm(low, max(high, low * 1.01))
    edges = (np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5)
    mesh = axes.pcolormesh(*edges, shown, norm=norm, cmap=f"{SEQUENTIAL}_r")
    axes.set_facecolor("#d9dce1")
    add_colour_bar(figure, mesh, measure_label(comparison), log=True)
    lost_rows, lost_columns = np.nonzero(np.isnan(shown) & ~np.isnan(values))
    axes.plot(lost_columns, lost_rows, "x", color=MUTED)
    row, column = np.unravel_index(np.nanargmin(shown), shown.shape)
    corner = (float(column) - 0.5, float(row) - 0.5)
    axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=COLOURS[1], lw=2, clip_on=False))
    for ticks, axis, places in ((axes.xaxis, across, columns), (axes.yaxis, up, rows)):
        texts = number_labels(places, 6)
        texts = texts if len(set(texts)) == len(texts) else number_labels(places, 17)
        fitting = min(_MOST_TICKS, 32 // (max(map(len, texts)) + 1))
        step = -(-len(places) // fitting)
        ticks.set_ticks(range(0, len(places), step), texts[::step])
        ticks.set_label_text(axis.name)
    caption = "Yellow is best, and the best cell is framed."
    if np.nanmin(shown) < low:
        caption += " It lies far below the scale."
    if len(lost_rows):
        caption += " A cross marks a setting with no finite result."
    if len(across.places.keys() & up.places.keys()) > len(cells):
        caption += " Each cell shows the best of the other settings."
    return Chart("heat-map", f"{measure_label(comparison)} over two settings. {caption}", figure)
