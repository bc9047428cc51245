"""An experiment file: a question, fixed settings and the axes to sweep."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from workbench import shell
from workbench.config.compose import plain_errors
from workbench.config.grid import Case
from workbench.config.quoting import quote_override, swept, written
from workbench.errors import InputError
from workbench.folders import EXPERIMENTS
from workbench.spelling import suggest

_REPORT_KEYS = ("question", "rank_by", "hold")
_SECTIONS = {"settings": dict, "sweep": dict, "zip": dict, "cases": list}


@dataclass(frozen=True)
class ExperimentFile:
    overrides: tuple[str, ...] = ()
    choices: tuple[tuple[Case, ...], ...] = ()


def experiment_names() -> list[str]:
    return sorted(file.stem for file in EXPERIMENTS.glob("*.yaml"))


def _flat(settings: Any, prefix: str = "") -> dict[str, Any]:
    """Nested and dotted keys mean the same."""
    if not isinstance(settings, Mapping):
        raise InputError(f"Each of an experiment's cases needs KEY: VALUE lines; found {settings}.")
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= _flat(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _fixed(settings: Any) -> list[str]:
    return [f"{key}={written(value, interpolate=True)}" for key, value in _flat(settings).items()]


def _swept(key: str, values: Any) -> str:
    if not isinstance(values, list):
        return quote_override(f"{key}={'null' if values is None else values}")
    return swept(key, values, interpolate=True)


def _zipped(columns: dict[str, Any]) -> list[dict[str, Any]]:
    lengths = {len(values) if isinstance(values, list) else 0 for values in columns.values()}
    if len(lengths) > 1 or 0 in lengths:
        raise InputError(f"zip needs equally long lists for {', '.join(columns)}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _find(name: str) -> Path:
    if name in experiment_names():
        return EXPERIMENTS / f"{name}.yaml"
    if not Path(name).is_file():
        raise InputError(f"There is no experiment {name}. {suggest(name, experiment_names())}")
    if Path(name).suffix.lower() not in (".yaml", ".yml"):
        setting = shell.setting("data.path", name)
        raise InputError(f"{name} is not a YAML experiment. For a table, write {setting}.")
    return Path(name)


def load_experiment(name: str) -> ExperimentFile:
    """`name` is a shipped experiment or the path of a YAML file."""
    file = _find(name)
    with plain_errors(), file.open("rb") as stream:
        content = OmegaConf.to_container(OmegaConf.load(stream))
    if not isinstance(content, dict):
        raise InputError(f"{file} needs the sections {', '.join(_SECTIONS)}, not a list.")
    parts = {str(key): value for key, value in content.items() if value is not None}
    for key, value in parts.items():
        if key not in (known := (*_REPORT_KEYS, *_SECTIONS)):
            raise InputError(f"{file} has an unknown section {key}. {suggest(key, known)}")
        if not isinstance(value, _SECTIONS.get(key, object)):
            needs = "a list" if key == "cases" else "KEY: VALUE lines"
            raise InputError(f"{key} in {file} needs {needs}.")
    overrides = [
        f"study={written(file.stem)}",
        *(f"report.{key}={written(parts[key])}" for key in _REPORT_KEYS if key in parts),
        *_fixed(parts.get("settings", {})),
        *(_swept(key, values) for key, values in _flat(parts.get("sweep", {})).items()),
    ]
    axes = (parts.get("cases"), _zipped(_flat(parts.get("zip", {}))))
    return ExperimentFile(
        tuple(overrides), tuple(tuple(map(_fixed, axis)) for axis in axes if axis)
    )


def split_experiment(words: Sequence[str]) -> tuple[ExperimentFile, list[str]]:
    """The experiment that a sweep's arguments name, if any, and the overrides beside it."""
    named = [word for word in words if "=" not in word and not re.fullmatch(r"~[\w.@]+", word)][:1]
    experiment = load_experiment(named[0]) if named else ExperimentFile()
    return experiment, [word for word in words if word not in named]
