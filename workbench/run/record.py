"""One run as the store keeps it."""

import time
from dataclasses import dataclass
from typing import Literal

from workbench.arrays import FloatArray, IntArray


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
