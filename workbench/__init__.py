"""A workbench for studying small back-propagation networks."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.api.auto import AutoClassifier, AutoRegressor
    from workbench.api.decide import optimize, suggest
    from workbench.api.estimators import Classifier, Regressor
    from workbench.api.stored import load, runs
    from workbench.api.study import study
    from workbench.api.sweep import sweep
    from workbench.errors import InputError
    from workbench.model.model import Model

__version__ = "0.1.0"
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "Classifier",
    "InputError",
    "Model",
    "Regressor",
    "load",
    "optimize",
    "runs",
    "study",
    "suggest",
    "sweep",
]

# Imported on first use, so that the command line and the workers start quickly.
_MODULES = {
    "AutoClassifier": "api.auto",
    "AutoRegressor": "api.auto",
    "Classifier": "api.estimators",
    "InputError": "errors",
    "Model": "model.model",
    "Regressor": "api.estimators",
    "load": "api.stored",
    "optimize": "api.decide",
    "runs": "api.stored",
    "study": "api.study",
    "suggest": "api.decide",
    "sweep": "api.sweep",
}


def __getattr__(name: str) -> Any:
    if name == "plugins":
        return importlib.import_module("workbench.plugins")
    if name not in _MODULES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(importlib.import_module(f"workbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "plugins", "__version__"]
