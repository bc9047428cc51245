"""One run as the store keeps it, and how a job's outcome becomes one."""

import math
import secrets
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.run import names

if TYPE_CHECKING:  # reading a store must not load all that training needs
    from workbench.run.job import Job

MOST_POINTS = 101
_CURVES = ("mse/", "cross_entropy/", "accuracy/")
# Each stride divides the later round numbers, so that epochs such as 250 and 300 are logged.
_STRIDES = (1, 2, 5, *(round(base * 10**power) for power in range(1, 10) for base in (1, 2.5, 5)))
NO_STEPS: IntArray = np.empty(0, dtype=np.int64)
_LONGEST_REASON = 2000


@dataclass(frozen=True, eq=False)
class RunRecord:
    run_id: str  # 32 hex digits; a tracking server assigns its own instead
    name: str
    status: Literal["FINISHED", "FAILED"]
    start_ms: int
    end_ms: int
    params: dict[str, str]
    tags: dict[str, str]
    results: dict[str, float]  # logged at step 0; NaN stands for anything not finite
    steps: IntArray  # the epochs at which every curve is logged
    curves: dict[str, FloatArray]
    artifacts: dict[str, bytes]  # by file name


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def _ladder(budget: int, density: int) -> list[int]:
    """Epochs whose spacing is at most 1/density of the epoch."""
    steps = [0]
    while steps[-1] < budget:
        stride = max(s for s in _STRIDES if s == 1 or s * density <= steps[-1])
        steps.append(min(budget, (steps[-1] // stride + 1) * stride))
    return steps


@lru_cache(maxsize=256)
def logged_epochs(budget: int) -> IntArray:
    """Every epoch at first, then thinner."""
    ladders = (_ladder(budget, density) for density in range(MOST_POINTS // 2, 0, -1))
    return np.array(next(steps for steps in ladders if len(steps) <= MOST_POINTS), dtype=np.int64)


def thinned(history: dict[str, FloatArray], steps: IntArray) -> dict[str, FloatArray]:
    """A stopped run holds its last value, or the UI's grouped curves would zigzag."""
    return {
        key: finite_or_nan(values.take(steps, mode="clip"))
        for key, values in history.items()
        if key.startswith(_CURVES)
    }


def finite_or_nan(values: FloatArray) -> FloatArray:
    """MLflow would store an infinity as the largest number."""
    values[np.isinf(values)] = np.nan
    return values


def new_run_id() -> str:
    """Ids grow with time, so that the store's indexes grow at their ends."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(10)}"[:32]


def storable_results(results: dict[str, float]) -> dict[str, float]:
    """MLflow would store an infinity as the largest number."""
    return {key: x if math.isfinite(x) else math.nan for key, x in results.items()}


def job_record(
    job: "Job",
    started: float,
    *,
    tags: dict[str, str],
    results: dict[str, float],
    steps: IntArray,
    curves: dict[str, FloatArray],
    artifacts: dict[str, bytes],
) -> RunRecord:
    setup = job.setup
    files = {names.CONFIG_FILE: f"{setup.config_text}seed: {job.seed}\n".encode(), **artifacts}
    if setup.start_file:
        files[names.START_FILE] = setup.start_file
    return RunRecord(
        run_id=new_run_id(),
        name=f"{setup.params['network.hidden']} {setup.spec.trainer.name} #{job.seed}",
        status="FAILED" if names.FAILURE in tags else "FINISHED",
        start_ms=int(started * 1000),
        end_ms=now_ms(),
        params={**setup.params, "seed": str(job.seed)},
        tags={**setup.tags, names.IDENTITY: job.identity, **tags},
        results=results,
        steps=steps,
        curves=curves,
        artifacts=files,
    )


def failed_record(job: "Job", reason: str) -> RunRecord:
    tags = {names.FAILURE: " ".join(reason.split())[:_LONGEST_REASON]}
    return job_record(
        job, time.time(), tags=tags, results={}, steps=NO_STEPS, curves={}, artifacts={}
    )
