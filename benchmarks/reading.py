"""Reading, splitting and scaling 1,000,000 × 10 values beside pandas.read_csv alone.

python -m benchmarks.reading
"""

import tempfile
import timeit
from pathlib import Path

import pandas as pd

from benchmarks.interfaces import table
from workbench.config.compose import single_request
from workbench.data.prepare import prepare
from workbench.data.split import make_split
from workbench.run.spec import RunSpec
from workbench.sweeps.plan import load_dataset


def read_and_prepare(spec: RunSpec) -> None:
    dataset = load_dataset(spec)
    prepare(dataset, make_split(dataset, spec.split), spec.scale, spec.transform, "purelin")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, table(1_000_000, Path(scratch)))
        spec = single_request({"data.path": file}).spec
        ours, theirs = (
            min(timeit.repeat(action, number=1, repeat=7))
            for action in (lambda: read_and_prepare(spec), lambda: pd.read_csv(file))
        )
    print(f"{ours:.2f} s, which is {ours / theirs:.1f} times the {theirs:.2f} s of pandas.read_csv")


if __name__ == "__main__":
    main()
