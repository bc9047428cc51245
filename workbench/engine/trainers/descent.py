"""Gradient descent on all rows at once: plain, with momentum, with an adaptive rate, or both."""

from typing import NamedTuple

from workbench.arrays import FloatArray
from workbench.bounds import Positive, Share
from workbench.engine.algebra.vectors import combine
from workbench.engine.native.compiler import inlined
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.objective import move_to, objective_and_gradient, update_gradient
from workbench.engine.spec import Growth, Shrinkage
from workbench.engine.stop_reasons import GOING


class Descent(Struct):
    recorded = ("learning_rate",)

    learning_rate: float
    value: float
    velocity: FloatArray
    is_moving: bool  # False makes the next step a plain one
    trial: FloatArray
    trial_gradient: FloatArray


def _start(net: Network, learning_rate: float) -> Descent:
    return Descent(
        learning_rate=learning_rate,
        value=update_gradient(net),
        velocity=zeros(net.n_weights),
        trial=zeros(net.n_weights),
        trial_gradient=zeros(net.n_weights),
    )


@inlined
def _update_velocity(state: Descent, net: Network, momentum: float) -> None:
    kept = momentum if state.is_moving else 0.0
    rate = (1 - kept) * state.learning_rate
    combine(state.velocity, kept, state.velocity, -rate, net.gradient, net.n_weights)
    state.is_moving = True


@inlined
def _try_velocity(state: Descent, net: Network, up: float, down: float, max_rise: float) -> None:
    combine(state.trial, 1.0, net.weights, 1.0, state.velocity, net.n_weights)
    value = objective_and_gradient(net, state.trial, state.trial_gradient)
    if value <= max_rise * state.value:
        if value < state.value:
            state.learning_rate *= up
        state.value = value
        move_to(net, state.trial, state.trial_gradient)
    else:
        state.learning_rate *= down
        state.is_moving = False


class GradientDescent(NamedTuple):
    """w ← w − rate·g"""

    learning_rate: Positive

    def start(self, net: Network) -> Descent:
        return _start(net, self.learning_rate)

    def step(self, state: Descent, net: Network) -> int:
        combine(net.weights, 1.0, net.weights, -self.learning_rate, net.gradient, net.n_weights)
        update_gradient(net)
        return GOING


class Momentum(NamedTuple):
    """v ← momentum·v − (1 − momentum)·rate·g and w ← w + v, after a plain first step."""

    learning_rate: Positive
    momentum: Share

    def start(self, net: Network) -> Descent:
        return _start(net, self.learning_rate)

    def step(self, state: Descent, net: Network) -> int:
        _update_velocity(state, net, self.momentum)
        combine(net.weights, 1.0, net.weights, 1.0, state.velocity, net.n_weights)
        update_gradient(net)
        return GOING


class AdaptiveRate(NamedTuple):
    """A plain step, discarded if it multiplies the error by more than `max_rise`.

    The rate falls after a discarded step and rises after one that lowers the error.
    """

    learning_rate: Positive
    rate_increase: Growth
    rate_decrease: Shrinkage
    max_rise: Growth

    def start(self, net: Network) -> Descent:
        return _start(net, self.learning_rate)

    def step(self, state: Descent, net: Network) -> int:
        _update_velocity(state, net, 0.0)
        _try_velocity(state, net, self.rate_increase, self.rate_decrease, self.max_rise)
        return GOING


class AdaptiveMomentum(NamedTuple):
    """Momentum's step under AdaptiveRate's test. A plain step follows a discarded one."""

    learning_rate: Positive
    momentum: Share
    rate_increase: Growth
    rate_decrease: Shrinkage
    max_rise: Growth

    def start(self, net: Network) -> Descent:
        return _start(net, self.learning_rate)

    def step(self, state: Descent, net: Network) -> int:
        _update_velocity(state, net, self.momentum)
        _try_velocity(state, net, self.rate_increase, self.rate_decrease, self.max_rise)
        return GOING


TRAINERS = {"gd": GradientDescent, "gdm": Momentum, "gda": AdaptiveRate, "gdx": AdaptiveMomentum}
