"""The NumPy baseline and scikit-learn."""

import warnings
from collections import deque

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from benchmarks.baseline import numpy_net
from benchmarks.peers.case import LEARNING_RATE, MU, Case, Trainer

warnings.simplefilter("ignore", ConvergenceWarning)


def lm(case: Case) -> Trainer:
    start = case.weights, case.sizes, case.x, case.y
    return lambda epochs: deque(numpy_net.levenberg_marquardt(*start, epochs, MU), 1)[0][0]


def gd(case: Case) -> Trainer:
    start = case.weights, case.sizes, case.x, case.y
    # It yields the weights from before each step.
    return lambda epochs: deque(numpy_net.gradient_descent(*start, epochs + 1, LEARNING_RATE), 1)[
        0
    ][0]


def scikit_learn_gd(case: Case) -> Trainer:
    outputs, matrices = case.sizes[-1], case.matrices
    y = case.y if outputs > 1 else case.y[:, 0]
    model = MLPRegressor(
        hidden_layer_sizes=case.sizes[1:-1],
        activation="tanh",
        solver="sgd",
        alpha=0,
        batch_size=len(y),
        learning_rate_init=2 * LEARNING_RATE / outputs,  # its loss is ½Σe² per row
        max_iter=1,
        shuffle=False,
        warm_start=True,
        momentum=0,
        nesterovs_momentum=False,
        n_iter_no_change=np.inf,
    ).fit(case.x, y)

    def run(epochs: int) -> np.ndarray:
        model.coefs_ = [matrix[:, :-1].T.copy() for matrix in matrices]
        model.intercepts_ = [matrix[:, -1].copy() for matrix in matrices]
        model.n_iter_ = 0
        model.set_params(max_iter=epochs).fit(case.x, y)
        layers = zip(model.coefs_, model.intercepts_, strict=True)
        return np.concatenate([np.column_stack([w.T, b]).ravel() for w, b in layers])

    return run
