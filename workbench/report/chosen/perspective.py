"""A surface in a box, seen from above one corner.

It is projected here onto a flat panel measured in points: matplotlib's 3-D axes are slow, and
let their labels collide.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from workbench.analysis.diagnostics.interaction import Sheet
from workbench.arrays import FloatArray
from workbench.report import style
from workbench.report.labels import text_width
from workbench.report.numbers import number_labels

# Where the unit cube's three edges lead from its nearest corner: right, left and up.
_EDGES = np.array([[104.0, 48.0], [-104.0, 48.0], [0.0, 104.0]])
_SLOPE = math.atan2(48, 104)
_FLOOR = 0.08  # the lowest value floats, so that its label clears those along the floor
_MOST_STEMS = 60


def surface_figure(
    sheet: Sheet, points: FloatArray, feet: FloatArray, titles: Sequence[str]
) -> Figure:
    """`points` are (rows, 3), and `feet` the surface's height at each."""
    heights = np.concatenate([sheet.outputs.ravel(), points[:, 2]])
    low, high = heights.min(), heights.max()
    # Each side runs the way in which the surface rises, so that it faces the reader.
    ends = np.array(
        [
            sheet.across[[0, -1]][:: 1 if np.diff(sheet.outputs, axis=1).sum() >= 0 else -1],
            sheet.up[[0, -1]][:: 1 if np.diff(sheet.outputs, axis=0).sum() >= 0 else -1],
            [low - _FLOOR * (high - low), high],
        ]
    )

    def placed(values: FloatArray) -> FloatArray:
        return (values - ends[:, 0]) / (ends[:, 1] - ends[:, 0]) @ _EDGES

    (half, rise), tall = _EDGES[0], _EDGES[2, 1]
    figure, (axes,) = style.new_figure(width=2 * half / 72, height=(2 * rise + tall) / 72)
    axes.set(xlim=(-half, half), ylim=(0, 2 * rise + tall))
    axes.set_axis_off()
    _draw_box(axes, ends, [*ends[:2], np.array([low, high])], titles)

    nodes = np.dstack([*np.meshgrid(sheet.across, sheet.up), sheet.outputs])
    corners = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
    tiles = np.stack(corners, axis=2).reshape(-1, 4, 3)
    farthest_first = np.argsort(-placed(tiles.mean(axis=1) * [1, 1, 0] + [0, 0, low])[:, 1])
    tiles = tiles[farthest_first]
    look: dict[str, Any] = {"edgecolors": "#333333", "linewidths": 0.25, "zorder": 2}
    axes.add_collection(PolyCollection(list(placed(tiles)), array=tiles[..., 2].mean(1), **look))

    dots, few = placed(points), len(points) <= _MOST_STEMS
    if few:
        stems = np.stack([dots, placed(np.column_stack([points[:, :2], feet]))], axis=1)
        axes.add_collection(LineCollection(list(stems), colors=style.INK, linewidths=0.5, zorder=3))
    look = {"mew": 0.6, "ms": 4 if few else 2.8, "clip_on": False, "zorder": 4}
    above = points[:, 2] >= feet
    axes.plot(*dots[above].T, "o", c=style.INK, mec="white", **look)
    axes.plot(*dots[~above].T, "o", c="white", mec=style.INK, **look)
    return figure


def _draw_box(
    axes: Axes, ends: FloatArray, ranges: Sequence[FloatArray], titles: Sequence[str]
) -> None:
    """The floor and the two far walls, ruled at the ticks, with the three scales."""
    right, left, up = _EDGES
    rules = []
    # For each side: where its scale starts, the two steps that a rule takes, and which way is out.
    sides = (0 * up, left, up, -left), (0 * up, right, up, -right), (left, right, -left, [-1, 0])
    for side, (origin, first, second, outwards) in enumerate(sides):
        low, high = np.sort(ranges[side])
        candidates = ticker.MaxNLocator(
            5 if side == 2 else 4, steps=[1, 2, 2.5, 5, 10]
        ).tick_values(low, high)
        values = [value for value in candidates if low <= value <= high]
        shares = (np.array(values) - ends[side, 0]) / (ends[side, 1] - ends[side, 0])
        out = np.divide(outwards, np.hypot(*outwards))
        labels = number_labels(values)
        for share, label in zip([0, 1, *shares], ["", "", *labels], strict=True):
            foot = origin + share * _EDGES[side]
            rules.append([foot + 3 * out * bool(label), foot + first, foot + first + second])
            if label:
                x, y = foot + 5 * out - (0, 0 if side == 2 else 4)
                axes.text(x, y, label, ha="right" if side else "left", va="center")
        widest = max(map(text_width, labels), default=0) * style.FONT_SIZE
        angle = (_SLOPE, -_SLOPE, math.pi / 2)[side]
        away = np.array([math.sin(angle), -math.cos(angle)]) * (-1 if side == 2 else 1)
        clear = 9 + widest if side == 2 else 15 + widest * math.sin(_SLOPE)
        x, y = origin + _EDGES[side] / 2 + clear * away
        axes.text(
            x,
            y,
            titles[side],
            ha="center",
            va="bottom" if side == 2 else "top",
            rotation=math.degrees(angle),
            rotation_mode="anchor",
        )
    axes.add_collection(LineCollection(rules, colors=style.FAINT, lw=0.5, zorder=1, clip_on=False))
    axes.plot(*np.transpose([left + up, left, 0 * up, right]), c=style.MUTED, lw=0.7, clip_on=False)
