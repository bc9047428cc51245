"""Fits the offset and scale of (value − offset) / scale to training values."""

import numpy as np

from workbench.arrays import FloatArray
from workbench.engine.activation_table import ACTIVATIONS

# Wide enough for a spreadsheet's 15 digits. Relative, so a column of values near 1e-15 varies.
ROUNDING = 64 * np.finfo(np.float64).eps

INNER_RANGES = {name: own.target_range for name, own in ACTIVATIONS.items() if own.target_range}


def is_constant(low: float, high: float) -> bool:
    """Whether values from low to high differ by no more than rounding."""
    return bool(high - low <= ROUNDING * max(abs(low), abs(high)))


def fit_range(low: float, high: float, bottom: float, top: float) -> tuple[float, float]:
    """The offset and scale that take low to bottom and high to top."""
    scale = high / (top - bottom) - low / (top - bottom)
    return low - bottom * scale, scale


def fit_scaling(values: FloatArray, method: str) -> tuple[float, float]:
    """The offset and scale for values that are not constant."""
    if method == "none":
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if method == "minmax":
        return fit_range(low, high, -1.0, 1.0)
    largest = max(-low, high)
    if method == "max":
        return 0.0, largest
    # Squares of very large or very small values would leave the floating-point range.
    unit = values / largest
    return float(unit.mean()) * largest, float(unit.std()) * largest
