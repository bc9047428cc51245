"""Levenberg–Marquardt."""

import math
from typing import Annotated, NamedTuple

from workbench.arrays import FloatArray
from workbench.bounds import Bounds, Positive
from workbench.engine.algebra.vectors import copy, dot
from workbench.engine.curvature.system import (
    System,
    damped_step,
    linearise,
    make_system,
    numbers_in_system,
    slope_norm,
)
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.objective import gradient_scale, objective
from workbench.engine.spec import Shrinkage
from workbench.engine.stop_reasons import GOING, MU_LIMIT

# Far enough above 1 that an epoch's tries come to an end.
MuIncrease = Annotated[float, Bounds(1.1)]

_LEAST_MU = 1e-20


class Damping(Struct):
    recorded = ("mu",)

    system: System
    trial: FloatArray
    loss: float
    ridge: float  # the penalty on Σw², on the scale of JᵀJ
    mu: float
    mu_scale: float


@inlined
def penalised(state: Damping, net: Network, loss: float, weights: FloatArray) -> float:
    return loss + state.ridge * gradient_scale(net) / 2 * dot(weights, weights, net.n_weights)


@kernel
def descend(state: Damping, net: Network, down: float, up: float, mu_max: float) -> float:
    """Raises μ until a step lowers the objective. Returns the share by which it fell, else 0."""
    before, fell = penalised(state, net, state.loss, net.weights), 0.0
    while state.mu <= mu_max and state.mu < math.inf:
        if damped_step(state.system, net, state.ridge, state.mu * state.mu_scale, state.trial):
            objective(net, state.trial)
            after = penalised(state, net, net.loss, state.trial)
            if after < before:
                state.loss, state.mu = net.loss, max(state.mu * down, _LEAST_MU)
                copy(net.weights, state.trial, net.n_weights)
                linearise(state.system, net)
                fell = (before - after) / before
                break
        state.mu *= up
    net.gradient_norm = slope_norm(state.system, net, state.ridge)
    return fell


def start_damping(state: Damping, net: Network, system: System, mu: float, ridge: float) -> None:
    objective(net, net.weights)
    linearise(system, net)
    net.gradient_norm = slope_norm(system, net, ridge)
    state.system, state.trial, state.loss = system, zeros(net.n_weights), net.loss
    state.mu, state.mu_scale, state.ridge = mu, 1.0, ridge


class LevenbergMarquardt(NamedTuple):
    """w ← w − (JᵀJ + μI)⁻¹Jᵀe, with μ raised until the error falls (Hagan and Menhaj, 1994).

    Neither JᵀJ nor Jᵀe is divided by the number of errors. The recorded gradient is ‖Jᵀe‖.
    """

    mu: Positive
    mu_decrease: Shrinkage
    mu_increase: MuIncrease
    mu_max: Positive

    def numbers_held(self, n_weights: int, n_errors: int) -> int:
        return numbers_in_system(n_weights, n_errors, with_inverse=False)

    def start(self, net: Network) -> Damping:
        state = Damping()
        start_damping(
            state, net, make_system(net), self.mu, 2 * net.weight_decay / gradient_scale(net)
        )
        return state

    def step(self, state: Damping, net: Network) -> int:
        fell = descend(state, net, self.mu_decrease, self.mu_increase, self.mu_max)
        return GOING if fell else MU_LIMIT


TRAINERS = {"lm": LevenbergMarquardt}
