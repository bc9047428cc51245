"""A run's spec as text: its config file, its params and its hashes."""

import dataclasses
import hashlib
import json
from functools import lru_cache
from typing import Any

import yaml

from workbench.data.spec import DataSpec, Task
from workbench.engine.activation_table import OutputActivation
from workbench.engine.spec import InitSpec, NetworkSpec, SearchSpec, StopSpec, TrainerSpec
from workbench.run import names
from workbench.run.spec import SECTIONS, RunSpec

# MLflow cuts params at 6,000 characters; config.yaml holds the whole value.
_LONGEST_PARAM = 2000
# How a file is read and where it lies do not matter once its content has a digest.
_PLACE_KEYS = ("init.path", "init.id")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _version(section: TrainerSpec | InitSpec | DataSpec) -> dict[str, str]:
    return {"version": section.plugin.version} if section.plugin else {}


def _settings(section: Any) -> Any:
    """A section of a spec in the shape that the config gives it."""
    if isinstance(section, TrainerSpec):
        decay = {} if section.weight_decay is None else {"weight_decay": section.weight_decay}
        return {"name": section.name, **dict(section.settings), **decay, **_version(section)}
    if isinstance(section, SearchSpec):
        return {"trainer": _settings(section.trainer), "epochs": section.epochs}
    if section is None:
        return None
    if isinstance(section, DataSpec | InitSpec) and section.plugin:
        plain = _settings(dataclasses.replace(section, settings=(), plugin=None))
        return plain | dict(section.settings) | _version(section)
    values = dataclasses.asdict(section)
    if isinstance(section, NetworkSpec):
        values["hidden"] = "-".join(map(str, section.hidden)) or "0"
        values["activation"] = "-".join(section.activation)
    # A stop rule that is off is worth seeing; other empty values do not apply to this run.
    keep_empty = isinstance(section, StopSpec)
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if keep_empty or value not in (None, ())
    }


def param_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_PARAM:
        return text
    return f"{len(value)} {'columns' if isinstance(value, list) else 'characters'}, {digest(text)}"


def _flattened(key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {key.removesuffix(".name"): value}
    return {
        flat_key: text
        for name, item in value.items()
        for flat_key, text in _flattened(f"{key}.{name}", item).items()
    }


@lru_cache(maxsize=4096)
def _section_params(key: str, section: Any) -> dict[str, str]:
    if key == "forecast" and section is None:
        return {}
    settings = _settings(section)
    if key == "search":
        settings = {**settings["trainer"], "epochs": settings["epochs"]} if settings else "none"
    return {name: param_text(value) for name, value in _flattened(key, settings).items()}


@lru_cache(maxsize=4096)
def _section_yaml(key: str, section: Any) -> str:
    if key == "forecast" and section is None:
        return ""
    return yaml.safe_dump({key: _settings(section)}, allow_unicode=True, sort_keys=False)


def settings_of(spec: RunSpec) -> dict[str, Any]:
    """The values that apply, under the keys that set them, without the seed."""
    sections = {key: _settings(getattr(spec, key)) for key in SECTIONS}
    return {k: v for key, own in sections.items() if own for k, v in _flattened(key, own).items()}


def params_of(spec: RunSpec) -> dict[str, str]:
    """The flattened config, without the seed."""
    params: dict[str, str] = {}
    for key in SECTIONS:
        params |= _section_params(key, getattr(spec, key))
    return params


def config_text(spec: RunSpec) -> str:
    """The config as YAML, without the seed."""
    return "".join(_section_yaml(key, getattr(spec, key)) for key in SECTIONS)


def determining(params: dict[str, str]) -> dict[str, str]:
    """The settings that make a configuration, apart from its data and starting weights."""
    return {
        key: text
        for key, text in params.items()
        if key not in (*names.REPLICATE_KEYS, *_PLACE_KEYS) and key.partition(".")[0] != "data"
    }


def usual_output(task: Task | None) -> OutputActivation:
    return "softmax" if task == "classification" else "purelin"
