"""The forecast past the end of the series, with its interval."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.analysis.forecast_assessment import Backtests
from workbench.arrays import FloatArray
from workbench.data.forecast.series import grid_of, naming_series_rows
from workbench.data.table import Dataset, SomeRows
from workbench.errors import InputError
from workbench.model.forecast_predict import forecast_warnings
from workbench.model.model import Model
from workbench.model.series_evaluation import named_columns
from workbench.report.blocks import Block, Chart, Listing, Paragraph
from workbench.report.forecast.panels import SeriesPanels, time_offset
from workbench.report.style import COLOURS, add_legend
from workbench.standalone_forecast import Continuation, continued
from workbench.standalone_steps import last_known

_HORIZONS_BACK, _SEASONS_BACK, _FEWEST_BACK, _MOST_BACK = 4, 3, 60, 1_000
_MOST_MARKED = 30  # steps that get a point each
_MOST_ROWS, _MOST_SHOWN = 10_000, 40


def outlook_blocks(model: Model, dataset: Dataset, tests: Backtests, season: int) -> list[Block]:
    """Where the table lacks the future inputs, the latest backtest stands in for the forecast."""
    assert model.forecast
    horizon, table = model.forecast["horizon"], dataset.table
    back = max(_HORIZONS_BACK * horizon, _SEASONS_BACK * season, _FEWEST_BACK)
    back = min(back, _MOST_BACK)
    given = np.flatnonzero(table.row_numbers)
    columns = {name: SomeRows(table, given)[name] for name in model.input_kinds}
    try:
        with naming_series_rows(table.row_numbers[given]):
            result = continued(model.document, columns)
    except InputError as error:
        reason = Paragraph(f"The series cannot be continued from this table. {error}")
        return [reason, *([_latest_chart(model, tests, back)] if tests.parts else [])]
    named = named_columns(model.forecast, result, time_offset(dataset))
    # A list, since a user's column may be called Warning.
    cells: list[tuple[str, Any]] = list(named.items())
    warnings, reached = forecast_warnings(model, columns, result), result.steps <= horizon
    if any(warnings[reached]):
        cells.append(("Warning", warnings))
    frame = pd.concat([pd.Series(own, name=name) for name, own in cells], axis=1)[reached]
    caption = "The forecast, as workbench predict gives it for this table."
    caption += f" It covers the first {_MOST_ROWS:,} rows." * (len(frame) > _MOST_ROWS)
    listing = Listing("forecast", caption, frame[:_MOST_ROWS], digits=4, most_rows=_MOST_SHOWN)
    return [_outlook_chart(model, dataset, result, back), listing]


def _outlook_chart(model: Model, dataset: Dataset, result: Continuation, back: int) -> Chart:
    grid, names = grid_of(dataset), np.array(result.series)
    ends = last_known(grid, grid.columns[dataset.targets[0]])[grid.bounds[1:] - 1]
    panels = SeriesPanels(dataset, np.flatnonzero(np.isin(grid.names, names)).tolist())
    for number, axes in panels.axes.items():
        own = names == grid.names[number]
        panels.draw_actual(number, ends[number] - back, ends[number])
        _draw_path(axes, model, result.times[own], *(path[own] for path in result.named.values()))
    add_legend(panels.figure)
    caption = f"The end of the series, and the forecast.{_band_note(model)}{panels.note}"
    return Chart("forecast", caption, panels.figure)


def _latest_chart(model: Model, tests: Backtests, back: int) -> Chart:
    test = tests.all
    paths = [test.values, *(test.ends(model.bands) if model.bands else ())]
    panels = SeriesPanels(test.dataset, np.unique(test.series).tolist())
    for number, axes in panels.axes.items():
        own = np.flatnonzero(test.series == number)
        latest = own[np.lexsort((test.origins[own], test.known[own].sum(axis=1)))[-1]]
        origin = test.origins[latest]
        panels.draw_actual(number, origin - back, origin + test.horizon)
        times = panels.times(origin, np.arange(1, test.horizon + 1))
        _draw_path(axes, model, times, *(path[latest] for path in paths))
    add_legend(panels.figure)
    caption = f"The latest backtest, beside what then happened.{_band_note(model)}{panels.note}"
    return Chart("forecast", caption, panels.figure)


def _band_note(model: Model) -> str:
    if not model.bands:
        return " An interval needs more validation rows than this run has."
    return f" Each value should fall in the interval {model.bands['coverage']:.0%} of the time."


def _draw_path(
    axes: Axes, model: Model, times: FloatArray, values: FloatArray, *ends: FloatArray
) -> None:
    marker = "o" if len(times) <= _MOST_MARKED else ""
    axes.plot(times, values, marker=marker, markersize=3, color=COLOURS[0], label="forecast")
    if model.bands:
        look: dict[str, Any] = {"color": COLOURS[0], "alpha": 0.2}
        look["label"] = f"{model.bands['coverage']:.0%} interval"
        lower, upper = ends
        if np.isfinite(values).sum() > 1:
            axes.fill_between(times, lower, upper, linewidth=0, **look)
        else:
            axes.vlines(times, lower, upper, linewidth=7, **look)
