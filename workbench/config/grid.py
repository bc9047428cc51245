"""Overrides as axes, whose product is the jobs of a sweep."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, RangeSweep, Transformer

from workbench.errors import InputError

MOST_RUNS = 1_000_000

# Overrides that hold together, each of which may itself be a sweep.
Case = Sequence[str]


@dataclass(frozen=True, slots=True)
class Setting:
    """One override with one value."""

    prefix: str  # "", "+", "++" or "~"
    key: str
    value: Any
    line: str


def _size(override: Override) -> int:
    if not override.is_sweep_override():
        return 1
    if not override.is_discrete_sweep():
        raise InputError(f"{override.input_line} is not a list of values; use A,B,C or range(…).")
    sweep = override.value()
    if isinstance(sweep, RangeSweep):
        if sweep.step == 0:
            raise InputError(f"{override.input_line} has a step of 0.")
        size = max(0, math.ceil(((sweep.stop or 0) - (sweep.start or 0)) / sweep.step))
    else:
        size = sum(1 for _ in override.sweep_iterator())
    if size == 0:
        raise InputError(f"{override.input_line} has no values, so there is nothing to run.")
    return size


def _settings(override: Override) -> list[Setting]:
    prefixed_key = override.get_key_element()
    key = prefixed_key.lstrip("+~")
    prefix = prefixed_key.removesuffix(key)
    if not override.is_sweep_override():
        return [Setting(prefix, key, override.value(), override.input_line or "")]
    return [
        Setting(
            prefix, key, Override._convert_value(value), f"{prefixed_key}={Transformer.str(value)}"
        )
        for value in override.sweep_iterator()
    ]


class Grid:
    """`overrides` are crossed, a later one replacing an earlier one of the same key. Each entry of
    `choices` is one more axis, whose values are cases. A case's setting beats `defaults`, and
    `overrides` beat both."""

    def __init__(
        self,
        loader: ConfigLoader,
        overrides: Sequence[str],
        defaults: Sequence[str] = (),
        choices: Sequence[Sequence[Case]] = (),
    ) -> None:
        parser = OverridesParser.create(config_loader=loader)

        def by_key(lines: Sequence[str]) -> dict[str, Override]:
            case = {each.get_key_element(): each for each in parser.parse_overrides(list(lines))}
            if "data" in case and "data.path" in case and case["data.path"].value():
                raise InputError("data= names a built-in table and data.path= a file: give one.")
            return case

        first, last = by_key(defaults), by_key(overrides)
        axes = [[by_key(case) for case in axis] for axis in choices]
        _refuse_beyond_limit(math.prod(map(len, axes)))
        self._blocks: list[list[Override]] = []
        for cases in itertools.product(*axes):
            merged = dict(first)
            for case in (*cases, last):
                if "data" in case and "data.path" in merged:
                    # A built-in table replaces the file, and with it the file's columns.
                    merged = {k: v for k, v in merged.items() if not k.startswith("data.")}
                merged |= case
            self._blocks.append(list(merged.values()))
        self.size = sum(math.prod(map(_size, block)) for block in self._blocks)
        _refuse_beyond_limit(self.size)

    def __iter__(self) -> Iterator[tuple[Setting, ...]]:
        for block in self._blocks:
            yield from itertools.product(*map(_settings, block))


def _refuse_beyond_limit(size: int) -> None:
    if size > MOST_RUNS:
        raise InputError(f"This sweep has {size:,} runs; the limit is {MOST_RUNS:,}.")
