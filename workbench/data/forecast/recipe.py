"""Fits the way from a series to a network's inputs. Only training rows have a say in it."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import find_columns
from workbench.data.fit_encoder import input_kind
from workbench.data.forecast.clock import calendar_seasons
from workbench.data.forecast.effects import fit_effects
from workbench.data.forecast.holidays import fit_holidays
from workbench.data.forecast.lags import Lagging
from workbench.data.forecast.seasons import (
    autocorrelations,
    covered,
    fit_profiles,
    undated_seasons,
    without_gaps,
)
from workbench.data.forecast.series import grid_of
from workbench.data.spec import ForecastSpec
from workbench.data.table import Dataset
from workbench.documents import Autoregression, Recipe, Scaling
from workbench.errors import InputError
from workbench.standalone_grid import DAY_SECONDS, SeriesGrid, times_of
from workbench.standalone_steps import History, effect_at, seasonal_part, warped

_WANDERS = 0.9  # an autocorrelation above which changes are easier to learn than levels
_REACH = 3  # a forecast stays within so many training ranges of its origin
_RIDGE = 0.01


def training_spans(grid: SeriesGrid, train: IntArray) -> dict[str, slice]:
    """By series, from its first training row to its last."""
    series, firsts = np.unique(grid.series[train], return_index=True)
    lasts = np.r_[firsts[1:], len(train)] - 1
    ends = zip(series, train[firsts], train[lasts], strict=True)
    return {grid.names[number]: slice(first, last + 1) for number, first, last in ends}


def possible_seasons(dataset: Dataset, train: IntArray) -> list[float]:
    """Those of the calendar, or of undated values, that the training rows go through twice."""
    assert dataset.framing
    spans = training_spans(grid_of(dataset), train).values()
    longest = max(spans, key=lambda span: span.stop - span.start)
    values = dataset.table.columns[dataset.targets[0]][longest]
    periods = calendar_seasons(dataset.framing["clock"])
    return covered(undated_seasons(values) if periods is None else periods, len(values))


def past_only_inputs(dataset: Dataset, spec: ForecastSpec) -> tuple[str, ...]:
    """A sweep may leave one of them out of some runs."""
    named = find_columns(list(dataset.table.columns), spec.past_only, "forecast.past_only")
    if dataset.targets[0] in named:
        raise InputError(
            f"forecast.past_only names inputs, but {dataset.targets[0]} is the target."
        )
    return tuple(name for name in dataset.inputs if name in named)


def fit_recipe(dataset: Dataset, train: IntArray, spec: ForecastSpec, transform: str) -> Recipe:
    assert dataset.framing
    grid, target, past_only = grid_of(dataset), dataset.targets[0], past_only_inputs(dataset, spec)
    values, spans = grid.columns[target][train], training_spans(grid, train)
    kinds = {name: input_kind(dataset, name) for name in dataset.inputs}
    shift = _shift(values, transform)
    recipe = Recipe(
        **dataset.framing,
        horizon=spec.horizon,
        known={name: kind for name, kind in kinds.items() if name not in past_only},
        past_only={name: kinds[name] for name in past_only},
        transform=transform,
        shift=shift,
        floor=float(values.min() + shift) / 2 if transform == "log" else 0.0,
        stops_at_zero=bool(values.min() == 0),
        seasons=[],
        scalings={},
        usual=Scaling(level=0.0, scale=1.0, profiles=[], holidays=[]),
        effects={},
        adjusted=spec.deseasonalise is not False,
        changes=False,
        features=[],
        history=0,
        cycles=[],
        continuations={},
        reach=0.0,
        share=1.0,
    )
    periods = sorted(set(spec.seasons) - {1}) if spec.seasons else possible_seasons(dataset, train)
    _fit_scalings(recipe, grid, spans, periods, bool(spec.seasons))

    if spec.effects is not False and (effects := fit_effects(recipe, grid, spans)):
        recipe["effects"] = effects
        _fit_scalings(recipe, grid, spans, periods, bool(spec.seasons))

    scaled = History(recipe, grid).columns[target]
    pieces = [scaled[span] for span in spans.values()]
    recipe["reach"] = _REACH * max(float(np.ptp(own)) for own in pieces) or 1.0
    longest = max(pieces, key=len)
    wanders = len(longest) > 1 and autocorrelations(longest)[1] > _WANDERS - 5 / len(longest)
    recipe["changes"] = bool(wanders) if spec.changes is None else spec.changes
    lagging = Lagging(spec, recipe, len(train), len(longest))
    recipe["features"], recipe["cycles"] = lagging.features(), lagging.cycles()
    recipe["history"] = min(max(max(own["lags"]) for own in recipe["features"]), len(longest))
    for name in past_only:
        if kinds[name] == "number":
            own = [grid.columns[name][span] for span in spans.values()]
            recipe["continuations"][name] = _autoregression(own, lagging.own_lags())
    return recipe


def _shift(values: FloatArray, transform: str) -> float:
    """What is added to give every training value a logarithm or a root."""
    lowest = float(values.min())
    if transform == "log" and lowest <= 0:
        return 0.1 * (float(values.mean()) - lowest or 1.0) - lowest
    return max(-lowest, 0.0) if transform == "sqrt" else 0.0


def _fit_scalings(
    recipe: Recipe, grid: SeriesGrid, spans: dict[str, slice], periods: list[float], keep_all: bool
) -> None:
    """A season that no series shows is dropped."""
    recipe["seasons"] = periods
    scalings = {name: _scaling(recipe, grid, span) for name, span in spans.items()}
    shown = [
        number
        for number in range(len(periods))
        if keep_all or any(any(own["profiles"][number]) for own in scalings.values())
    ]
    recipe["seasons"] = [periods[number] for number in shown]
    recipe["scalings"] = {
        name: own | {"profiles": [own["profiles"][number] for number in shown]}
        for name, own in scalings.items()
    }
    level, scale = np.median([(own["level"], own["scale"]) for own in scalings.values()], axis=0)
    recipe["usual"] = Scaling(level=level, scale=scale, profiles=[[0.0]] * len(shown), holidays=[])


def _scaling(recipe: Recipe, grid: SeriesGrid, span: slice) -> Scaling:
    """One series in units of its usual change."""
    values, ticks = warped(recipe, grid.columns[recipe["target"]][span]), grid.ticks[span]
    level, changes = float(np.nanmean(values)), np.abs(np.diff(without_gaps(values)))
    scale = float(changes.sum()) / max(len(changes), 1) or abs(level) / 10 or 1.0
    rest = (values - level) / scale
    for name, effect in recipe["effects"].items():
        rest -= effect_at(effect, grid.columns[name][span])
    profiles = fit_profiles(rest, ticks, recipe["seasons"])
    scaling = Scaling(level=level, scale=scale, profiles=profiles, holidays=[])
    clock, days = recipe["clock"], times_of(recipe["clock"], ticks)
    if (clock["unit"], clock["step"]) == ("seconds", DAY_SECONDS) and np.ptp(days) > 2 * 365:
        holidays = fit_holidays(rest - seasonal_part(recipe, scaling, ticks), days)
        flat = scaling | {"profiles": [[0.0]] * len(profiles), "holidays": holidays}
        profiles = fit_profiles(rest - seasonal_part(recipe, flat, ticks), ticks, recipe["seasons"])
        scaling |= {"profiles": profiles, "holidays": holidays}
    return scaling


def _lagged_rows(pieces: Sequence[FloatArray], lags: IntArray) -> Iterator[FloatArray]:
    for own in pieces:
        yield own[np.arange(lags.max(), len(own))[:, None] - np.r_[0, lags]]


def _autoregression(pieces: Sequence[FloatArray], lags: list[int]) -> Autoregression:
    """Continues an input whose future is not known: ridge regression on its own lags."""
    known = np.concatenate(pieces)
    known = known[~np.isnan(known)] if not np.isnan(known).all() else np.zeros(1)
    mean = float(known.mean())
    rows = np.nan_to_num(np.vstack(list(_lagged_rows(pieces, np.array(lags)))) - mean)
    now, past = rows[:, 0], rows[:, 1:]
    ridge = (_RIDGE * len(lags) + 1) * (float(known.var()) or 1.0) * np.eye(len(lags))
    weights = np.linalg.solve(past.T @ past + ridge, past.T @ now)
    low, high = float(known.min()), float(known.max())
    limits = [low - (high - low), high + (high - low)]
    return Autoregression(lags=lags, weights=weights.tolist(), mean=mean, range=limits)
