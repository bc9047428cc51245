"""The output over two inputs at once, and which pairs are worth a look."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from workbench.analysis.diagnostics.response import Response
from workbench.arrays import FloatArray

_MOST_TRIED = 8  # inputs
_COARSE = 7  # points along a side, while pairs are compared
_SLIGHT = 0.01  # of the largest variance


class Sheet(NamedTuple):
    """One output over a grid of two inputs, the others held."""

    inputs: tuple[str, str]
    across: FloatArray
    up: FloatArray
    outputs: FloatArray  # (up, across)

    @property
    def interaction(self) -> float:
        """The variance that is left when each input's own effect is taken away."""
        return float(
            np.var(self.outputs - self.outputs.mean(axis=0) - self.outputs.mean(axis=1)[:, None])
        )


def sheets(
    response: Response, pairs: Sequence[tuple[str, str]], output: int, side: int
) -> list[Sheet]:
    """Over the training range. All pairs go through the networks together."""
    columns = {name: response.training[name] for pair in pairs for name in pair}
    sides = {n: np.linspace(np.nanmin(own), np.nanmax(own), side) for n, own in columns.items()}
    rows = response.rows({}, len(pairs) * side**2)
    for place, pair in enumerate(pairs):
        for name, grid in zip(pair, np.meshgrid(sides[pair[0]], sides[pair[1]]), strict=True):
            rows[name][place * side**2 : (place + 1) * side**2] = grid.ravel()
    outputs = response.chosen.model.values(rows)[:, output].reshape(len(pairs), side, side)
    return [
        Sheet(pair, sides[pair[0]], sides[pair[1]], own)
        for pair, own in zip(pairs, outputs, strict=True)
    ]


def leading_pairs(response: Response, inputs: Sequence[str], output: int) -> list[tuple[str, str]]:
    """The pair that moves the output most, own effects and interaction together; then the other
    pair that interacts most, or the next in size if none does. `inputs` come by importance.
    """
    numbers = [name for name in inputs if _is_continuous(response, name)]
    free = [name for name in numbers if name not in response.held]
    pairs = list(combinations((free if len(free) > 1 else numbers)[:_MOST_TRIED], 2))
    found = sheets(response, pairs, output, _COARSE) if pairs else []
    found = [sheet for sheet in found if _varies(sheet.outputs)]
    found.sort(key=lambda sheet: -sheet.outputs.var())
    if len(found) > 2:
        strongest = max(found[1:], key=lambda sheet: sheet.interaction)
        if strongest.interaction > _SLIGHT * found[0].outputs.var():
            found[1] = strongest
    return [sheet.inputs for sheet in found[:2]]


def _varies(outputs: FloatArray) -> bool:
    return bool(np.isfinite(outputs.var()) and np.ptp(outputs) > 1e-9 * np.abs(outputs).max())


def _is_continuous(response: Response, name: str) -> bool:
    """Nothing lies between two words, or between the 0 and 1 of a switch."""
    if response.chosen.model.input_kinds[name] != "number":
        return False
    column = response.training[name]
    values = np.unique(column[~np.isnan(column)])
    return len(values) > 1 and values.tolist() != [0, 1]
