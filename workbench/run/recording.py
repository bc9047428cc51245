"""Puts a job's description and its outcome together as a record."""

import math
import secrets
import time

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.run import names
from workbench.run.job import Job
from workbench.run.record import RunRecord, now_ms

NO_STEPS: IntArray = np.empty(0, dtype=np.int64)
_LONGEST_REASON = 2000


def new_run_id() -> str:
    """Ids grow with time, so that the store's indexes grow at their ends."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(10)}"[:32]


def storable_results(results: dict[str, float]) -> dict[str, float]:
    """MLflow would store an infinity as the largest number."""
    return {key: x if math.isfinite(x) else math.nan for key, x in results.items()}


def job_record(
    job: Job,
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


def failed_record(job: Job, reason: str) -> RunRecord:
    tags = {names.FAILURE: " ".join(reason.split())[:_LONGEST_REASON]}
    return job_record(
        job, time.time(), tags=tags, results={}, steps=NO_STEPS, curves={}, artifacts={}
    )
