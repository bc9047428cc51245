"""How a forecast fared from past origins."""

import numpy as np
import pandas as pd

from workbench.analysis.diagnostics.autocorrelation import error_autocorrelation
from workbench.analysis.findings import Findings
from workbench.analysis.forecast_assessment import Backtests
from workbench.arrays import FloatArray, IntArray
from workbench.data.splitting.split import PARTS
from workbench.model.backtest import Backtest
from workbench.report import style
from workbench.report.blocks import Chart, Listing
from workbench.report.forecast.panels import SeriesPanels
from workbench.report.forecast_verdict import ahead
from workbench.report.labels import axis_title
from workbench.report.style import add_legend, new_figure
from workbench.report.wording import capitalised

_STEPS_DRAWN, _HORIZONS_DRAWN = 250, 3  # the longer of the two
_LEAD_IN = 12  # steps before the first origin
_MOST_MARKED = 30
_FEWEST_LAGS, _MOST_LAGS = 12, 60


def paths_chart(tests: Backtests) -> Chart:
    every = tests.all
    horizon, steps = every.horizon, np.arange(1, every.horizon + 1)
    reach = max(_STEPS_DRAWN, _HORIZONS_DRAWN * horizon)
    panels = SeriesPanels(every.dataset, np.unique(every.series).tolist())
    cut = False
    for number, axes in panels.axes.items():
        tested = every.origins[every.series == number]
        first = max(tested.min(), tested.max() - reach)
        cut |= first > tested.min()
        panels.draw_actual(number, first - _LEAD_IN, tested.max() + horizon)
        for part, test in tests.parts.items():
            if len(places := np.flatnonzero((test.series == number) & (test.origins >= first))):
                origins, values = _end_to_end(test, places)
                times = panels.times(origins[:, None], steps)
                # One line with breaks is much smaller than a line for each forecast.
                axes.plot(
                    *(np.c_[own, np.full(len(own), np.nan)].ravel() for own in (times, values)),
                    color=style.PART_COLOURS[part],
                    linewidth=1.2,
                    marker=style.PART_MARKERS[part],
                    markersize=3,
                    markevery=horizon + 1,
                    label=f"forecast of {PARTS[part]} rows",
                )
    add_legend(panels.figure)
    caption = "Forecasts from past origins, beside what then happened."
    if horizon > 1:
        caption += " Each starts at a point, and those that would overlap are not drawn."
    caption += " Only the latest are drawn." * bool(cut)
    return Chart("forecast-backtests", caption + panels.note, panels.figure)


def _end_to_end(test: Backtest, places: IntArray) -> tuple[IntArray, FloatArray]:
    """The origins and values of forecasts that do not overlap, cut off where their part ends."""
    kept: list[int] = []
    for place in places[np.argsort(test.origins[places])]:
        if not kept or test.origins[place] >= test.origins[kept[-1]] + test.horizon:
            kept.append(place)
    origins = test.origins[kept]
    within = origins[:, None] + np.arange(test.horizon) <= test.origins[places].max()
    return origins, np.where(within, test.values[kept], np.nan)


def _by_step(findings: Findings) -> pd.DataFrame:
    """The verdict's own numbers, indexed by step."""
    columns = {
        title: {score.step: getattr(score, field) for score in findings.estimates}
        for title, field in (("RMSE", "value"), ("95% from", "low"), ("95% to", "high"))
    }
    for score in findings.baselines:
        columns.setdefault(f"{capitalised(score.name)} RMSE", {})[score.step] = score.value
    intervals = findings.intervals
    columns["Interval, ±"] = {each.step: each.half_width for each in intervals}
    columns["Test values inside, %"] = {each.step: 100 * each.on_test_rows for each in intervals}
    return pd.DataFrame(columns).sort_index().rename_axis("Step")


def steps_listing(findings: Findings) -> Listing:
    caption = "The error at each step ahead, in the target’s own units."
    if findings.intervals:
        caption += f" The ± is the median half-width of the {findings.intervals[0].promised:.0%} "
        caption += "interval."
    frame = _by_step(findings).dropna(axis=1, how="all").reset_index()
    return Listing("forecast-steps", caption, frame, most_rows=_MOST_MARKED)


def steps_chart(findings: Findings) -> Chart:
    assert findings.forecast
    frame = _by_step(findings).replace(np.inf, np.nan)
    figure, (axes,) = new_figure()
    names = dict.fromkeys(score.name for score in findings.baselines)
    lines = {"model": "RMSE"} | {name: f"{capitalised(name)} RMSE" for name in names}
    for index, (label, column) in enumerate(lines.items()):
        marker = style.MARKERS[index] if len(frame) <= _MOST_MARKED else ""
        axes.plot(frame[column], marker=marker, markersize=3, label=label, **style.series(index))
    limits = frame["95% from"], frame["95% to"]
    axes.fill_between(frame.index, *limits, color=style.COLOURS[0], alpha=0.15, linewidth=0)
    # Limits from a few stretches of time can be so wide that they would flatten the lines.
    highest = frame[list(lines.values())].max(axis=None)
    axes.set_ylim(0, np.fmin(axes.get_ylim()[1], 2 * highest) or 1)
    axes.set_xlabel(capitalised(ahead(findings.forecast, 2).removeprefix("2 ")))
    axes.set_ylabel(axis_title(f"RMSE of {findings.estimates[0].target}", [], 30))
    axes.locator_params(axis="x", integer=True)
    add_legend(figure)
    caption = "The error at each step ahead, with the model’s 95% limits."
    return Chart("forecast-steps", caption, figure)


def autocorrelation_chart(test: Backtest, season: int) -> Chart | None:
    most = int(np.clip(2 * season, _FEWEST_LAGS, _MOST_LAGS))
    lags, values, limits = error_autocorrelation(test, most)
    if not np.isfinite(values).any():
        return None
    figure, (axes,) = new_figure()
    edges, reach = np.c_[lags - 0.5, lags + 0.5].ravel(), limits.repeat(2)
    axes.fill_between(edges, -reach, reach, color=style.FAINT, alpha=0.5, lw=0, label="95% limits")
    axes.vlines(lags, 0, values, color=style.COLOURS[0], linewidth=min(100 / lags[-1], 4))
    axes.axhline(0, color=style.MUTED, linewidth=0.8)
    axes.set(xlabel="Lag, in steps", ylabel="Autocorrelation", ylim=(-1, 1))
    axes.locator_params(axis="x", integer=True)
    add_legend(figure)
    caption = (
        "The autocorrelation of the errors one step ahead. It lies outside the limits at "
        f"{np.sum(np.abs(values) > limits)} of {len(lags)} lags, where chance alone gives 1 in 20. "
        "A bar far outside is a pattern that the model has missed: try that lag in forecast.lags."
    )
    return Chart("forecast-autocorrelation", caption, figure)
