"""What a network has to beat: guessing and plain regression, on the table's own inputs."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.encoder import Encoder
from workbench.data.fit_encoder import fit_encoder
from workbench.data.spec import TransformSpec
from workbench.data.table import Dataset, SomeRows
from workbench.model.model import Model


class Lesson(NamedTuple):
    known: FloatArray  # the training rows' standardised inputs
    actual: FloatArray  # their targets; classes are columns of 0 and 1
    new: FloatArray  # the inputs to predict from


class Learner(NamedTuple):
    name: str
    predict: Callable[[Lesson], FloatArray]


def lesson_of(dataset: Dataset, encoder: Encoder, train: IntArray, rows: IntArray) -> Lesson:
    """It has dates as the model's encoder sees them, and none of that one's transforms."""
    training = SomeRows(dataset.table, train)
    dates = {e["name"]: e for e in encoder.document["inputs"] if e["kind"] == "date"}
    plain = fit_encoder(dataset, training, encoder.classes, "standard", TransformSpec(), "purelin")
    inputs = [dates.get(entry["name"], entry) for entry in plain.document["inputs"]]
    plain = replace(plain, document=plain.document | {"inputs": inputs})
    new = plain.encode(SomeRows(dataset.table, rows))
    return Lesson(plain.encode(training), encoder.actual(training), new)


def plain_regression(model: Model) -> Learner:
    if model.classes:
        return Learner("logistic regression", logistic)
    return Learner("linear regression", _least_squares)


def _least_squares(lesson: Lesson) -> FloatArray:
    known, actual, new = lesson
    centre, level = known.mean(axis=0), actual.mean(axis=0)
    return (new - centre) @ np.linalg.lstsq(known - centre, actual - level)[0] + level


def logistic(lesson: Lesson) -> FloatArray:
    """With scikit-learn's usual mild penalty, since separable classes have no plain optimum."""
    from sklearn.linear_model import LogisticRegression

    known, actual, new = lesson
    classifier = LogisticRegression(max_iter=1000).fit(known, actual.argmax(axis=1))
    probabilities = np.zeros((len(new), actual.shape[1]))
    probabilities[:, classifier.classes_] = classifier.predict_proba(new)
    return probabilities
