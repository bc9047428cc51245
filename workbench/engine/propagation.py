"""One block of rows, forward and back."""

from workbench.arrays import FloatArray, IntArray
from workbench.engine.activations import activate, scale_by_slope, softmax
from workbench.engine.algebra.products import add_dots, multiply
from workbench.engine.algebra.vectors import round_up
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.simd import STRIP, keep_first, load, splat, store, total
from workbench.engine.network import PITCH, Network


@inlined
def block_of(net: Network, share: int) -> FloatArray:
    return net.scratch[share * net.scratch_size :]


@inlined
def values_of(net: Network, block: FloatArray, layer: int) -> FloatArray:
    return block[net.first_value[layer] :]


@inlined
def deltas_of(net: Network, block: FloatArray, layer: int) -> FloatArray:
    return block[net.block_size + net.first_value[layer] :]


@inlined
def targets_of(net: Network, block: FloatArray) -> FloatArray:
    return block[net.first_value[net.depth + 1] :]


@kernel
def copy_lines(
    out: FloatArray, out_stride: int, source: FloatArray, stride: int, lines: int, rows: int
) -> None:
    for line in range(lines):
        for row in range(0, rows, STRIP):
            store(out, line * out_stride + row, load(source, line * stride + row))


@inlined
def load_block(net: Network, block: FloatArray, first: int, rows: int) -> None:
    targets = net.table[net.n_inputs * net.stride + first :]
    copy_lines(block, PITCH, net.table[first:], net.stride, net.n_inputs, rows)
    copy_lines(targets_of(net, block), PITCH, targets, net.stride, net.n_outputs, rows)


@inlined
def gather_block(net: Network, block: FloatArray, chosen: IntArray, rows: int) -> None:
    for line in range(net.n_inputs + net.n_outputs):
        is_input = line < net.n_inputs
        out = (
            block[line * PITCH :]
            if is_input
            else targets_of(net, block)[(line - net.n_inputs) * PITCH :]
        )
        source = net.table[line * net.stride :]
        # The end of the last strip may still hold held-out rows.
        store(out, round_up(rows, STRIP) - STRIP, splat(0.0))
        for row in range(rows):
            out[row] = source[chosen[row]]


@kernel
def forward(net: Network, weights: FloatArray, block: FloatArray, rows: int) -> float:
    """Returns the summed loss. Each row's loss goes in the line after the outputs."""
    for layer in range(1, net.depth + 1):
        neurons, fan_in = net.sizes[layer], net.sizes[layer - 1] + 1
        out, below = values_of(net, block, layer), values_of(net, block, layer - 1)
        matrix = weights[net.first_weight[layer] :]
        multiply(out, matrix, fan_in, 1, below, PITCH, PITCH, neurons, fan_in, rows, False)
        if net.activations[layer]:
            activate(net.activations[layer], out, neurons, rows)

    outputs, targets = values_of(net, block, net.depth), targets_of(net, block)
    losses = outputs[net.n_outputs * PITCH :]
    if net.is_softmax:
        softmax(outputs, targets, losses, net.n_outputs, rows)
    else:
        for row in range(0, rows, STRIP):
            squares = splat(0.0)
            for at in range(row, net.n_outputs * PITCH, PITCH):
                error = load(outputs, at) - load(targets, at)
                squares += error * error
            store(losses, row, squares)
    sums = splat(0.0)
    for row in range(0, rows, STRIP):
        sums += keep_first(load(losses, row), rows - row)
    return total(sums)


@kernel
def backward(net: Network, weights: FloatArray, block: FloatArray, rows: int) -> None:
    """From derivatives by the outputs (by the logits, under softmax) to every layer's deltas."""
    for layer in range(net.depth, 0, -1):
        deltas, neurons = deltas_of(net, block, layer), net.sizes[layer]
        if layer < net.depth:
            above, fan_out = deltas_of(net, block, layer + 1), net.sizes[layer + 1]
            matrix = weights[net.first_weight[layer + 1] :]
            multiply(
                deltas, matrix, 1, neurons + 1, above, PITCH, PITCH, neurons, fan_out, rows, False
            )
        if net.activations[layer]:
            values = values_of(net, block, layer)
            scale_by_slope(net.activations[layer], deltas, values, neurons, rows)


@kernel
def add_gradient(
    net: Network, weights: FloatArray, block: FloatArray, rows: int, gradient: FloatArray
) -> None:
    """After `forward`, adds the gradient of ½Σe², or of the summed cross-entropy."""
    outputs, targets = values_of(net, block, net.depth), targets_of(net, block)
    errors = deltas_of(net, block, net.depth)
    for row in range(0, rows, STRIP):
        for at in range(row, net.n_outputs * PITCH, PITCH):
            store(errors, at, keep_first(load(outputs, at) - load(targets, at), rows - row))
    backward(net, weights, block, rows)
    for layer in range(1, net.depth + 1):
        out, fan_in = gradient[net.first_weight[layer] :], net.sizes[layer - 1] + 1
        deltas, below = deltas_of(net, block, layer), values_of(net, block, layer - 1)
        add_dots(out, fan_in, deltas, net.sizes[layer], below, fan_in, PITCH, rows, False)
