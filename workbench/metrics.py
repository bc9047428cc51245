"""Every measure of error, on predictions in the user's units.

`actual` and `predicted` are (rows, outputs). For classes they hold one-hot rows and probabilities,
and a row of zeros stands for a class that has no output. The engine compiles its own copy of the
three that the history records, and a test holds it to these.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from workbench.arrays import FloatArray

MSE, CROSS_ENTROPY = "mse", "cross_entropy"
# What report.rank_by takes, beside a plug-in metric.
RANKINGS = ("auto", "val_error", "train_error", "epochs", "seconds")


def row_losses(
    loss: str, actual: FloatArray, predicted: FloatArray, weights: FloatArray
) -> FloatArray:
    """Each row's share of an MSE or a cross-entropy. `predicted` may have more axes in front.

    `weights` bring several targets to one scale; they are 1 for one target and for classes.
    """
    if loss == CROSS_ENTROPY:
        return _surprises(actual, predicted)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.square(predicted - actual) @ weights / len(weights)


def _surprises(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    return -np.log(np.maximum((actual * predicted).sum(axis=-1), np.finfo(float).tiny))


def hits(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    """1 for each row whose likeliest class is the true one."""
    right = actual[np.arange(len(actual)), predicted.argmax(axis=1)]
    return np.where(np.isnan(predicted).any(axis=1), np.nan, right)


def recalls(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    """The share of each class's rows that are recognised; NaN for a class without rows."""
    return _ratio(hits(actual, predicted) @ actual, actual.sum(axis=0))


def precisions(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    """How often naming each class is right; NaN for a class that is never named."""
    named = np.bincount(predicted.argmax(axis=1), minlength=actual.shape[1])
    return _ratio(hits(actual, predicted) @ actual, named.astype(float))


class ClassCurves(NamedTuple):
    """One class against the rest, as the probability that is asked for falls from the highest."""

    recall: FloatArray
    false_alarms: FloatArray
    precision: FloatArray

    @property
    def roc_area(self) -> float:
        return float(np.diff(self.false_alarms) @ (self.recall[1:] + self.recall[:-1]) / 2)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])


def class_curves(actual: FloatArray, predicted: FloatArray, index: int) -> ClassCurves | None:
    """None unless there are rows both of the class and of others."""
    members, chances = actual[:, index] == 1, np.nan_to_num(predicted[:, index])
    if members.all() or not members.any():
        return None
    _, places, sizes = np.unique(-chances, return_inverse=True, return_counts=True)
    found, named = np.cumsum(np.bincount(places, members)), np.cumsum(sizes)
    wrong, precision = named - found, found / named
    return ClassCurves(
        np.r_[0, found / found[-1]], np.r_[0, wrong / wrong[-1]], np.r_[precision[0], precision]
    )


def relative_errors(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    """In per cent of the target's size; NaN where the target is zero."""
    return _ratio(100 * (predicted - actual), np.abs(actual))


def _ratio(top: FloatArray, bottom: FloatArray) -> FloatArray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)


def _mse(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    return np.square(predicted - actual).sum(axis=0) / len(actual)


def explained(mse: FloatArray, variance: FloatArray) -> FloatArray:
    """R²; NaN for a target that does not vary."""
    return 1 - _ratio(mse, variance)


def _correlation(actual: FloatArray, predicted: FloatArray) -> FloatArray:
    """Pearson's; NaN where either side does not vary."""
    together = ((actual - actual.mean(axis=0)) * (predicted - predicted.mean(axis=0))).mean(axis=0)
    varying = (np.ptp(actual, axis=0) > 0) & (np.ptp(predicted, axis=0) > 0)
    return _ratio(together, actual.std(axis=0) * predicted.std(axis=0) * varying)


def _of_relative(summary: Callable[[FloatArray], Any]) -> Callable[..., FloatArray]:
    def measure(actual: FloatArray, predicted: FloatArray) -> FloatArray:
        sizes = [own[~np.isnan(own)] for own in np.abs(relative_errors(actual, predicted)).T]
        return np.array([summary(own) if len(own) else np.nan for own in sizes])

    return measure


class Metric(NamedTuple):
    title: str
    # Gives a value for each target, or one in all for classes.
    measure: Callable[[FloatArray, FloatArray], Any]


METRICS = {
    MSE: Metric("MSE", _mse),
    "rmse": Metric("RMSE", lambda a, p: np.sqrt(_mse(a, p))),
    "mae": Metric("MAE", lambda a, p: np.abs(p - a).mean(axis=0)),
    "largest_error": Metric("Largest |error|", lambda a, p: np.abs(p - a).max(axis=0)),
    "r2": Metric("R²", lambda a, p: explained(_mse(a, p), a.var(axis=0))),
    "r": Metric("R", _correlation),
    "mape": Metric("MAPE (%)", _of_relative(np.mean)),
    "median_relative": Metric("Median relative error (%)", _of_relative(np.median)),
    "within_5": Metric("% of rows within 5%", _of_relative(lambda own: 100 * np.mean(own <= 5))),
    CROSS_ENTROPY: Metric("cross-entropy", lambda a, p: _surprises(a, p).mean()),
    "accuracy": Metric("accuracy", lambda a, p: hits(a, p).mean()),
    "balanced_accuracy": Metric(
        "balanced accuracy", lambda a, p: recalls(a, p)[a.any(axis=0)].mean() if a.any() else 0.0
    ),
}


def measure(metric: str, actual: FloatArray, predicted: FloatArray) -> Any:
    return METRICS[metric].measure(actual, predicted)
