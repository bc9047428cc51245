"""Command lines that train the same runs again, in any folder and with no other file of ours."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from workbench import shell
from workbench.config.compose import choices_of, default_spec
from workbench.config.quoting import TEXT_KEYS, written
from workbench.run.describe import settings_of
from workbench.run.spec import RunSpec

Block = dict[str, tuple[str, ...]]  # the values of each key, which a sweep crosses
_UNSAID = {"split": "auto", "scale": "minmax", "init": "nguyen_widrow", "seed": "0"}
_OF_BUILT_IN_TABLES = ("data", "data.rows", "data.noise", "data.bits")


def repeat_lines(
    kind: str,
    specs: Sequence[tuple[RunSpec, Sequence[int]]],
    last: RunSpec,
    common: Mapping[str, Any],
    typed: Collection[str] = (),
    sampling: Sequence[str] = (),
) -> list[str]:
    """Each spec comes with its seeds, and `last` is in the last line.

    `common` holds the settings that are no run's own. `typed` keys are said even at their default.
    `sampling` is the intervals and `samples` that the specs came from, if any.
    """
    settings = [_settings(spec) for spec, _ in specs]
    keys = {key: None for own, usual in settings for key in own if own[key] != usual.get(key)}
    keys |= dict.fromkeys(key for key in typed if "." in key)
    if kind != "fit":
        # Starting weights bring their own sizes, which the default would misstate.
        started = any(spec.init.name in ("file", "run") for spec, _ in specs)
        keys |= dict.fromkeys(["trainer"] if started else ["network.hidden", "trainer"])
    blocks = [
        {key: (_text(key, value),) for key, value in own.items() if key in keys}
        | {"seed": tuple(map(str, seeds))}
        for (own, _), (_, seeds) in zip(settings, specs, strict=True)
    ]
    if sampling:
        # The points depend on all the intervals, so a spec that lacks one is spelt out.
        drawn = {key: (text,) for key, _, text in (line.partition("=") for line in sampling)}
        needed = drawn.keys() - {"samples"}
        blocks = [
            block | drawn if needed <= own.keys() else block
            for block, (own, _) in zip(blocks, settings, strict=True)
        ]
    end = next(block for block, (spec, _) in zip(blocks, specs, strict=True) if spec is last)
    for key in reversed(keys):
        blocks = _merged_along(key, blocks)
    blocks.sort(key=lambda b: b.keys() == end.keys() and all(end[k][0] in b[k] for k in b))
    shared = [override(key, value) for key, value in common.items()]
    ending = [] if kind == "run" else ["--no-report"]
    return [shell.join(["workbench", kind, *ending, *_words(b), *shared]) for b in blocks]


def override(key: str, value: Any) -> str:
    """As a person would type it, with inner quotes only where they are needed."""
    return f"{key}={_text(key, value)}"


def _settings(spec: RunSpec) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its values and choices of groups, and the defaults of those that may go unsaid."""
    own, usual = settings_of(spec) | choices_of(spec), settings_of(default_spec(spec))
    off = {key: None for key in usual if key not in own and "." in key}
    usual |= _UNSAID | {"trainer": "lm"}
    # Said even when empty, so that runs with and without them make one sweep.
    for group in ("data", "transform"):
        values = vars(getattr(spec, group)).items()
        empty = {f"{group}.{name}": value for name, value in values if value in (None, ())}
        empty = {key: value for key, value in empty.items() if key not in own}
        own, usual = own | empty, empty | usual
    unsaid = {
        "search.trainer",
        "data.name",
        *(key for key in own if key.endswith(".version")),
        *(_OF_BUILT_IN_TABLES if spec.data.path else ["data.path"]),
    }
    unsaid |= {key for key in _OF_BUILT_IN_TABLES if own.get(key) is None}
    own = {key: value for key, value in (off | own).items() if key not in unsaid}
    return own, {key: value for key, value in usual.items() if key != "data"}


def _text(key: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(_text(key, item) for item in value)}]"
    bare = r"[\w./-]([\w./ :=-]*[\w.?])?" if key in TEXT_KEYS else r"[\w.-]+"
    if isinstance(value, str) and value != "null" and re.fullmatch(bare, value):
        return value
    return written(value)


def _merged_along(key: str, blocks: list[Block]) -> list[Block]:
    alike = defaultdict(list)
    for block in blocks:
        alike[key in block, frozenset(item for item in block.items() if item[0] != key)].append(
            block
        )
    return [
        same[0] | {key: tuple(dict.fromkeys(text for b in same for text in b[key]))}
        if key in same[0]
        else same[0]
        for same in alike.values()
    ]


def _words(block: Block) -> Iterator[str]:
    for key, values in block.items():
        if values == (_UNSAID.get(key),):
            continue
        first = int(values[0]) if values[0].isdecimal() and key not in TEXT_KEYS else 0
        end = first + len(values)
        counting = len(values) > 2 and values == tuple(map(str, range(first, end)))
        ends = f"{first},{end}" if first else end
        yield f"{key}=range({ends})" if counting else f"{key}={','.join(values)}"
