"""A whole sweep beside stock Hydra and MLflow, its cost as it grows, and the store's size.

python -m benchmarks.sweep
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import workbench
from benchmarks.measure import WORKBENCH, Cost, measure
from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec

AXES = ["data.path=triangle.csv", "network.hidden=[4],[10],[4,4]", "trainer=lm,gd"]
CONFIGURATIONS = 6
SIZED_RUNS = 400
# The baseline starts from uniform weights and has no stop but the epochs and the damping limit.
SAME_WORK = ["init=uniform", "stop.epochs=200", "stop.patience=null", "stop.min_grad=null"]
BASELINE = Path(__file__).parent / "baseline" / "sweep.py"


def new_folder(root: Path, name: str) -> Path:
    folder = root / name
    folder.mkdir()
    (triangle,) = load_datasets([DataSpec(name="triangle")]).values()
    pd.DataFrame(triangle.table.columns).to_csv(folder / "triangle.csv", index=False)
    return folder


def baseline(folder: Path, seeds: int) -> Cost:
    script = [sys.executable, BASELINE, f"store={folder}"]
    measure([*script, AXES[0]], folder)  # creates the store
    joblib = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    return measure([*script, *joblib, *AXES, f"seed=range({seeds})", "-m"], folder)


def ours(folder: Path, seeds: int) -> Cost:
    command = [*WORKBENCH, "sweep", *AXES, *SAME_WORK, "workers=2", "--no-report"]
    measure([*command, "study=warm"], folder)  # compiles, and creates the store
    return measure([*command, f"seed=range({seeds})"], folder)


def write_noisy_table(path: Path) -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (200, 5)), columns=list("abcde"))
    table["y"] = np.sin(3 * table["a"]) + table["b"] * table["c"] + random.normal(0, 0.1, 200)
    table.to_csv(path, index=False)


def stored_bytes(folder: Path) -> np.ndarray:
    """Of the database, and of the files."""
    files = sum(path.stat().st_size for path in folder.glob("mlruns/**/*") if path.is_file())
    return np.array([sum(path.stat().st_size for path in folder.glob("mlflow.db*")), files])


def print_sizes(root: Path) -> None:
    write_noisy_table(table := root / "noisy.csv")
    print("\n| Stored | Epochs a run | Database, kB | Files, kB | Both, kB |")
    print("|---|--:|--:|--:|--:|")

    def row(name: str, folder: Path, study: str, size: np.ndarray) -> None:
        epochs = workbench.runs(study, str(folder))["final/epochs"].mean()
        cells = " | ".join(f"{part / 1000:,.1f}" for part in (*size, size.sum()))
        print(f"| {name} | {epochs:.0f} | {cells} |")

    for study, data in (("noisy", f"data.path={table}"), ("triangle", "data=triangle")):
        folder = new_folder(root, study)
        measure([*WORKBENCH, "run", "study=first"], folder)  # an empty database is not a run's
        before = stored_bytes(folder)
        measure([*WORKBENCH, "sweep", data, f"seed=range({SIZED_RUNS})", "--no-report"], folder)
        size = (stored_bytes(folder) - before) / SIZED_RUNS
        row(f"A default `lm` run on the {study} table", folder, study, size)
    measure([*WORKBENCH, "fit", table], folder := new_folder(root, "fit"))
    row("A new store with a `fit` of the 200 noisy rows", folder, "noisy", stored_bytes(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-seeds", type=int, default=100)
    baseline_seeds = parser.parse_args().baseline_seeds
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        stock = baseline(new_folder(root, "stock"), baseline_seeds)
        rows = [("Hydra + joblib + MLflow + NumPy", baseline_seeds, stock)]
        rows.append(("workbench", 400, ours(main_folder := new_folder(root, "main"), 400)))
        rows.append(("workbench, all already stored", 400, ours(main_folder, 400)))
        rows += [("workbench", n, ours(new_folder(root, str(n)), n)) for n in (334, 3334)]
        epochs = workbench.runs("triangle", str(main_folder))["final/epochs"]

    stock_rate = CONFIGURATIONS * baseline_seeds / stock.seconds
    print("| Sweep | Runs | Seconds | Runs a second | Against stock | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, seeds, (seconds, megabytes) in rows:
        runs = CONFIGURATIONS * seeds
        print(
            f"| {name} | {runs:,} | {seconds:.1f} | {runs / seconds:,.1f} "
            f"| {runs / seconds / stock_rate:.0f}× | {megabytes:,.0f} |"
        )
    print(f"\nThe workbench's runs trained for {epochs.mean():.1f} epochs on average.")
    with tempfile.TemporaryDirectory() as scratch:
        print_sizes(Path(scratch))


if __name__ == "__main__":
    main()
