"""Command lines that train the same runs again, in any folder and with no other file of ours."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.config.compose import choices_of, single_request
from workbench.config.quoting import TEXT_KEYS, written
from workbench.run.describe import settings_of
from workbench.run.spec import RunSpec

Block = dict[str, tuple[str, ...]]  # the values of each key, which a sweep crosses


def repeat_lines(kind: str, specs: Sequence[RunSpec], common: Mapping[str, Any]) -> list[str]:
    """`specs` are as they were asked for. `common` holds the settings that are no run's own."""
    seeds = defaultdict(list)
    for spec in specs:
        seeds[tuple(value for name, value in vars(spec).items() if name != "seed")].append(spec)
    blocks = [
        {key: (_text(key, value),) for key, value in _overrides(same[0])}
        | {"seed": tuple(str(spec.seed) for spec in same)}
        for same in seeds.values()
    ]
    for key in dict.fromkeys(key for block in blocks for key in block):
        blocks = _merged_along(key, blocks)
    shared = [f"{key}={_text(key, value)}" for key, value in common.items()]
    ending = [] if kind == "run" else ["--no-report"]
    return [shlex.join(["workbench", kind, *_words(b, kind), *shared, *ending]) for b in blocks]


def _overrides(spec: RunSpec) -> Iterator[tuple[str, Any]]:
    """Every choice of a group, and each value that is not that choice's default."""
    data, init = spec.data, spec.init
    choices = choices_of(spec) | {"scale": spec.scale.name, "init": init.name}
    needed = {f"init.{key}": str(value) for key in ("path", "id") if (value := getattr(init, key))}
    usual = settings_of(single_request({"data": data.name, **choices, **needed}).spec)
    if data.path:
        spec = replace(spec, data=replace(data, path=_absolute(data.path)))
    if init.path:
        needed["init.path"] = _absolute(init.path)
    own = settings_of(spec) | needed
    yield ("data.path", own.pop("data.path")) if data.path else ("data", data.name)
    yield from choices.items()
    yield "network.hidden", own.pop("network.hidden")
    for key in dict.fromkeys([*own, *usual]):
        said = key in ("network.hidden", "data", "search.trainer", *choices)
        if not said and (key in needed or own.get(key) != usual.get(key)):
            yield key, own.get(key)


def _absolute(path: str) -> str:
    file = Path(path).expanduser()
    return str(file.resolve()) if file.exists() else path


def _text(key: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(_text(key, item) for item in value)}]"
    bare = r"[\w./-]([\w./ :=-]*[\w.])?" if key in TEXT_KEYS else r"[\w.-]+"
    if isinstance(value, str) and value != "null" and re.fullmatch(bare, value):
        return value
    return written(value)


def _merged_along(key: str, blocks: list[Block]) -> list[Block]:
    merged: dict[object, Block] = {}
    for block in blocks:
        rest = (key in block, frozenset(item for item in block.items() if item[0] != key))
        if rest in merged and key in block:
            merged[rest][key] = tuple(dict.fromkeys((*merged[rest][key], *block[key])))
        else:
            merged.setdefault(rest, dict(block))
    return list(merged.values())


def _words(block: Block, kind: str) -> Iterator[str]:
    defaults = {"split": "auto", "scale": "minmax", "init": "nguyen_widrow", "seed": "0"}
    if kind == "fit":  # which refuses these even at their defaults
        defaults |= {"trainer": "lm", "network.hidden": "10"}
    for key, values in block.items():
        if values == (defaults.get(key),):
            continue
        counting = len(values) > 2 and values == tuple(map(str, range(len(values))))
        yield f"{key}=range({len(values)})" if counting else f"{key}={','.join(values)}"
