"""Scaling that a script did outside the network, and whose settings it saved beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.arrays import FloatArray
from workbench.data.columns import abridge
from workbench.data.reading.matlab.workspace import Variables, is_settings
from workbench.errors import InputError
from workbench.model.matlab.processing import SCALINGS, Processing, scaling

_NAMED_FOR = {
    "inputs": re.compile(r"(?i).*input.*|ps_?(in|p|x)|(in|p|x)_?ps|xs"),
    "outputs": re.compile(r"(?i).*(output|target).*|ps_?(out|t|y)|(out|t|y)_?p?s"),
}
_LEAST_OVERLAP = 0.25


class Saved(NamedTuple):
    name: str
    step: Processing


@dataclass(frozen=True)
class Side:
    """A network's inputs or outputs."""

    name: str
    count: int
    ranges: FloatArray  # (count, 2), as the network recorded them; not finite where it did not
    scales_itself: bool


def saved_scalings(values: Variables, inputs: Side) -> list[Saved]:
    """premnmx and prestd left their settings in vectors with customary names."""
    found = [
        Saved(name, Processing(value["name"], value))
        for name, value in values.items()
        if is_settings(value)
    ]
    if not (inputs.ranges < 0).any():  # a script that scales to 0…1 by hand uses those names too
        return found
    for side, letter in ("inputs", "p"), ("targets", "t"):
        for function, pair, keys, ends in (
            ("mapminmax", ("min", "max"), ("xmin", "xmax", "ymin", "ymax"), (-1.0, 1.0)),
            ("mapstd", ("mean", "std"), ("xmean", "xstd", "ymean", "ystd"), (0.0, 1.0)),
        ):
            vectors = [values.get(word + letter, "") for word in pair]
            if all(isinstance(vector, np.ndarray) for vector in vectors):
                settings = dict(zip(keys, map(np.asarray, (*vectors, *ends)), strict=True))
                settings["xrows"] = np.asarray(np.size(vectors[0]))
                name = f"{pair[0]}{letter} and {pair[1]}{letter} of the {side}"
                found.append(Saved(name, Processing(function, settings)))
    return found


def choose(saved: Sequence[Saved], inputs: Side, outputs: Side) -> list[Saved | None]:
    """The one scaling that fits each side, if any does."""
    chosen = [_fitting(saved, inputs, outputs), _fitting(saved, outputs, inputs)]
    shared = {one.name for one in chosen[0]} & {one.name for one in chosen[1]}
    for side, fitting in zip((inputs, outputs), chosen, strict=True):
        if len(fitting) > 1 or shared:
            names = abridge([one.name for one in fitting])
            raise InputError(
                f"the settings {names} could belong to its {side.name}"
                f"{' or to its outputs' if shared else ''}. Save it with only those that it was "
                "trained with, named ps_input and ps_output."
            )
        if fitting and (function := fitting[0].step.function) not in SCALINGS:
            raise InputError(
                f"{fitting[0].name} holds settings of {function} for its {side.name}, which are "
                "read only as part of the network's own processFcns."
            )
    return [fitting[0] if fitting else None for fitting in chosen]


def _fitting(saved: Sequence[Saved], side: Side, other: Side) -> list[Saved]:
    """Equal settings count once. Where sizes leave a choice, names may settle it."""
    fitting = {
        _values(one.step): one
        for one in reversed(saved)
        if _gives(one.step) == side.count
        if not (side.count == other.count and _NAMED_FOR[other.name].fullmatch(one.name))
        if not side.scales_itself or _was_scaled(one.step, side.ranges)
    }
    named = [one for one in fitting.values() if _NAMED_FOR[side.name].fullmatch(one.name)]
    return (named or list(fitting.values()))[::-1]


def _gives(step: Processing) -> int:
    return int(step.settings["yrows" if "yrows" in step.settings else "xrows"].item())


def _values(step: Processing) -> object:
    return np.hstack(scaling(step)).tobytes() if step.function in SCALINGS else id(step)


def raw_ranges(step: Processing) -> FloatArray:
    """(variables, 2): where the values lay before the scaling, roughly so for mapstd."""
    if step.function == "mapminmax":
        return np.column_stack([np.ravel(step.settings[key]) for key in ("xmin", "xmax")])
    means, deviations = (np.ravel(step.settings[key]) for key in ("xmean", "xstd"))
    return means[:, None] + deviations[:, None] * [-2, 2]


def _was_scaled(step: Processing, ranges: FloatArray) -> bool:
    """Whether the ranges that the network saw are more like the scaled values than the raw."""
    if step.function not in SCALINGS:
        return True
    raw, (gain, shift) = raw_ranges(step), scaling(step)
    scaled = raw * gain[:, None] + shift[:, None]
    return _overlap(ranges, scaled) > max(_overlap(ranges, raw), _LEAST_OVERLAP)


def _overlap(some: FloatArray, others: FloatArray) -> float:
    """The mean share of two ranges' whole span that both cover."""
    inner = np.minimum(some[:, 1], others[:, 1]) - np.maximum(some[:, 0], others[:, 0])
    outer = np.maximum(some[:, 1], others[:, 1]) - np.minimum(some[:, 0], others[:, 0])
    wide = outer > 0
    return float(np.mean(np.maximum(inner[wide], 0) / outer[wide])) if wide.any() else 0.0
