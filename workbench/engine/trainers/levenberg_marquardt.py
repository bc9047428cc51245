"""Levenberg–Marquardt, alone and with Bayesian regularisation."""

import math
from typing import Annotated, NamedTuple

from workbench.arrays import FloatArray
from workbench.bounds import Bounds, Count, Positive
from workbench.engine.algebra.vectors import copy, dot
from workbench.engine.curvature.system import (
    System,
    damped_step,
    effective_parameters,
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
_LEAST_RIDGE, _MOST_RIDGE = 1e-12, 1e12
_LEAST_FREEDOM = 1e-3
_SETTLED_FALL, _SETTLED_GRADIENT, _SETTLED_RIDGE = 1e-8, 1e-5, 1e-4


class Damping(Struct):
    recorded = ("mu",)

    system: System
    trial: FloatArray
    loss: float
    ridge: float  # the penalty on Σw², on the scale of JᵀJ
    mu: float
    mu_scale: float


@inlined
def _penalised(state: Damping, net: Network, loss: float, weights: FloatArray) -> float:
    return loss + state.ridge * gradient_scale(net) / 2 * dot(weights, weights, net.n_weights)


@kernel
def _descend(state: Damping, net: Network, down: float, up: float, mu_max: float) -> float:
    """Raises μ until a step lowers the objective. Returns the share by which it fell, else 0."""
    before = _penalised(state, net, state.loss, net.weights)
    while state.mu <= mu_max and state.mu < math.inf:
        if damped_step(state.system, net, state.ridge, state.mu * state.mu_scale, state.trial):
            objective(net, state.trial)
            after = _penalised(state, net, net.loss, state.trial)
            if after < before:
                state.loss, state.mu = net.loss, max(state.mu * down, _LEAST_MU)
                copy(net.weights, state.trial, net.n_weights)
                linearise(state.system, net)
                net.gradient_norm = slope_norm(state.system, net, state.ridge)
                return (before - after) / before
        state.mu *= up
    return 0.0


def _start(state: Damping, net: Network, system: System, mu: float, ridge: float) -> None:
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
        _start(state, net, make_system(net), self.mu, 2 * net.weight_decay / gradient_scale(net))
        return state

    def step(self, state: Damping, net: Network) -> int:
        fell = _descend(state, net, self.mu_decrease, self.mu_increase, self.mu_max)
        return GOING if fell else MU_LIMIT


class Evidence(Damping):
    recorded = ("mu", "effective_parameters")

    effective_parameters: float
    wait: int  # epochs until the next estimate


@kernel
def _count_parameters(state: Evidence) -> None:
    """Sets γ, first raising a ridge that is lost in the rounding of JᵀJ."""
    state.effective_parameters = effective_parameters(state.system, state.ridge)
    while not state.effective_parameters >= 0 and state.ridge < _MOST_RIDGE:
        state.ridge *= 10
        state.effective_parameters = effective_parameters(state.system, state.ridge)


@inlined
def _estimate_ridge(state: Evidence, net: Network) -> None:
    """α = γ/2wᵀw and β = (N − γ)/2Σe². The ridge is α/β, and μ acts as μ/β."""
    _count_parameters(state)
    gamma, variance = state.effective_parameters, 1.0
    if not net.is_softmax:
        # A network that passes through every row leaves no degrees of freedom.
        variance = state.loss / net.loss_scale / max(state.system.n_errors - gamma, _LEAST_FREEDOM)
        state.mu_scale = max(2 * variance, _LEAST_RIDGE)
    ridge = gamma * variance / dot(net.weights, net.weights, net.n_weights)
    if ridge >= 0:
        state.ridge = min(max(ridge, _LEAST_RIDGE), _MOST_RIDGE)
    net.gradient_norm = slope_norm(state.system, net, state.ridge)


class BayesianRegularisation(NamedTuple):
    """LM on β·Σe² + α·wᵀw, with α and β estimated from the data (MacKay; Foresee and Hagan).

    Estimates from a random start can shrink the network to a constant, so α/β stays at `ridge` for
    `warm_up` epochs. It is then estimated every `interval` epochs, and whenever the steps settle.
    """

    mu: Positive
    mu_decrease: Shrinkage
    mu_increase: MuIncrease
    mu_max: Positive
    ridge: Positive
    warm_up: Count
    interval: Count

    def numbers_held(self, n_weights: int, n_errors: int) -> int:
        return numbers_in_system(n_weights, n_errors, with_inverse=True)

    def start(self, net: Network) -> Evidence:
        state = Evidence(wait=self.warm_up)
        _start(state, net, make_system(net, with_inverse=True), self.mu, self.ridge)
        _count_parameters(state)
        return state

    def step(self, state: Evidence, net: Network) -> int:
        fell = _descend(state, net, self.mu_decrease, self.mu_increase, self.mu_max)
        state.wait -= 1
        ridge = state.ridge
        if state.wait == 0 or fell < _SETTLED_FALL or net.gradient_norm < _SETTLED_GRADIENT:
            _estimate_ridge(state, net)
            state.wait = self.interval
        if not fell:
            if abs(state.ridge - ridge) <= _SETTLED_RIDGE * ridge:
                return MU_LIMIT
            state.mu = self.mu
        return GOING


TRAINERS = {"lm": LevenbergMarquardt, "br": BayesianRegularisation}
