"""The numeric settings that a contest swept, and its results laid out along them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.analysis.contests import Contest, Entry
from workbench.run import names
from workbench.run.settings import HIDDEN

_FEWEST_SAMPLES = 8
_WIDE = 20


class Axis(NamedTuple):
    name: str
    key: str
    places: dict[Entry, float]  # the best first; one that lacks the setting is absent

    @property
    def values(self) -> list[float]:
        return sorted(set(self.places.values()))


def width_axis(entries: Iterable[Entry]) -> Axis:
    places = {entry: float(sum(entry.hidden)) for entry in entries if len(entry.hidden) <= 1}
    return Axis("hidden nodes", HIDDEN, places)


def layer_axes(entries: Iterable[Entry]) -> tuple[Axis, Axis]:
    deep = [entry for entry in entries if len(entry.hidden) == 2]
    return (
        Axis("nodes in the first layer", HIDDEN, {entry: entry.hidden[0] for entry in deep}),
        Axis("nodes in the second layer", HIDDEN, {entry: entry.hidden[1] for entry in deep}),
    )


def setting_axes(entries: Iterable[Entry]) -> list[Axis]:
    """Those with the most values come first."""
    places: dict[str, dict[Entry, float]] = defaultdict(dict)
    for entry in entries:
        for key, value in entry.own.items():
            if isinstance(value, tuple) and value and value == tuple(range(1, len(value) + 1)):
                value = len(value)  # as forecast.lags=7 is stored
            if isinstance(value, int | float) and not isinstance(value, bool):
                places[key][entry] = float(value)
    axes = [Axis(key, key, found) for key, found in places.items()]
    return sorted((a for a in axes if len(a.values) > 1), key=lambda axis: -len(axis.values))


def searched_axes(contest: Contest) -> list[Axis]:
    """The numeric settings of a search; none for a small grid, or for what `fit` tried.

    A search is known by its many values, so that it may come from several sweeps or any sweeper.
    """
    if (contest.runs[names.ORIGIN] == "fit").all() or any(e.fitted for e in contest.entries):
        return []
    entries = contest.entries
    settings, width = setting_axes(entries), width_axis(entries)
    has_width = len(width.places) == len(entries) and len(width.values) > 1
    axes = [*settings, width] if settings and has_width else settings
    return axes if any(len(axis.values) >= _FEWEST_SAMPLES for axis in axes) else []


def is_wide(values: Sequence[float]) -> bool:
    """Whether these values, in ascending order, are better seen on a log scale."""
    return values[0] > 0 and values[-1] / values[0] > _WIDE


def lines_along(axis: Axis) -> list[list[Entry]]:
    """Configurations that differ only along the axis, in its order; the best one's line first."""
    lines = defaultdict(list)
    for entry in axis.places:
        lines[entry.apart_from(axis.key)].append(entry)
    return [sorted(line, key=axis.places.__getitem__) for line in lines.values() if len(line) > 1]


def grid(across: Axis, up: Axis) -> dict[tuple[float, float], Entry]:
    """The best configuration in each cell; empty unless the two were really swept together."""
    cells: dict[tuple[float, float], Entry] = {}
    for entry, place in across.places.items():
        if entry in up.places:
            cells.setdefault((place, up.places[entry]), entry)
    columns, rows = len({cell[0] for cell in cells}), len({cell[1] for cell in cells})
    crossed = min(columns, rows) > 1 and len(cells) > max(columns * rows * 2 / 3, 3)
    return cells if crossed else {}


def sizing_formulas(inputs: float, outputs: float) -> dict[str, tuple[float, float]]:
    """The textbook starting sizes of a hidden layer, each as a range of nodes."""
    root = math.sqrt(inputs + outputs)
    return {
        "√(n+l) + 1…10": (root + 1, root + 10),
        "log₂ n": (math.log2(inputs),) * 2,
        "√(n·l)": (math.sqrt(inputs * outputs),) * 2,
    }
