"""A rough model that costs milliseconds, for checks on a table before any network is trained."""

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.table import Column, Dataset, holds_words

_MOST_FITTED = 2_000  # rows
_MOST_FEATURES = 40
_MOST_CROSSED = 10
_MOST_WORDS = 12
_CHUNK = 20_000
_RIDGES = np.logspace(-7, 1, 9)
_SET_ASIDE = 3  # the worst rows, which must not bend the fit of the others


def robust_scores(column: FloatArray) -> FloatArray:
    """Distances from the median, in interquartile ranges. An empty cell scores 0."""
    sample = column[:: 1 + len(column) // _CHUNK]
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return np.zeros(len(column))
    low, middle, high = np.quantile(sample, [0.25, 0.5, 0.75])
    with np.errstate(all="ignore"):
        scores = (column - middle) / (high - low or np.abs(sample - middle).max() or 1.0)
    return np.clip(np.nan_to_num(scores, nan=0.0), -1e50, 1e50)


def squashed(column: FloatArray) -> FloatArray:
    """Within ±1, so that no single value decides anything."""
    return np.tanh(robust_scores(column) / 2)


def _numbers(column: Column) -> list[FloatArray]:
    if not holds_words(column):
        return [column]
    words = list(dict.fromkeys(column[:: 1 + len(column) // _MOST_FITTED].tolist()))
    return [(column == np.array(word)) * 1.0 for word in words[:_MOST_WORDS]]


def rough_errors(dataset: Dataset, rows: IntArray, *, curved: bool = True) -> FloatArray:
    """(rows, outputs): actual minus predicted, by a ridge regression that did not see the row."""
    columns = dataset.table.columns
    actual = np.column_stack([y for name in dataset.targets for y in _numbers(columns[name][rows])])
    size = np.abs(actual).max(axis=0) + np.finfo(float).tiny
    fitted = np.arange(len(rows))[:: 1 + len(rows) // _MOST_FITTED]
    scores = _leading_inputs(dataset, rows, fitted, squashed(actual[:, 0]))
    actual = actual / size

    def features(places: IntArray) -> FloatArray:
        return _curved(scores[places]) if curved else scores[places]

    first = _ridge(features(fitted), actual[fitted])[2]
    fitted = np.delete(fitted, np.argsort(np.abs(first).max(axis=1))[-_SET_ASIDE:])
    slopes, level, own_errors = _ridge(features(fitted), actual[fitted])
    chunks = np.array_split(np.arange(len(rows)), 1 + len(rows) // _CHUNK)
    errors = actual - np.vstack([features(chunk) @ slopes for chunk in chunks]) - level
    errors[fitted] = own_errors
    return errors * size


def _leading_inputs(
    dataset: Dataset, rows: IntArray, fitted: IntArray, target: FloatArray
) -> FloatArray:
    """Bounded scores of the inputs that go most with the target, the strongest first."""
    columns = dataset.table.columns
    centred = target[fitted] - target[fitted].mean()

    def strength(name: str) -> float:
        numbers = _numbers(columns[name][rows[fitted]])
        return max(abs(float(squashed(x) @ centred)) for x in numbers)

    names = sorted(dataset.inputs, key=strength, reverse=True)[:_MOST_FEATURES]
    scores = [robust_scores(x) for name in names for x in _numbers(columns[name][rows])]
    return np.clip(np.column_stack(scores[:_MOST_FEATURES]), -4, 4)


def _curved(scores: FloatArray) -> FloatArray:
    bounded = np.tanh(scores / 1.5)
    first, second = np.triu_indices(min(scores.shape[1], _MOST_CROSSED), 1)
    return np.hstack([scores, bounded**2, bounded**3, bounded[:, first] * bounded[:, second]])


def _ridge(features: FloatArray, actual: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Slopes, intercepts and leave-one-out errors, at the penalty that makes those smallest."""
    centre, level = features.mean(axis=0), actual.mean(axis=0)
    centred = features - centre
    strengths, directions = np.linalg.eigh(centred.T @ centred)
    turned = centred @ directions
    fits = []
    for ridge in _RIDGES * len(features):
        inverse = 1 / (np.maximum(strengths, 0) + ridge)
        slopes = inverse[:, None] * (turned.T @ (actual - level))
        leverage = np.minimum(turned**2 @ inverse + 1 / len(features), 1 - 1e-9)
        fits.append(
            (directions @ slopes, (actual - level - turned @ slopes) / (1 - leverage[:, None]))
        )
    slopes, errors = min(fits, key=lambda fit: np.abs(fit[1]).mean())
    return slopes, level - centre @ slopes, errors
