"""Shows an input's values, which may be numbers, words or dates."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from workbench.analysis.diagnostics.chosen import Chosen
from workbench.analysis.diagnostics.hold import Value
from workbench.report.numbers import format_number
from workbench.report.style import plain


def shown(chosen: Chosen, name: str, value: Value) -> Value:
    """The value for a table's cell."""
    if name not in chosen.table.dates or not np.isfinite(value):
        return value
    return str(np.datetime64(int(np.floor(value)), "D"))


def written(chosen: Chosen, name: str, value: Value) -> str:
    value = shown(chosen, name, value)
    return format_number(value) if isinstance(value, float) else str(value)


def label_input(axes: Axes, chosen: Chosen, name: str, most: int = 40) -> None:
    axes.set_xlabel(plain(name, most))
    if name in chosen.table.dates:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(2, integer=True))
        axes.xaxis.set_major_formatter(lambda days, _: written(chosen, name, days))


def peers_noun(chosen: Chosen) -> str:
    kind = "ensemble members" if len(chosen.model.members) > 1 else "runs of this configuration"
    return f"{len(chosen.peers)} {kind}"
