"""Default `fit` beside CatBoost, extra trees, RealMLP and a Gaussian process.

python -m benchmarks.fit FOLDER [--keep DIR]

FOLDER holds suite/NAME.csv.gz with suite/NAME.test_mask.csv.gz, and uci/NAME.txt.
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Memory, Parallel, delayed

from benchmarks.fit.tables import Table, all_tables
from benchmarks.fit.tools import OURS, PEERS, measured


def _rounded(error: float) -> str:
    return f"{float(f'{error:.4g}'):,g}"


def _row(table: Table, results: list[tuple[float, float]], ratio: float) -> str:
    cells = ["" if np.isnan(error) else f"{_rounded(error)} ({s:.0f})" for error, s in results]
    name, (rows, inputs) = table.name + " †" * table.tuned_on, table.X.shape
    return f"| {name} | {rows:,} × {inputs} | {' | '.join(cells)} | {ratio:.2f} |"


def _summary(title: str, ratios: list[float]) -> str:
    mean, wins = np.exp(np.mean(np.log(ratios))), sum(ratio < 1 for ratio in ratios)
    return f"| {title} | {len(ratios)} | {mean:.3f} | {max(ratios):.2f} | {wins} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, help="where the peers' results are kept for reuse")
    parser.add_argument("--workers", type=int, default=-1)
    options = parser.parse_args()
    tables, of_peer = all_tables(options.folder), Memory(options.keep, verbose=0).cache(measured)
    results = Parallel(options.workers, return_as="generator")(
        delayed(measured if tool == OURS else of_peer)(tool, table)
        for table in tables
        for tool in (OURS, *PEERS)
    )
    print(f"| Table | Rows × inputs | {' | '.join((OURS, *PEERS))} | Over the best peer |")
    print("|---" + "|--:" * (len(PEERS) + 3) + "|")
    ratios = {}
    for table in tables:
        ours, *theirs = (next(results) for _ in (OURS, *PEERS))
        ratios[table.name] = ours[0] / np.nanmin([error for error, _ in theirs])
        print(_row(table, [ours, *theirs], ratios[table.name]), flush=True)

    print("\n| Tables | Count | Geometric mean | Worst | fit is best |\n|---|--:|--:|--:|--:|")
    for title, chosen in {
        "All": tables,
        "Regression": [table for table in tables if not table.has_classes],
        "Classes": [table for table in tables if table.has_classes],
        "Not tuned on": [table for table in tables if not table.tuned_on],
    }.items():
        print(_summary(title, [ratios[table.name] for table in chosen]))


if __name__ == "__main__":
    main()
