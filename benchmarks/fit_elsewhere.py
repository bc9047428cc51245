"""`workbench fit` on other tables than the UCI ones, and its calibration.

python -m benchmarks.fit_elsewhere [regression] [classes] [calibration]
"""

import sys
import time

import numpy as np
from joblib import Parallel, delayed
from sklearn import datasets
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error
from sklearn.model_selection import StratifiedKFold

from benchmarks.fit import compare, print_header
from benchmarks.tuned_peers import MLP_CLASSIFIER, tuned
from workbench import AutoClassifier, AutoRegressor


def regression() -> None:
    tables = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "Friedman 1": datasets.make_friedman1(500, noise=1, random_state=0),
        "Friedman 3": datasets.make_friedman3(300, noise=0.1, random_state=0),
    }
    print_header()
    for name, (X, y) in tables.items():
        print(compare(name, X, y, 5), flush=True)


def classes() -> None:
    print("| Table | Accuracy: fit | MLPClassifier | Log-loss: fit | MLPClassifier |")
    print("|---|--:|--:|--:|--:|")
    for name in ("iris", "wine", "breast_cancer"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        chances = np.empty((2, len(y), len(set(y))))
        for fold, (train, test) in enumerate(
            StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)
        ):
            started = time.perf_counter()
            ours = AutoClassifier().fit(X[train], y[train])
            peer = tuned(MLP_CLASSIFIER, X[train], y[train], time.perf_counter() - started, fold)
            chances[:, test] = [model.predict_proba(X[test]) for model in (ours, peer)]
        cells = [f"{accuracy_score(y, each.argmax(axis=1)):.1%}" for each in chances]
        cells += [f"{log_loss(y, each):.3f}" for each in chances]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _trial(kind: str, rows: int, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows + 4000, 4))
    signal = {"noise": 0, "linear": X @ [1, -2, 0.5, 0], "curved": 3 * np.sin(X[:, 0] * X[:, 1])}
    y = signal[kind] + rng.normal(size=len(X)) * (0.5 + abs(X[:, 2]) / 2 if kind == "curved" else 1)
    model = AutoRegressor(workers=1).fit(X[:rows], y[:rows])
    low, high = model.predict_interval(X[rows:])
    design = np.column_stack([X, np.ones(len(X))])
    line = design[rows:] @ np.linalg.lstsq(design[:rows], y[:rows])[0]
    error, plain = (root_mean_squared_error(y[rows:], p) for p in (model.predict(X[rows:]), line))
    return [
        np.mean((low <= y[rows:]) & (y[rows:] <= high)),
        model.cross_validated_.value / error,
        error / plain,
        any(sentence.startswith("Nothing beats") for sentence in model.verdict_),
    ]


def calibration(trials: int = 12) -> None:
    print("| Target | Rows | Coverage | Estimated / true RMSE | RMSE / least squares | No signal |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, rows in [("noise", 100), ("linear", 100), ("curved", 40), ("curved", 300)]:
        results = Parallel(n_jobs=-1)(delayed(_trial)(kind, rows, seed) for seed in range(trials))
        coverage, estimated, relative, nothing = np.mean(results, axis=0)
        cells = f"{coverage:.1%} | {estimated:.2f} | {relative:.2f} | {nothing * trials:.0f}"
        print(f"| {kind} | {rows} | {cells} of {trials} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regression, classes, calibration)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
