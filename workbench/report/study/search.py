"""A search: the result against each of its settings, and which of them matter."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.analysis.axes import Axis, is_wide, searched_axes
from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Entry
from workbench.analysis.findings import Ranking
from workbench.report.blocks import Chart, Listing
from workbench.report.labels import shortened
from workbench.report.numbers import format_share
from workbench.report.study.drawing import (
    MOST_LINES,
    drawable,
    fit_log_axis,
    measure_label,
    note_row,
    row_figure,
)
from workbench.report.study.tables import ABOUT_P, SMALLEST_P
from workbench.report.style import COLOURS, FAINT, INK, MARKERS, add_legend, log_axis, new_figure
from workbench.run.labels import words

_MOST_PANELS = 12
_WILD = 100  # times the median; a worse result is drawn at the top edge


def search_charts(comparison: Comparison, ranking: Ranking) -> list[Chart]:
    axes = searched_axes(comparison.contest)
    if not axes or not np.isfinite(comparison.best.estimate.value):
        return []
    order = [effect.key for effect in ranking.settings] or [axis.key for axis in axes]
    charts = [_scatter_chart(comparison, sorted(axes, key=lambda axis: order.index(axis.key)))]
    return [*charts, _effects_chart(ranking)] if len(ranking.settings) > 1 else charts


def _families(comparison: Comparison, axes: list[Axis]) -> dict[str, list[Entry]]:
    """By the choices that are not numbers, unless those are too many to tell apart by colour."""
    families: dict[str, list[Entry]] = {}
    for entry in comparison.entries:
        choices = dict(entry.apart_from(*(axis.key for axis in axes)))
        families.setdefault(words(choices, comparison.contest.all_inputs), []).append(entry)
    return families if len(families) <= MOST_LINES else {"": comparison.entries}


def _scatter_chart(comparison: Comparison, axes: list[Axis]) -> Chart:
    shown, families = axes[:_MOST_PANELS], _families(comparison, axes)
    figure, panels = new_figure(len(shown), height=2.0, gap=(0.25, 0.7), sharey=True)
    values = drawable([entry.estimate.value for entry in comparison.entries])
    tame = values[values <= _WILD * np.nanmedian(values)]
    fit_log_axis(panels[0], "y", tame)
    top, labels = panels[0].get_ylim()[1], shortened(families, 42)
    for panel, axis in zip(panels, shown, strict=True):
        for index, (name, members) in enumerate(families.items()):
            _scatter(panel, axis, members, top, index, labels[name])
        if (best := comparison.best) in axis.places:
            panel.plot(axis.places[best], best.estimate.value, "o", ms=10, mfc="none", color=INK)
        if is_wide(axis.values):
            log_axis(panel, "x", most=4)
        elif all(value.is_integer() for value in axis.values):
            panel.locator_params(axis="x", integer=True)
        panel.set(xlabel=axis.key)
    for panel in panels[::3]:
        panel.set(ylabel=measure_label(comparison))
    add_legend(figure)
    caption = (
        f"{measure_label(comparison)} against each searched setting. A point is a configuration, "
        "and the best is ringed."
    )
    if comparison.entries[-1].estimate.value > top:
        caption += " A cross at the top is one with no finite result, or one far off the scale."
    return Chart("search", caption, figure)


def _scatter(
    panel: Axes, axis: Axis, entries: list[Entry], top: float, index: int, label: str
) -> None:
    points = [(axis.places[e], e.estimate.value) for e in entries if e in axis.places]
    places, values = np.reshape(points, (-1, 2)).T
    off, colour = values > top, COLOURS[index]
    panel.plot(places[~off], drawable(values[~off]), MARKERS[index], color=colour, label=label)
    if off.any():
        panel.plot(places[off], np.full(off.sum(), top), "x", color=colour, clip_on=False)


def _effects_chart(ranking: Ranking) -> Chart:
    effects = ranking.settings[:_MOST_PANELS]
    figure, axes = row_figure([effect.key for effect in effects])
    colours = [COLOURS[0] if effect.matters else FAINT for effect in effects]
    axes.barh(range(len(effects)), [100 * effect.share for effect in effects], 0.6, color=colours)
    for row, effect in enumerate(effects):
        note_row(axes, row, format_share(effect.share))
    axes.set(xlim=(0, 100), xlabel="Variation in rank explained, %")
    caption = (
        "Which settings matter, within the ranges tried. Grey ones are not shown to. The rest of "
        "the variation is chance, or comes from settings that act together."
    )
    return Chart("setting-effects", caption, figure)


def effects_table(ranking: Ranking) -> Listing | None:
    if not ranking.settings:
        return None
    rows = [
        (
            e.key,
            round(100 * e.share, 1),
            max(e.p_value, SMALLEST_P),
            e.matters,
            e.best_low,
            e.best_high,
        )
        for e in ranking.settings
    ]
    columns = ["Setting", "Explains, %", "p", "Shown to matter", "Best quarter from", "to"]
    caption = f"What each setting explains of the variation in rank, beyond the others. {ABOUT_P}"
    return Listing("setting-effects", caption, pd.DataFrame(rows, columns=columns))
