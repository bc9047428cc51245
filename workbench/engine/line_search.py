"""The strong-Wolfe line search: algorithms 3.5 and 3.6 of Nocedal and Wright."""

import math

from workbench.arrays import FloatArray
from workbench.engine.algebra.vectors import combine, dot
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.objective import move_to, objective_and_gradient, update_gradient

_DECREASE = 1e-4  # c₁
_MOST_TRIES = 30


class Line(Struct):
    direction: FloatArray  # d, which the trainer sets before each search
    value: float
    # Of the last step: s, y = g − g₀, g₀ᵀg₀, and the change in the objective that g₀ predicted.
    move: FloatArray
    change: FloatArray
    old_square: float
    predicted: float
    steps: int  # since the last one straight downhill, that one included

    trial: FloatArray
    trial_gradient: FloatArray


def start_line(net: Network) -> Line:
    vectors = ("direction", "move", "change", "trial", "trial_gradient")
    line = Line(value=update_gradient(net), **{name: zeros(net.n_weights) for name in vectors})
    restart(line, net)
    return line


@kernel
def restart(line: Line, net: Network) -> None:
    """Points the next search straight downhill."""
    combine(line.direction, -1.0, net.gradient, 0.0, net.gradient, net.n_weights)
    line.steps = 0


@inlined
def _probe(line: Line, net: Network, length: float) -> tuple[float, float, float]:
    """A point on the line: its distance, value and slope."""
    combine(line.trial, 1.0, net.weights, length, line.direction, net.n_weights)
    value = objective_and_gradient(net, line.trial, line.trial_gradient)
    return length, value, dot(line.trial_gradient, line.direction, net.n_weights)


@inlined
def _cubic_minimum(first: tuple[float, float, float], second: tuple[float, float, float]) -> float:
    """As a share of the way from the first point to the second. NaN if there is none."""
    span = second[0] - first[0]
    slope0, slope1 = first[2] * span, second[2] * span
    bend = slope0 + slope1 - 3 * (second[1] - first[1])
    root = math.sqrt(bend * bend - slope0 * slope1)
    return 1 - (slope1 + root - bend) / (slope1 - slope0 + 2 * root)


@kernel
def _search(line: Line, net: Network, curvature: float, unit_step: bool) -> bool:
    """Leaves a lower point in `line.trial` and its value in `line.value`, or returns False."""
    slope = dot(net.gradient, line.direction, net.n_weights)
    if not slope < 0:
        return False
    if unit_step and line.steps:
        length = 1.0
    elif line.predicted:
        length = line.predicted / slope
    else:
        length = min(1.0, 1 / net.gradient_norm)

    low = high = (0.0, line.value, slope)
    bracketed = False
    for _ in range(_MOST_TRIES):
        point = _probe(line, net, length)
        if not (point[1] <= line.value + _DECREASE * length * slope and point[1] < low[1]):
            high, bracketed = point, True
        elif abs(point[2]) <= -curvature * slope:
            line.value = point[1]
            return True
        else:
            if point[2] * (length - low[0]) >= 0:
                high, bracketed = low, True
            elif not bracketed:
                high = low
            low = point
        share = _cubic_minimum(low, high)
        if bracketed:
            share = min(share, 0.99) if share > 0.01 else 0.1
        else:  # `high` is the point before `low`, so a negative share goes further out
            share = max(share, -9.0) if share < -0.01 else -3.0
        length = low[0] + share * (high[0] - low[0])
    # A kink, or rounding, can hide the flat point. Any decrease will do.
    if low[0]:
        line.value = _probe(line, net, low[0])[1]
    return low[0] > 0


@kernel
def step_along(line: Line, net: Network, curvature: float, unit_step: bool) -> bool:
    """Moves along `line.direction`, or else downhill. Returns False if neither lowers the error.

    `curvature` is c₂. `unit_step` says that the direction's own length is the one to try first.
    """
    while not _search(line, net, curvature, unit_step):
        if not line.steps and not line.predicted:
            return False
        restart(line, net)
        line.predicted = 0.0
    n = net.n_weights
    combine(line.move, 1.0, line.trial, -1.0, net.weights, n)
    combine(line.change, 1.0, line.trial_gradient, -1.0, net.gradient, n)
    line.old_square = net.gradient_norm * net.gradient_norm
    line.predicted = dot(net.gradient, line.move, n)
    line.steps += 1
    move_to(net, line.trial, line.trial_gradient)
    return True
