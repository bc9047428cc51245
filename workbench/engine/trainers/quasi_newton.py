"""Quasi-Newton trainers. s is the last step, and y the change that it made in the gradient g."""

from typing import NamedTuple

from workbench.arrays import FloatArray
from workbench.engine.algebra.products import add_dots
from workbench.engine.algebra.vectors import combine, dot, fill, round_up
from workbench.engine.line_search import Line, restart, start_line, step_along
from workbench.engine.native.compiler import inlined
from workbench.engine.native.simd import GROUP, LANES
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.stop_reasons import GOING, NO_STEP

_CURVATURE = 0.9


class InverseHessian(Struct):
    line: Line
    matrix: FloatArray
    stride: int
    product: FloatArray


@inlined
def _apply(state: InverseHessian, vector: FloatArray, n: int) -> FloatArray:
    fill(state.product, 0.0, n)
    add_dots(state.product, 0, vector, 1, state.matrix, n, state.stride, n, False)
    return state.product


class Bfgs(NamedTuple):
    """d = −H·g, with the BFGS update of H, skipped when sᵀy ≤ 0. A restart resets H to I."""

    def numbers_held(self, n_weights: int, n_errors: int) -> int:
        return n_weights**2

    def start(self, net: Network) -> InverseHessian:
        n, stride = net.n_weights, round_up(net.n_weights, LANES)
        matrix = zeros((n + GROUP) * stride)
        return InverseHessian(line=start_line(net), matrix=matrix, stride=stride, product=zeros(n))

    def step(self, state: InverseHessian, net: Network) -> int:
        line, n = state.line, net.n_weights
        if not step_along(line, net, _CURVATURE, True):
            return NO_STEP
        if line.steps == 1:
            fill(state.matrix, 0.0, n * state.stride)
            for i in range(n):
                state.matrix[i * state.stride + i] = 1.0
        s, y = line.move, line.change
        sy = dot(s, y, n)
        if sy > 0:
            # H ← H + s·uᵀ + u·sᵀ
            u = _apply(state, y, n)
            combine(u, (1 + dot(y, u, n) / sy) / (2 * sy), s, -1 / sy, u, n)
            for i in range(n):
                row = state.matrix[i * state.stride :]
                combine(row, 1.0, row, s[i], u, n)
                combine(row, 1.0, row, u[i], s, n)
        combine(line.direction, -1.0, _apply(state, net.gradient, n), 0.0, s, n)
        return GOING


class OneStepSecant(NamedTuple):
    """BFGS's direction with H taken as I before each update, so no matrix (Battiti, 1992)."""

    def start(self, net: Network) -> Line:
        return start_line(net)

    def step(self, state: Line, net: Network) -> int:
        if not step_along(state, net, _CURVATURE, True):
            return NO_STEP
        s, y, g, n = state.move, state.change, net.gradient, net.n_weights
        sy = dot(s, y, n)
        if state.steps < n and sy > 0:
            c = dot(s, g, n) / sy
            combine(state.direction, dot(y, g, n) / sy - (1 + dot(y, y, n) / sy) * c, s, c, y, n)
            combine(state.direction, 1.0, state.direction, -1.0, g, n)
        else:
            restart(state, net)
        return GOING


TRAINERS = {"bfgs": Bfgs, "oss": OneStepSecant}
