"""The loss that the search minimises, row by row."""

import math

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.encoder import Encoder

# One confident mistake should not decide a comparison by itself.
_LEAST_PROBABILITY = 1e-6


class Loss:
    """Squared error as runs log it, or log-loss for classes."""

    def __init__(self, encoder: Encoder) -> None:
        self.classes = bool(encoder.classes)
        self._weights = encoder.error_weight / len(encoder.error_weight)

    def __call__(self, values: FloatArray, actual: FloatArray) -> FloatArray:
        """`values` is (rows, outputs), or has a leading axis with an entry for each model."""
        if self.classes:
            return -np.log(np.maximum((values * actual).sum(axis=-1), _LEAST_PROBABILITY))
        with np.errstate(over="ignore"):
            return np.square(values - actual) @ self._weights


def lead(losses: FloatArray, others: FloatArray) -> float:
    """By how many standard errors `losses` are below `others` on the same rows."""
    gains = others - losses
    error = float(gains.std(ddof=1)) / math.sqrt(len(gains))
    return float(gains.mean()) / error if error > 0 else 0.0
