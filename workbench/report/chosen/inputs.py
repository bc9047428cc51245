"""Shows an input's values, which may be numbers, words or dates."""

from collections.abc import Iterable

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from workbench.analysis.diagnostics.chosen import Chosen
from workbench.analysis.diagnostics.hold import Value
from workbench.data.non_inputs import is_whole
from workbench.data.table import holds_words
from workbench.report.labels import LETTER, axis_title
from workbench.report.numbers import format_value
from workbench.report.style import FONT_SIZE


def shown(chosen: Chosen, name: str, value: Value) -> Value:
    """The value for a table's cell."""
    if name not in chosen.table.dates or not np.isfinite(value):
        return value
    if min(chosen.model.periods(name), default=np.inf) <= 1:
        return str(np.datetime64(round(float(value) * 24 * 60), "m")).replace("T", " ")
    return str(np.datetime64(int(np.floor(value)), "D"))


def written(chosen: Chosen, name: str, value: Value) -> str:
    value = shown(chosen, name, value)
    return format_value(value) if isinstance(value, float) else str(value)


def input_title(chosen: Chosen, name: str, most: float = 40) -> str:
    return axis_title(name, chosen.model.input_names, most)


def target_title(chosen: Chosen, index: int, most: float = 30) -> str:
    return axis_title(chosen.model.target_names[index], chosen.model.target_names, most)


def label_input(axes: Axes, chosen: Chosen, name: str) -> None:
    axes.set_xlabel(input_title(chosen, name, axes.bbox.width / FONT_SIZE / LETTER))
    if name in chosen.table.dates:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(lambda days, _: _tick_label(written(chosen, name, days)))
    elif not holds_words(column := chosen.table.columns[name]) and is_whole(column):
        axes.locator_params(axis="x", integer=True)


def _tick_label(moment: str) -> str:
    """The date at midnight and the time of day otherwise, as there is no room for both."""
    date, _, time = moment.partition(" ")
    return date if time in ("", "00:00") else time


def cycle_note(chosen: Chosen, names: Iterable[str]) -> str:
    """What a caption must say about dates, which do not move over their whole range."""
    return "".join(
        f" {name} moves only over the last {_span(max(periods))} of the training rows."
        for name in names
        if (periods := chosen.model.periods(name))
    )


def _span(days: float) -> str:
    return "day" if days <= 1 else "week" if days <= 7 else "year"


def peers_noun(chosen: Chosen) -> str:
    kind = "ensemble members" if len(chosen.model.members) > 1 else "runs of this configuration"
    return f"{len(chosen.peers)} {kind}"
