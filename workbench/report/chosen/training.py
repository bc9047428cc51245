"""How one network was trained, and the weights that it ended with."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LogNorm

from workbench.analysis.diagnostics.chosen import Chosen
from workbench.analysis.diagnostics.surface import error_surface
from workbench.arrays import FloatArray
from workbench.data.splitting.split import PARTS
from workbench.model.ensemble import Member
from workbench.report import style
from workbench.report.blocks import Chart
from workbench.report.numbers import counted, format_number
from workbench.report.style import add_colour_bar, add_legend, log_axis, new_figure, plain
from workbench.run import names
from workbench.run.settings import Settings

_STATE = {
    "gradient": "Gradient",
    "mu": "Damping μ",
    "learning_rate": "Learning rate",
    "effective_parameters": "Effective weights",
}
_STRETCHES = 400
_MOST_NAMED = 17
_MOST_LAYERS = 4
_ON_SURFACE: dict[str, Any] = {"color": "white", "mec": style.INK, "mew": 0.5}
_CELL_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "size": 7.5}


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
    measure = "cross_entropy" if names.curve("cross_entropy", "train") in history else "mse"
    figure, (axes,) = new_figure()
    log_axis(axes)
    for dashes, (part, name) in zip(style.DASHES, PARTS.items(), strict=False):
        if (key := names.curve(measure, part)) in history:
            axes.plot(_loggable(history[key]), dashes, color=style.PART_COLOURS[part], label=name)
    goal = Settings.of(run).goal
    if measure == "mse" and goal > 0:
        axes.axhline(goal, color=style.INK, linestyle=":", linewidth=1, label="goal")
    caption = "This run’s error by epoch."
    if (best := int(run[names.BEST_EPOCH])) < history.index[-1]:
        axes.axvline(best, color=style.MUTED, linewidth=0.8)
        caption += f" The upright line marks epoch {best:,}, whose weights were kept."
    axes.set(xlabel="Epoch", ylabel="MSE" if measure == "mse" else "Cross-entropy")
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


def weights_chart(network: Member) -> Chart:
    """One map per layer: a column for each neuron, and a row for each of its inputs."""
    layers = network.layers[:_MOST_LAYERS]
    names = [[plain(name, 18) for name in network.encoder.feature_names]]
    names += [[str(k + 1) for k in range(len(layer.biases))] for layer in layers]
    outputs = network.encoder.classes or network.encoder.target_names
    if len(layers) == len(network.layers):
        names[-1] = [plain(name, 12) for name in outputs]
    widths = [np.clip(0.42 * len(layer.biases), 0.6, 4.2) for layer in layers]
    widths = [width * min(1, (style.FULL - 0.7 * len(layers)) / sum(widths)) for width in widths]
    height = np.clip(0.2 * (max(map(len, names[:-1])) + 1), 1.2, 2.8)
    figure, panels = style.new_row(widths, height, gap=0.65)

    matrices = [np.vstack([layer.weights.T, layer.biases]) for layer in layers]
    for depth, (axes, matrix) in enumerate(zip(panels, matrices, strict=True)):
        _draw_layer(axes, matrix, [*names[depth], "bias"], names[depth + 1])
        axes.set_title("Output" if depth + 1 == len(network.layers) else f"Layer {depth + 1}")
    largest = ", ".join(f"±{format_number(np.abs(matrix).max())}" for matrix in matrices)
    caption = (
        "The weights, as they act on scaled values: a column for each neuron, a row for each of "
        f"its inputs. Red is positive and blue negative; the deepest shade is {largest}"
        f"{', layer by layer' if len(layers) > 1 else ''}."
    )
    if len(layers) < len(network.layers):
        caption += f" Only the first {_MOST_LAYERS} layers are drawn."
    return Chart("model-weights", caption, figure)


def _draw_layer(axes: Axes, matrix: FloatArray, sources: list[str], neurons: list[str]) -> None:
    largest, width = np.abs(matrix).max() or 1, axes.bbox.width / 72
    norm = CenteredNorm(halfrange=largest)
    axes.imshow(matrix, cmap=style.DIVERGING, norm=norm, aspect="auto", interpolation="none")
    # Every n-th name, counted so that the bias is among them.
    rows = range(len(sources))[:: -math.ceil(len(sources) / _MOST_NAMED)]
    columns = range(len(neurons))[:: math.ceil(len(neurons) / min(width / 0.2, _MOST_NAMED))]
    axes.set_yticks(rows, [sources[k] for k in rows])
    style.name_ticks(axes, columns, [neurons[k] for k in columns])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if width / len(neurons) > 0.36 and len(rows) == len(sources):
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if abs(value) > 0.6 * largest else style.INK
            text = format_number(value, 2 if abs(value) >= 0.1 else 1)
            axes.text(column, row, text, c=colour, **_CELL_TEXT)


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
    feature = chosen.model.members[0].encoder.feature_names[surface.feature]
    axes.set(xlabel=f"Weight from {plain(feature, 24)}", ylabel="Bias")
    add_colour_bar(figure, ScalarMappable(norm, style.SEQUENTIAL), "Training MSE", log=True)
    sampled = f" of {surface.rows} training rows" if surface.rows < len(chosen.split.train) else ""
    caption = (
        f"The error{sampled} over one weight and the bias of neuron {surface.neuron + 1} in the "
        "first layer, all other weights held at their trained values. The star is the trained "
        f"network. The path is {counted(len(surface.path) - 1, 'step')} of steepest descent on "
        "these two weights alone, from the square; it is not the path that this run took."
    )
    return [Chart("model-surface", caption, figure)]
