"""Learning curves of the leading configurations."""

import numpy as np

from workbench.analysis.comparison import Comparison
from workbench.analysis.curves import Band, CurveReader, ceiling
from workbench.data.splitting.split import PARTS
from workbench.metrics import MSE
from workbench.report.blocks import Chart
from workbench.report.study.drawing import drawable, goal_line, representative, tags
from workbench.report.style import add_legend, log_axis, new_figure, series
from workbench.report.wording import capitalised

_LONG = 100  # epochs; a longer axis is logarithmic, since the early ones matter most
_POINTS = 120


def curve_charts(comparison: Comparison) -> list[Chart]:
    """A lone run is left to the chosen model's section."""
    contest = comparison.contest
    entries, note = representative(comparison)
    labelled = zip(tags(comparison, entries), entries, strict=True)
    reader = CurveReader(contest, _POINTS)
    runs = {label: found for label, entry in labelled if (found := reader.curves(entry))}
    if not runs or (len(contest.runs) == 1 and len(contest.usable(entries[0]))):
        return []
    views = [("train", "epoch"), ("train", "seconds")]
    if contest.criterion.part == "val":
        views = [("train", "epoch"), ("val", "epoch"), ("val", "seconds")]
    charts = []
    for part, by in views:
        bands = {
            label: found.by_epoch(part) if by == "epoch" else found.by_seconds(part)
            for label, found in runs.items()
        }
        if any((~np.isnan(drawable(b.typical))).sum() > 1 for b in bands.values()):
            charts.append(_chart(comparison, bands, part, by, note))
    return charts


def _chart(comparison: Comparison, bands: dict[str, Band], part: str, by: str, note: str) -> Chart:
    contest = comparison.contest
    figure, (axes,) = new_figure()
    logarithmic = by == "seconds" or max(b.at[-1] for b in bands.values()) > _LONG
    # With nothing else to see, show how they blow up.
    top = ceiling(list(bands.values())) if len(contest.usable(comparison.best)) else np.inf
    for index, (label, (at, low, typical, high)) in enumerate(bands.items()):
        at = drawable(at) if logarithmic else at
        style = series(index)
        low, high = drawable(low), drawable(np.minimum(high, 10 * top))
        axes.fill_between(at, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(at, drawable(typical), label=label, **style)
    if contest.goal and part == "train" and contest.criterion.loss == MSE:
        goal_line(axes, contest.goal)
    log_axis(axes)
    if axes.get_ylim()[1] > top:
        axes.set_ylim(axes.dataLim.minposy / 2, top)
    if logarithmic:
        log_axis(axes, "x")
    else:
        axes.locator_params(axis="x", integer=True)
    name = f"{PARTS[part]} {contest.criterion.of_curves.loss_name}"
    axes.set(xlabel="Epoch" if by == "epoch" else "Seconds of training", ylabel=capitalised(name))
    add_legend(figure)
    caption = (
        f"{capitalised(name)} by {'epoch' if by == 'epoch' else 'time'}: the typical error and "
        f"the middle half. After the epoch that a run keeps, its error stays constant.{note}"
    )
    return Chart(f"curves-{part}-{by}", caption, figure)
