"""The further baselines that a referee would ask for, from scikit-learn.

Each tunes itself on its own training rows. docs/estimates.md lists the limits.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from workbench.analysis.baseline import Learner, Lesson, logistic
from workbench.analysis.findings import QUADRATIC
from workbench.arrays import FloatArray

_MOST_CELLS = 400_000  # of the training rows that any of them sees
_MOST_CROSSED = 20  # inputs
_FEWEST_TO_COMPRESS = 5
_MOST_COMPONENTS = 20
_MOST_KERNEL_ROWS = 1_500
_ROWS_TO_TUNE_ON = 250  # over all folds
_MOST_LENGTH_SCALES = 15
_FEWEST_FOR_TREES = 100  # rows
_MOST_OUTPUTS = 10  # for those that fit each output by itself
_MOST_TREES = 400  # over all folds and outputs
_FAR = 1e6  # standard deviations
_CHUNK = 5_000


def further_predictions(
    lessons: Sequence[Lesson], *, classes: bool
) -> Iterator[tuple[str, FloatArray]]:
    """Each suitable learner's name, and its predictions for all the folds. Simple ones first."""
    for name, predict in _suited(lessons, classes):
        values = None
        # A method that has no answer for a degenerate table is left out.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"), suppress(ValueError):
            values = np.concatenate([_in_scale(predict, each, classes) for each in lessons])
        if values is not None and np.isfinite(values).all():
            yield name, values


def _suited(lessons: Sequence[Lesson], classes: bool) -> Iterator[Learner]:
    rows = max(len(lesson.known) for lesson in lessons)
    inputs, outputs = lessons[0].known.shape[1], lessons[0].actual.shape[1]
    if inputs <= _MOST_CROSSED:
        yield Learner(QUADRATIC, partial(_quadratic, classes=classes))
    if inputs >= _FEWEST_TO_COMPRESS and not classes:
        yield Learner("partial least squares", _partial_least_squares)
    # On a small share of the rows, a kernel method would be a straw man.
    if rows <= 4 * _MOST_KERNEL_ROWS and not classes:
        tuning_rows = int(_ROWS_TO_TUNE_ON / np.sqrt(len(lessons)))
        yield Learner("Gaussian process", partial(_gaussian_process, tuning_rows=tuning_rows))
    if rows <= 4 * _MOST_KERNEL_ROWS and (classes or outputs <= _MOST_OUTPUTS):
        yield Learner("support vectors", partial(_support_vectors, classes=classes))
    if rows >= _FEWEST_FOR_TREES and outputs <= _MOST_OUTPUTS:
        per_round = len(lessons) * (1 if classes and outputs == 2 else outputs)
        rounds = int(np.clip(_MOST_TREES / per_round, 25, 150))
        yield Learner("boosted trees", partial(_boosted_trees, rounds=rounds, classes=classes))


def _in_scale(predict: Callable[[Lesson], FloatArray], lesson: Lesson, classes: bool) -> FloatArray:
    known, actual, new = _at_most(max(_MOST_CELLS // lesson.known.shape[1], 200), lesson)
    level, spread = (0, 1) if classes else (actual.mean(axis=0), actual.std(axis=0))
    spread = np.where(spread > 0, spread, 1)
    return predict(Lesson(known, (actual - level) / spread, new.clip(-_FAR, _FAR))) * spread + level


def _at_most(rows: int, lesson: Lesson) -> Lesson:
    kept = np.sort(np.random.default_rng(0).permutation(len(lesson.known))[:rows])
    return Lesson(lesson.known[kept], lesson.actual[kept], lesson.new)


def _in_chunks(predict: Callable[[FloatArray], FloatArray], new: FloatArray) -> FloatArray:
    parts = np.array_split(new, 1 + len(new) // _CHUNK)
    return np.concatenate([predict(part) for part in parts]).reshape(len(new), -1)


def _quadratic(lesson: Lesson, classes: bool) -> FloatArray:
    terms = PolynomialFeatures(include_bias=False).fit(lesson.known)
    known, actual, new = _at_most(max(_MOST_CELLS // terms.n_output_features_, 2000), lesson)
    if classes:
        return logistic(Lesson(terms.transform(known), actual, terms.transform(new)))
    ridge = RidgeCV(np.logspace(-6, 3, 19), alpha_per_target=actual.shape[1] > 1)
    ridge.fit(terms.transform(known), actual)
    return _in_chunks(lambda part: ridge.predict(terms.transform(part)), new)


def _partial_least_squares(lesson: Lesson) -> FloatArray:
    """The number of components is chosen by cross-validation."""
    known, actual, new = lesson
    most = max(min(_MOST_COMPONENTS, known.shape[1], len(known) // 2), 1)
    errors = np.zeros(most)
    for train, held in KFold(3).split(known):
        fitted = PLSRegression(most, scale=False).fit(known[train], actual[train])
        parts = fitted.transform(known[held])[:, None, :] * fitted.y_loadings_
        misses = parts.cumsum(axis=2) + (actual[train].mean(axis=0) - actual[held])[..., None]
        errors += np.square(misses).sum(axis=(0, 1))
    chosen = PLSRegression(int(errors.argmin()) + 1, scale=False).fit(known, actual)
    return _in_chunks(chosen.predict, new)


def _gaussian_process(lesson: Lesson, tuning_rows: int) -> FloatArray:
    def climb(objective: Any, start: FloatArray, bounds: FloatArray) -> tuple[FloatArray, float]:
        options = {"maxfun": 20, "ftol": 1e-4}
        found = minimize(objective, start, jac=True, bounds=bounds, options=options)
        return found.x, found.fun

    inputs = lesson.known.shape[1]
    lengths = np.full(inputs if inputs <= _MOST_LENGTH_SCALES else 1, np.sqrt(inputs))
    kernel = ConstantKernel(1, (1e-2, 1e3)) * RBF(lengths, (0.05, 1e3)) + WhiteKernel(
        0.1, (1e-6, 2)
    )
    tuned = GaussianProcessRegressor(kernel, optimizer=climb)
    tuned.fit(*_at_most(tuning_rows, lesson)[:2])
    known, actual, new = _at_most(_MOST_KERNEL_ROWS, lesson)
    whole = GaussianProcessRegressor(tuned.kernel_, optimizer=None).fit(known, actual)
    return _in_chunks(whole.predict, new)


def _support_vectors(lesson: Lesson, classes: bool) -> FloatArray:
    """The penalty is chosen on every fourth training row."""
    known, actual, new = _at_most(_MOST_KERNEL_ROWS, lesson)
    held = np.arange(len(known)) % 4 == 0

    def predicted(penalty: float, lesson: Lesson) -> FloatArray:
        return _fitted(SVC(C=penalty) if classes else SVR(C=penalty, tol=0.01), lesson, classes)

    trial = Lesson(known[~held], actual[~held], known[held])
    best = min((1, 10), key=lambda c: np.square(predicted(c, trial) - actual[held]).sum())
    return predicted(best, Lesson(known, actual, new))


def _boosted_trees(lesson: Lesson, rounds: int, classes: bool) -> FloatArray:
    rows = len(lesson.known)
    trees = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        max_iter=rounds,
        learning_rate=min(15 / rounds, 0.25),
        max_leaf_nodes=int(np.clip(np.sqrt(rows) / 3, 4, 31)),
        min_samples_leaf=int(np.clip(rows / 100, 4, 20)),
        max_features=min(30 / lesson.known.shape[1], 1.0),
        max_bins=int(np.clip(rows / 10, 32, 255)),
        early_stopping=False,
        random_state=0,
    )
    return _fitted(trees, lesson, classes)


def _fitted(estimator: Any, lesson: Lesson, classes: bool) -> FloatArray:
    known, actual, new = lesson
    if classes:
        return np.eye(actual.shape[1])[estimator.fit(known, actual.argmax(axis=1)).predict(new)]
    return np.column_stack([estimator.fit(known, column).predict(new) for column in actual.T])
