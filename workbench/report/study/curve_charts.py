"""Learning curves of the leading configurations."""

import numpy as np

from workbench.analysis.comparison import Comparison
from workbench.analysis.curves import Band, band, histories
from workbench.data.splitting.split import PARTS
from workbench.metrics import MSE
from workbench.report.blocks import Chart
from workbench.report.study.drawing import drawable, goal_line, representative, tags
from workbench.report.style import add_legend, log_axis, new_figure, series
from workbench.report.wording import capitalised
from workbench.run import names

_LONG = 100  # epochs; a longer axis is logarithmic, since the early ones matter most
_HEADROOM = 100  # a diverging curve leaves the picture this far above the starting errors


def curve_charts(comparison: Comparison) -> list[Chart]:
    """A lone run is left to the chosen model's section."""
    contest = comparison.contest
    entries, note = representative(comparison)
    labelled = zip(tags(comparison, entries), entries, strict=True)
    runs = {label: found for label, entry in labelled if (found := histories(contest, entry))}
    if not runs or (len(contest.runs) == 1 and len(contest.usable(entries[0]))):
        return []
    views = [("train", "epoch"), ("train", "seconds")]
    if contest.criterion.part == "val":
        views = [("train", "epoch"), ("val", "epoch"), ("val", "seconds")]
    charts = []
    for part, by in views:
        key = names.curve(contest.criterion.loss, part)
        bands = {label: band(found, key, by) for label, found in runs.items()}
        if any((~np.isnan(drawable(b.median))).sum() > 1 for b in bands.values()):
            charts.append(_chart(comparison, bands, part, by, note))
    return charts


def _chart(comparison: Comparison, bands: dict[str, Band], part: str, by: str, note: str) -> Chart:
    contest = comparison.contest
    figure, (axes,) = new_figure()
    logarithmic = by == "seconds" or max(b.at[-1] for b in bands.values()) > _LONG
    ceiling = _HEADROOM * np.nanmax(drawable([1e-199, *(b.high[0] for b in bands.values())]))
    if not len(contest.usable(comparison.best)):
        ceiling = np.inf  # with nothing else to see, show how they blow up
    for index, (label, (at, low, median, high)) in enumerate(bands.items()):
        at = drawable(at) if logarithmic else at
        style = series(index)
        low, high = drawable(low), drawable(np.minimum(high, 10 * ceiling))
        axes.fill_between(at, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(at, drawable(median), label=label, **style)
    if contest.goal and part == "train" and contest.criterion.loss == MSE:
        goal_line(axes, contest.goal)
    log_axis(axes)
    if axes.get_ylim()[1] > ceiling:
        axes.set_ylim(axes.dataLim.minposy / 2, ceiling)
    if logarithmic:
        log_axis(axes, "x")
    else:
        axes.locator_params(axis="x", integer=True)
    name = f"{PARTS[part]} {contest.criterion.loss_name}"
    axes.set(xlabel="Epoch" if by == "epoch" else "Seconds of training", ylabel=capitalised(name))
    add_legend(figure)
    caption = (
        f"{capitalised(name)} by {'epoch' if by == 'epoch' else 'time'}: the median run and the "
        f"middle half. A stopped run keeps its last value.{note}"
    )
    return Chart(f"curves-{part}-{by}", caption, figure)
