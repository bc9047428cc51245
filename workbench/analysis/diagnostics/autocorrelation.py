"""Whether a forecast's errors one step ahead still follow a pattern."""

from typing import NamedTuple

import numpy as np
from scipy import special

from workbench.analysis.statistics import ALPHA
from workbench.arrays import FloatArray, IntArray
from workbench.model.backtest import Backtest

_FEWEST_PAIRS = 10


class Autocorrelation(NamedTuple):
    lags: IntArray
    values: FloatArray
    limits: FloatArray  # independent errors stay within ± these, at 19 lags in 20


@np.errstate(all="ignore")
def error_autocorrelation(test: Backtest, most_lag: int) -> Autocorrelation:
    """Over the pairs of origins that exist: they may be a sample, and the series may have gaps.

    Each series' errors are standardised, so that a large series does not outweigh the others.
    """
    errors, series = np.full((2, len(test.dataset.table)), np.nan)
    for number in np.unique(test.series[test.known[:, 0]]):
        own = test.known[:, 0] & (test.series == number)
        centred = test.errors[own, 0] - test.errors[own, 0].mean()
        errors[test.origins[own]], series[test.origins[own]] = centred / centred.std(), number
    found = []
    for lag in range(1, most_lag + 1):
        paired = (series[lag:] == series[:-lag]) & np.isfinite(errors[lag:] + errors[:-lag])
        if (pairs := paired.sum()) >= _FEWEST_PAIRS:
            later, earlier = errors[lag:][paired], errors[:-lag][paired]
            value = later @ earlier / np.sqrt((later @ later) * (earlier @ earlier))
            found.append((lag, value, special.ndtri(1 - ALPHA / 2) / np.sqrt(pairs)))
    lags, values, limits = np.reshape(found, (-1, 3)).T
    return Autocorrelation(lags.astype(np.int64), values, limits)
