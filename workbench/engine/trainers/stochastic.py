"""Trainers that update the weights many times in one pass over the rows."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.bounds import Bounds, NonNegative, Positive, Share, Whole
from workbench.engine.algebra.vectors import combine, dot, fill
from workbench.engine.draws import shuffle
from workbench.engine.native.compiler import inlined
from workbench.engine.native.simd import LANES, load_lanes, sqrt, store
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.objective import batch_gradient, gradient_scale, update_gradient
from workbench.engine.stop_reasons import GOING

_SMOOTHING = 1e-8  # a length has no slope at 0


class RowByRow(Struct):
    order: IntArray
    velocity: FloatArray


class Online(NamedTuple):
    """For each row, v ← momentum·v − rate·∇ and w ← w + v, on that row's ½‖e‖² or cross-entropy."""

    learning_rate: Positive
    momentum: Share
    shuffle: bool

    def start(self, net: Network) -> RowByRow:
        update_gradient(net)
        return RowByRow(order=np.arange(net.n_train), velocity=zeros(net.n_weights))

    def step(self, state: RowByRow, net: Network) -> int:
        if self.shuffle:
            shuffle(net, state.order, net.n_train)
        rate, n = self.learning_rate / (gradient_scale(net) * net.n_train), net.n_weights
        for row in range(net.n_train):
            batch_gradient(net, state.order[row:], 1, net.gradient)
            combine(state.velocity, self.momentum, state.velocity, -rate, net.gradient, n)
            combine(net.weights, 1.0, net.weights, 1.0, state.velocity, n)
        update_gradient(net)
        return GOING


class Moments(Struct):
    recorded = ("learning_rate",)

    learning_rate: float
    order: IntArray
    mean: FloatArray
    square: FloatArray
    # The weight that each average has gathered so far, 1 − βᵗ.
    mean_mass: float
    square_mass: float
    epoch_gradient: FloatArray
    pulls: FloatArray  # on each input's weights


@inlined
def _add_input_decay(decay: float, pulls: FloatArray, net: Network) -> None:
    """The gradient of decay · Σ‖w‖, each ‖w‖ being the length of the weights from one input."""
    inputs, weights, gradient = net.n_inputs, net.weights, net.gradient
    end = (inputs + 1) * net.sizes[1]
    for i in range(0, inputs, LANES):
        squares = load_lanes(weights, i) * 0.0 + _SMOOTHING
        for neuron in range(0, end, inputs + 1):
            squares += load_lanes(weights, neuron + i) * load_lanes(weights, neuron + i)
        store(pulls, i, decay / sqrt(squares))
    # The last register runs on into the bias and the next neuron, which must feel no pull.
    for i in range(inputs, inputs + LANES):
        pulls[i] = 0.0
    for i in range(0, inputs, LANES):
        for at in range(i, end, inputs + 1):
            store(
                gradient,
                at,
                load_lanes(gradient, at) + load_lanes(pulls, i) * load_lanes(weights, at),
            )


@inlined
def _adam_update(settings: "Adam", state: Moments, net: Network) -> None:
    if settings.input_decay:
        _add_input_decay(settings.input_decay, state.pulls, net)
    beta1, beta2 = settings.beta1, settings.beta2
    state.mean_mass = beta1 * state.mean_mass + (1 - beta1)
    state.square_mass = beta2 * state.square_mass + (1 - beta2)
    root = math.sqrt(state.square_mass)
    rate, epsilon = state.learning_rate * root / state.mean_mass, settings.epsilon * root
    # The last register runs into the arrays' spare zeros, which it leaves at zero.
    for i in range(0, net.n_weights, LANES):
        slope = load_lanes(net.gradient, i)
        mean = beta1 * load_lanes(state.mean, i) + (1 - beta1) * slope
        square = beta2 * load_lanes(state.square, i) + (1 - beta2) * slope * slope
        store(state.mean, i, mean)
        store(state.square, i, square)
        store(net.weights, i, load_lanes(net.weights, i) - rate * mean / (sqrt(square) + epsilon))


class Adam(NamedTuple):
    """Kingma and Ba (2015), on shuffled batches, or on all rows if `batch_size` is 0.

    The rate is multiplied by `rate_decay` after each epoch. With batches, the recorded gradient is
    the mean of the epoch's batch gradients, which saves a pass over the rows.

    `input_decay` is the group lasso (Yuan and Lin, 2006) on each input's weights. It switches weak
    inputs off and hardly shrinks strong ones, as a ridge of its own for each input would.
    """

    learning_rate: Positive
    batch_size: Whole
    rate_decay: Annotated[float, Bounds(0, 1, low_open=True)]
    beta1: Share
    beta2: Share
    epsilon: Positive
    input_decay: NonNegative = 0.0

    def start(self, net: Network) -> Moments:
        update_gradient(net)
        return Moments(
            learning_rate=self.learning_rate,
            order=np.arange(net.n_train),
            mean=zeros(net.n_weights),
            square=zeros(net.n_weights),
            epoch_gradient=zeros(net.n_weights),
            pulls=zeros(net.n_inputs + LANES),
        )

    def step(self, state: Moments, net: Network) -> int:
        if 0 < self.batch_size < net.n_train:
            mean, n = state.epoch_gradient, net.n_weights
            shuffle(net, state.order, net.n_train)
            fill(mean, 0.0, n)
            for first in range(0, net.n_train, self.batch_size):
                rows = min(self.batch_size, net.n_train - first)
                batch_gradient(net, state.order[first:], rows, net.gradient)
                combine(mean, 1.0, mean, rows / net.n_train, net.gradient, n)
                _adam_update(self, state, net)
            net.gradient_norm = math.sqrt(dot(mean, mean, n))
        else:
            _adam_update(self, state, net)
            update_gradient(net)
        state.learning_rate *= self.rate_decay
        return GOING


TRAINERS = {"online": Online, "adam": Adam}
