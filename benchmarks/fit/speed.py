"""The time of a whole default `fit`, the share of its baselines, and an earlier version beside it.

python -m benchmarks.fit.speed CHECKOUT

CHECKOUT is the folder of the earlier version, which must run on this environment's libraries.
"""

import argparse
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.interfaces import table
from benchmarks.measure import measure

_ROWS = (30, 200, 1_000, 10_000)
_TIMES = 2
_START = "import os, sys; os.environ['OPENBLAS_NUM_THREADS'] = '1'; sys.path.insert(0, {!r})"
_NO_BASELINES = (
    "import gc; gc.set_threshold(200_000); import workbench.analysis.assessment as module; "
    "module.further_baselines = lambda *_: {}"
)
_RUN = "from workbench.cli.main import main; sys.exit(main())"
_studies = count()


def seconds(checkout: Path, folder: Path, arguments: list[str], *patches: str) -> float:
    """The least of a few times, each in a new study."""
    script = "; ".join([_START.format(str(checkout.resolve())), *patches, _RUN])
    command = [sys.executable, "-c", script, *arguments]
    return min(
        measure([*command, f"study=s{next(_studies)}"], folder).seconds for _ in range(_TIMES)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    earlier, here = parser.parse_args().checkout, Path(__file__).parents[2]
    print(
        "| Command | Rows | Seconds | Without baselines | They add | Earlier | Now over earlier |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as new, tempfile.TemporaryDirectory() as old:
        cases = [("fit", rows, []) for rows in _ROWS] + [("sweep", 1_000, ["seed=range(5)"])]
        for name, rows, more in cases:
            file = Path(new, table(rows, Path(new)))
            arguments = [name, f"data.path={file}", *more]
            now, bare = (seconds(here, Path(new), arguments, *p) for p in ((), (_NO_BASELINES,)))
            before = seconds(earlier, Path(old), arguments)
            print(
                f"| `{name}` | {rows:,} | {now:.1f} | {bare:.1f} | {now / bare - 1:.0%} "
                f"| {before:.1f} | {now / before:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
