"""Each candidate's weight in the average, from its errors at earlier origins."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from workbench.arrays import FloatArray
from workbench.model.backtest import Backtest

_PRIOR_HORIZONS = 2.0  # of backtests that it takes to outweigh equal shares
_SMALLEST = 0.03


def choose_shares(tests: Sequence[Backtest]) -> FloatArray:
    """Stacking: least squares with weights of at least 0 and a sum of 1, pulled toward equal ones.

    The backtests are of the same origins.
    """
    count, known = len(tests), tests[0].known
    equal = np.full(count, 1 / count)
    errors = np.array([test.errors[known] for test in tests])
    if not errors.any():
        return equal
    errors /= np.sqrt(np.median(np.square(errors).sum(axis=1))) or 1.0
    pull = np.sqrt(_PRIOR_HORIZONS * tests[0].horizon ** 2 / known.sum())
    rows = np.vstack([errors.T, pull * np.eye(count), np.full(count, 1e3)])
    shares = optimize.nnls(rows, np.r_[np.zeros(errors.shape[1]), pull * equal, 1e3])[0]
    shares[shares < min(_SMALLEST, shares.max())] = 0
    return np.asarray(shares / shares.sum())
