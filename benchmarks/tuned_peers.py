"""scikit-learn's networks and boosted trees under a randomised search with a time limit."""

import itertools
import time
import warnings
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import loguniform, randint, uniform
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, ParameterSampler, StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

Peer = tuple[Any, dict[str, Any]]  # an estimator, and the space to search

_NETWORKS = {
    "hidden_layer_sizes": [(8,), (16,), (50,), (100,), (8, 6), (16, 8), (32, 32), (64, 64)],
    "activation": ["tanh", "relu"],
    "solver": ["lbfgs", "adam"],
    "alpha": loguniform(1e-5, 10),
    "learning_rate_init": loguniform(1e-3, 3e-2),
}
_TREES = {
    "learning_rate": loguniform(0.02, 0.3),
    "max_iter": randint(100, 800),
    "max_leaf_nodes": randint(4, 32),
    "min_samples_leaf": randint(1, 20),
    "l2_regularization": loguniform(1e-3, 10),
    "max_features": uniform(0.3, 0.7),
}


def _scaled(network: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("network", network)])


MLP_REGRESSOR: Peer = (
    TransformedTargetRegressor(
        _scaled(MLPRegressor(max_iter=1000, tol=1e-6, random_state=0)), transformer=StandardScaler()
    ),
    {f"regressor__network__{key}": values for key, values in _NETWORKS.items()},
)
MLP_CLASSIFIER: Peer = (
    _scaled(MLPClassifier(max_iter=1000, random_state=0)),
    {f"network__{key}": values for key, values in _NETWORKS.items()},
)
BOOSTED_TREES: Peer = (HistGradientBoostingRegressor(random_state=0), _TREES)


def _score(estimator: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, Any]:
    classes = is_classifier(estimator)
    folds = (StratifiedKFold if classes else KFold)(3, shuffle=True, random_state=0)
    scoring = "neg_log_loss" if classes else "neg_mean_squared_error"
    with warnings.catch_warnings(action="ignore"):
        return cross_val_score(estimator, X, y, cv=folds, scoring=scoring).mean(), estimator


def tuned(peer: Peer, X: np.ndarray, y: np.ndarray, seconds: float, seed: int) -> Any:
    """Searches on all cores. Trials under way at the limit, and the last fit, are extra time."""
    estimator, space = peer
    deadline = time.perf_counter() + seconds
    draws = ParameterSampler(space, 10**6, random_state=seed)
    in_time = itertools.takewhile(lambda _: time.perf_counter() < deadline, draws)
    trials = Parallel(n_jobs=-1, pre_dispatch="n_jobs", batch_size=1)(
        delayed(_score)(clone(estimator).set_params(**draw), X, y) for draw in in_time
    )
    with warnings.catch_warnings(action="ignore"):
        return max(trials, key=lambda trial: np.nan_to_num(trial[0], nan=-np.inf))[1].fit(X, y)
