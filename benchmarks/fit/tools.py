"""`fit` and its four peers, each at its defaults and on one core."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.fit.tables import Table
from workbench import AutoClassifier, AutoRegressor

OURS = "fit"
PEERS = ("CatBoost", "Extra trees", "RealMLP", "Gaussian process")
# The cost of a Gaussian process grows with the cube of the rows, and with the inputs.
_MOST_KERNEL_ROWS = 1000
_MOST_LENGTH_SCALES = 30
# Trees can give a class no chance at all, and one such row would make the loss infinite.
_LEAST_CHANCE = 1e-3


def _gaussian_process(inputs: int, has_classes: bool) -> Any:
    lengths = np.full(inputs if inputs <= _MOST_LENGTH_SCALES else 1, np.sqrt(inputs))
    kernel = ConstantKernel() * Matern(lengths, nu=2.5)
    if has_classes:
        return make_pipeline(StandardScaler(), GaussianProcessClassifier(kernel))
    process = GaussianProcessRegressor(kernel + WhiteKernel(0.1), normalize_y=True)
    return make_pipeline(StandardScaler(), process)


def _estimator(tool: str, table: Table) -> tuple[Any, pd.DataFrame]:
    """And the inputs in the form that it takes."""
    classes, numbers = table.has_classes, pd.get_dummies(table.X, dtype=float)
    words = list(table.X.select_dtypes(exclude="number"))
    if tool == "CatBoost":
        import catboost

        kind = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
        return kind(
            cat_features=words, thread_count=1, silent=True, allow_writing_files=False
        ), table.X
    if tool == "RealMLP":
        import pytabkit

        kind = pytabkit.RealMLP_TD_Classifier if classes else pytabkit.RealMLP_TD_Regressor
        # Its authors advise these two where the probabilities are scored.
        chances = {"val_metric_name": "cross_entropy", "use_ls": False} if classes else {}
        estimator = kind(device="cpu", n_threads=1, random_state=0, **chances)
        return estimator, table.X.astype(dict.fromkeys(words, "category"))
    if tool == "Extra trees":
        kind = ExtraTreesClassifier if classes else ExtraTreesRegressor
        return kind(200, random_state=0), numbers
    if tool == "Gaussian process":
        return _gaussian_process(numbers.shape[1], classes), numbers
    return (AutoClassifier if classes else AutoRegressor)(workers=1), table.X


def _error(tool: str, table: Table, train: np.ndarray, test: np.ndarray) -> float:
    """RMSE or log-loss on the test rows; NaN if the table is too large for the tool."""
    if tool == "Gaussian process" and len(train) > _MOST_KERNEL_ROWS:
        return np.nan
    estimator, X = _estimator(tool, table)
    y = np.unique(table.y, return_inverse=True)[1] if table.has_classes else table.y
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(X.iloc[train], y[train])
        if not table.has_classes:
            return root_mean_squared_error(y[test], estimator.predict(X.iloc[test]))
        chances = np.maximum(estimator.predict_proba(X.iloc[test]), _LEAST_CHANCE)
        return log_loss(y[test], chances / chances.sum(axis=1, keepdims=True), labels=np.unique(y))


def measured(tool: str, table: Table) -> tuple[float, float]:
    """The mean error over the table's splits, and the CPU seconds of one."""
    started = time.process_time()
    errors = [_error(tool, table, train, test) for train, test in table.splits]
    return float(np.mean(errors)), (time.process_time() - started) / len(errors)
