"""Scaled conjugate gradients."""

import math
from typing import NamedTuple

from workbench.arrays import FloatArray
from workbench.bounds import Positive
from workbench.engine.algebra.vectors import combine, dot
from workbench.engine.native.structs import Struct, copy_of, zeros
from workbench.engine.network import Network
from workbench.engine.objective import move_to, objective_and_gradient, update_gradient
from workbench.engine.stop_reasons import GOING, MU_LIMIT

_LEAST_DAMPING, _MOST_DAMPING = 1e-100, 1e100


class Scaled(Struct):
    recorded = ("damping",)

    value: float
    direction: FloatArray
    damping: float  # λ
    curvature: float  # dᵀHd, without the damping
    failed: bool
    steps: int
    trial: FloatArray
    trial_gradient: FloatArray


class ScaledConjugateGradient(NamedTuple):
    """Møller (1993): a damped quadratic model along each direction replaces the line search."""

    sigma: Positive
    damping: Positive

    def start(self, net: Network) -> Scaled:
        value, n = update_gradient(net), net.n_weights
        return Scaled(
            value=value,
            direction=copy_of(-net.gradient),
            damping=self.damping,
            trial=zeros(n),
            trial_gradient=zeros(n),
        )

    def step(self, state: Scaled, net: Network) -> int:
        d, g, new_g, n = state.direction, net.gradient, state.trial_gradient, net.n_weights
        if not dot(d, g, n) < 0:
            combine(d, -1.0, g, 0.0, g, n)
        square, descent = dot(d, d, n), -dot(d, g, n)
        if not state.failed:
            sigma = self.sigma / math.sqrt(square)
            combine(state.trial, 1.0, net.weights, sigma, d, n)
            objective_and_gradient(net, state.trial, new_g)
            state.curvature = (dot(d, new_g, n) + descent) / sigma
        if state.curvature + state.damping * square <= 0:
            state.damping = -2 * state.curvature / square
        delta = state.curvature + state.damping * square

        combine(state.trial, 1.0, net.weights, descent / delta, d, n)
        value = objective_and_gradient(net, state.trial, new_g)
        # The fall in the objective, as a share of the fall that the model predicts.
        ratio = 2 * delta * (state.value - value) / (descent * descent)
        state.failed = not ratio >= 0
        if not state.failed:
            state.value, state.steps = value, state.steps + 1
            beta = (dot(new_g, new_g, n) - dot(new_g, g, n)) / descent if state.steps % n else 0.0
            combine(d, beta, d, -1.0, new_g, n)
            move_to(net, state.trial, new_g)
        if ratio >= 0.75:
            state.damping = max(state.damping / 4, _LEAST_DAMPING)
        elif not math.isfinite(ratio):
            state.damping *= 4
        elif ratio < 0.25:
            state.damping += delta * (1 - ratio) / square
        return GOING if state.damping < _MOST_DAMPING else MU_LIMIT


TRAINERS = {"scg": ScaledConjugateGradient}
