"""Runs a trainer that is a Python generator, on the compiled objective and in the one loop."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.engine.curvature.jacobian import (
    Jacobian,
    errors_per_row,
    make_jacobian,
    write_jacobian,
)
from workbench.engine.memory import usable_memory
from workbench.engine.native.compiler import bound
from workbench.engine.native.structs import zeros
from workbench.engine.network import BLOCK, Network, as_layers
from workbench.engine.objective import batch_gradient, gradient_scale, objective, update_gradient
from workbench.engine.problem import Layer
from workbench.engine.stop_reasons import FINISHED, GOING
from workbench.plugins.plugin import Place, Plugin, PluginSettings


class TrainingProblem:
    """What a plug-in trainer minimises. It gives no access to validation or test rows."""

    def __init__(self, net: Network, seed: int) -> None:
        self.n_rows = net.n_train
        self._net, self._seed = net, seed
        self._weights, self._gradient = net.weights, net.gradient
        self._objective = bound(objective, net, net.weights)
        self._update_gradient = bound(update_gradient, net)
        # The loop needs each epoch's gradient, and most trainers then ask for that same one.
        self._known_at, self._known_loss = b"", math.nan
        self._linearised_at = b""

    @cached_property
    def rng(self) -> np.random.Generator:
        """From the run's seed, and independent of the starting weights."""
        return np.random.default_rng([self._seed, 1])

    def loss(self, weights: FloatArray) -> float:
        """The mean squared error in network units, or the cross-entropy, plus any weight decay."""
        return self._known_loss if self._place(weights) == self._known_at else self._objective()

    def gradient(self, weights: FloatArray, rows: IntArray | None = None) -> FloatArray:
        """Of `loss`; with `rows`, numbered from 0 to `n_rows` − 1, its estimate from those."""
        if rows is None:
            self._move_to(weights)
            return self._gradient.copy()
        chosen = np.asarray(rows)
        whole = chosen.ndim == 1 and len(chosen) and chosen.dtype.kind in "iu"
        if not (whole and chosen.min() >= 0 and chosen.max() < self.n_rows):
            raise ValueError(f"rows needs a list of whole numbers from 0 to {self.n_rows - 1}")
        self._place(weights)
        gradient = zeros(len(self._weights))
        batch_gradient(self._net, chosen.astype(np.int64), len(chosen), gradient)
        return gradient

    def errors(self, weights: FloatArray) -> FloatArray:
        """Output minus target, row by row. Weight decay adds one more error for each weight.

        Under softmax they are scaled so that JᵀJ is the Gauss–Newton matrix and Jᵀe the slope.
        """
        net, rows = self._net, self.n_rows
        if net.is_softmax:
            errors = self._linearised(weights)[-1, self._order]
        else:
            self._place(weights)
            self._objective()
            errors = (net.outputs[:-1, :rows] - net.targets[:, :rows]).T.ravel()
        return np.concatenate([errors, self._penalty * self._weights]) if self._penalty else errors

    def jacobian(self, weights: FloatArray) -> FloatArray:
        """(errors, weights)"""
        matrix = self._linearised(weights)[:-1].take(self._order, axis=1).T
        if self._penalty:
            return np.vstack([matrix, self._penalty * np.eye(len(self._weights))])
        return matrix

    def layers(self, weights: FloatArray) -> list[Layer]:
        """Each layer's weights, (neurons, inputs), and biases, as views of the vector."""
        return as_layers(weights, tuple(self._net.sizes.tolist()))

    def _place(self, weights: Any) -> bytes:
        values = np.asarray(weights)
        if values.shape != self._weights.shape or values.dtype.kind not in "fiu":
            raise ValueError(_mismatch(values, len(self._weights)))
        self._weights[:] = values
        return self._weights.tobytes()

    def _move_to(self, weights: Any) -> None:
        if (place := self._place(weights)) != self._known_at:
            self._known_at, self._known_loss = place, self._update_gradient()

    @cached_property
    def _penalty(self) -> float:
        return math.sqrt(2 * self._net.weight_decay / gradient_scale(self._net))

    @cached_property
    def _order(self) -> IntArray:
        """Each error's column: the engine writes a block's rows for one output together."""
        each, rows = errors_per_row(self._net), np.arange(self.n_rows)[:, None]
        first = rows // BLOCK * BLOCK
        size = np.minimum(self.n_rows - first, BLOCK)
        return (first * each + np.arange(each) * size + rows - first).ravel()

    @cached_property
    def _jacobian(self) -> Jacobian:
        shape = len(self._order), len(self._weights)
        if 2 * 8 * math.prod(shape) > usable_memory():
            raise MemoryError(f"a Jacobian of {shape[0]:,} × {shape[1]:,} numbers does not fit")
        return make_jacobian(self._net, shape[0])

    def _linearised(self, weights: Any) -> FloatArray:
        """A line for each weight, and one of errors."""
        jacobian, lines = self._jacobian, len(self._weights) + 1
        if (place := self._place(weights)) != self._linearised_at:
            write_jacobian(jacobian, self._net, 0, 0, self.n_rows)
            self._linearised_at = place
        return jacobian.lines[: lines * jacobian.pitch].reshape(lines, -1)


def _mismatch(values: np.ndarray, count: int) -> str:
    found = f"shape {values.shape}" if values.dtype.kind in "fiu" else f"{values.dtype} values"
    return f"the weights are real numbers of shape ({count},); found {found}"


class PythonTrainer:
    def __init__(self, plugin: Plugin, settings: PluginSettings, net: Network, seed: int) -> None:
        self._plugin, self._net = plugin, net
        self._problem = TrainingProblem(net, seed)
        self._weights = net.weights.copy()  # the last epoch's, since the problem moves the net's
        self._epoch = 0
        self._problem._move_to(self._weights)
        self._epochs = plugin.call(self._weights.copy(), self._problem, **dict(settings))
        if not isinstance(self._epochs, Iterator):
            raise plugin.wrong_result("must yield the weights after each epoch, not return them")
        self._return_to_last()

    def _return_to_last(self) -> None:
        self._problem._move_to(self._weights)
        self._is_sound = self._net.gradient_norm < math.inf

    def step(self) -> int:
        self._epoch += 1
        try:
            weights = next(self._epochs)
        except StopIteration:
            self._return_to_last()
            return FINISHED
        except (Exception, SystemExit) as error:
            raise self._plugin.failure(error) from error
        try:
            self._problem._move_to(weights)
        except (ValueError, TypeError) as error:
            found = "nothing" if weights is None else f"the wrong thing: {error}"
            raise self._plugin.fault(f"yielded {found}", self._place()) from error
        was_sound, self._is_sound = self._is_sound, self._net.gradient_norm < math.inf
        self._weights[:] = weights
        # NaN that follows an overflow is divergence, which the loop records like any trainer's.
        if was_sound and not self._is_sound and np.isnan(self._weights).any():
            raise self._plugin.fault(f"yielded NaN in epoch {self._epoch:,}", self._place())
        return GOING

    def _place(self) -> Place | None:
        """The yield at which the generator waits."""
        frame = getattr(self._epochs, "gi_frame", None)
        return (frame.f_code.co_filename, frame.f_lineno) if frame else None
