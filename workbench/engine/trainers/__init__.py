"""Finds the trainers: each module here names its own in a dictionary, TRAINERS.

A trainer is a NamedTuple of settings with two methods. `start(net)` is plain Python and returns
the trainer's state. `step(state, net)` is compiled, does one epoch and returns GOING or a stop
reason.
"""

import importlib
import pkgutil
from functools import cache
from typing import Any

from workbench.engine.spec import TrainerSpec
from workbench.errors import InputError
from workbench.spelling import suggest


def trainer_names() -> list[str]:
    return sorted(_trainers())


def settings_class(name: str) -> Any:
    if name not in _trainers():
        raise InputError(f"There is no trainer {name}. {suggest(name, trainer_names())}")
    return _trainers()[name]


def make_trainer(spec: TrainerSpec) -> Any:
    """None for a plug-in that is a Python generator."""
    owner = spec.plugin.code if spec.plugin else settings_class(spec.name)
    return owner(**dict(spec.settings)) if isinstance(owner, type) else None


@cache
def _trainers() -> dict[str, type]:
    found: dict[str, type] = {}
    for module in pkgutil.iter_modules(__path__):
        found |= importlib.import_module(f"{__name__}.{module.name}").TRAINERS
    return found
