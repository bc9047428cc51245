"""Conjugate gradients with a line search. g is the gradient, g₀ the last one, and y = g − g₀."""

from typing import NamedTuple

from workbench.arrays import FloatArray
from workbench.engine.algebra.vectors import combine, copy, dot
from workbench.engine.line_search import Line, restart, start_line, step_along
from workbench.engine.native.compiler import inlined
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.stop_reasons import GOING, NO_STEP

_CURVATURE = 0.1  # conjugacy needs a nearly exact search


@inlined
def _turn(line: Line, net: Network, beta: float) -> None:
    """d ← −g + β·d, or −g once there have been as many steps as weights."""
    if line.steps < net.n_weights:
        combine(line.direction, beta, line.direction, -1.0, net.gradient, net.n_weights)
    else:
        restart(line, net)


class FletcherReeves(NamedTuple):
    """β = gᵀg / g₀ᵀg₀"""

    def start(self, net: Network) -> Line:
        return start_line(net)

    def step(self, state: Line, net: Network) -> int:
        if not step_along(state, net, _CURVATURE, False):
            return NO_STEP
        _turn(state, net, net.gradient_norm * net.gradient_norm / state.old_square)
        return GOING


class PolakRibiere(NamedTuple):
    """β = gᵀy / g₀ᵀg₀"""

    def start(self, net: Network) -> Line:
        return start_line(net)

    def step(self, state: Line, net: Network) -> int:
        if not step_along(state, net, _CURVATURE, False):
            return NO_STEP
        _turn(state, net, dot(net.gradient, state.change, net.n_weights) / state.old_square)
        return GOING


class Anchored(Struct):
    line: Line
    # d and y at the last restart.
    direction: FloatArray
    change: FloatArray
    age: int


class PowellBeale(NamedTuple):
    """d ← −g + (gᵀy / dᵀy)·d + (gᵀyᵣ / dᵣᵀyᵣ)·dᵣ, where r is the last restart (Powell, 1977)."""

    def start(self, net: Network) -> Anchored:
        n = net.n_weights
        return Anchored(line=start_line(net), direction=zeros(n), change=zeros(n))

    def step(self, state: Anchored, net: Network) -> int:
        line, g, n = state.line, net.gradient, net.n_weights
        if not step_along(line, net, _CURVATURE, False):
            return NO_STEP
        d, along, square = line.direction, dot(g, line.change, n), dot(g, g, n)
        state.age += 1
        # square − along is g₀ᵀg: successive gradients should be orthogonal.
        if line.steps == 1 or abs(square - along) >= 0.2 * square or state.age >= n:
            copy(state.direction, d, n)
            copy(state.change, line.change, n)
            state.age = 0
        combine(d, along / dot(d, line.change, n), d, -1.0, g, n)
        if state.age:
            gamma = dot(g, state.change, n) / dot(state.direction, state.change, n)
            combine(d, 1.0, d, gamma, state.direction, n)
        return GOING


TRAINERS = {"cgf": FletcherReeves, "cgp": PolakRibiere, "cgb": PowellBeale}
