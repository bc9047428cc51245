"""Pieces that the figures of a comparison share."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Entry
from workbench.analysis.findings import Interval
from workbench.report.labels import shortened
from workbench.report.style import HALF, INK, MUTED, log_axis, new_figure, squeeze_below
from workbench.report.wording import capitalised
from workbench.run.labels import goal_text

MOST_ROWS = 15
MOST_LINES = 6
_LONGEST = 46
# Beyond this multiple of the smallest value, a few wild ones would flatten all the others.
_WIDEST_RANGE = 1e12


def leading(comparison: Comparison, most: int) -> tuple[list[Entry], str]:
    """The first configurations, and a caption's note when there are more."""
    count = len(comparison.entries)
    note = f" Only the best {most} of {count:,} configurations are drawn." if count > most else ""
    return comparison.entries[:most], note


def representative(comparison: Comparison) -> tuple[list[Entry], str]:
    """The best of each trainer, then others from the whole ranking, so that failings show too."""
    entries = comparison.entries
    if len(entries) <= MOST_LINES:
        return entries, ""
    first_of: dict[str, int] = {}
    for rank, entry in enumerate(entries):
        first_of.setdefault(entry.settings.trainer, rank)
    ranks = list(first_of.values())[:MOST_LINES]
    while len(ranks) < MOST_LINES:
        ranks.append(int(np.abs(np.arange(len(entries))[:, None] - ranks).min(axis=1).argmax()))
    ranks.sort()
    listing = ", ".join(f"{rank + 1}" for rank in ranks)
    return [entries[rank] for rank in ranks], f" Ranks {listing} of {len(entries):,} are drawn."


def tags(comparison: Comparison, entries: Sequence[Entry]) -> list[str]:
    """Labels for a figure. Cut ones start with their rank, which leads to the table."""
    labels = [entry.label for entry in entries]
    if list(shortened(labels, _LONGEST).values()) == labels:
        return labels
    cut = shortened(labels, _LONGEST - 4)
    return [f"{comparison.entries.index(e) + 1}. {cut[e.label]}" for e in entries]


def row_figure(labels: Sequence[str]) -> tuple[Figure, Axes]:
    """One row for each label, from the top down, at y = 0, 1, …"""
    figure, (axes,) = new_figure(width=HALF - 0.3, height=max(0.26 * len(labels), 0.6) + 0.2)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return figure, axes


def drawable(values: Any) -> np.ndarray:
    """For a log axis: NaN, which leaves a gap, in place of what it cannot show."""
    values = np.array(values, dtype=float)
    return np.where((values > 1e-200) & (values < 1e100), values, np.nan)


def draw_intervals(axes: Axes, intervals: Sequence[Interval], colours: Any = INK) -> None:
    """One to a row."""
    value, low, high = np.array(intervals, dtype=float).T
    rows = np.arange(len(intervals))
    axes.hlines(rows, low, high, colors=colours, linewidth=1.6, zorder=3)
    axes.scatter(value, rows, c=colours, s=28, zorder=4)


def fit_log_axis(axes: Axes, which: Literal["x", "y"], values: Any, limits: Any = ()) -> None:
    """A log scale that holds the values, and their limits unless those are far wider."""
    log_axis(axes, which)
    shown = drawable(values)
    if np.isnan(shown).all():
        return
    low, floor = np.nanmin(shown), crowd_floor(shown)
    high = max(np.nanmax(shown[shown <= floor * _WIDEST_RANGE]), np.nanquantile(shown, 0.75))
    ends = drawable([floor, high, *np.ravel(limits)])
    if low < floor:
        ends = ends[ends > floor / 10]
    ends = np.clip(ends, floor / 10, high * 10)
    start, end = np.nanmin(ends), np.nanmax(ends)
    margin = max((end / start) ** 0.05, 1.03)
    set_limits = axes.set_xlim if which == "x" else axes.set_ylim
    if low < floor:
        set_limits(low * (low / floor) ** 0.2, end * margin)
        squeeze_below(axes, which, start / margin)
    else:
        set_limits(start / margin, end * margin)


def crowd_floor(shown: np.ndarray) -> float:
    """The smallest value, leaving out a few so tiny that they would squeeze all the others."""
    values = np.sort(shown[~np.isnan(shown)], axis=None)
    powers = np.log10(values)
    third, top = powers[len(powers) // 3], powers[3 * len(powers) // 4]
    first = np.searchsorted(powers, third - max(top - third, 2))
    far = powers[first] - powers[0] > max(2 * (top - powers[first]), 4)
    return float(values[first if far else 0])


def measure_label(comparison: Comparison) -> str:
    return capitalised(comparison.contest.criterion.measure)


def goal_line(axes: Axes, goal: float) -> None:
    axes.axhline(goal, color=MUTED, linewidth=1, linestyle=":", label=f"goal {goal_text(goal)}")


def note_row(axes: Axes, row: int, text: str) -> None:
    """Words at the right-hand end of a row."""
    axes.annotate(
        text,
        (1, row),
        (4, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        va="center",
        color=MUTED,
    )
