"""How one network was trained."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm

from workbench.analysis.diagnostics.chosen import Chosen
from workbench.analysis.diagnostics.surface import error_surface
from workbench.data.splitting.split import PARTS
from workbench.report import style
from workbench.report.blocks import Chart
from workbench.report.labels import axis_title
from workbench.report.numbers import counted
from workbench.report.style import add_colour_bar, add_legend, log_axis, new_figure
from workbench.run import names
from workbench.run.settings import Settings

_LOSSES = {"cross_entropy": "Cross-entropy", "mse": "MSE", names.ONE_STEP_LOSS: "One-step loss"}
_STATE = {
    "gradient": "Gradient",
    "mu": "Damping μ",
    "learning_rate": "Learning rate",
    "effective_parameters": "Effective weights",
}
_STRETCHES = 400
_ON_SURFACE: dict[str, Any] = {"color": "white", "mec": style.INK, "mew": 0.5}


def _thinned(values: pd.Series) -> pd.Series:
    """The lowest and highest point of each stretch, so that oscillation stays visible."""
    values = values[np.isfinite(values)]
    if len(values) <= 2 * _STRETCHES:
        return values
    stretches = values.groupby(np.arange(len(values)) * _STRETCHES // len(values))
    return values.loc[np.union1d(stretches.idxmin(), stretches.idxmax())]


def _loggable(values: pd.Series) -> pd.Series:
    return _thinned(values.where(values > 0))


def history_charts(history: pd.DataFrame, run: pd.Series) -> list[Chart]:
    if len(history) < 2:
        return []
    state = {key: _loggable(history[key]) for key in _STATE if key in history}
    state = {key: values for key, values in state.items() if len(values) > 1}
    return [_error_chart(history, run), *([_state_chart(state)] if state else [])]


def _error_chart(history: pd.DataFrame, run: pd.Series) -> Chart:
    measure = next(key for key in _LOSSES if names.curve(key, "train") in history)
    figure, (axes,) = new_figure()
    log_axis(axes)
    for dashes, (part, name) in zip(style.DASHES, PARTS.items(), strict=False):
        if (key := names.curve(measure, part)) in history:
            axes.plot(_loggable(history[key]), dashes, color=style.PART_COLOURS[part], label=name)
    goal = Settings.of(run).goal
    if measure == "mse" and goal > 0:
        axes.axhline(goal, color=style.INK, linestyle=":", linewidth=1, label="goal")
    caption = "This run’s error by epoch."
    if measure == names.ONE_STEP_LOSS:
        caption += " It is measured one step ahead on the scaled series, not in the target’s units."
    if (best := int(run[names.BEST_EPOCH])) < history.index[-1]:
        axes.axvline(best, color=style.MUTED, linewidth=0.8)
        caption += f" The upright line marks epoch {best:,}, whose weights were kept."
    axes.set(xlabel="Epoch", ylabel=_LOSSES[measure])
    axes.locator_params(axis="x", integer=True)
    add_legend(figure)
    return Chart("model-training", caption, figure)


def _state_chart(state: dict[str, pd.Series]) -> Chart:
    gap = 0.35
    height = (2.4 - gap * (len(state) - 1)) / len(state)
    figure, panels = new_figure(len(state), columns=1, height=height, gap=(0, gap), sharex=True)
    for axes, (key, values) in zip(panels, state.items(), strict=True):
        axes.plot(values, linewidth=0.9)
        axes.set_title(_STATE[key], pad=3)
        axes.tick_params(labelbottom=axes is panels[-1])
        if key == "effective_parameters":
            axes.locator_params(axis="y", nbins=2)
        else:
            log_axis(axes, most=int(height / 0.17))
    panels[-1].set_xlabel("Epoch")
    panels[-1].locator_params(axis="x", integer=True)
    return Chart("model-state", "The trainer’s state by epoch.", figure)


def surface_charts(chosen: Chosen) -> list[Chart]:
    surface = error_surface(chosen)
    usable = surface.errors[np.isfinite(surface.errors) & (surface.errors > 0)]
    if not len(usable) or usable.max() < 1.001 * usable.min():
        return []
    low, high = max(usable.min(), 1e-5 * usable.max()), usable.max()
    figure, (axes,) = new_figure(width=2.7)
    axes.contourf(
        surface.weights,
        surface.biases,
        np.clip(surface.errors, low, high),
        levels=np.geomspace(low * 0.9999, high * 1.0001, 16),
        norm=(norm := LogNorm(low, high)),
    )
    axes.plot(*surface.path.T, "-o", linewidth=1, markersize=2.5, **_ON_SURFACE)
    axes.plot(*surface.path[0], "s", markersize=6, **_ON_SURFACE)
    axes.plot(
        np.median(surface.weights), np.median(surface.biases), "*", markersize=11, **_ON_SURFACE
    )
    titles = [f"Weight from {name}" for name in chosen.model.members[0].encoder.feature_names]
    axes.set(xlabel=axis_title(titles[surface.feature], titles, 34), ylabel="Bias")
    add_colour_bar(figure, ScalarMappable(norm, style.SEQUENTIAL), "Training MSE", log=True)
    sampled = f" of {surface.rows} training rows" if surface.rows < len(chosen.split.train) else ""
    caption = (
        f"The error{sampled} over one weight and the bias of neuron {surface.neuron + 1} in the "
        "first layer, all other weights held at their trained values. The star is the trained "
        f"network. The path is {counted(len(surface.path) - 1, 'step')} of steepest descent on "
        "these two weights alone, from the square; it is not the path that this run took."
    )
    return [Chart("model-surface", caption, figure)]
