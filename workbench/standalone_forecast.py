"""Continues the series in a table, with NumPy alone. The exports of a forecast ship this file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.documents import ModelDocument, Recipe
from workbench.standalone import Columns, Floats, check_domain, input_kinds, is_missing, networks
from workbench.standalone_grid import Ints, SeriesError, SeriesGrid, on_grid, times_of
from workbench.standalone_steps import (
    band_ends,
    forecasts,
    last_known,
    profile_at,
    recipe_of,
    scaling_of,
    warped,
)

_MOST_PHASES = 2_000


class Continuation(NamedTuple):
    """An entry for each row that is forecast."""

    rows: Ints  # the table's row; -1 for one that is added
    series: list[str]  # empty names for a lone series
    times: Floats  # dates in days since 1970-01-01; without a time column, places from 1
    steps: Ints  # from 1
    named: dict[str, Floats]  # predicted_<target> and any lower_ and upper_; NaN past the horizon
    short: NDArray[np.bool_]  # whether its series is shorter than the lags and averages


def _in_phase(model: ModelDocument, grid: SeriesGrid) -> SeriesGrid:
    """Undated history may start anywhere in its seasons, so it is put where it fits them best."""
    recipe = max((net["forecast"] for net in networks(model)), key=lambda r: r["seasons"])
    if recipe["time"] or not recipe["seasons"]:
        return grid
    ticks = grid.ticks.copy()
    for number, name in enumerate(grid.names):
        span, profiles = grid.span(number), scaling_of(recipe, name)["profiles"]
        changes = np.nan_to_num(np.diff(warped(recipe, grid.columns[recipe["target"]][span])))
        phases = min(round(max(recipe["seasons"])), _MOST_PHASES)
        every = np.arange(len(changes) + phases)
        seasons = zip(recipe["seasons"], profiles, strict=True)
        usual = np.diff(np.sum([profile_at(*season, every) for season in seasons], axis=0))
        if len(changes):
            ticks[span] += int(np.correlate(usual, changes - changes.mean()).argmax())
    return grid._replace(ticks=ticks)


def _origins(model: ModelDocument, grid: SeriesGrid) -> tuple[Ints, NDArray[np.bool_]]:
    """Each series' last row with a value, and whether the model would use a longer history."""
    target = recipe_of(model)["target"]
    features = (feature for net in networks(model) for feature in net["forecast"]["features"])
    needed = max(min(feature["lags"]) for feature in features)
    origins = last_known(grid, grid.columns[target])[grid.bounds[1:] - 1]
    lengths = (origins - grid.bounds[:-1] + 1) * ~is_missing(grid.columns[target][origins])
    # Among several series, a young one must not keep the others from their forecasts.
    if (short := lengths < (1 if recipe_of(model)["series"] else needed)).any():
        name = grid.names[short.argmax()] or target
        raise SeriesError(
            f"The forecast looks back {needed:,} steps, but {name!r} has {lengths[short][0]:,} "
            "before the rows to forecast. Put more of its history in the table."
        )
    return origins, lengths < max(needed, *(net["forecast"]["history"] for net in networks(model)))


def _check_known(recipe: Recipe, columns: Columns, rows: Ints) -> None:
    if recipe["known"] and not len(rows):
        raise SeriesError(
            f"The forecast needs the future values of {', '.join(recipe['known'])}. Add up to "
            f"{recipe['horizon']:,} rows at the end that have them and an empty "
            f"{recipe['target']}, or train with forecast.past_only."
        )
    past = ~is_missing(columns[recipe["target"]])
    for name, kind in recipe["known"].items():
        if kind == "word" and is_missing(columns[name][past]).mean() > 0.5:
            continue  # it names events, and most rows have none
        if (empty := is_missing(columns[name][rows])).any():
            raise SeriesError(
                f"The future value of {name!r} is empty in {{rows}}, and the forecast needs it. "
                "Fill it in, or train with that input in forecast.past_only.",
                rows[empty],
            )


def continued(model: ModelDocument, columns: Columns) -> Continuation:
    """Forecasts the empty rows at the end of each series, or else adds a horizon of rows."""
    recipe = recipe_of(model)
    horizon, target = recipe["horizon"], recipe["target"]
    for name, kind in input_kinds(model).items():
        if kind != "word":
            check_domain(name, columns[name], "none")
    grid = on_grid(recipe, columns)
    origins, short = _origins(model, grid)
    ahead = (grid.places >= 0) & (grid.places > origins[grid.series[grid.places]])
    rows = np.flatnonzero(ahead)
    series = grid.series[grid.places[rows]]
    steps = grid.places[rows] - origins[series]
    _check_known(recipe, columns, rows[steps <= horizon])
    if not recipe["known"]:
        bare = np.setdiff1d(np.arange(len(origins)), series)
        rows = np.r_[rows, np.full(len(bare) * horizon, -1)]
        series = np.r_[series, bare.repeat(horizon)]
        steps = np.r_[steps, np.tile(np.arange(1, horizon + 1), len(bare))]
    order = np.lexsort((steps, series))
    rows, series, steps = rows[order], series[order], steps[order]

    paths: dict[str, NDArray[Any]] = {
        "predicted": forecasts(model, _in_phase(model, grid), origins)
    }
    if bands := model.get("bands"):
        paths["lower"], paths["upper"] = band_ends(bands, grid.names, paths["predicted"])
    picked, beyond = (series, np.minimum(steps, horizon) - 1), steps > horizon
    return Continuation(
        rows,
        [grid.names[number] for number in series],
        times_of(recipe["clock"], grid.ticks[origins[series]] + steps),
        steps,
        {f"{key}_{target}": np.where(beyond, np.nan, own[picked]) for key, own in paths.items()},
        short[series],
    )
