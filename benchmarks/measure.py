"""Times a whole process and samples the memory of its process tree."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

WORKBENCH = (sys.executable, "-m", "workbench")
ENVIRONMENT = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_TRACKING_URI": ""}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@contextlib.contextmanager
def sampling_memory(process: psutil.Process) -> Iterator[list[float]]:
    """Collects the summed resident memory of the process and its descendants, in MB."""
    samples, done = [0.0], threading.Event()

    def sample() -> None:
        while not done.wait(0.05 if len(samples) < 20 else 0.2):
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_info().rss for member in tree) / 1e6)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def measure(command: Sequence[object], folder: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        with sampling_memory(process) as samples:
            process.communicate()
            seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
    return Cost(seconds, max(samples))
