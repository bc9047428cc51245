"""`workbench fit` on other tables than the UCI ones.

python -m benchmarks.fit_elsewhere [regression] [classes]
"""

import sys
import time

import numpy as np
from sklearn import datasets
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.fit import compare, print_header
from benchmarks.tuned_peers import MLP_CLASSIFIER, tuned
from workbench import AutoClassifier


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


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regression, classes)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
