"""Fits the known inputs' effects on a series: regression with autocorrelated errors."""

from itertools import pairwise

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.documents import Effect, Recipe
from workbench.standalone_grid import SeriesGrid
from workbench.standalone_steps import last_known, warped

_ROWS_PER_PIECE = 60
_MOST_PIECES = 4
_ROWS_PER_SLOPE = 5
_ROUNDS = 3
_DOUBTFUL = 2.0  # an effect whose mean squared t statistic is below this is dropped


def fit_effects(recipe: Recipe, grid: SeriesGrid, spans: dict[str, slice]) -> dict[str, Effect]:
    """Each is a broken line, shrunk toward none by how unsure it is."""
    rows = np.concatenate([np.arange(span.start, span.stop) for span in spans.values()])
    numbers = [name for name, kind in recipe["known"].items() if kind == "number"]
    pieces = int(np.clip(len(rows) / _ROWS_PER_PIECE / np.sqrt(len(numbers) or 1), 1, _MOST_PIECES))
    knots, ramps = {}, []
    for name in numbers:
        values = grid.columns[name][last_known(grid, grid.columns[name])]
        known = values[rows][~np.isnan(values[rows])]
        if len(known) and np.ptp(known) > 0:
            ends = np.quantile(known, np.linspace(0, 1, pieces + 1), method="nearest")
            knots[name] = np.unique(ends)
            values = np.where(np.isnan(values), np.median(known), values)
            ramps += [np.clip((values - a) / (b - a), 0, 1) for a, b in pairwise(knots[name])]
    if not ramps:
        return {}
    now, before = _neighbours(recipe, grid, spans, np.column_stack(ramps))
    if len(now) < _ROWS_PER_SLOPE * len(ramps):
        return {}
    rises, variances = _cochrane_orcutt(now, before)
    effects, start = {}, 0
    for name, own in knots.items():
        part = slice(start, start := start + len(own) - 1)
        sureness = float(np.mean(np.square(rises[part]) / np.maximum(variances[part], 1e-200)))
        heights = np.r_[0, np.cumsum(rises[part])] * (1 - _DOUBTFUL / max(sureness, _DOUBTFUL))
        effects[name] = Effect(knots=own.tolist(), values=(heights - heights.mean()).tolist())
    return effects


def _neighbours(
    recipe: Recipe, grid: SeriesGrid, spans: dict[str, slice], ramps: FloatArray
) -> FloatArray:
    """(2, rows, 1 + ramps): the scaled target and the ramps at each row, and at the row before."""
    season = int(max((period for period in recipe["seasons"] if period % 1 == 0), default=1))
    pairs = []
    for name, span in spans.items():
        target = warped(recipe, grid.columns[recipe["target"]][span])
        both = np.column_stack([target / recipe["scalings"][name]["scale"], ramps[span]])
        seen = ~np.isnan(target)
        both[seen] = _centred(both[seen], grid.ticks[span][seen] % season)
        pairs.append(np.stack([both[1:], both[:-1]])[:, seen[1:] & seen[:-1]])
    return np.concatenate(pairs, axis=1)


def _centred(values: FloatArray, groups: IntArray) -> FloatArray:
    sums = np.column_stack([np.bincount(groups, own) for own in values.T])
    return values - sums[groups] / np.bincount(groups)[groups, None]


def _cochrane_orcutt(now: FloatArray, before: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The coefficients of the first column on the others, and their variances.

    It starts from plain changes, since two series that both wander always seem related.
    """
    persistence = 1.0
    for _ in range(_ROUNDS):
        rest = now - persistence * before
        rest -= rest.mean(axis=0)
        inverse = np.linalg.pinv(rest[:, 1:].T @ rest[:, 1:], rcond=1e-10, hermitian=True)
        slopes = inverse @ (rest[:, 0] @ rest[:, 1:])
        errors, earlier = (own[:, 0] - own[:, 1:] @ slopes for own in (now, before))
        persistence = float(np.clip(errors @ earlier / (earlier @ earlier + 1e-200), 0, 1))
    noise = np.square(rest[:, 0] - rest[:, 1:] @ slopes).sum() / (len(rest) - len(slopes))
    return slopes, noise * np.diag(inverse)
