"""Short names for configurations, made of the settings that vary among them."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from workbench.run import names

Settings = Mapping[str, str]

HIDDEN = "network.hidden"
INPUTS = "data.inputs"
GOAL = "stop.goal"
# Their values speak for themselves, and come first in this order.
_BARE = (HIDDEN, "trainer", "network.activation")
# A setting that differs only because its owner does, such as a trainer's budget, is not named.
_OWNERS = {"stop": "trainer", **{key: key for key in ("trainer", "split", "init", "search")}}
_UNPREFIXED = ("network", "trainer", "stop")
_MOST_NAMED = 2


def configuration_keys(columns: Sequence[str]) -> list[str]:
    """The settings that can tell two configurations on the same data apart."""
    keys = [
        key
        for key in names.setting_columns(columns)
        if key not in names.REPLICATE_KEYS and (key == INPUTS or key.partition(".")[0] != "data")
    ]
    return sorted(keys, key=lambda key: (_BARE.index(key) if key in _BARE else len(_BARE), key))


def distinguishing(configurations: Sequence[Settings]) -> list[dict[str, str]]:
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


def setting_value(text: str) -> str:
    return {"null": "off"}.get(text, text.removesuffix(".0"))


def words(settings: Settings, all_inputs: Sequence[str] = ()) -> str:
    parts = []
    for key, text in settings.items():
        group, _, name = key.partition(".")
        if key in _BARE:
            parts.append(text)
        elif key == INPUTS:
            parts.append(_inputs_phrase(text, all_inputs))
        else:
            parts.append(f"{name if name and group in _UNPREFIXED else key}={setting_value(text)}")
    return " ".join(parts)


def _inputs_phrase(text: str, all_inputs: Sequence[str]) -> str:
    if not (used := input_names(text)):
        return text
    unused = [name for name in all_inputs if name not in used]
    if not unused:
        return "all inputs"
    if len(unused) <= min(_MOST_NAMED, len(used)):
        return f"without {', '.join(unused)}"
    return f"only {', '.join(used)}"


def made_unique(labels: Sequence[str]) -> list[str]:
    counts, seen = Counter(labels), Counter[str]()
    unique = []
    for label in labels:
        seen[label] += 1
        unique.append(label if counts[label] == 1 else f"{label} #{seen[label]}")
    return unique
