"""`optimize` against a dense search, and `suggest` against random experiments.

python -m benchmarks.optimize [optimize] [suggest] [--trials N]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cached_property
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import workbench
from workbench.arrays import FloatArray
from workbench.decide.space import training_range

NOISE = 0.05  # of each output's standard deviation
START, ROUNDS, BATCH = 10, 5, 4
EFFORT = 0.1
Function = Callable[[FloatArray], FloatArray]


class Case:
    """Minimise y over the unit cube, with c at most its median, which rules out half of it."""

    def __init__(self, name: str, inputs: int, function: Function, limited: Function) -> None:
        self.name, self.inputs = name, [f"x{k + 1}" for k in range(inputs)]
        self._functions = function, limited

    def true(self, x: FloatArray) -> FloatArray:
        return np.column_stack([function(x) for function in self._functions])

    def random(self, rows: int, rng: np.random.Generator) -> FloatArray:
        return rng.uniform(size=(rows, len(self.inputs)))

    @cached_property
    def _dense(self) -> FloatArray:
        return self.true(self.random(1_000_000, np.random.default_rng(0)))

    @cached_property
    def limit(self) -> float:
        return float(f"{np.median(self._dense[:, 1]):.3g}")

    @cached_property
    def deviations(self) -> FloatArray:
        return self._dense.std(axis=0)

    @cached_property
    def optimum(self) -> float:
        def value(x: FloatArray) -> FloatArray:
            y, c = self.true(x).T
            return np.where(c <= self.limit, y, np.inf)

        return dense_minimum(value, np.zeros(len(self.inputs)), np.ones(len(self.inputs)))

    def measure(self, x: FloatArray, rng: np.random.Generator) -> pd.DataFrame:
        noisy = self.true(x) + NOISE * self.deviations * rng.normal(size=(len(x), 2))
        return pd.DataFrame(np.hstack([x, noisy]), columns=[*self.inputs, "y", "c"])

    def regret(self, rows: pd.DataFrame) -> float:
        """How far the truly best feasible experiment is from the optimum, in deviations of y."""
        y, c = self.true(rows[self.inputs].to_numpy()).T
        return float(
            (np.where(c <= self.limit, y, np.inf).min() - self.optimum) / self.deviations[0]
        )


def _branin(x: FloatArray) -> FloatArray:
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def _camel(x: FloatArray) -> FloatArray:
    a, b = 4 * x[:, 0] - 2, 2 * x[:, 1] - 1
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def _rosenbrock(x: FloatArray) -> FloatArray:
    a, b = (3 * x - 1.5).T
    return np.log1p((1 - a) ** 2 + 100 * (b - a**2) ** 2)


def _hartmann(x: FloatArray) -> FloatArray:
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    distances = (widths * (x[:, None] - 1e-4 * np.array(centres)) ** 2).sum(axis=2)
    return -np.exp(-distances) @ [1, 1.2, 3, 3.2]


def _styblinski_tang(x: FloatArray) -> FloatArray:
    z = 8 * x - 4
    return (z**4 - 16 * z**2 + 5 * z).sum(axis=1) / 2


def _friedman(x: FloatArray) -> FloatArray:
    a, b, c, d, e = x.T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def _radius(x: FloatArray) -> FloatArray:
    return ((x - 0.5) ** 2).sum(axis=1)


def _total(x: FloatArray) -> FloatArray:
    return x.sum(axis=1)


CASES = [
    Case("Branin", 2, _branin, _radius),
    Case("six-hump camel", 2, _camel, _total),
    Case("log Rosenbrock", 2, _rosenbrock, _radius),
    Case("Hartmann", 3, _hartmann, _total),
    Case("Styblinski-Tang", 3, _styblinski_tang, _radius),
    Case("Friedman, maximised", 5, lambda x: -_friedman(x), _total),
]


def dense_minimum(value: Function, low: FloatArray, high: FloatArray) -> float:
    """200,000 random points, then ever closer ones around the best so far."""
    rng = np.random.default_rng(1)
    points = rng.uniform(low, high, (200_000, len(low)))
    for width in 0.1 * 0.6 ** np.arange(12):
        best = points[np.argsort(value(points))[:20]]
        steps = width * rng.normal(size=(5_000, len(low)))
        points = np.vstack([best, np.clip(best.repeat(250, axis=0) + steps, low, high)])
    return float(value(points).min())


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def against_dense_search(case: Case, folder: Path) -> str:
    rng = np.random.default_rng(0)
    rows = case.measure(case.random(150, rng), rng)
    study, uri = f"case{CASES.index(case)}", f"sqlite:///{folder / 'store.db'}"
    search = workbench.AutoRegressor(workers=1, study=study, settings={"tracking.uri": uri})
    search.fit(rows[case.inputs], rows[["y", "c"]])
    model = workbench.load(study, uri, quiet=True)

    goal = ["--minimize", "y", "--at-most", f"c={case.limit}"]
    command = [sys.executable, "-m", "workbench", "optimize", study, *goal, f"tracking.uri={uri}"]
    cpu, started = _cpu_of_children(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    cpu, seconds = _cpu_of_children() - cpu, time.perf_counter() - started
    found = pd.read_csv(StringIO(done.stdout)).iloc[0]
    assert found["predicted_c"] <= case.limit

    def value(x: FloatArray) -> FloatArray:
        columns = dict(zip(case.inputs, x.T, strict=True))
        y, c = model.values(columns).T
        assert model.support
        return np.where((c <= case.limit) & (model.support.distances(columns) <= 1), y, np.inf)

    low, high = np.array([training_range(model, name) for name in case.inputs]).T
    best = dense_minimum(value, low, high)
    gap = (found["predicted_y"] - best) / abs(best)
    cells = f"{found['predicted_y']:.5g} | {best:.5g} | {gap:+.2%} | {cpu:.1f} | {seconds:.1f}"
    return f"| {case.name} | {len(case.inputs)} | {len(model.members)} | {cells} |"


Strategy = Callable[[Case, pd.DataFrame, np.random.Generator], FloatArray]


def by_suggest(case: Case, rows: pd.DataFrame, rng: np.random.Generator) -> FloatArray:
    search = workbench.AutoRegressor(EFFORT, workers=1).fit(rows[case.inputs], rows[["y", "c"]])
    least, most = dict.fromkeys(case.inputs, 0), dict.fromkeys(case.inputs, 1) | {"c": case.limit}
    proposed = workbench.suggest(
        search.model_, BATCH, minimize="y", at_least=least, at_most=most, data=rows
    )
    return proposed[case.inputs].to_numpy()


def at_random(case: Case, rows: pd.DataFrame, rng: np.random.Generator) -> FloatArray:
    return case.random(BATCH, rng)


def by_gaussian_process(case: Case, rows: pd.DataFrame, rng: np.random.Generator) -> FloatArray:
    """Expected improvement times the chance of feasibility, believing each pick's prediction."""
    x, measured = rows[case.inputs].to_numpy(), rows[["y", "c"]].to_numpy()
    kernel = ConstantKernel() * Matern(np.full(x.shape[1], 0.5), (0.05, 10), nu=2.5)
    kernel += WhiteKernel(0.01, (1e-4, 1))
    processes = [
        GaussianProcessRegressor(kernel, normalize_y=True).fit(x, own) for own in measured.T
    ]
    candidates = case.random(3_000, rng)
    for _ in range(BATCH):
        (y, y_sd), (c, c_sd) = (own.predict(candidates, return_std=True) for own in processes)
        feasible = measured[measured[:, 1] <= case.limit, 0]
        z = ((feasible.min() if len(feasible) else y.max()) - y) / y_sd
        gain = y_sd * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
        k = (gain * stats.norm.cdf((case.limit - c) / c_sd)).argmax()
        x, measured = np.vstack([x, candidates[k]]), np.vstack([measured, [y[k], c[k]]])
        candidates = np.delete(candidates, k, axis=0)
        processes = [
            GaussianProcessRegressor(own.kernel_, optimizer=None, normalize_y=True).fit(x, column)
            for own, column in zip(processes, measured.T, strict=True)
        ]
    return x[-BATCH:]


def campaign(case: Case, strategy: Strategy, seed: int) -> float:
    """Every strategy starts from the same rows."""
    rng = np.random.default_rng([CASES.index(case), seed])
    rows = case.measure(case.random(START, rng), rng)
    for _ in range(ROUNDS):
        rows = pd.concat([rows, case.measure(strategy(case, rows, rng), rng)], ignore_index=True)
    return case.regret(rows)


def summary(name: str, regrets: FloatArray) -> str:
    """`regrets` is (trials, strategies): suggest, the Gaussian process and random."""
    medians = [f"{median:.3f}" for median in np.median(regrets, axis=0)]
    pairs = (0, 2), (1, 2), (0, 1)
    wins = [f"{(regrets[:, a] < regrets[:, b]).sum()} of {len(regrets)}" for a, b in pairs]
    return f"| {name} | {' | '.join(medians + wins)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["optimize", "suggest"])
    parser.add_argument("--trials", type=int, default=15)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    if "optimize" in options.parts:
        print("| Function | Inputs | Networks | optimize | Dense search | Gap | CPU s | Wall s |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        with tempfile.TemporaryDirectory() as folder:
            for case in CASES:
                print(against_dense_search(case, Path(folder)), flush=True)
    if "suggest" in options.parts:
        wins = "suggest beats random | GP beats random | suggest beats GP"
        print(f"\n| Function | suggest | GP | Random | {wins} |\n|---|--:|--:|--:|--:|--:|--:|")
        strategies, regrets = (by_suggest, by_gaussian_process, at_random), []
        for case in CASES:
            trials = range(options.trials)
            regrets.append([[campaign(case, own, seed) for own in strategies] for seed in trials])
            print(summary(case.name, np.array(regrets[-1])), flush=True)
        print(summary("All", np.concatenate(regrets)))


if __name__ == "__main__":
    main()
