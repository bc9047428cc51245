"""The damped Gauss–Newton system that `lm` and `br` solve, in whichever space is smaller.

J is held transposed, a line per weight, with the errors e as one more line. In weight space JᵀJ is
summed over panels of rows, so J is never whole. With fewer errors than weights the system is JJᵀ.
Under softmax, J and e are scaled so that JᵀJ is the Fisher matrix and Jᵀe the gradient.
"""

import math

from workbench.arrays import FloatArray
from workbench.engine.algebra.cholesky import back_substitute, factor, stride_for
from workbench.engine.algebra.products import add_dots, multiply
from workbench.engine.algebra.vectors import combine, dot, fill
from workbench.engine.crew import Task, share_out
from workbench.engine.native.compiler import inlined, kernel, kernel_address
from workbench.engine.native.simd import (
    GROUP,
    LANES,
    STRIP,
    keep_first,
    load,
    load_lanes,
    splat,
    sqrt,
    store,
)
from workbench.engine.native.structs import Struct, address_of, zeros
from workbench.engine.network import BLOCK, PITCH, Network
from workbench.engine.objective import share_span
from workbench.engine.propagation import (
    backward,
    block_of,
    deltas_of,
    forward,
    load_block,
    targets_of,
    values_of,
)

_PANEL_NUMBERS = 64 * 1024  # a panel of J should stay in the second-level cache
_PANEL_BLOCKS = 4
_DEPTH = 128  # weights per pass of JJᵀ


class System(Struct):
    n_errors: int
    order: int  # the smaller of the errors and the weights
    in_row_space: bool
    jacobian: FloatArray  # one per thread
    jacobian_size: int
    pitch: int
    panel: int  # columns of `jacobian`
    matrix: FloatArray  # [JᵀJ | Jᵀe], one per thread, or −JJᵀ
    stride: int
    factored: FloatArray
    factored_stride: int
    slope: FloatArray  # Jᵀe
    projection: FloatArray  # Jw, in row space
    solution: FloatArray
    task: Task


def numbers_in_system(n_weights: int, n_errors: int, with_inverse: bool) -> int:
    order = min(n_weights, n_errors)
    columns = n_errors if n_errors < n_weights else BLOCK
    return (3 if with_inverse else 2) * order**2 + n_weights * columns


def make_system(net: Network, with_inverse: bool = False) -> System:
    """`with_inverse` leaves room for `effective_parameters`."""
    n_weights = net.n_weights
    n_errors = net.n_train * (net.n_outputs - net.is_softmax)
    in_row_space = n_errors < n_weights
    order = min(n_errors, n_weights)
    blocks = min(max(_PANEL_NUMBERS // (n_weights * BLOCK), 1), _PANEL_BLOCKS)
    panel = min(n_errors, n_errors if in_row_space else blocks * BLOCK)
    copies = 1 if in_row_space else net.crew.size
    pitch, stride = stride_for(panel), stride_for(order + 1)
    factored_stride = stride_for(2 * order) if with_inverse else stride
    jacobian_size = (n_weights + 1 + GROUP) * pitch
    system = System(
        n_errors=n_errors,
        order=order,
        in_row_space=in_row_space,
        jacobian=zeros(copies * jacobian_size),
        jacobian_size=jacobian_size,
        pitch=pitch,
        panel=panel,
        matrix=zeros(copies * order * stride),
        stride=stride,
        factored=zeros(order * factored_stride),
        factored_stride=factored_stride,
        slope=zeros(n_weights),
        projection=zeros(stride),
        solution=zeros(stride),
    )
    system.task = Task(
        function=kernel_address(_sum_share), first=address_of(system), second=address_of(net)
    )
    return system


@inlined
def _seed_output(
    net: Network, block: FloatArray, output: int, rows: int, errors: FloatArray
) -> None:
    outputs, targets = values_of(net, block, net.depth), targets_of(net, block)
    deltas = deltas_of(net, block, net.depth)
    for row in range(0, rows, STRIP):
        for at in range(row, net.n_outputs * PITCH, PITCH):
            store(deltas, at, splat(0.0))
        at = output * PITCH + row
        store(deltas, at, keep_first(splat(1.0), rows - row))
        store(errors, row, keep_first(load(outputs, at) - load(targets, at), rows - row))


@inlined
def _seed_class(net: Network, block: FloatArray, k: int, rows: int, errors: FloatArray) -> None:
    """Column k of the Cholesky factor of diag(p) − ppᵀ: class k against all later classes.

    The matrix has rank K − 1, so two classes cost what one output does.
    """
    outputs, targets = values_of(net, block, net.depth), targets_of(net, block)
    deltas = deltas_of(net, block, net.depth)
    for row in range(0, rows, STRIP):
        own, end = k * PITCH + row, net.n_outputs * PITCH
        later = later_target = splat(0.0)
        for at in range(own + PITCH, end, PITCH):
            later += load(outputs, at)
            later_target += load(targets, at)
        p = load(outputs, own)
        diagonal = sqrt(p * later / (p + later))
        error = (p * later_target - later * load(targets, own)) / ((p + later) * diagonal)
        store(errors, row, keep_first(error, rows - row))
        diagonal = keep_first(diagonal, rows - row)
        for at in range(row, own, PITCH):
            store(deltas, at, splat(0.0))
        store(deltas, own, diagonal)
        share = -1.0 * diagonal / later
        for at in range(own + PITCH, end, PITCH):
            store(deltas, at, share * load(outputs, at))


@kernel
def _write_columns(
    net: Network, block: FloatArray, output: int, rows: int, out: FloatArray, pitch: int
) -> None:
    """The derivatives and errors of one output on a block, with zeros to the end of the strip."""
    errors = out[net.n_weights * pitch :]
    if net.is_softmax:
        _seed_class(net, block, output, rows, errors)
    else:
        _seed_output(net, block, output, rows, errors)
    backward(net, net.weights, block, rows)
    for layer in range(1, net.depth + 1):
        deltas, below = deltas_of(net, block, layer), values_of(net, block, layer - 1)
        fan_in = net.sizes[layer - 1] + 1
        for neuron in range(net.sizes[layer]):
            lines = out[(net.first_weight[layer] + neuron * fan_in) * pitch :]
            for row in range(0, rows, STRIP):
                delta = load(deltas, neuron * PITCH + row)
                for i in range(fan_in):
                    store(lines, i * pitch + row, delta * load(below, i * PITCH + row))


@kernel
def _add_panel(system: System, share: int, columns: int) -> None:
    n, lines = system.order, system.jacobian[share * system.jacobian_size :]
    matrix = system.matrix[share * n * system.stride :]
    # Rows are read in whole registers, and an earlier panel may have been longer.
    for line in range(0, (n + 1) * system.pitch, system.pitch):
        last = line + (columns - 1) // LANES * LANES
        store(lines, last, keep_first(load_lanes(lines, last), line + columns - last))
    add_dots(matrix, system.stride, lines, n, lines, n + 1, system.pitch, columns, True)


@kernel
def _differentiate(system: System, net: Network, share: int, first: int, end: int) -> int:
    """Writes J for a span of rows, emptying each full panel. Returns the columns in the last."""
    block, jacobian = block_of(net, share), system.jacobian[share * system.jacobian_size :]
    filled = 0
    for start in range(first, end, BLOCK):
        rows = min(BLOCK, end - start)
        load_block(net, block, start, rows)
        forward(net, net.weights, block, rows)
        for output in range(net.n_outputs - net.is_softmax):
            if filled + rows > system.panel:
                _add_panel(system, share, filled)
                filled = 0
            _write_columns(net, block, output, rows, jacobian[filled:], system.pitch)
            filled += rows
    return filled


@kernel
def _sum_share(system: System, net: Network, share: int) -> int:
    size = system.order * system.stride
    fill(system.matrix[share * size :], 0.0, size)
    first, end = share_span(net, share)
    if first < end:
        _add_panel(system, share, _differentiate(system, net, share, first, end))
    return 0


@kernel
def linearise(system: System, net: Network) -> None:
    """Forms the system at `net.weights`."""
    n, order, stride, pitch = net.n_weights, system.order, system.stride, system.pitch
    matrix, jacobian = system.matrix, system.jacobian
    if not system.in_row_space:
        share_out(net.crew, system.task)
        for share in range(1, net.crew.size):
            combine(matrix, 1.0, matrix, 1.0, matrix[share * n * stride :], n * stride)
        for i in range(n):
            system.slope[i] = matrix[i * stride + n]
        return
    _differentiate(system, net, 0, 0, net.n_train)
    fill(matrix, 0.0, order * stride)
    for start in range(0, n, _DEPTH):
        lines, depth = jacobian[start * pitch :], min(_DEPTH, n - start)
        for i in range(0, order, STRIP):
            out, rows = matrix[i * stride + i :], min(STRIP, order - i)
            multiply(
                out, lines[i:], 1, pitch, lines[i:], pitch, stride, rows, depth, order - i, True
            )
    multiply(system.projection, net.weights, 0, 1, jacobian, pitch, 0, 1, n, order, False)
    fill(system.slope, 0.0, n)
    add_dots(system.slope, 0, jacobian[n * pitch :], 1, jacobian, n, pitch, order, False)


@kernel
def slope_norm(system: System, net: Network, ridge: float) -> float:
    """‖Jᵀe + ridge·w‖"""
    combine(net.gradient, 1.0, system.slope, ridge, net.weights, net.n_weights)
    return math.sqrt(dot(net.gradient, net.gradient, net.n_weights))


@inlined
def _copy_damped(system: System, damping: float) -> None:
    sign = -1.0 if system.in_row_space else 1.0
    for i in range(system.order):
        out, row = system.factored[i * system.factored_stride :], system.matrix[i * system.stride :]
        for j in range(i - i % LANES, system.order + 1, STRIP):
            store(out, j, sign * load(row, j))
        out[i] += damping


@kernel
def damped_step(system: System, net: Network, ridge: float, mu: float, trial: FloatArray) -> bool:
    """trial = w − (JᵀJ + (ridge + μ)I)⁻¹(Jᵀe + ridge·w). False if the matrix will not factor."""
    n, order, stride = net.n_weights, system.order, system.factored_stride
    errors, shrink = system.jacobian[n * system.pitch :], ridge / (ridge + mu)
    _copy_damped(system, ridge + mu)
    for i in range(order):
        if system.in_row_space:
            system.factored[i * stride + order] = errors[i] - shrink * system.projection[i]
        else:
            system.factored[i * stride + order] += ridge * net.weights[i]
    if not factor(system.factored, stride, order, False):
        return False
    back_substitute(system.solution, system.factored, stride, order)
    if system.in_row_space:
        fill(trial, 0.0, n)
        add_dots(trial, 0, system.solution, 1, system.jacobian, n, system.pitch, order, False)
        combine(trial, 1 - shrink, net.weights, -1.0, trial, n)
    else:
        combine(trial, 1.0, net.weights, -1.0, system.solution, n)
    return True


@kernel
def effective_parameters(system: System, ridge: float) -> float:
    """γ = Σ λ/(λ + ridge) over the eigenvalues that JᵀJ and JJᵀ share, or NaN on failure."""
    order, stride = system.order, system.factored_stride
    _copy_damped(system, ridge)
    for i in range(order):
        identity = system.factored[i * stride + order :]
        fill(identity, 0.0, order)
        identity[i] = 1.0
    if not factor(system.factored, stride, order, True):
        return math.nan
    trace = 0.0
    for i in range(order):
        inverse = system.factored[i * stride + order :]
        trace += dot(inverse, inverse, i + 1)
    return order - ridge * trace
