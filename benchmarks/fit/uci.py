"""Default `fit` on the standard 20 splits of three UCI tables, to set beside published results.

python -m benchmarks.fit.uci FOLDER

FOLDER holds whitespace-separated tables with the target last, such as yacht.txt.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.fit.tables import standard_splits
from workbench import AutoRegressor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=20)
    options = parser.parse_args()
    print("| Table | Test RMSE |\n|---|--:|")
    for file in sorted(options.folder.glob("*.txt")):
        table, errors = np.loadtxt(file), []
        for train, test in standard_splits(len(table), options.splits):
            model = AutoRegressor().fit(table[train, :-1], table[train, -1])
            errors.append(
                np.sqrt(np.mean((model.predict(table[test, :-1]) - table[test, -1]) ** 2))
            )
        spread = np.std(errors, ddof=1) / np.sqrt(len(errors))
        print(f"| {file.stem} | {np.mean(errors):.3f} ± {spread:.3f} |", flush=True)


if __name__ == "__main__":
    main()
