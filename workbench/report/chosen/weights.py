"""One network's weights, as a figure and as tables."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.arrays import FloatArray
from workbench.model.ensemble import Member
from workbench.report import style
from workbench.report.blocks import Block, Chart, Listing
from workbench.report.chosen.matrix import draw_matrix
from workbench.report.labels import shortened, text_width
from workbench.report.numbers import format_number
from workbench.report.ticks import name_ticks

_MOST_NAMED = 17
_MOST_LAYERS = 4
_MOST_ACROSS = 8
_CELL_SIZE = 7.5  # points


def weight_blocks(network: Member, whose: str) -> list[Block]:
    """`whose` names the network in the captions, which may be copied without the page."""
    frames = layer_frames(network)
    matrices = [frame.to_numpy() for frame in frames]
    return [_chart(network, matrices, whose), *_tables(network, frames, whose)]


def _outputs(network: Member) -> tuple[str, ...]:
    return network.encoder.classes or network.encoder.target_names


def layer_frames(network: Member) -> list[pd.DataFrame]:
    """For each layer, a column for each neuron, and a row for each input and for the bias."""
    sources, frames = list(network.encoder.feature_names), []
    for depth, layer in enumerate(network.layers, 1):
        prefix = f"H{depth}." if len(network.layers) > 2 else "H"
        neurons = [f"{prefix}{k + 1}" for k in range(len(layer.biases))]
        neurons = list(_outputs(network)) if depth == len(network.layers) else neurons
        matrix = np.vstack([layer.weights.T, layer.biases])
        frames.append(pd.DataFrame(matrix, pd.Index([*sources, "bias"], name="From"), neurons))
        sources = neurons
    return frames


def _tables(network: Member, frames: list[pd.DataFrame], whose: str) -> list[Listing]:
    tables = []
    for depth, (frame, activation) in enumerate(zip(frames, network.activations, strict=True), 1):
        layer = "the output layer" if depth == len(frames) else f"hidden layer {depth}"
        tall = frame.shape[1] > max(len(frame), _MOST_ACROSS)
        frame = (frame.T.rename_axis("Neuron") if tall else frame).reset_index(
            allow_duplicates=True
        )
        caption = (
            f"The weights and biases of {whose}: {layer} ({activation}), with a "
            f"{'row' if tall else 'column'} for each neuron. They act on scaled values."
        )
        tables.append(Listing("model-weights", caption, frame, digits=5))
    return tables


def _chart(network: Member, matrices: list[FloatArray], whose: str) -> Chart:
    """One map per layer: a column for each neuron, and a row for each of its inputs."""
    drawn = matrices[:_MOST_LAYERS]
    features = shortened(network.encoder.feature_names, 24)
    names = [[features[name] for name in network.encoder.feature_names]]
    names += [[str(k + 1) for k in range(matrix.shape[1])] for matrix in drawn]
    if len(drawn) == len(matrices):
        names[-1] = list(shortened(_outputs(network), 18).values())
    widths = [np.clip(0.42 * matrix.shape[1], 0.6, 4.2) for matrix in drawn]
    widths = [width * min(1, (style.FULL - 0.7 * len(drawn)) / sum(widths)) for width in widths]
    height = np.clip(0.2 * max(map(len, drawn)), 1.2, 2.8)
    figure, panels = style.new_row(widths, height, gap=0.65)

    merged = False
    for depth, (axes, matrix) in enumerate(zip(panels, drawn, strict=True)):
        largest = np.abs(matrix).max() or 1
        merged |= draw_matrix(axes, matrix, style.DIVERGING, -largest, largest)
        _label_layer(axes, matrix, [*names[depth], "bias"], names[depth + 1])
        axes.set_title("Output" if depth + 1 == len(matrices) else f"Layer {depth + 1}")
    deepest = ", ".join(f"±{format_number(np.abs(matrix).max())}" for matrix in drawn)
    caption = (
        f"The weights of {whose}, as they act on scaled values: a column for each neuron, a row "
        f"for each of its inputs. Red is positive and blue negative; the deepest shade is {deepest}"
        f"{', layer by layer' if len(drawn) > 1 else ''}."
    )
    if merged:
        caption += " In a large layer, a cell shows the largest of a few neighbouring weights."
    if len(drawn) < len(matrices):
        caption += f" Only the first {_MOST_LAYERS} layers are drawn."
    return Chart("model-weights", caption, figure)


def _label_layer(axes: Axes, matrix: FloatArray, sources: list[str], neurons: list[str]) -> None:
    width = axes.bbox.width  # points
    # Every n-th name, counted so that the bias is among them.
    rows = range(len(sources))[:: -math.ceil(len(sources) / _MOST_NAMED)]
    columns = range(len(neurons))[:: math.ceil(len(neurons) / min(width / 18, _MOST_NAMED))]
    axes.set_yticks(rows, [sources[k] for k in rows])
    name_ticks(axes, columns, [neurons[k] for k in columns])
    if len(rows) < len(sources) or width / len(neurons) <= 26:
        return
    texts = [format_number(value, 2 if abs(value) >= 0.1 else 1) for value in matrix.flat]
    dark = np.abs(matrix) > 0.6 * np.abs(matrix).max()
    for (row, column), text in zip(np.ndindex(matrix.shape), texts, strict=True):
        size = min(_CELL_SIZE, (width / len(neurons) - 1) / text_width(text))
        colour = "white" if dark[row, column] else style.INK
        axes.text(column, row, text, c=colour, ha="center", va="center", size=size)
