"""Contour and surface plots of the inputs that matter most together."""

from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from workbench.analysis.diagnostics.chosen import evenly
from workbench.analysis.diagnostics.interaction import Sheet, leading_pairs, sheets
from workbench.analysis.diagnostics.response import Response
from workbench.arrays import FloatArray
from workbench.report import style
from workbench.report.blocks import Chart
from workbench.report.chosen.inputs import input_title, target_title, written
from workbench.report.chosen.perspective import surface_figure

_SIDE = 43  # every third point makes the surface's mesh
_MOST_POINTS = 150
_MOST_SURFACES = 2
_MOST_LISTED = 6


def pair_charts(response: Response, inputs: Sequence[str], targets: range) -> list[Chart]:
    """Two pairs for a lone target, or else one for each."""
    charts = []
    for target in targets:
        pairs = leading_pairs(response, inputs, target)[: 2 if len(targets) == 1 else 1]
        for sheet in sheets(response, pairs, target, _SIDE) if pairs else []:
            if np.isfinite(sheet.outputs).all():
                charts += _charts(response, sheet, target, len(targets) <= _MOST_SURFACES)
    return charts


def _charts(response: Response, sheet: Sheet, target: int, with_surface: bool) -> list[Chart]:
    chosen, (first, second) = response.chosen, sheet.inputs
    name = chosen.model.target_names[target]
    columns = chosen.columns(chosen.all_rows.rows)
    points = np.column_stack([columns[first], columns[second], columns[name]])
    lows, highs = zip(sheet.across[[0, -1]], sheet.up[[0, -1]], strict=True)
    points = points[((points[:, :2] >= lows) & (points[:, :2] <= highs)).all(axis=1)]
    points = points[evenly(np.arange(len(points)), _MOST_POINTS)]

    subject = f"The model’s {name} over {first} and {second}"
    others = [other for other in response.base if other not in sheet.inputs]
    if len(others) > _MOST_LISTED:
        subject += ", the other inputs held"
    elif others:
        held = (f"{other} = {written(chosen, other, response.base[other])}" for other in others)
        subject += f", at {', '.join(held)}"
    rows = "the measured rows"
    if len(points) < len(chosen.all_rows.rows):
        rows = f"{len(points)} of the {len(chosen.all_rows.rows):,} measured rows"
    share = sheet.interaction / sheet.outputs.var()
    caption = (
        f"{subject}. Their interaction makes {share:.0%} of the variance shown. Dots are {rows}; "
        "far from them the model is guessing."
    )
    titles = [input_title(chosen, own, 28) for own in sheet.inputs]
    contours = _contour_figure(sheet, points, [*titles, target_title(chosen, target)])
    charts = [Chart("model-contour", caption, contours)]
    if with_surface:
        caption = f"{subject}. Dots are {rows}: black above the surface, white below."
        if others:
            caption += " Their other inputs are not held, so they need not lie on it."
        on_sheet = response.rows({first: points[:, 0], second: points[:, 1]}, len(points))
        feet = chosen.model.values(on_sheet)[:, target]
        titles = [input_title(chosen, own, 24) for own in sheet.inputs]
        mesh = Sheet(sheet.inputs, sheet.across[::3], sheet.up[::3], sheet.outputs[::3, ::3])
        surface = surface_figure(mesh, points, feet, [*titles, target_title(chosen, target, 22)])
        charts.append(Chart("model-response-surface", caption, surface))
    return charts


def _contour_figure(sheet: Sheet, points: FloatArray, titles: Sequence[str]) -> Figure:
    figure, (axes,) = style.new_figure(width=2.7)
    locator = ticker.MaxNLocator(10, steps=[1, 2, 2.5, 5, 10])
    levels = locator.tick_values(sheet.outputs.min(), sheet.outputs.max())
    filled = axes.contourf(sheet.across, sheet.up, sheet.outputs, levels)
    filled.set(edgecolor=style.INK, linewidth=0.35, antialiased=True)
    size = 4.5 if len(points) < 60 else 3
    axes.plot(
        *points.T[:2], "o", c="white", mec=style.INK, mew=0.6, ms=size, clip_on=False, zorder=3
    )
    axes.set(xlabel=titles[0], ylabel=titles[1])
    style.add_colour_bar(figure, filled, titles[2])
    return figure
