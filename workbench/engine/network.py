"""A network and its rows, laid out for compiled code.

Weights are one vector: layer by layer, neuron by neuron, each neuron's bias last. Rows go through
the network in blocks that stay in the cache. A block has one line of PITCH numbers per unit: each
layer's values (inputs first) followed by a line of ones for the biases, and then the targets.
"""

from itertools import accumulate, pairwise

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.engine.algebra.vectors import round_up
from workbench.engine.crew import Crew, Task, make_crew
from workbench.engine.native.simd import GROUP, STRIP
from workbench.engine.native.structs import CACHE_LINE, Struct, zeros
from workbench.engine.problem import Layer, Problem

ACTIVATIONS = ("purelin", "tansig", "logsig", "bipolar", "relu", "softmax")
BLOCK = 128  # rows
PITCH = BLOCK + CACHE_LINE  # not a power of two, or all lines would compete for the same cache sets


class Request(Struct):
    """What the next pass over the training rows is to compute."""

    with_gradient: bool


class Network(Struct):
    # What a trainer reads and writes.
    n_weights: int
    n_train: int
    weights: FloatArray
    gradient: FloatArray
    gradient_norm: float  # what the history records and stop.min_grad tests
    weight_decay: float
    random_state: int

    depth: int  # layers of weights
    n_inputs: int
    n_outputs: int
    is_softmax: bool
    # One entry per layer, the inputs being layer 0.
    sizes: IntArray
    activations: IntArray
    first_value: IntArray  # within a block
    first_weight: IntArray

    # A line per input and target. Zeros pad the training rows to `first_held_out`.
    table: FloatArray
    stride: int
    first_held_out: int
    # From the last evaluation: a line per output and one of losses, its weights and mean loss.
    outputs: FloatArray
    evaluated: FloatArray
    loss: float
    loss_scale: float  # 1 / the number of terms in the mean loss

    # Each thread's share of the training rows, and its block, deltas, gradient and loss.
    crew: Crew
    task: Task
    request: Request
    share_rows: int
    scratch: FloatArray
    scratch_size: int
    block_size: int


def count_weights(sizes: tuple[int, ...]) -> int:
    return sum((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))


def layer_sizes(layers: list[Layer]) -> tuple[int, ...]:
    return (layers[0].weights.shape[1], *(len(layer.biases) for layer in layers))


def make_network(
    problem: Problem, activations: tuple[str, ...], layers: list[Layer], threads: int = 1
) -> Network:
    sizes = layer_sizes(layers)
    _check_shapes(problem, activations, layers, sizes)
    n_train, n_inputs, n_outputs, n_weights = (
        problem.n_train,
        sizes[0],
        sizes[-1],
        count_weights(sizes),
    )
    first_held_out = round_up(n_train, STRIP)
    end = first_held_out + len(problem.inputs) - n_train
    stride = round_up(end + STRIP, 2 * CACHE_LINE) + CACHE_LINE
    table = zeros((n_inputs + n_outputs) * stride).reshape(-1, stride)
    for lines, columns in ((table[:n_inputs], problem.inputs), (table[n_inputs:], problem.targets)):
        lines[:, :n_train] = columns[:n_train].T
        lines[:, first_held_out:end] = columns[n_train:].T

    first_line = list(accumulate((size + 1 for size in sizes), initial=0))
    block_size = (first_line[-1] + n_outputs + GROUP) * PITCH
    scratch_size = 2 * block_size + round_up(n_weights + 1, CACHE_LINE)
    scratch = zeros(threads * scratch_size).reshape(threads, -1)
    for line in first_line[1:]:
        scratch[:, (line - 1) * PITCH : line * PITCH] = 1.0

    is_softmax = activations[-1] == "softmax"
    counts = ((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))
    net = Network(
        n_weights=n_weights,
        n_train=n_train,
        weights=zeros(n_weights),
        gradient=zeros(n_weights),
        depth=len(layers),
        n_inputs=n_inputs,
        n_outputs=n_outputs,
        is_softmax=is_softmax,
        sizes=np.array(sizes, np.int64),
        activations=np.array([0, *map(ACTIVATIONS.index, activations)], np.int64),
        first_value=np.array([line * PITCH for line in first_line], np.int64),
        first_weight=np.array([0, *accumulate(counts, initial=0)], np.int64),
        table=table,
        stride=stride,
        first_held_out=first_held_out,
        outputs=zeros((n_outputs + 1) * stride).reshape(-1, stride),
        evaluated=zeros(n_weights),
        loss_scale=1 / (n_train if is_softmax else n_train * n_outputs),
        crew=make_crew(threads),
        share_rows=round_up(-(-n_train // threads), STRIP),
        scratch=scratch,
        scratch_size=scratch_size,
        block_size=block_size,
    )
    net.evaluated[0] = np.nan  # equal to no weights
    for view, layer in zip(as_layers(net.weights, sizes), layers, strict=True):
        view.weights[:], view.biases[:] = layer
    return net


def as_layers(weights: FloatArray, sizes: tuple[int, ...]) -> list[Layer]:
    """Views of a weight vector."""
    layers, start = [], 0
    for inputs, neurons in pairwise(sizes):
        matrix = weights[start : start + (inputs + 1) * neurons].reshape(neurons, -1)
        layers.append(Layer(matrix[:, :-1], matrix[:, -1]))
        start += matrix.size
    return layers


def _check_shapes(
    problem: Problem, activations: tuple[str, ...], layers: list[Layer], sizes: tuple[int, ...]
) -> None:
    """Compiled code checks no bounds, so a mismatch must not reach it."""
    fits = (
        len(activations) == len(layers)
        and "softmax" not in activations[:-1]
        and [layer.weights.shape[::-1] for layer in layers] == list(pairwise(sizes))
        and problem.inputs.shape[1] == sizes[0]
        and problem.targets.shape == (len(problem.inputs), sizes[-1])
        and 0 < problem.n_train <= problem.n_train + problem.n_val <= len(problem.inputs)
    )
    if not fits:
        raise ValueError(f"A {sizes} network with activations {activations} does not fit the rows.")
