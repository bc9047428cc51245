"""`workbench fit` on the standard 20 splits of UCI tables, beside peers given the same time.

python -m benchmarks.fit FOLDER

FOLDER holds whitespace-separated tables with the target last, such as yacht.txt.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import root_mean_squared_error

from benchmarks.tuned_peers import BOOSTED_TREES, MLP_REGRESSOR, tuned
from workbench import AutoRegressor


def standard_splits(rows: int, count: int) -> Iterator[list[np.ndarray]]:
    """The recipe of Hernández-Lobato and Adams, which published results share."""
    state = np.random.RandomState(1)
    for _ in range(count):
        yield np.split(state.permutation(rows), [round(0.9 * rows)])


def compare(name: str, X: np.ndarray, y: np.ndarray, splits: int) -> str:
    errors, seconds = [], []
    for number, (train, test) in enumerate(standard_splits(len(y), splits)):
        started = time.perf_counter()
        models = [AutoRegressor().fit(X[train], y[train])]
        seconds.append(time.perf_counter() - started)
        for peer in (MLP_REGRESSOR, BOOSTED_TREES):
            models.append(tuned(peer, X[train], y[train], seconds[-1], number))
        errors.append([root_mean_squared_error(y[test], m.predict(X[test])) for m in models])
        print(name, number, np.round(errors[-1], 3), f"{seconds[-1]:.1f} s", file=sys.stderr)
    table = np.array(errors)
    means, spreads = table.mean(axis=0), table.std(axis=0, ddof=1) / np.sqrt(splits)
    cells = [f"{mean:.3f} ± {spread:.3f}" for mean, spread in zip(means, spreads, strict=True)]
    wins = [f"{(table[:, 0] < table[:, peer]).sum()} of {splits}" for peer in (1, 2)]
    return f"| {name} | {' | '.join(cells + wins)} | {np.mean(seconds):.1f} |"


def print_header() -> None:
    print(
        "| Table | fit | MLPRegressor | HistGradientBoosting | Beats MLP | Beats trees | Seconds |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=20)
    options = parser.parse_args()
    AutoRegressor(0.1).fit(np.eye(8), np.arange(8))  # compiles
    print_header()
    for file in sorted(options.folder.glob("*.txt")):
        table = np.loadtxt(file)
        print(compare(file.stem, table[:, :-1], table[:, -1], options.splits), flush=True)


if __name__ == "__main__":
    main()
