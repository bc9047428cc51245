"""Figures of series against time, a panel for each."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.arrays import FloatArray, IntArray
from workbench.data.forecast.series import grid_of
from workbench.data.table import Dataset
from workbench.report.labels import axis_title, plain, shortened
from workbench.report.style import FULL, INK, new_figure
from workbench.standalone_calendar import zone_of
from workbench.standalone_grid import times_of

_MOST_PANELS = 4
_DATE_FORMATS = {365: "%Y", 30: "%Y-%m", 1: "%Y-%m-%d", 1 / 1440: "%Y-%m-%d\n%H:%M"}  # by days


def time_offset(dataset: Dataset) -> str:
    """In which a report writes the series' times, as `predict` does. Mostly there is none."""
    assert dataset.framing
    offsets = dataset.reading.get("offsets", {}) if dataset.reading else {}
    return offsets.get(dataset.framing["time"] or "", "")


class SeriesPanels:
    def __init__(self, dataset: Dataset, series: Sequence[int]) -> None:
        """`series` are places in the grid's names. Only the first few get a panel."""
        assert dataset.framing
        self._framing, self._grid = dataset.framing, grid_of(dataset)
        self._dated = self._framing["clock"]["unit"] in ("seconds", "months")
        self._offset = time_offset(dataset)
        shown = series[:_MOST_PANELS]
        self.figure: Figure
        self.figure, panels = new_figure(
            len(shown), columns=1, width=FULL, height=2.4 if len(shown) == 1 else 1.4, gap=(0, 0.7)
        )
        self.axes = dict(zip(shown, panels, strict=True))
        total = len(self._grid.names)
        self.note = f" Of {total:,} series, {len(shown)} are drawn." * (total > len(shown))
        titles = shortened([self._grid.names[number] for number in shown], 60)
        for number, axes in self.axes.items():
            if column := self._framing["series"]:
                axes.set_title(f"{plain(column, 20)}: {titles[self._grid.names[number]]}")
            axes.set_ylabel(axis_title(self._framing["target"], [], 30 if len(shown) == 1 else 18))
            self._tick_times(axes)
        title = plain(self._framing["time"] or "Place in the series", 80)
        panels[-1].set_xlabel(f"{title} (UTC{self._offset})" if self._offset else title)

    def _tick_times(self, axes: Axes) -> None:
        if not self._dated:
            axes.locator_params(axis="x", nbins=8, integer=self._framing["clock"]["step"] >= 1)
            return
        zone = zone_of(self._offset)
        locator = dates.AutoDateLocator(zone, minticks=3)
        formatter = dates.AutoDateFormatter(locator, zone)
        formatter.scaled = {1e-9: "%H:%M:%S.%f", 1 / 86_400: "%H:%M:%S", **_DATE_FORMATS}
        axes.xaxis.set(major_locator=locator, major_formatter=formatter)

    def times(self, rows: IntArray, steps: IntArray | int = 0) -> FloatArray:
        """So many steps after the rows, which may be past the table's end."""
        return times_of(self._framing["clock"], self._grid.ticks[rows] + steps)

    def draw_actual(self, number: int, first: int, last: int) -> None:
        rows = np.arange(max(first, self._grid.bounds[number]), last + 1)
        rows = rows[rows < self._grid.bounds[number + 1]]
        values = self._grid.columns[self._framing["target"]][rows]
        times, axes = self.times(rows), self.axes[number]
        axes.plot(times, values, color=INK, linewidth=0.9, label="actual")
        # A line leaves out a value that has a gap on both sides.
        gaps = np.isnan(np.r_[math.nan, values, math.nan])
        lone = gaps[:-2] & gaps[2:]
        axes.plot(times[lone], values[lone], ".", color=INK, markersize=3)
