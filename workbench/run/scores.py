"""The results of a run: the errors of what `predict` gives, under their stored names."""

import math
import re
import unicodedata

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.prepare import Prepared
from workbench.data.splitting.split import Split
from workbench.data.table import Dataset
from workbench.metrics import CROSS_ENTROPY, MSE, measure


def target_key(number: int, name: str) -> str:
    """MLflow keys allow letters of any script but little punctuation."""
    safe = re.sub(r"\W+", "_", unicodedata.normalize("NFC", name)).strip("_")
    return f"target/{number}_{safe[:60]}"


class Scorer:
    """Holds what every run on one prepared table shares."""

    def __init__(self, dataset: Dataset, split: Split, prepared: Prepared) -> None:
        encoder = prepared.encoder
        self._weights = encoder.error_weight / len(encoder.error_weight)
        self._class_metrics = ["accuracy"] if encoder.classes else []
        if encoder.document["outputs"]["kind"] == "probabilities":
            self._class_metrics.append(CROSS_ENTROPY)
        actual = encoder.actual(dataset.table.columns)[prepared.rows]
        self._parts = {}
        for part, span in prepared.problem.parts.items():
            # Rows that balancing repeated come last, and count once.
            rows = slice(span.start, span.start + len(getattr(split, part)))
            self._parts[part] = rows, actual[rows]
        several = len(dataset.targets) > 1
        self._target_keys = [
            target_key(number, name) for number, name in enumerate(dataset.targets, 1) if several
        ]

    def score(self, values: FloatArray) -> dict[str, float]:
        """`values` holds each of the problem's rows, in the user's units or as probabilities."""
        with np.errstate(all="ignore"):
            results: dict[str, float] = {}
            for part, (rows, actual) in self._parts.items():
                results |= self._part(part, actual, values[rows])
            if "test" in self._parts:
                train, test = results["final/train_mse"], results["final/test_mse"]
                results["final/gap"] = test - train
                results["final/gap_ratio"] = test / train if train else math.nan
        return results

    def _part(self, part: str, actual: FloatArray, values: FloatArray) -> dict[str, float]:
        errors = measure(MSE, actual, values)
        results = {f"final/{part}_mse": float(errors @ self._weights)}
        results[f"final/{part}_rows"] = float(len(actual))
        if self._class_metrics:
            for name in self._class_metrics:
                results[f"final/{part}_{name}"] = float(measure(name, actual, values))
            return results
        if not math.isnan(explained := float(measure("r2", actual, values).mean())):
            results[f"final/{part}_r2"] = explained
        # Several targets have no common unit, so each has its own RMSE.
        for key, error in zip(self._target_keys or ["final"], errors.tolist(), strict=True):
            results[f"{key}/{part}_rmse"] = math.sqrt(error)
            results.setdefault(f"{key}/{part}_mse", error)
        return results
