"""Short names for configurations, made of the settings that vary among them."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from workbench.arrays import FloatArray
from workbench.run import names

Settings = Mapping[str, str]

HIDDEN = "network.hidden"
INPUTS = "data.inputs"
GOAL = "stop.goal"
_ACTIVATION = "network.activation"
# Their values speak for themselves, and come first in this order.
_BARE = (HIDDEN, "trainer", _ACTIVATION)
# A setting that differs only because its owner does, such as a trainer's budget, is not named.
_OWNERS = {"stop": "trainer", **{key: key for key in ("trainer", "split", "init", "search")}}
_UNPREFIXED = ("network", "trainer", "stop")
_MOST_NAMED = 2
_CROWDED = 4  # when more settings than this vary, labels leave out the usual values


def describe(runs: pd.DataFrame, ends: FloatArray) -> list[tuple[str, Settings, Settings]]:
    """Label, settings and distinguishing settings, from one run of each configuration.

    `ends` holds each network's numbers of inputs and outputs, NaN where every run failed.
    """
    records = runs[_configuration_keys(list(runs.columns))].to_dict("records")
    settings = [{k: v for k, v in record.items() if isinstance(v, str)} for record in records]
    own, inputs = _distinguishing(settings), all_inputs(runs)
    crowded, usual = max(map(len, own)) > _CROWDED, _usual(own)
    labels = []
    for every, varying, stored, (first, last) in zip(
        settings, own, runs[names.LABEL], ends, strict=True
    ):
        if crowded:
            unused = {_ACTIVATION} if every[HIDDEN] == "0" else set()
            shown = {k: v for k, v in varying.items() if (k, v) not in usual and k not in unused}
        else:
            shown = {key: text for key, text in varying.items() if _worth_naming(key, text, stored)}
        shown = shown or varying or {key: every[key] for key in (HIDDEN, "trainer")}
        if hidden := shown.get(HIDDEN):
            layers = [f"{first:.0f}", *([] if hidden == "0" else [hidden]), f"{last:.0f}"]
            shown = shown | {HIDDEN: f"hidden={hidden}" if math.isnan(first) else "-".join(layers)}
        labels.append(words(shown, inputs))
    return list(zip(_made_unique(labels), settings, own, strict=True))


def of_fitted(role: str, study: str) -> tuple[str, Settings, Settings]:
    """As `describe`, for one of the models that `fit` ends with."""
    return f"{role} of {study}" if study else role, {HIDDEN: "0", "trainer": "fit"}, {"fit": role}


def _usual(own: Sequence[Settings]) -> set[tuple[str, str]]:
    """The values that most configurations with that setting share; never a size or a trainer."""
    keys = Counter(key for settings in own for key in settings if key not in (HIDDEN, "trainer"))
    values = Counter(item for settings in own for item in settings.items() if item[0] in keys)
    return {item for item, count in values.items() if 2 * count > keys[item[0]]}


def _worth_naming(key: str, text: str, stored_label: str) -> bool:
    """A number always is; a choice only when the stored label shows that it is not the default."""
    if key in (*_BARE, INPUTS) or is_number(text):
        return True
    return f" {_short(key)}={text} " in f"{stored_label} "


def goal_text(goal: float) -> str:
    mantissa, power = f"{goal:.3e}".split("e")
    return f"{goal:.4g}" if goal >= 1e-3 else f"{float(mantissa):g}e{int(power)}"


def is_number(text: str) -> bool:
    return re.fullmatch(r"\d+(\.\d+)?(e[+-]?\d+)?", text) is not None


def _configuration_keys(columns: Sequence[str]) -> list[str]:
    """The settings that can tell two configurations on the same data apart."""
    keys = [
        key
        for key in names.setting_columns(columns)
        if key not in names.REPLICATE_KEYS and (key == INPUTS or key.partition(".")[0] != "data")
    ]
    return sorted(keys, key=lambda key: (_BARE.index(key) if key in _BARE else len(_BARE), key))


def _distinguishing(configurations: Sequence[Settings]) -> list[dict[str, str]]:
    """For each configuration, the settings in which others of its kind differ from it."""
    seen: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for settings in configurations:
        for key, text in settings.items():
            seen[key, _owner(key, settings)].add(text)
    return [
        {key: text for key, text in settings.items() if len(seen[key, _owner(key, settings)]) > 1}
        for settings in configurations
    ]


def _owner(key: str, settings: Settings) -> str | None:
    group, _, name = key.partition(".")
    return settings.get(_OWNERS[group]) if name and group in _OWNERS else None


def input_names(text: str) -> list[str]:
    """Empty where the list was too long to store."""
    return json.loads(text) if text.startswith("[") else []


def all_inputs(runs: pd.DataFrame) -> list[str]:
    lists = sorted(map(input_names, runs[INPUTS].unique()), key=len, reverse=True)
    return list(dict.fromkeys(name for inputs in lists for name in inputs))


def _short(key: str) -> str:
    group, _, name = key.partition(".")
    return name if name and group in _UNPREFIXED else key


def words(settings: Settings, inputs: Sequence[str] = ()) -> str:
    parts = []
    for key, text in settings.items():
        if key in _BARE:
            parts.append(text)
        elif key == INPUTS:
            parts.append(_inputs_phrase(text, inputs))
        else:
            parts.append(f"{_short(key)}={'off' if text == 'null' else text.removesuffix('.0')}")
    return " ".join(parts)


def _inputs_phrase(text: str, inputs: Sequence[str]) -> str:
    if not (used := input_names(text)):
        return text
    unused = [name for name in inputs if name not in used]
    if not unused:
        return "all inputs"
    if len(unused) <= min(_MOST_NAMED, len(used)):
        return f"without {', '.join(unused)}"
    return f"only {', '.join(used)}"


def _made_unique(labels: Sequence[str]) -> list[str]:
    counts, seen = Counter(labels), Counter[str]()
    unique = []
    for label in labels:
        seen[label] += 1
        unique.append(label if counts[label] == 1 else f"{label} #{seen[label]}")
    return unique
