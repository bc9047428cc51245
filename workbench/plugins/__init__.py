"""Decorators that add the user's own trainers, initialisers, metrics and tables.

Each takes its name from the function, and returns the function unchanged. Keywords are the
defaults of its settings, as are the function's own defaults.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_type_hints

from workbench.folders import CONF
from workbench.metrics import METRICS, RANKINGS
from workbench.plugins import registry
from workbench.plugins.plugin import GROUPS, Kind, PluginError

__all__ = ["init", "metric", "table", "trainer"]

_ARGUMENTS = {
    "trainer": ("weights", "problem"),
    "init": ("inputs", "neurons", "rng"),
    "metric": ("actual", "predicted"),
    "table": (),
}
_STOP = {"epochs": 5000, "patience": 200}
_OTHER_RESULTS = ("rows", "optimism")  # which are stored under names like a metric's
_HYDRA_WORDS = ("null", "true", "false", "inf", "nan", "none")
_RESERVED_SETTINGS = ("name", "version", "weight_decay", "path", "id", "plugin", "settings")


def trainer(code: Any = None, /, *, stop: Mapping[str, Any] | None = None, **defaults: Any) -> Any:
    """A generator of `(weights, problem, …)` that yields each epoch's weights, or a compiled class.

    `stop` holds its own defaults for the stop rules, such as `{"epochs": 100}`.
    """
    return _decorated("trainer", defaults, _STOP | dict(stop or {}), code)


def init(code: Any = None, /, **defaults: Any) -> Any:
    """A function of `(inputs, neurons, rng, …)` that returns one layer's weights and biases."""
    return _decorated("init", defaults, {}, code)


def metric(code: Any = None, /) -> Any:
    """A function of `(actual, predicted)`, each (rows, outputs). Lower is better."""
    return _decorated("metric", {}, {}, code)


def table(code: Any = None, /, **defaults: Any) -> Any:
    """A function of its settings that returns a DataFrame, by default with the target last."""
    return _decorated("table", defaults, {}, code)


def _decorated(kind: Kind, defaults: dict[str, Any], stop: dict[str, Any], code: Any) -> Any:
    if code is None:
        return partial(_decorated, kind, defaults, stop)
    compiled = kind == "trainer" and isinstance(code, type)
    if not (compiled or inspect.isfunction(inspect.unwrap(code))):
        raise PluginError(f"@plugins.{kind} goes above a function, and takes settings by name.")
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", code.__name__).lower() if compiled else None
    name = name or code.__name__
    _check_name(kind, name)
    settings = _class_settings(code, defaults) if compiled else _settings(kind, code, defaults)
    for key, value in settings.items():
        if key in _RESERVED_SETTINGS or not key.isascii():
            raise PluginError(f"The {kind} {name} cannot have a setting named {key}.")
        if type(value) not in (float, int, bool, str):
            raise PluginError(
                f"The default of {key} in the {kind} {name} must be a Python number, text, True "
                f"or False; found {value!r}."
            )
    registry.define(kind, name, code, settings, stop)
    return code


def _check_name(kind: Kind, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name.lower() in _HYDRA_WORDS:
        raise PluginError(
            f"A {kind} cannot be named {name}. Use a name of your own that starts with a letter "
            "and has only A to Z, digits and underscores."
        )
    if kind == "metric":
        taken = [*METRICS, *RANKINGS, *_OTHER_RESULTS]
    else:
        taken = [file.stem for file in (CONF / GROUPS[kind]).glob("*.yaml")]
    if name.lower() in taken:
        raise PluginError(
            f"{name.lower()} is the name of a built-in {kind}. Rename yours, as in my_{name}."
        )


def _settings(kind: Kind, function: Callable[..., Any], defaults: dict[str, Any]) -> dict[str, Any]:
    signature, leading = inspect.signature(function), _ARGUMENTS[kind]
    later = list(signature.parameters.values())[len(leading) :]
    own = {each.name: each.default for each in later if each.default is not each.empty}
    settings = {} if kind == "metric" else own | defaults
    try:
        signature.bind(*leading, **settings)
    except TypeError as error:
        wanted = f"{function.__name__}({', '.join([*leading, *settings])})"
        advice = "" if kind == "metric" else f" A setting needs a default in @plugins.{kind}(…)."
        raise PluginError(f"The {kind} will be called as {wanted}: {error}.{advice}") from None
    return settings


def _class_settings(owner: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    if not all(hasattr(owner, part) for part in ("_fields", "start", "step")):
        raise PluginError("A compiled trainer is a NamedTuple with the methods start and step.")
    settings = owner._field_defaults | defaults
    if settings.keys() != set(owner._fields):
        raise PluginError(
            f"{owner.__name__} needs a default for each field, and for nothing else: "
            f"{', '.join(owner._fields)}."
        )
    # A worker gets the class without its module, in which postponed annotations are looked up.
    for annotated in (owner, owner.step):
        annotated.__annotations__ = get_type_hints(annotated, include_extras=True)
    return {name: settings[name] for name in owner._fields}
