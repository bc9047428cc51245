"""The Jacobian J of the errors e, and JᵀJ summed over panels of rows so that J is never whole.

J is held transposed, a line per weight, with e as one more line. Under softmax, J and e are scaled
so that JᵀJ is the Fisher matrix and Jᵀe the gradient.
"""

from workbench.arrays import FloatArray
from workbench.engine.algebra.cholesky import stride_for
from workbench.engine.algebra.products import add_dots
from workbench.engine.algebra.vectors import fill
from workbench.engine.crew import Task, make_task
from workbench.engine.native.compiler import inlined, kernel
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
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import BLOCK, PITCH, Block, Network
from workbench.engine.objective import share_span
from workbench.engine.propagation import (
    backward,
    deltas_of,
    forward,
    select_rows,
    values_of,
)

_PANEL_NUMBERS = 64 * 1024  # a panel should stay in the second-level cache
_PANEL_BLOCKS = 4


class Jacobian(Struct):
    lines: FloatArray  # a panel for each thread
    size: int
    pitch: int
    columns: int
    matrix: FloatArray  # [JᵀJ | Jᵀe] for each thread
    stride: int


def make_jacobian(net: Network, columns: int, copies: int = 1) -> Jacobian:
    pitch = stride_for(columns)
    size = (net.n_weights + 1 + GROUP) * pitch
    return Jacobian(lines=zeros(copies * size), size=size, pitch=pitch, columns=columns)


def panel_task(net: Network, matrix: FloatArray, stride: int) -> Task:
    """Fills the upper triangle of each thread's [JᵀJ | Jᵀe]."""
    blocks = min(max(_PANEL_NUMBERS // (net.n_weights * BLOCK), 1), _PANEL_BLOCKS)
    columns = min(blocks * BLOCK, net.n_train * errors_per_row(net))
    jacobian = make_jacobian(net, columns, net.crew.size)
    jacobian.matrix, jacobian.stride = matrix, stride
    return make_task(_sum_share, jacobian, net)


@inlined
def errors_per_row(net: Network) -> int:
    return net.n_outputs - net.is_softmax


@inlined
def _seed_output(net: Network, block: Block, output: int, errors: FloatArray) -> None:
    outputs, targets = values_of(net, block, net.depth), block.targets
    deltas, rows = deltas_of(net, block, net.depth), block.rows
    for row in range(0, rows, STRIP):
        for at in range(row, net.n_outputs * PITCH, PITCH):
            store(deltas, at, splat(0.0))
        at = output * PITCH + row
        store(deltas, at, keep_first(splat(1.0), rows - row))
        store(errors, row, keep_first(load(outputs, at) - load(targets, at), rows - row))


@inlined
def _seed_class(net: Network, block: Block, k: int, errors: FloatArray) -> None:
    """Column k of the Cholesky factor of diag(p) − ppᵀ: class k against all later classes.

    The matrix has rank K − 1, so two classes cost what one output does.
    """
    outputs, targets = values_of(net, block, net.depth), block.targets
    deltas, rows = deltas_of(net, block, net.depth), block.rows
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
def differentiate(net: Network, block: Block, k: int, errors: FloatArray) -> None:
    """Sets the block's deltas for each row's kth error, and gives those errors."""
    if net.is_softmax:
        _seed_class(net, block, k, errors)
    else:
        _seed_output(net, block, k, errors)
    backward(net, net.weights, block)


@inlined
def _write_columns(net: Network, block: Block, out: FloatArray, pitch: int) -> None:
    for layer in range(1, net.depth + 1):
        deltas, below = deltas_of(net, block, layer), values_of(net, block, layer - 1)
        fan_in = net.sizes[layer - 1] + 1
        for neuron in range(net.sizes[layer]):
            lines = out[(net.first_weight[layer] + neuron * fan_in) * pitch :]
            for row in range(0, block.rows, STRIP):
                delta = load(deltas, neuron * PITCH + row)
                for i in range(fan_in):
                    store(lines, i * pitch + row, delta * load(below, i * PITCH + row))


@kernel
def _add_panel(jacobian: Jacobian, n: int, share: int, columns: int) -> None:
    lines, pitch, stride = jacobian.lines[share * jacobian.size :], jacobian.pitch, jacobian.stride
    # Lines are read in whole registers, and an earlier panel may have been longer.
    for line in range(0, (n + 1) * pitch, pitch):
        last = line + (columns - 1) // LANES * LANES
        store(lines, last, keep_first(load_lanes(lines, last), line + columns - last))
    add_dots(
        jacobian.matrix[share * n * stride :], stride, lines, n, lines, n + 1, pitch, columns, True
    )


@kernel
def write_jacobian(jacobian: Jacobian, net: Network, share: int, first: int, end: int) -> int:
    """Writes J for a span of rows, emptying each full panel. Returns the columns in the last."""
    block, filled = net.blocks[share], 0
    for start in range(first, end, BLOCK):
        select_rows(net, block, start, end)
        forward(net, net.weights, block)
        for k in range(errors_per_row(net)):
            if filled + block.rows > jacobian.columns:
                _add_panel(jacobian, net.n_weights, share, filled)
                filled = 0
            out = jacobian.lines[share * jacobian.size + filled :]
            differentiate(net, block, k, out[net.n_weights * jacobian.pitch :])
            _write_columns(net, block, out, jacobian.pitch)
            filled += block.rows
    return filled


@kernel
def _sum_share(jacobian: Jacobian, net: Network, share: int) -> int:
    size = net.n_weights * jacobian.stride
    fill(jacobian.matrix[share * size :], 0.0, size)
    first, end = share_span(net, share, 0, net.n_train)
    if first < end:
        _add_panel(jacobian, net.n_weights, share, write_jacobian(jacobian, net, share, first, end))
    return 0
