"""What the training commands print when they end."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from workbench.engine.stop_reasons import STOP_REASONS
from workbench.report.numbers import format_number
from workbench.run import names
from workbench.sweeps.runner import Outcome
from workbench.tracking.address import redact

SOME_RUNS_FAILED = 1
_MEASURES = {
    "rows": "rows",
    "mse": "MSE",
    "rmse": "RMSE",
    "r2": "R²",
    "cross_entropy": "log-loss",
    "accuracy": "accuracy",
}
_PARTS = {"train": "training", "val": "validation", "test": "test"}


def command_line(command: str, arguments: Sequence[str]) -> str:
    return shlex.join(["workbench", command, *map(redact, arguments)])


def print_outcomes(outcomes: Sequence[Outcome]) -> int:
    """Counts and failures, on standard error. Gives the exit status."""
    for outcome in outcomes:
        counts = {
            "trained": outcome.finished,
            "of them diverged": outcome.diverged,
            "already stored": outcome.skipped,
            "failed": len(outcome.failures),
        }
        said = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        print(f"Study {outcome.study}: {said}.", file=sys.stderr)
        by_reason = defaultdict(list)
        for run, reason in outcome.failures:
            by_reason[reason].append(run)
        for reason, runs in by_reason.items():
            print(redact("\n  ".join([f"Failed: {reason}", *runs])), file=sys.stderr)
    return SOME_RUNS_FAILED if any(outcome.failures for outcome in outcomes) else 0


def print_run(study: str, run: pd.Series) -> None:
    print(f"Run {run['run_id']} in study {study}: {run[names.LABEL]}, seed {run['seed']}")
    if run["status"] == "FAILED":
        return
    epochs, best = int(run["final/epochs"]), int(run["final/best_epoch"])
    reason = run[names.STOP_REASON]
    ending = "(diverged), as" if reason == "diverged" else "by"
    print(
        f"Stopped at epoch {epochs:,} {ending} {STOP_REASONS[reason]}.\n"
        f"Kept the {int(run['final/weights']):,} weights of epoch {best:,}. "
        f"Training took {format_number(run['final/seconds'])} s.\n"
    )
    measures = [measure for measure in _MEASURES if f"final/train_{measure}" in run]
    print(" " * 10 + "".join(f"{_MEASURES[measure]:>12}" for measure in measures))
    for part, title in _PARTS.items():
        if f"final/{part}_rows" in run:
            values = [run.get(f"final/{part}_{measure}", float("nan")) for measure in measures]
            cells = [f"{int(values[0]):,}", *(format_number(value, 4) for value in values[1:])]
            print(f"{title:<10}" + "".join(f"{cell:>12}" for cell in cells))
    if pd.notna(run.get("final/gap")):
        print(f"\nGap, test minus training MSE: {format_number(run['final/gap'])}")
