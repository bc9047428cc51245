"""Reading, preparing and predicting tables of 1,000,000 × 10 values, beside pandas.

python -m benchmarks.reading
"""

import contextlib
import io
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import workbench
from benchmarks.interfaces import table
from workbench.cli import predict
from workbench.config.compose import single_request
from workbench.data.load import read_rows
from workbench.data.spec import DataSpec
from workbench.sweeps.plan import Planner, plan_requests

ROWS = 1_000_000
REPEATS = 7


def fastest(*actions: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """The actions take turns, so that a busy spell slows them alike."""
    rounds = [[timeit.timeit(action, number=1) for action in actions] for _ in range(repeats)]
    return np.min(rounds, axis=0).tolist()


def forms(plain: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    """Each table's name, its values and the options that pandas needs to write and read it."""
    rng = np.random.default_rng(1)
    words = rng.choice(["north", "east", "south", "west"], ROWS)
    yield "Numbers with 6 decimals", plain, {}
    yield "Numbers with 17 digits", plain * np.pi, {}
    yield "Whole numbers", (plain * 10_000).astype(int), {}
    yield "1% of the cells empty", plain.mask(rng.random(plain.shape) < 0.01), {}
    yield "Semicolons and decimal commas", plain, {"sep": ";", "decimal": ","}
    yield "One input of 4 words", plain.assign(x3=words), {}
    yield "A target of 4 classes", plain.assign(y=words), {}
    yield "A name for each row", plain.assign(x0=[f"S{row}" for row in range(ROWS)]), {}


def time_preparing(file: Path, options: dict[str, str]) -> list[float]:
    request = single_request({"data.path": file})
    return fastest(
        lambda: plan_requests([request], Planner()), lambda: pd.read_csv(file, **options)
    )


def time_predicting(file: Path, plain: pd.DataFrame) -> list[float]:
    model_file, output = file.with_name("model.json"), file.with_name("predicted.csv")
    model = workbench.Regressor().fit(plain[:1000].drop(columns="y"), plain["y"][:1000]).model_
    model.save(model_file)
    columns = read_rows(DataSpec(path=str(file)), model.input_kinds).columns
    with contextlib.redirect_stderr(io.StringIO()):
        return fastest(
            lambda: predict.main([str(model_file), str(file), "-o", str(output)]),
            lambda: model.values(columns),
            lambda: pd.read_csv(file).to_csv(output, index=False),
            repeats=3,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        first, file = Path(scratch, table(ROWS, Path(scratch))), Path(scratch, "form.csv")
        plain = pd.read_csv(first)
        print("| Table | Ours, s | pandas.read_csv, s | Ratio |\n|---|--:|--:|--:|")
        for name, frame, options in forms(plain):
            frame.to_csv(file, index=False, **options)
            ours, theirs = time_preparing(file, options)
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)
        ours, network, theirs = time_predicting(first, plain)
    print(
        f"\npredict takes {ours:.2f} s, of which the network takes {network / ours:.0%}. That is "
        f"{ours / theirs:.2f} times the {theirs:.1f} s of pandas' read_csv and to_csv."
    )


if __name__ == "__main__":
    main()
