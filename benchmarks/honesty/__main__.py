"""Whether the error that `fit` promises is the one that the next rows give.

python -m benchmarks.honesty [estimates] [nothing] [noise] [--trials 20] [--seed 0]
"""

import argparse
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks.honesty import trials
from benchmarks.honesty.families import FAMILIES, NOISES, NOTHING_TO_LEARN, Family, Tables

_SWEEPS_PER_FIT = 3  # they cost far less


def _over(name: str, family: Family, trial: Callable[[Tables], Any], count: int, seed: int) -> list:
    generators = (np.random.default_rng([seed, zlib.crc32(name.encode()), k]) for k in range(count))
    return Parallel(n_jobs=-1)(delayed(trial)(family.make(rng)) for rng in generators)


def estimates(count: int, seed: int) -> None:
    print("| Rows | fit | 90% interval covers | A row left out | scikit-learn |")
    print("|---|--:|--:|--:|--:|")
    for name, family in FAMILIES.items():
        ratios, covered, _, trimmed = np.array(_over(name, family, trials.with_fit, count, seed)).T
        peer = np.median(_over(name, family, trials.with_scikit_learn, count, seed))
        coverage = "" if np.isnan(covered).any() else f"{covered.mean():.1%}"
        cells = (
            f"{np.median(ratios):.2f} | {coverage} | {trimmed.sum():.0f} of {count} | {peer:.2f}"
        )
        print(f"| {name} | {cells} |", flush=True)


def nothing(count: int, seed: int) -> None:
    print("| Nothing to learn | fit claims a signal | A sweep does | A sweep names a winner |")
    print("|---|--:|--:|--:|")
    for name, family in NOTHING_TO_LEARN.items():
        fits = sum(o.claims_signal for o in _over(name, family, trials.with_fit, count, seed))
        many = _SWEEPS_PER_FIT * count
        sweeps, winners = (
            sum(_over(name, family, trial, many, seed))
            for trial in (trials.claims_signal_in_sweep, trials.names_false_winner)
        )
        print(
            f"| {name} | {fits} of {count} | {sweeps} of {many} | {winners} of {many} |", flush=True
        )


def noise(count: int, seed: int) -> None:
    print("| Noise along an input | Covered in each third | All three in 83–97% | Mean widths |")
    print("|---|--:|--:|--:|")
    for name, family in NOISES.items():
        results = np.array(_over(name, family, trials.by_thirds, count, seed))
        covered, widths = results[:, 0], results[:, 1]
        held = ((covered >= 0.83) & (covered <= 0.97)).all(axis=1).sum()
        shares = ", ".join(f"{share:.1%}" for share in covered.mean(axis=0))
        means = ", ".join(f"{width:.2f}" for width in widths.mean(axis=0))
        print(f"| {name} | {shares} | {held} of {count} | {means} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimates, nothing, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for chosen in options.parts or parts:
        parts[chosen](options.trials, options.seed)
        print()
