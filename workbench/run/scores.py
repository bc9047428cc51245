"""The results of a run: the errors of what `predict` gives, under their stored names."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.prepare import Prepared
from workbench.data.splitting.split import Split
from workbench.data.table import Dataset
from workbench.metrics import CROSS_ENTROPY, MSE, explained, measure
from workbench.model.backtest import Backtest
from workbench.plugins.plugin import Plugin, PluginError
from workbench.run import names

Predictions = dict[str, tuple[FloatArray, FloatArray]]  # each part's actual and predicted values


class Scorer:
    """Holds what every run on one prepared table shares."""

    def __init__(self, dataset: Dataset, split: Split, prepared: Prepared) -> None:
        encoder = prepared.encoder
        self._weights = encoder.error_weight / len(encoder.error_weight)
        self._class_metrics = ["accuracy"] if encoder.classes else []
        if encoder.document["outputs"]["kind"] == "probabilities":
            self._class_metrics.append(CROSS_ENTROPY)
        actual = encoder.actual(dataset.table.columns)[prepared.rows]
        self._parts, self._variances = {}, {}
        for part, span in prepared.problem.parts.items():
            # Rows that balancing repeated come last, and count once.
            rows = slice(span.start, span.start + len(getattr(split, part)))
            self._parts[part] = rows, actual[rows]
            with np.errstate(all="ignore"):
                self._variances[part] = actual[rows].var(axis=0)
        self._targets = dataset.targets

    def score(self, values: FloatArray) -> dict[str, float]:
        """`values` holds each of the problem's rows, in the user's units or as probabilities."""
        with np.errstate(all="ignore"):
            results: dict[str, float] = {}
            for part, (rows, actual) in self._parts.items():
                results |= self._part(part, actual, values[rows])
        return results | _gap(results)

    def predictions(self, values: FloatArray) -> Predictions:
        return {part: (actual, values[rows]) for part, (rows, actual) in self._parts.items()}

    def _part(self, part: str, actual: FloatArray, values: FloatArray) -> dict[str, float]:
        errors = measure(MSE, actual, values)
        results = {names.result(MSE, part): float(errors @ self._weights)}
        results[names.result("rows", part)] = float(len(actual))
        if self._class_metrics:
            for name in self._class_metrics:
                results[names.result(name, part)] = float(measure(name, actual, values))
            return results
        r2 = float(explained(errors, self._variances[part]).sum()) / len(errors)
        if not math.isnan(r2):
            results[names.result("r2", part)] = r2
        if len(self._targets) == 1:
            return results | {names.result("rmse", part): math.sqrt(errors[0])}
        # Several targets have no common unit, so each has its own RMSE.
        for number, (target, error) in enumerate(zip(self._targets, errors, strict=True), 1):
            results[names.target_result(number, target, "rmse", part)] = math.sqrt(error)
            results[names.target_result(number, target, MSE, part)] = float(error)
        return results


def _gap(results: Mapping[str, float]) -> dict[str, float]:
    if (test := results.get(names.result(MSE, "test"))) is None:
        return {}
    train = results[names.TRAIN_MSE]
    return {names.GAP: test - train, names.GAP_RATIO: test / train if train else math.nan}


@np.errstate(all="ignore")
def forecast_results(tests: Mapping[str, Backtest]) -> dict[str, float]:
    """Over every step of the forecasts from each part's origins, which count as its rows.

    There is no R²: on a series that wanders or has seasons, even a useless forecast beats the mean.
    """
    results: dict[str, float] = {}
    for part, test in tests.items():
        own = {MSE: test.mse, "rmse": math.sqrt(test.mse), "rows": float(len(test.origins))}
        results |= {names.result(name, part): value for name, value in own.items()}
    return results | _gap(results)


def forecast_predictions(tests: Mapping[str, Backtest]) -> Predictions:
    """A row for each step from each origin."""
    return {
        part: (test.actual[test.known][:, None], test.values[test.known][:, None])
        for part, test in tests.items()
    }


def plugin_results(
    metrics: Sequence[Plugin], predictions: Predictions
) -> tuple[dict[str, float], list[str]]:
    """The results, and why any metric has none. A faulty metric costs no training."""
    results: dict[str, float] = {}
    faults = []
    for metric in metrics:
        try:
            results |= {
                names.result(metric.name, part): _measured(metric, *own)
                for part, own in predictions.items()
            }
        except PluginError as error:
            faults.append(str(error))
    return results, faults


def _measured(metric: Plugin, actual: FloatArray, values: FloatArray) -> float:
    if not np.isfinite(values).all():
        return math.nan
    given = metric.call(actual.copy(), values.copy())
    number = np.asarray(given) if np.isscalar(given) or isinstance(given, np.ndarray) else None
    if number is None or number.size != 1 or number.dtype.kind not in "fiub":
        found = f"shape {given.shape}" if getattr(given, "shape", ()) else type(given).__name__
        raise metric.wrong_result(f"must return one number; found {found}")
    if math.isnan(number.item()):
        raise metric.wrong_result("returned NaN")
    return float(number.item())
