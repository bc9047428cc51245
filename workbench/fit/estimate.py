"""How large the error on new rows is likely to be."""

import math

import numpy as np
from scipy import special

from workbench.analysis.statistics import ALPHA, Interval, hit_rate
from workbench.arrays import FloatArray


def rmse(squared_errors: FloatArray) -> Interval:
    """Chi-square limits, with fewer degrees of freedom where a few rows hold most of the error."""
    rows, mean = len(squared_errors), float(squared_errors.mean())
    spread = float(squared_errors.var(ddof=1)) / rows if rows > 1 else 0.0
    freedom = min(rows, 2 * mean**2 / spread) if spread > 0 else rows
    low, high = np.sqrt(mean * freedom / special.chdtri(freedom, [ALPHA / 2, 1 - ALPHA / 2]))
    return Interval(math.sqrt(mean), float(low), float(high))


def accuracy(values: FloatArray, actual: FloatArray) -> Interval:
    hits = int(actual[np.arange(len(actual)), values.argmax(axis=1)].sum())
    return hit_rate(hits, len(actual))
