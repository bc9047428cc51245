"""Default `fit` beside statsforecast, its claims on random walks, and its time.

python -m benchmarks.forecast [series] [m3] [walks] [time] [--tuned] [--cache FOLDER]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.forecast.ours import fit, our_forecasts
from benchmarks.forecast.series import CASES, Case, m3_cases

PEERS = ("Seasonal naive", "AutoETS", "AutoTheta", "AutoARIMA", "MSTL")
WALKS = ((60, 1), (60, 6), (150, 12), (400, 7))  # rows and horizon
WALKS_OF_EACH = 25


def _scores(name: str, case: Case, cache: Path) -> dict[str, float]:
    """Each method's mean absolute error, and our interval's coverage at the first and last step."""
    table, answers = (cache / (re.sub(r"\W+", "_", name) + end) for end in (".csv", ".json"))
    if not table.exists():
        case.load().to_csv(table, index=False)
    frame = pd.read_csv(table, parse_dates=["time"])
    if not answers.exists():
        from benchmarks.forecast.peers import peer_forecasts

        answers.write_text(json.dumps(peer_forecasts(frame, case, name.startswith("M3"))))
    actual = frame.y.to_numpy()[case.starts(len(frame))[0] :].reshape(case.origins, -1)
    values, lower, upper = our_forecasts(frame, case)
    made = json.loads(answers.read_text()) | {"fit": values}
    inside = ((lower <= actual) & (actual <= upper)).mean(axis=0)
    errors = {method: np.abs(np.ravel(own) - actual.ravel()).mean() for method, own in made.items()}
    return errors | {"first": inside[0], "last": inside[-1]}


def _table(cases: dict[str, Case], cache: Path) -> pd.DataFrame:
    return pd.DataFrame({name: _scores(name, case, cache) for name, case in cases.items()}).T


def _geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios.to_numpy(float)).mean()))


def _coverage(scores: pd.DataFrame) -> str:
    first, last = scores["first"].mean(), scores["last"].mean()
    return f"90% intervals cover {first:.0%} at the first step and {last:.0%} at the last."


def series(cache: Path, only_tuned: bool) -> None:
    cases = {name: case for name, case in CASES.items() if case.tuned or not only_tuned}
    scores = _table(cases, cache)
    ratios = scores["fit"] / scores[list(PEERS)].min(axis=1)
    print(f"| Series | Steps × origins | {' | '.join(PEERS[1:])} | `fit` | Over the best peer |")
    print("|---" + "|--:" * 7 + "|")
    for name, case in cases.items():
        shares = scores.loc[name, [*PEERS[1:], "fit"]] / scores.at[name, PEERS[0]]
        cells = [f"**{x:.2f}**" if x == shares.min() else f"{x:.2f}" * (x > 0) for x in shares]
        size = f"{case.horizon} × {case.origins}"
        print(f"| {name}{' †' * case.tuned} | {size} | {' | '.join(cells)} | {ratios[name]:.2f} |")
    for title, kinds in {"tuned (†)": [True], "untuned": [False], "all": [True, False]}.items():
        own = ratios[[n for n, c in cases.items() if c.long_or_driven and c.tuned in kinds]]
        if len(own):
            result = f"{_geometric_mean(own):.3f}, with {(own < 1).sum()} wins in {len(own)}"
            print(f"Long or driven, {title}: {result}.")
    print(_coverage(scores))


def m3(cache: Path, only_tuned: bool) -> None:
    scores = _table(m3_cases(only_tuned), cache)
    for method in scores.columns.drop(["first", "last", "AutoETS"]):
        ratios = scores[method] / scores["AutoETS"]
        result = f"{_geometric_mean(ratios):.3f}, with {(ratios < 1).sum()} wins in {len(ratios)}"
        print(f"M3, {method} over AutoETS: {result}.")
    print(_coverage(scores))


def walks() -> None:
    for rows, horizon in WALKS:
        claims = 0
        for seed in range(WALKS_OF_EACH):
            steps = np.random.default_rng([rows, horizon, seed]).normal(size=rows)
            times = pd.date_range("2020", periods=rows, freq="D")
            found = fit(pd.DataFrame({"time": times, "y": 100 + steps.cumsum()}), horizon)
            claims += found.findings().forecast.baselines[0].beaten
        print(f"Random walks of {rows}, horizon {horizon}: {claims} claims in {WALKS_OF_EACH}.")


def _hourly_load(rows: int) -> pd.DataFrame:
    random, hours = np.random.default_rng(0), np.arange(rows)
    weather = pd.Series(random.normal(size=rows)).ewm(span=48).mean()
    day, year = (np.sin(2 * np.pi * hours / period) for period in (24, 8766))
    temperature = 15 + 4 * day + 8 * year + 20 * weather
    load = 100 + 15 * day * (hours % 168 < 120) + 0.1 * (temperature - 17) ** 2
    times = pd.date_range("2010", periods=rows, freq="h")
    noise = 4 * pd.Series(random.normal(size=rows)).ewm(span=6).mean()
    return pd.DataFrame({"time": times, "temperature": temperature, "y": load + noise})


def times() -> None:
    """Of the whole command, with its store and report. With one worker, for its CPU time."""
    for years in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            _hourly_load(8760 * years).to_csv(Path(folder, "load.csv"), index=False)
            words = ["fit", "load.csv", "forecast.horizon=24", "workers=1"]
            started, before = time.perf_counter(), psutil.Process().cpu_times()
            command = [sys.executable, "-m", "workbench", *words]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            seconds, after = time.perf_counter() - started, psutil.Process().cpu_times()
        cpu = sum(after[2:4]) - sum(before[2:4])
        print(f"{8760 * years:,} hourly rows: {seconds:.0f} s, and {cpu:.0f} CPU seconds.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["series", "m3", "walks", "time"])
    parser.add_argument("--tuned", action="store_true", help="only series that may be tuned to")
    parser.add_argument("--cache", type=Path, help="keeps the series and the peers' forecasts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = options.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        parts = {
            "series": lambda: series(cache, options.tuned),
            "m3": lambda: m3(cache, options.tuned),
            "walks": walks,
            "time": times,
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
