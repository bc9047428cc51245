"""Refuses a training that would not fit in memory, before anything is allocated."""

from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

import psutil

from workbench.engine.network import PITCH, count_weights
from workbench.engine.problem import Problem
from workbench.engine.spec import TrainerSpec
from workbench.engine.trainers import make_trainer
from workbench.errors import InputError

_USABLE_SHARE = 0.8
_WEIGHT_VECTORS = 16  # more than the loop and any first-order trainer hold together
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def _bytes_needed(
    trainer: TrainerSpec, sizes: tuple[int, ...], problem: Problem
) -> tuple[int, int]:
    """What any trainer needs, and what this one adds."""
    n_weights, settings = count_weights(sizes), make_trainer(trainer)
    table = (sizes[0] + 4 * sizes[-1] + 2) * len(problem.inputs)
    shared, own = table + _WEIGHT_VECTORS * n_weights + 2 * PITCH * sum(sizes), 0
    if hasattr(settings, "numbers_held"):
        n_errors = problem.n_train * (sizes[-1] - problem.classification)
        with trainer.plugin.running() if trainer.plugin else nullcontext():
            own = int(settings.numbers_held(n_weights, n_errors))
    return 8 * shared, 8 * own


def affordable_threads(trainer: TrainerSpec, sizes: tuple[int, ...], problem: Problem) -> int:
    """Each thread may need its own copy of the trainer's matrices."""
    shared, own = _bytes_needed(trainer, sizes, problem)
    return max(1, (usable_memory() - shared) // max(own, 1))


def check_memory(
    trainer: TrainerSpec, sizes: tuple[int, ...], problem: Problem, concurrent: int = 1
) -> None:
    """Raises InputError if `concurrent` such trainings need more than this machine has."""
    shared, own = _bytes_needed(trainer, sizes, problem)
    needed, usable = concurrent * (shared + own), usable_memory()
    if needed <= usable:
        return
    if shared + own <= usable:
        advice = f"Use workers={usable // (shared + own)}, or trainer=scg, which needs far less."
    elif shared <= usable:
        advice = f"trainer=scg fits, in {_gigabytes(shared)}; or use a smaller network.hidden."
    else:
        advice = "No trainer fits: use a smaller network.hidden."
    at_once = f" for {concurrent} runs at once" if concurrent > 1 else ""
    raise InputError(
        f"trainer={trainer.name} with {count_weights(sizes):,} weights and {problem.n_train:,} "
        f"training rows needs about {_gigabytes(needed)}{at_once}, and this machine can spare "
        f"{_gigabytes(usable)}. {advice}"
    )


@cache
def usable_memory() -> int:
    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # outside a container, or in one with no limit
        memory = min(memory, int(_CONTAINER_LIMIT.read_text()))
    return int(_USABLE_SHARE * memory)


def _gigabytes(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e8 else "under 0.1 GB"
