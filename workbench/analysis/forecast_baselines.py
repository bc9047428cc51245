"""What a forecast has to beat: the last value, and the value one season earlier."""

from dataclasses import replace

import numpy as np

from workbench.arrays import IntArray
from workbench.data.forecast.recipe import possible_seasons
from workbench.data.forecast.series import grid_of
from workbench.data.table import Dataset
from workbench.model.backtest import Backtest, origins_for
from workbench.standalone_steps import last_known

NAIVE, SEASONAL_NAIVE = "naive", "seasonal naive"
_MOST_SEASONS_BACK = 4  # where the value one season earlier is missing


def repeated(dataset: Dataset, origins: IntArray, horizon: int, season: int) -> Backtest:
    """The last season before each origin, over and over. A season of 1 is the naive forecast."""
    grid = grid_of(dataset)
    values, firsts = grid.columns[dataset.targets[0]], grid.bounds[grid.series[origins], None]
    paths = np.tile(values[last_known(grid, values)[origins], None], horizon)
    for back in range(_MOST_SEASONS_BACK * (season > 1), 0, -1):
        rows = origins[:, None] + np.arange(horizon) % season + 1 - back * season
        earlier = values[np.maximum(rows, firsts)]
        paths = np.where((rows >= firsts) & ~np.isnan(earlier), earlier, paths)
    return Backtest(dataset, origins, paths)


def mean_so_far(test: Backtest) -> Backtest:
    """The mean of each series up to the origin, in place of the forecasts."""
    grid = grid_of(test.dataset)
    values, firsts = grid.columns[test.dataset.targets[0]], grid.bounds[test.series]
    sums, counts = (np.r_[0, np.nancumsum(own)] for own in (values, ~np.isnan(values)))
    means = (sums[test.origins + 1] - sums[firsts]) / (counts[test.origins + 1] - counts[firsts])
    return replace(test, values=np.tile(means[:, None], test.horizon))


def naive_season(dataset: Dataset, train: IntArray, horizon: int) -> int:
    """Of several seasons, the one that repeats best on the training rows; 1 if there is none."""
    origins = origins_for(dataset, train[len(train) // 2 :], horizon)
    seasons = [round(period) for period in possible_seasons(dataset, train)]
    return min(
        seasons,
        key=lambda own: repeated(dataset, origins, horizon, own).scoring(train).mse,
        default=1,
    )


def baselines_beside(test: Backtest, season: int) -> dict[str, Backtest]:
    """From the same origins, and scored on the same rows."""
    seasons = {NAIVE: 1} | ({SEASONAL_NAIVE: season} if season > 1 else {})
    return {
        name: replace(test, values=repeated(test.dataset, test.origins, test.horizon, own).values)
        for name, own in seasons.items()
    }


def best_baseline(dataset: Dataset, train: IntArray, horizon: int) -> tuple[str, int]:
    """Its name and season, by its error on the training rows."""
    season = naive_season(dataset, train, horizon)
    origins = origins_for(dataset, train[len(train) // 2 :], horizon)
    tests = baselines_beside(repeated(dataset, origins, horizon, 1).scoring(train), season)
    name = min(tests, key=lambda own: tests[own].mse)
    return name, season if name == SEASONAL_NAIVE else 1
