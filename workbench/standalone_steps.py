"""Forecasts from given origins, with NumPy alone.

A network predicts one step from the values before it, and is then fed its own forecasts. An origin
is the last row of the grid whose target is known. Nothing after it is read but the inputs that are
known ahead.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.documents import (
    Bands,
    Effect,
    Lagged,
    ModelDocument,
    NetworkDocument,
    Recipe,
    Scaling,
)
from workbench.standalone import (
    INVERSES,
    TRANSFORMS,
    Floats,
    decode,
    encode,
    forward,
    is_missing,
    networks,
)
from workbench.standalone_grid import Calendar, Ints, SeriesGrid, times_of

_MOST_CELLS = 2_000_000  # of past values that are held at once
_EMPTY = "(empty)"


def scaling_of(recipe: Recipe, name: str) -> Scaling:
    return recipe["scalings"].get(name, recipe["usual"])


def warped(recipe: Recipe, values: Floats) -> Floats:
    """The target's logarithm or root, if the recipe takes one."""
    if recipe["transform"] in ("log", "sqrt"):
        shifted = values + recipe["shift"]
        values = np.where(shifted <= 0, recipe["floor"], shifted)
    return TRANSFORMS[recipe["transform"]](values)


def _unwarped(transform: str, values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return INVERSES[transform](np.maximum(values, 0) if transform == "sqrt" else values)


def profile_at(period: float, profile: Sequence[float] | Floats, ticks: Ints) -> Floats:
    """A profile has evenly spaced values over one period."""
    places = np.round(ticks % period / period * len(profile)).astype(np.int64)
    return np.asarray(profile)[places % len(profile)]


def seasonal_part(recipe: Recipe, scaling: Scaling, ticks: Ints) -> Floats:
    """What the seasons and holidays add to the scaled target."""
    total = np.zeros(ticks.shape)
    for period, profile in zip(recipe["seasons"], scaling["profiles"], strict=True):
        total += profile_at(period, profile, ticks)
    if scaling["holidays"]:
        calendar = Calendar.of(times_of(recipe["clock"], ticks))
        for holiday in scaling["holidays"]:
            total[calendar.on(holiday)] += holiday["effect"]
    return total


def effect_at(effect: Effect, values: Floats) -> Floats:
    knots, heights = np.asarray(effect["knots"]), np.asarray(effect["values"])
    piece = np.clip(knots.searchsorted(values) - 1, 0, len(knots) - 2)
    slopes = np.diff(heights) / np.diff(knots)
    return np.nan_to_num(heights[piece] + slopes[piece] * (values - knots[piece]))


def last_known(grid: SeriesGrid, column: NDArray[Any]) -> Ints:
    """For each row, the latest of its series that has a value; its first row if none has."""
    own = np.where(is_missing(column), grid.bounds[grid.series], np.arange(len(column)))
    return np.maximum.accumulate(own)


def cycle_names(period: float) -> tuple[str, str]:
    return f"sin of {period:.6g} steps", f"cos of {period:.6g} steps"


class _Window:
    """A column around each origin: as far back as its lags reach, and the steps ahead."""

    def __init__(
        self, grid: SeriesGrid, column: NDArray[Any], origins: Ints, offsets: Ints
    ) -> None:
        series, rows = grid.series[origins, None], origins[:, None] + offsets
        firsts = grid.bounds[series]
        cells = column[np.clip(rows, firsts, grid.bounds[series + 1] - 1)]
        self.offsets, self.known = offsets, (rows >= firsts) & ~is_missing(cells)
        self.cells: NDArray[Any] = (
            cells if column.dtype == object else np.nan_to_num(cells * self.known)
        )

    def at(self, offsets: Any) -> Any:
        return self.offsets.searchsorted(offsets)

    def put(self, step: int, values: Any) -> None:
        self.cells[:, self.at(step)], self.known[:, self.at(step)] = values, True

    def repeat(self, season: int, steps: int) -> None:
        """Puts the last season in place of the steps ahead."""
        ahead = np.arange(1, steps + 1)
        for array in self.cells, self.known:
            array[:, self.at(ahead)] = array[:, self.at((ahead - 1) % season + 1 - season)]


class _Lags:
    """The features of one column, each a mean or median of the lags that have values."""

    def __init__(self, features: Sequence[Lagged]) -> None:
        self.names = [feature["name"] for feature in features]
        self.lags = np.unique(np.concatenate([feature["lags"] for feature in features]))
        self._weights = np.zeros((len(self.lags), len(features)))
        self._medians: dict[int, Ints] = {}
        for number, feature in enumerate(features):
            places = self.lags.searchsorted(feature["lags"])
            self._weights[places, number] = feature["weights"] or 1
            if not feature["weights"]:
                self._medians[number] = places

    def of(self, window: _Window, step: int) -> NDArray[Any]:
        """(origins, features)"""
        places = window.at(step - self.lags)
        if window.cells.dtype == object:
            return window.cells[:, places[self._weights.argmax(axis=0)]]
        sums, shares = (own[:, places] @ self._weights for own in (window.cells, window.known))
        values = sums / np.where(shares > 0, shares, np.nan)
        for number, own in self._medians.items():
            known = window.known[:, places[own]]
            ordered = np.sort(np.where(known, window.cells[:, places[own]], np.nan))
            middles = (known.sum(axis=1, keepdims=True) - [1, 0]).astype(int) // 2
            values[:, number] = np.take_along_axis(ordered, middles, axis=1).mean(axis=1)
        return values


class History:
    """A grid as one recipe sees it: the target scaled, and each gap filled from the past."""

    def __init__(self, recipe: Recipe, grid: SeriesGrid) -> None:
        self.recipe, self.grid = recipe, grid
        self._scalings = [scaling_of(recipe, name) for name in grid.names]
        self._levels, self._scales = np.array([(s["level"], s["scale"]) for s in self._scalings]).T
        target, series = recipe["target"], grid.series
        values = grid.columns[target]
        seasonal = self._seasonal(series, grid.ticks)
        rest = (warped(recipe, values) - self._levels[series]) / self._scales[series] - seasonal
        self.columns = {name: grid.columns[name] for name in recipe["known"] | recipe["past_only"]}
        for name, column in self.columns.items():
            if column.dtype == object:  # an empty word is a category, such as no holiday
                self.columns[name] = np.where(is_missing(column), _EMPTY, column)
            else:
                self.columns[name] = column[last_known(grid, column)]
        for name, effect in recipe["effects"].items():
            rest -= effect_at(effect, self.columns[name])
        self.columns[target] = rest[last_known(grid, values)] + seasonal * (not recipe["adjusted"])
        self._lags = {
            name: _Lags(own)
            for name in self.columns
            if (own := [feature for feature in recipe["features"] if feature["column"] == name])
        }

    def _seasonal(self, series: Ints, ticks: Ints) -> Floats:
        total = np.zeros(ticks.shape)
        for number in np.unique(series):
            own = series == number
            total[own] = seasonal_part(self.recipe, self._scalings[number], ticks[own])
        return total

    def _offsets(self, name: str, steps: int, season: int = 1) -> Ints:
        own = self.recipe["continuations"].get(name)
        seen = self._lags[name].lags if name in self._lags else ()
        lags = np.array([0, 1, season, *seen, *(own["lags"] if own else ())])
        return np.unique(np.arange(1, steps + 1)[:, None] - lags)

    def _window(self, name: str, origins: Ints, steps: int, unknown: Mapping[str, int]) -> _Window:
        season = unknown.get(name, 1)
        window = _Window(self.grid, self.columns[name], origins, self._offsets(name, steps, season))
        if name in unknown or name in self.recipe["past_only"]:
            window.repeat(season, steps)
        if own := self.recipe["continuations"].get(name):
            low, high = own["range"]
            for step in range(1, steps + 1):
                places = window.at(step - np.array(own["lags"]))
                past = (window.cells[:, places] - own["mean"]) * window.known[:, places]
                window.put(step, np.clip(own["mean"] + past @ own["weights"], low, high))
        return window

    def _windows(self, origins: Ints, steps: int, unknown: Mapping[str, int]) -> dict[str, _Window]:
        return {name: self._window(name, origins, steps, unknown) for name in self._lags}

    def _features(
        self, windows: Mapping[str, _Window], origins: Ints, step: int
    ) -> tuple[dict[str, NDArray[Any]], Floats]:
        """And the value that the network's output is added to."""
        recipe = self.recipe
        features: dict[str, NDArray[Any]] = {}
        own = windows[recipe["target"]]
        base = own.cells[:, own.at(step - 1)] * recipe["changes"]
        for name, lags in self._lags.items():
            values = lags.of(windows[name], step)
            values = values - base[:, None] if name == recipe["target"] else values
            features.update(zip(lags.names, values.T, strict=True))
        for period in recipe["cycles"]:
            angles = 2 * np.pi * ((self.grid.ticks[origins] + step) % period) / period
            features.update(zip(cycle_names(period), (np.sin(angles), np.cos(angles)), strict=True))
        return features, base

    def _chunks(self, origins: Ints, steps: int) -> list[Ints]:
        width = sum(len(self._offsets(name, steps)) for name in self._lags)
        return np.array_split(origins, len(origins) * width // _MOST_CELLS + 1)

    def examples(self, origins: Ints) -> tuple[dict[str, NDArray[Any]], Floats]:
        """What a network sees for the step after each origin, and what it should put out."""
        made = [self._features(self._windows(o, 1, {}), o, 1) for o in self._chunks(origins, 1)]
        features = {name: np.concatenate([own[name] for own, _ in made]) for name in made[0][0]}
        bases = np.concatenate([base for _, base in made])
        return features, self.columns[self.recipe["target"]][origins + 1] - bases

    def forecast(
        self, network: NetworkDocument, origins: Ints, steps: int, unknown: Mapping[str, int]
    ) -> Floats:
        """(origins, steps) in the target's own units."""
        recipe, series = self.recipe, self.grid.series[origins]
        chunks = self._chunks(origins, steps)
        paths = np.vstack([self._recurse(network, own, steps, unknown) for own in chunks])
        if recipe["adjusted"]:
            paths += self._seasonal(series, self.grid.ticks[origins, None] + 1 + np.arange(steps))
        for name, effect in recipe["effects"].items():
            window = self._window(name, origins, steps, unknown)
            values = np.where(window.known, window.cells, np.nan)
            paths += effect_at(effect, values[:, window.at(1) :])
        paths = paths * self._scales[series, None] + self._levels[series, None]
        return _unwarped(recipe["transform"], paths) - recipe["shift"]

    def _recurse(
        self, network: NetworkDocument, origins: Ints, steps: int, unknown: Mapping[str, int]
    ) -> Floats:
        windows = self._windows(origins, steps, unknown)
        own, reach = windows[self.recipe["target"]], self.recipe["reach"]
        start = own.cells[:, own.at(0)].copy()
        for step in range(1, steps + 1):
            features, base = self._features(windows, origins, step)
            output = decode(network, forward(network["layers"], encode(network, features)))
            own.put(step, np.clip(base + output[:, 0], start - reach, start + reach))
        return own.cells[:, own.at(1) :]


def recipe_of(model: ModelDocument) -> Recipe:
    """The first network's. All have the same columns, clock and horizon."""
    return networks(model)[0]["forecast"]


def forecasts(
    model: ModelDocument, grid: SeriesGrid, origins: Ints, unknown: Mapping[str, int] | None = None
) -> Floats:
    """(origins, horizon): the weighted mean of the networks' forecasts.

    An input in `unknown` is not read past the origin; its last season, of so many steps, repeats.
    """
    total: Any = 0.0
    for network in networks(model):
        recipe = network["forecast"]
        own = History(recipe, grid).forecast(network, origins, recipe["horizon"], unknown or {})
        total = total + recipe["share"] * (np.maximum(own, 0) if recipe["stops_at_zero"] else own)
    return np.asarray(total / sum(network["forecast"]["share"] for network in networks(model)))


def band_ends(bands: Bands, names: Sequence[str], values: Floats) -> tuple[Floats, Floats]:
    """The lower and upper ends around forecasts, (origins, horizon), of the series so named."""
    scales = np.array([bands["scales"].get(name, bands["usual_scale"]) for name in names])
    widths = scales[:, None] * np.asarray(bands["half_widths"])
    transform, floor = bands["transform"], bands["floor"]
    centres = TRANSFORMS[transform](values if transform == "none" else np.maximum(values, floor))
    lower, upper = (_unwarped(transform, centres + sign * widths) for sign in (-1, 1))
    lower = np.maximum(lower, 0) if bands["stops_at_zero"] else lower
    return np.minimum(lower, values), upper
