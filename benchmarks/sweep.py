"""A whole sweep beside stock Hydra and MLflow, and its cost as it grows.

python -m benchmarks.sweep
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd

import workbench
from benchmarks.measure import WORKBENCH, Cost, measure
from workbench.data.load import load_datasets
from workbench.data.spec import DataSpec

AXES = ["data.path=triangle.csv", "network.hidden=[4],[10],[4,4]", "trainer=lm,gd"]
CONFIGURATIONS = 6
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


if __name__ == "__main__":
    main()
