"""What a network has to beat: guessing, and plain regression on the table's own inputs."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.analysis.findings import GUESSING
from workbench.arrays import FloatArray, IntArray
from workbench.data.fit_encoder import fit_encoder
from workbench.data.spec import TransformSpec
from workbench.data.table import Dataset, SomeRows
from workbench.model.model import Model


class Learner(NamedTuple):
    name: str
    # Takes the whole table's targets, the rows to train on and the rows to predict.
    predict: Callable[[FloatArray, IntArray, IntArray], FloatArray]


guess = Learner(
    GUESSING, lambda actual, train, rows: np.tile(actual[train].mean(0), (len(rows), 1))
)


def plain_regression(dataset: Dataset, model: Model) -> Learner:
    """It sees dates as the model does, and none of the model's transforms."""
    encoder = model.members[0].encoder
    dates = {e["name"]: e for e in encoder.document["inputs"] if e["kind"] == "date"}
    fit = _logistic if model.classes else _least_squares

    def predict(actual: FloatArray, train: IntArray, rows: IntArray) -> FloatArray:
        training = SomeRows(dataset.table, train)
        plain = fit_encoder(
            dataset, training, model.classes, "standard", TransformSpec(), "purelin"
        )
        inputs = [dates.get(entry["name"], entry) for entry in plain.document["inputs"]]
        plain = replace(plain, document=plain.document | {"inputs": inputs})
        return fit(
            plain.encode(training), actual[train], plain.encode(SomeRows(dataset.table, rows))
        )

    return Learner("logistic regression" if model.classes else "linear regression", predict)


def _least_squares(known: FloatArray, actual: FloatArray, new: FloatArray) -> FloatArray:
    centre, level = known.mean(axis=0), actual.mean(axis=0)
    return (new - centre) @ np.linalg.lstsq(known - centre, actual - level)[0] + level


def _logistic(known: FloatArray, actual: FloatArray, new: FloatArray) -> FloatArray:
    """With scikit-learn's usual mild penalty, since separable classes have no plain optimum."""
    from sklearn.linear_model import LogisticRegression

    classifier = LogisticRegression(max_iter=1000).fit(known, actual.argmax(axis=1))
    probabilities = np.zeros((len(new), actual.shape[1]))
    probabilities[:, classifier.classes_] = classifier.predict_proba(new)
    return probabilities
