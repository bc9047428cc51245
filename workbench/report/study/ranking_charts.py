"""Figures with a row or a line for each of the leading configurations."""

from itertools import compress
from typing import Any

import numpy as np

from workbench.analysis.comparison import Comparison
from workbench.analysis.findings import Interval
from workbench.analysis.pairs import Pair
from workbench.analysis.statistics import best_of
from workbench.data.splitting.split import PARTS
from workbench.report.blocks import Chart
from workbench.report.labels import shortened
from workbench.report.numbers import format_number
from workbench.report.study.drawing import (
    MOST_ROWS,
    draw_intervals,
    drawable,
    fit_log_axis,
    leading,
    measure_label,
    note_row,
    representative,
    row_figure,
    tags,
)
from workbench.report.style import (
    COLOURS,
    INK,
    MUTED,
    PART_COLOURS,
    PART_MARKERS,
    add_legend,
    log_axis,
    new_figure,
    series,
)
from workbench.report.wording import capitalised
from workbench.run.labels import goal_text

_MOST_DOTS = 60
_WILD = 5  # a seed this many times worse than nearly all the others is drawn at the edge
_FEWEST_FOR_RESTARTS = 5


def ranking_chart(comparison: Comparison) -> Chart | None:
    entries, note = leading(comparison, MOST_ROWS)
    outcomes = [drawable(comparison.outcomes(entry)[:_MOST_DOTS]) for entry in entries]
    if len(comparison.contest.runs) == 1 or np.isnan(np.concatenate(outcomes)).all():
        return None
    cost = comparison.contest.criterion.cost
    figure, axes = row_figure(tags(comparison, entries))
    dots = np.concatenate(outcomes)
    rows = np.concatenate([row + _spread(len(values)) for row, values in enumerate(outcomes)])
    axes.plot(dots, rows, ".", color=MUTED, alpha=0.45, markersize=4, markeredgewidth=0)
    intervals = [Interval(*drawable(entry.estimate.interval)) for entry in entries]
    contenders = {comparison.best, *(e for e in comparison.close if e.estimate.measurable)}
    draw_intervals(axes, intervals, [COLOURS[1] if e in contenders else INK for e in entries])
    for row, entry in enumerate(entries):
        if cost and not comparison.hits(entry):
            note_row(axes, row, "never")
        elif entry.dropped:
            note_row(axes, row, "dropped early")
        elif count := comparison.n_broken(entry):
            note_row(axes, row, f"{count} of {len(entry.runs)} broke down")
    shown = [*np.nanquantile(dots, [0, 0.95], method="lower"), *(i.value for i in intervals)]
    if comparison.baseline and not cost:
        error = comparison.baseline.estimate.value
        # A far better baseline, such as an exact fit, would squeeze the networks out of sight.
        if error > np.nanmin(dots) / 1e3:
            axes.axvline(error, color=MUTED, linestyle="--", label=comparison.baseline.name)
            shown.append(error)
    near = dots[dots < _WILD * np.nanmax(shown)]
    fit_log_axis(axes, "x", [*shown, *near], intervals)
    edge = axes.get_xlim()[1]
    beyond = rows[dots > edge]
    axes.plot(np.full(len(beyond), edge), beyond, ">", color=MUTED, markersize=3, clip_on=False)
    axes.set_xlabel(measure_label(comparison))
    add_legend(figure)
    caption = "The expected cost, misses included" if cost else "The typical error"
    caption += "." if np.isnan([i.low for i in intervals]).all() else ", with its 95% interval."
    if max(map(len, outcomes)) > 1:
        caption += f" Grey dots are {'the runs that reached the goal' if cost else 'single seeds'}."
    if len(beyond):
        caption += " Arrows stand for seeds beyond the edge."
    if len(entries) > 1:
        ties = " and all that cannot be told apart from it" if len(contenders) > 1 else ""
        caption += f" Orange marks the best{ties}."
    return Chart("ranking", caption + note, figure)


def _spread(count: int) -> np.ndarray:
    return np.linspace(-0.28, 0.28, count + 2)[1:-1]


def goal_chart(comparison: Comparison) -> Chart | None:
    entries, note = leading(comparison, MOST_ROWS)
    if len(entries) == 1 or not any(map(comparison.hits, entries)):
        return None
    figure, axes = row_figure(tags(comparison, entries))
    rates = [Interval(*(100 * np.array(comparison.hit_rate(entry)))) for entry in entries]
    draw_intervals(axes, rates, COLOURS[0])
    axes.set(xlim=(-4, 104), xticks=range(0, 101, 25), xlabel="Runs that reached the goal, %")
    goal = goal_text(comparison.contest.goal)
    return Chart("goal", f"How often MSE {goal} was reached, with 95% intervals.{note}", figure)


def restarts_chart(comparison: Comparison) -> Chart | None:
    contest = comparison.contest
    cost = contest.criterion.cost
    entries, note = representative(comparison)
    figure, (axes,) = new_figure()
    shown: list[float] = []
    for index, (label, entry) in enumerate(zip(tags(comparison, entries), entries, strict=True)):
        errors = entry.scores.replicates
        # Across splits the best of several would be the easiest split, not the best start.
        if len(errors) < _FEWEST_FOR_RESTARTS or np.ptp(entry.scores.split_seeds):
            continue
        restarts = np.unique(np.geomspace(1, len(errors), 40).round())
        if cost:
            gains = 100 * (1 - (1 - comparison.hit_rate(entry).value) ** restarts)
        elif np.isnan(gains := drawable(best_of(errors, restarts))).all():
            continue
        axes.plot(restarts, gains, label=label, **series(index))
        shown += list(gains)
    if not shown or np.nanmin(shown) == np.nanmax(shown):
        return None
    log_axis(axes, "x")
    if cost:
        axes.set(ylim=(-3, 103), ylabel="Chance of reaching the goal, %")
        caption = "What restarts buy: the chance that at least one of k seeds reaches the goal."
    else:
        fit_log_axis(axes, "y", shown)
        axes.set_ylabel(f"Best {contest.criterion.measure}")
        caption = "What restarts buy: half of those who keep the best of k seeds do this well."
    axes.set_xlabel("Restarts, k")
    add_legend(figure)
    return Chart("restarts", caption + note, figure)


def gaps_chart(comparison: Comparison) -> Chart | None:
    entries, note = leading(comparison, MOST_ROWS)
    parts = comparison.parts
    errors = drawable([[comparison.error(entry, part) for part in parts] for entry in entries])
    kept = ~np.isnan(errors).all(axis=1) if parts else np.zeros(0, bool)
    if len(parts) < 2 or not np.any(kept):
        return None
    errors = errors[kept]
    figure, axes = row_figure(list(compress(tags(comparison, entries), kept)))
    rows = np.arange(len(errors))
    axes.hlines(rows, np.nanmin(errors, 1), np.nanmax(errors, 1), colors="#c4c8cf", linewidth=2)
    for part, values in zip(parts, errors.T, strict=True):
        style: dict[str, Any] = {
            "color": PART_COLOURS[part],
            "markersize": 5,
            "label": PARTS[part],
        }
        axes.plot(values, rows, PART_MARKERS[part], **style)
    for row, values in enumerate(errors):
        note_row(axes, row, f"×{format_number(values[-1] / values[0])}")
    fit_log_axis(axes, "x", errors)
    axes.set_xlabel(f"Typical {comparison.contest.criterion.loss_name}")
    add_legend(figure)
    caption = (
        f"The gap between known and new rows. The factor is {PARTS[parts[-1]]} error over "
        "training error; a large one means overfitting."
    )
    if comparison.contest.horizon:
        caption = f"{caption[:-1]}, or later times that are harder to forecast."
    return Chart("gaps", caption + note, figure)


def inputs_chart(comparison: Comparison, pairs: dict[str, Pair]) -> Chart | None:
    ordered = sorted(pairs.items(), key=lambda item: -item[1].ratio.value)[: 2 * MOST_ROWS]
    ratios = [Interval(*drawable(pair.ratio)) for _, pair in ordered]
    if np.isnan(ratios).all():
        return None
    labels = shortened(pairs, 32)
    figure, axes = row_figure([f"without {labels[name]}" for name, _ in ordered])
    axes.axvline(1, color=MUTED, linewidth=1)
    draw_intervals(axes, ratios, [COLOURS[1] if p.better or p.worse else INK for _, p in ordered])
    fit_log_axis(axes, "x", [1, *(ratio.value for ratio in ratios)], ratios)
    axes.set_xlabel(f"{capitalised(comparison.contest.criterion.measure)}, relative to all inputs")
    add_legend(figure)
    caption = (
        "Leaving out one input at a time, with 95% intervals. Right of 1 the input is missed; "
        "orange marks a clear effect."
    )
    return Chart("inputs-left-out", caption, figure)
