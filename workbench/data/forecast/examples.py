"""Turns split series into the rows that a network trains on: one step ahead from each origin."""

from dataclasses import replace

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import abridge, counted
from workbench.data.encoder import Encoder
from workbench.data.forecast.recipe import fit_recipe
from workbench.data.forecast.seasons import robust_deviation
from workbench.data.forecast.series import grid_of
from workbench.data.prepare import Prepared, prepare
from workbench.data.spec import ForecastSpec, ScaleSpec, TransformSpec
from workbench.data.splitting.split import PARTS, Split
from workbench.data.table import Dataset, make_table
from workbench.documents import Recipe
from workbench.errors import InputError
from workbench.notes import Note
from workbench.standalone import is_missing
from workbench.standalone_grid import SeriesGrid
from workbench.standalone_steps import History, last_known

LAGS = "lags"  # the kind of the note on what a network sees
_CLIPPED_AT = 1.5  # standard deviations
_CLIPPING_ROUNDS = 10
_NO_NOISE = 1e-9


def forecastable(grid: SeriesGrid, target: str, rows: IntArray) -> IntArray:
    """Those of the rows that have an earlier value in their series."""
    values = grid.columns[target]
    rows = rows[rows > grid.bounds[grid.series[rows]]]
    return rows[~is_missing(values[last_known(grid, values)[rows - 1]])]


def prepare_forecast(
    dataset: Dataset,
    split: Split,
    spec: ForecastSpec,
    scale: ScaleSpec,
    transform: TransformSpec,
    output: str,
) -> Prepared:
    if transform.calendar or transform.columns:
        setting = "transform.calendar" if transform.calendar else "transform.columns"
        raise InputError(f"{setting} does not apply to a forecast, which makes its own inputs.")
    if transform.inputs in ("log", "sqrt"):
        raise InputError(
            f"transform.inputs={transform.inputs} cannot take a forecast's lags, which are "
            "centred. Use transform.target for the series, or transform.inputs=auto."
        )
    grid, target = grid_of(dataset), dataset.targets[0]
    recipe = fit_recipe(dataset, split.train, spec, transform.target)
    parts = [forecastable(grid, target, getattr(split, part)) for part in PARTS]
    parts[0] = _well_founded(grid, recipe, parts[0])
    rows = np.concatenate(parts)
    features, outputs = History(recipe, grid).examples(rows - 1)

    train, val, test = np.split(np.arange(len(rows)), np.cumsum([len(own) for own in parts[:2]]))
    if len(train) < 2:
        raise InputError(f"{dataset.name} leaves too few training rows: hold fewer out.")
    if np.ptp(outputs[train]) < _NO_NOISE:
        # A straight line or an exact season leaves a constant, which cannot be scaled.
        outputs[train] += _NO_NOISE * (-1) ** train
    table = make_table({**features, target: outputs}, dataset.table.row_numbers[rows])
    examples = Dataset(dataset.name, table, tuple(features), (target,), "regression")
    inner = prepare(
        examples, Split(train, val, test), scale, replace(transform, target="none"), output
    )
    if spec.robust:
        inputs, targets = (
            own[: len(train)] for own in (inner.problem.inputs, inner.problem.targets)
        )
        targets[:] = _clipped(inputs, targets)
    encoder = Encoder({**inner.encoder.document, "forecast": recipe})
    return Prepared(encoder, inner.problem, rows, (_described(recipe),))


def _clipped(inputs: FloatArray, outputs: FloatArray) -> FloatArray:
    """Each output drawn to within a few deviations of a linear fit: Huber's pseudo-observations."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    solver = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T)
    clipped = outputs
    for _ in range(_CLIPPING_ROUNDS):
        fitted = design @ (solver @ clipped)
        limit = _CLIPPED_AT * robust_deviation(outputs - fitted)
        clipped = fitted + np.clip(outputs - fitted, -limit, limit)
    return clipped


def _well_founded(grid: SeriesGrid, recipe: Recipe, rows: IntArray) -> IntArray:
    """Without the rows whose lags reach before the series or whose last value is only filled in."""
    reach = max(min(feature["lags"]) for feature in recipe["features"])
    whole = rows - grid.bounds[grid.series[rows]] >= reach
    seen = ~is_missing(grid.columns[recipe["target"]][rows - 1])
    for kept in whole & seen, whole:
        if 2 * kept.sum() >= len(rows):
            return rows[kept]
    return rows


def own_lags(recipe: Recipe) -> list[int]:
    """The single lags of the target that a network sees."""
    own = (
        feature["lags"] for feature in recipe["features"] if feature["column"] == recipe["target"]
    )
    return sorted(
        {lags[0] for lags in own if len(lags) == 1} | ({1} if recipe["changes"] else set())
    )


def seasons_text(recipe: Recipe) -> str:
    """The end of a sentence; empty if there is nothing to say."""
    seasons = " and ".join(f"{period:.5g}" for period in recipe["seasons"])
    holidays = max(len(own["holidays"]) for own in recipe["scalings"].values())
    several = len(recipe["seasons"]) > 1
    found = [f"{'seasons' if several else 'a season'} of {seasons} steps"] * bool(seasons)
    found += [f"{counted(holidays, 'special day')} a year"] * bool(holidays)
    return f", with {' and '.join(found)}" if found else ""


def _described(recipe: Recipe) -> Note:
    target, lags = recipe["target"], own_lags(recipe)
    text = f"The network learns {'changes' if recipe['changes'] else 'levels'} of {target}"
    text += f" from lag{'s' * (len(lags) > 1)} {abridge(lags)}"
    text += " and moving averages" * any(len(each["lags"]) > 1 for each in recipe["features"])
    text += seasons_text(recipe)
    if recipe["shift"]:
        text += f"; {recipe['shift']:.3g} is added before taking the {recipe['transform']}"
    return Note(LAGS, f"{text}.", (target,))
