"""Tick labels that never run into each other. Lengths are in points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from workbench.report.labels import LETTER, text_width, wrapped
from workbench.report.numbers import number_labels
from workbench.report.style import COLOUR_BAR, FONT_SIZE

_SPACE = 4  # between neighbouring labels


class Names(NamedTuple):
    labels: Sequence[str]
    angle: int
    depth: float  # how far they reach below the axis


def arranged(labels: Sequence[str], width: float, *, alone: bool) -> Names:
    """Level if they fit, on two lines if need be, or else turned.

    Slanted ones reach to the left, so they suit only a panel that stands `alone`.
    """
    spacing = width / len(labels)
    room = (spacing - _SPACE) / FONT_SIZE
    if all(text_width(word) <= room for label in labels for word in label.split()):
        level = [wrapped(label, room / LETTER) for label in labels]
        if max(map(text_width, level)) <= room:
            return Names(level, 0, FONT_SIZE * (2.4 if "\n" in "".join(level) else 1.2))
    angle = 45 if alone and spacing > 1.6 * FONT_SIZE else 90
    return Names(labels, angle, max(map(text_width, labels)) * FONT_SIZE)


def name_ticks(axes: Axes, places: ArrayLike, labels: Sequence[str]) -> None:
    """Words at even steps along the x axis."""
    labels, angle, _ = arranged(labels, axes.bbox.width, alone=len(axes.figure.axes) == 1)
    if angle == 45:
        axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, labels, rotation=angle)


def thin_ticks(figure: Figure) -> None:
    """Of the ticks that matplotlib would choose, keeps as many as fit and read differently."""
    panels = [axes for axes in figure.axes if axes.axison]
    for axes in panels:
        box = axes.bbox
        beside = [p.bbox for p in panels if p.bbox.y0 == box.y0 and p.get_label() != COLOUR_BAR]
        left = max(((b.x1 + box.x0 + _SPACE) / 2 for b in beside if b.x1 < box.x0), default=-np.inf)
        right = min(((b.x0 + box.x1 - _SPACE) / 2 for b in beside if b.x0 > box.x1), default=np.inf)
        _thin(axes.xaxis, left, right)
        _thin(axes.yaxis, -np.inf, np.inf)


def _thin(axis: Axis, first: float, last: float) -> None:
    """No label reaches beyond `first` and `last`, where a neighbouring panel's may begin."""
    if isinstance(axis.get_major_locator(), ticker.FixedLocator | ticker.NullLocator):
        return
    low, high = sorted(axis.get_view_interval())
    slack = 0 if axis.get_scale() != "linear" else 1e-9 * (high - low)
    values = [value for value in axis.get_majorticklocs() if low - slack <= value <= high + slack]
    formatter = axis.get_major_formatter()
    labels = formatter.format_ticks(values)
    if formatter.get_offset():  # it would be printed where the axis's title is
        labels = number_labels(values)
    side = 0 if axis is axis.axes.xaxis else 1
    start, end = axis.axes.bbox.get_points()[:, side]
    scaled = axis.get_transform().transform(np.array([*axis.get_view_interval(), *values]))
    places = start + (end - start) * (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])
    halves = np.array([0.7 if side else text_width(label) for label in labels]) * FONT_SIZE / 2
    inside = np.flatnonzero((places - halves >= first) & (places + halves <= last))

    def fit(kept: np.ndarray) -> bool:
        apart = np.abs(np.diff(places[kept])) >= halves[kept][1:] + halves[kept][:-1] + _SPACE
        return bool(apart.all()) and len({labels[k] for k in kept}) == len(kept)

    kept = next(filter(fit, (inside[::step] for step in range(1, len(inside) + 1))), inside)
    axis.set_major_locator(ticker.FixedLocator([values[k] for k in kept]))
    axis.set_major_formatter(ticker.FixedFormatter([labels[k] for k in kept]))
