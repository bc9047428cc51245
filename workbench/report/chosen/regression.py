"""How well a regression fits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.analysis.diagnostics.chosen import Chosen, Part, evenly
from workbench.arrays import FloatArray
from workbench.data.calendar import dates_like
from workbench.data.splitting.split import PARTS
from workbench.metrics import METRICS, measure, relative_errors
from workbench.report import style
from workbench.report.blocks import Block, Chart, Listing
from workbench.report.chosen.inputs import label_input, peers_noun, target_title
from workbench.report.chosen.parts import all_rows_note, rows_listing, titled_parts
from workbench.report.style import PART_COLOURS, add_legend, new_figure

MOST_TARGETS = 4  # that get figures; the tables cover all
_MOST_POINTS = 500  # per part
_MOST_DATES = 1_500
_MOST_IN_ORDER = 60
_SUMMARY = ("r", "r2", "rmse", "mae", "mape", "largest_error", "median_relative", "within_5")


def has_fit_curve(chosen: Chosen) -> bool:
    kinds = list(chosen.model.input_kinds.values())
    return chosen.model.task == "regression" and kinds in (["number"], ["date"])


def regression_blocks(chosen: Chosen) -> list[Block]:
    targets = chosen.model.target_names
    charts: list[Block] = []
    for index in range(min(len(targets), MOST_TARGETS)):
        charts += [(_fit_curve if has_fit_curve(chosen) else _fit_by_row)(chosen, index)]
        charts += [_output_against_target(chosen, index)]
    if len(targets) == 1:
        charts += [_histogram(chosen), _residuals(chosen)]
    return [_summary(chosen), *charts, _row_errors(chosen)]


def _scatter(axes: Axes, points: dict[str, tuple[FloatArray, FloatArray]]) -> str:
    """Draws each part's points, and returns what the caption must say about thinning."""
    total = sum(len(x) for x, _ in points.values())
    for part, (x, y) in points.items():
        kept = evenly(np.arange(len(x)), _MOST_POINTS)
        axes.plot(
            x[kept],
            y[kept],
            style.PART_MARKERS[part],
            color=PART_COLOURS[part],
            markersize=4 if total < 200 else 3.2,
            markeredgewidth=0,
            alpha=0.85 if total < 200 else 0.7,
            label=PARTS[part],
        )
    thinned = any(len(x) > _MOST_POINTS for x, _ in points.values())
    return f" At most {_MOST_POINTS} rows of each part are drawn." if thinned else ""


def _fit_curve(chosen: Chosen, index: int) -> Chart:
    (name,) = chosen.model.input_names
    column = chosen.table.columns[name]
    figure, (axes,) = new_figure()
    note = _scatter(
        axes, {k: (column[p.rows], p.actual[:, index]) for k, p in chosen.parts.items()}
    )
    answered = np.delete(column, chosen.unanswered)
    # Reach the rows to be predicted, unless that leaves the domain of a log or a root.
    entries = [member.encoder.document["inputs"][0] for member in chosen.model.members]
    span = column if all(entry["transform"] == "none" for entry in entries) else answered
    grid = {name: np.linspace(np.nanmin(span), np.nanmax(span), 300)}
    if periods := chosen.model.periods(name):
        # An even grid would alias the cycles.
        dates = dates_like(span, periods, span=np.inf)
        grid[name] = dates[-_MOST_DATES:]
        if len(dates) > _MOST_DATES:
            axes.set_xlim(grid[name][0], grid[name][-1])
            note += " Only the latest dates are drawn, so that the cycles show."
    axes.plot(
        grid[name], chosen.model.values(grid)[:, index], color=style.INK, lw=1.1, label="model"
    )
    if len(chosen.peers) > 1:
        axes.margins(y=0.15)
        axes.set_ylim(axes.get_ylim())
        curves = chosen.peer_values(grid)[:, :, index].T
        axes.plot(grid[name], curves, color=style.FAINT, linewidth=0.6, zorder=1)
        note += f" Grey lines are {peers_noun(chosen)}."
    label_input(axes, chosen, name)
    axes.set_ylabel(target_title(chosen, index))
    add_legend(figure)
    return Chart("model-fit", f"The model’s curve through the rows.{note}", figure)


def _fit_by_row(chosen: Chosen, index: int) -> Chart:
    """Every row of a small table, or else the first rows of the part that training knew least."""
    small = len(chosen.table) - len(chosen.unanswered) <= _MOST_IN_ORDER
    parts = chosen.parts if small else {chosen.judged_part: chosen.parts[chosen.judged_part]}
    figure, (axes,) = new_figure()
    points = {}
    for name, part in parts.items():
        rows, actual, outputs = part.head(_MOST_IN_ORDER)
        places = chosen.table.row_numbers[rows] if small else np.arange(1, len(rows) + 1)
        axes.vlines(places, actual[:, index], outputs[:, index], color=style.MUTED, linewidth=0.7)
        axes.plot(places, actual[:, index], "_", color=style.INK, markersize=6, label="target")
        points[name] = places.astype(float), outputs[:, index]
    _scatter(axes, points)
    judged = PARTS[chosen.judged_part]
    axes.set_xlabel("Row" if small else f"{judged.capitalize()} rows, in the table’s order")
    axes.set_ylabel(target_title(chosen, index))
    axes.locator_params(axis="x", integer=True)
    add_legend(figure)
    which = "each row" if small else f"the {judged} rows, up to {_MOST_IN_ORDER} of them"
    return Chart("model-fit", f"Target (dash) and output (point) for {which}.", figure)


def _output_against_target(chosen: Chosen, index: int) -> Chart:
    points = {k: (p.actual[:, index], p.outputs[:, index]) for k, p in chosen.parts.items()}
    figure, (axes,) = new_figure()
    note = _scatter(axes, points)
    ends = [extreme([extreme(x) for x, _ in points.values()]) for extreme in (np.min, np.max)]
    axes.plot(ends, ends, color=style.MUTED, linewidth=0.8, zorder=1)
    axes.set(xlabel=f"Target: {target_title(chosen, index, 33)}", ylabel="Output")
    add_legend(figure)
    caption = f"Output against target. A perfect model’s points lie on the line.{note}"
    return Chart("model-output", caption, figure)


def _histogram(chosen: Chosen) -> Chart:
    errors = {name: (p.outputs - p.actual)[:, 0] for name, p in chosen.parts.items()}
    every = np.concatenate(list(errors.values()))
    reach = np.abs(every[np.isfinite(every)]).max(initial=0) or 1
    bins = 2 * int(np.clip(np.sqrt(len(every)), 5, 20)) + 1
    edges, floor = np.linspace(-reach, reach, bins + 1), np.zeros(bins)
    figure, (axes,) = new_figure()
    for name, own in errors.items():
        counts = np.histogram(own, edges)[0]
        look: dict[str, Any] = {
            "color": PART_COLOURS[name],
            "label": PARTS[name],
            "edgecolor": "white",
        }
        filled = np.flatnonzero(counts)
        lefts, width = edges[filled], edges[1] - edges[0]
        axes.bar(lefts, counts[filled], width, floor[filled], align="edge", linewidth=0.5, **look)
        floor += counts
    axes.axvline(0, color=style.INK, linewidth=0.8)
    axes.set_ylim(0, 1.05 * floor.max())
    axes.set(xlabel="Error (output − target)", ylabel="Rows")
    axes.locator_params(axis="y", integer=True)
    add_legend(figure)
    stacked = ", with the parts stacked" if len(errors) > 1 else ""
    return Chart("model-histogram", f"The errors’ distribution{stacked}.", figure)


def _residuals(chosen: Chosen) -> Chart:
    points = {k: (p.outputs[:, 0], (p.outputs - p.actual)[:, 0]) for k, p in chosen.parts.items()}
    figure, (axes,) = new_figure()
    note = _scatter(axes, points)
    axes.axhline(0, color=style.MUTED, linewidth=0.8, zorder=1)
    axes.set(xlabel="Output", ylabel="Error (output − target)")
    add_legend(figure)
    caption = f"Error against output. A pattern is something that the model has missed.{note}"
    return Chart("model-residuals", caption, figure)


def _summary(chosen: Chosen) -> Listing:
    targets = chosen.model.target_names
    rows = [
        ({"Target": target} if len(targets) > 1 else {})
        | {"Part": name}
        | {"Rows": len(part.rows)}
        | {METRICS[key].title: measure(key, part.actual, part.outputs)[index] for key in _SUMMARY}
        for index, target in enumerate(targets)
        for name, part in titled_parts(chosen).items()
    ]
    caption = (
        "The model’s errors, in the target’s own units. R is the correlation of output and target, "
        "MAE the mean absolute error and MAPE the mean absolute percentage error. Percentages skip "
        f"targets of zero.{all_rows_note(chosen)}"
    )
    if len(targets) > MOST_TARGETS:
        caption += f" Figures and extremes cover the first {MOST_TARGETS} targets."
    return Listing("model-errors", caption, pd.DataFrame(rows), digits=4)


def _row_errors(chosen: Chosen) -> Listing:
    targets = chosen.model.target_names

    def columns(part: Part) -> dict[str, Any]:
        return {
            **({"Of": np.tile(targets, len(part.rows))} if len(targets) > 1 else {}),
            "Target": part.actual.ravel(),
            "Output": part.outputs.ravel(),
            "Error": (part.outputs - part.actual).ravel(),
            "Relative error (%)": relative_errors(part.actual, part.outputs).ravel(),
        }

    return rows_listing(chosen, "The error of each row", columns)
