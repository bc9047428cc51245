"""The results of a run: errors of its returned weights, in the user's units."""

import math
import re
import unicodedata

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.prepare import Prepared
from workbench.data.split import Split
from workbench.data.table import Dataset

_LEAST_PROBABILITY = np.finfo(np.float64).tiny


def _target_key(number: int, name: str) -> str:
    """MLflow keys allow letters of any script but little punctuation."""
    safe = re.sub(r"\W+", "_", unicodedata.normalize("NFC", name)).strip("_")
    return f"target/{number}_{safe[:60]}"


class Scorer:
    """Holds what every run on one prepared table shares."""

    def __init__(self, dataset: Dataset, split: Split, prepared: Prepared) -> None:
        self._encoder = prepared.encoder
        self._classes = prepared.problem.classification
        actual = self._encoder.actual(dataset.table.columns)[prepared.rows]
        self._parts = {}
        for part, span in prepared.problem.parts.items():
            # Rows that balancing repeated come last, and count once.
            rows = slice(span.start, span.start + len(getattr(split, part)))
            self._parts[part] = rows, actual[rows], actual[rows].var(axis=0)
        several = len(dataset.targets) > 1
        self._target_keys = [
            _target_key(number, name) for number, name in enumerate(dataset.targets, 1) if several
        ]

    def score(self, values: FloatArray, *, softmax: bool) -> dict[str, float]:
        """`values` holds each of the problem's rows, in the user's units or as class scores."""
        with np.errstate(all="ignore"):
            results: dict[str, float] = {}
            for part, (rows, actual, variances) in self._parts.items():
                results |= self._part(part, values[rows], actual, variances, softmax)
            if "test" in self._parts:
                train, test = results["final/train_mse"], results["final/test_mse"]
                results["final/gap"] = test - train
                results["final/gap_ratio"] = test / train if train else math.nan
        return results

    def _part(
        self,
        part: str,
        values: FloatArray,
        actual: FloatArray,
        variances: FloatArray,
        softmax: bool,
    ) -> dict[str, float]:
        rows, outputs = actual.shape
        errors = np.square(actual - values).sum(axis=0) / rows
        mse = float(errors @ self._encoder.error_weight) / outputs
        results = {f"final/{part}_mse": mse, f"final/{part}_rows": float(rows)}
        if self._classes:
            hits = actual[np.arange(rows), values.argmax(axis=1)]
            results[f"final/{part}_accuracy"] = float(hits.mean()) if mse == mse else math.nan
            if softmax:
                likelihoods = np.maximum((actual * values).sum(axis=1), _LEAST_PROBABILITY)
                results[f"final/{part}_cross_entropy"] = -float(np.log(likelihoods).mean())
            return results
        results[f"final/{part}_rmse"] = math.sqrt(mse)
        if variances.all():
            results[f"final/{part}_r2"] = 1 - float((errors / variances).sum()) / outputs
        for key, error in zip(self._target_keys, errors.tolist(), strict=False):
            results[f"{key}/{part}_mse"] = error
        return results
