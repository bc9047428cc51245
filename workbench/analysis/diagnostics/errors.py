"""A regression's errors. An error is the output minus the target."""

import numpy as np

from workbench.arrays import FloatArray


def relative_errors(actual: FloatArray, outputs: FloatArray) -> FloatArray:
    """In per cent of the target's size; NaN where the target is zero."""
    unknown = np.full(actual.shape, np.nan)
    return np.divide(100 * (outputs - actual), np.abs(actual), out=unknown, where=actual != 0)


def error_summary(actual: FloatArray, outputs: FloatArray) -> dict[str, float]:
    """For one target on one part's rows."""
    sizes = np.abs(outputs - actual)
    relative = np.abs(relative_errors(actual, outputs))[actual != 0]
    mse, variance = np.square(sizes).mean(), actual.var()
    return {
        "Rows": len(actual),
        "RMSE": np.sqrt(mse),
        "Mean |error|": sizes.mean(),
        "Largest |error|": sizes.max(),
        "R²": 1 - mse / variance if variance else np.nan,
        "Median relative error (%)": np.median(relative) if len(relative) else np.nan,
        "% of rows within 5%": 100 * (relative <= 5).mean() if len(relative) else np.nan,
    }
