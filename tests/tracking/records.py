"""Run records made by hand, of the size that a real training gives."""

import itertools
import time
import uuid

import numpy as np

from workbench.run import names
from workbench.run.record import RunRecord

START_MS = 1_790_000_000_000
_count = itertools.count()


def record(number, **changes):
    """Equal numbers give equal identities and contents, under different run ids."""
    random = np.random.default_rng(number)
    parts = ("train", "val", "test")
    fields = {
        "run_id": f"{time.time_ns():016x}{next(_count):08x}{uuid.uuid4().hex[:8]}",
        "name": f"run {number}",
        "status": "FINISHED",
        "start_ms": START_MS + 5 * number,
        "end_ms": START_MS + 5 * number + 4,
        "params": {
            "seed": str(number),
            names.LABEL: ("4 lm", "10 gd")[number % 2],
            **{f"trainer.setting_{index}": "0.001" for index in range(33)},
        },
        "tags": {
            names.ROLE: names.TRAINING,
            names.IDENTITY: identity(number),
            names.STOP_REASON: "epochs",
            names.FORMAT: str(names.FORMAT_VERSION),
            **{f"workbench.digest_{index}": "0123456789abcdef" for index in range(8)},
        },
        "results": {
            **{f"final/{part}_mse": random.random() for part in parts},
            **{f"final/other_{index}": random.random() for index in range(22)},
        },
        "steps": np.arange(0, 200, 2),
        "curves": {f"mse/{part}": random.random(100) for part in parts},
        "artifacts": {
            names.MODEL_FILE: f'{{"number": {number}}}'.encode(),
            names.CONFIG_FILE: b"seed: 0\n" * 80,
            names.HISTORY_FILE: b"0,0.25,0.5\n" * 900,
        },
    }
    for key in ("params", "tags"):
        fields[key] |= changes.pop(key, {})
    return RunRecord(**fields | changes)


def failed(number):
    return record(
        number,
        status="FAILED",
        tags={names.FAILURE: "out of memory"},
        results={},
        steps=np.arange(0),
        curves={},
        artifacts={},
    )


def identity(number):
    return uuid.uuid5(uuid.NAMESPACE_OID, str(number)).hex
