"""What trainers minimise: the mean loss on the training rows, plus weight_decay · Σw².

The loss is the squared error per row and output, or the cross-entropy per row under softmax.
"""

import math

from workbench.arrays import FloatArray, IntArray
from workbench.engine.algebra.vectors import combine, copy, dot, fill
from workbench.engine.crew import make_task, share_out
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.network import BLOCK, PITCH, Network, Request
from workbench.engine.propagation import (
    add_gradient,
    block_of,
    copy_lines,
    forward,
    gather_block,
    load_block,
    values_of,
)


@inlined
def gradient_scale(net: Network) -> float:
    """The mean loss's gradient is this times Jᵀe."""
    return net.loss_scale if net.is_softmax else 2 * net.loss_scale


@inlined
def share_span(net: Network, share: int) -> tuple[int, int]:
    return share * net.share_rows, min((share + 1) * net.share_rows, net.n_train)


@inlined
def _sums_of(net: Network, share: int) -> FloatArray:
    """A share's gradient, then its loss."""
    return block_of(net, share)[2 * net.block_size :]


@kernel
def pass_rows(net: Network, share: int, first: int, end: int, with_gradient: bool) -> float:
    """Fills `net.outputs` for a span of the table under `net.evaluated`; returns the total loss."""
    block, loss = block_of(net, share), 0.0
    for start in range(first, end, BLOCK):
        rows = min(BLOCK, end - start)
        load_block(net, block, start, rows)
        loss += forward(net, net.evaluated, block, rows)
        outputs = values_of(net, block, net.depth)
        copy_lines(net.outputs[start:], net.stride, outputs, PITCH, net.n_outputs + 1, rows)
        if with_gradient:
            add_gradient(net, net.evaluated, block, rows, _sums_of(net, share))
    return loss


@kernel
def _pass_share(request: Request, net: Network, share: int) -> int:
    sums = _sums_of(net, share)
    if request.with_gradient:
        fill(sums, 0.0, net.n_weights)
    first, end = share_span(net, share)
    sums[net.n_weights] = pass_rows(net, share, first, end, request.with_gradient)
    return 0


def attach_objective(net: Network) -> None:
    net.request = Request()
    net.task = make_task(_pass_share, net.request, net)


@inlined
def _evaluate(net: Network, weights: FloatArray, with_gradient: bool) -> float:
    copy(net.evaluated, weights, net.n_weights)
    net.request.with_gradient = with_gradient
    share_out(net.crew, net.task)
    loss = 0.0
    for share in range(net.crew.size):
        loss += _sums_of(net, share)[net.n_weights]
    net.loss = loss * net.loss_scale
    return net.loss + net.weight_decay * dot(weights, weights, net.n_weights)


@kernel
def objective(net: Network, weights: FloatArray) -> float:
    return _evaluate(net, weights, False)


@kernel
def objective_and_gradient(net: Network, weights: FloatArray, gradient: FloatArray) -> float:
    value, n = _evaluate(net, weights, True), net.n_weights
    combine(gradient, gradient_scale(net), _sums_of(net, 0), 2 * net.weight_decay, weights, n)
    for share in range(1, net.crew.size):
        combine(gradient, 1.0, gradient, gradient_scale(net), _sums_of(net, share), n)
    return value


@kernel
def update_gradient(net: Network) -> float:
    """Sets `net.gradient` and its norm for `net.weights`, and returns the objective."""
    value = objective_and_gradient(net, net.weights, net.gradient)
    net.gradient_norm = math.sqrt(dot(net.gradient, net.gradient, net.n_weights))
    return value


@kernel
def move_to(net: Network, weights: FloatArray, gradient: FloatArray) -> None:
    """Accepts trial weights whose gradient is known."""
    copy(net.weights, weights, net.n_weights)
    copy(net.gradient, gradient, net.n_weights)
    net.gradient_norm = math.sqrt(dot(gradient, gradient, net.n_weights))


@kernel
def batch_gradient(net: Network, chosen: IntArray, count: int, gradient: FloatArray) -> None:
    """The objective's gradient at `net.weights`, estimated from some of the training rows."""
    block = block_of(net, 0)
    fill(gradient, 0.0, net.n_weights)
    for start in range(0, count, BLOCK):
        rows = min(BLOCK, count - start)
        gather_block(net, block, chosen[start:], rows)
        forward(net, net.weights, block, rows)
        add_gradient(net, net.weights, block, rows, gradient)
    scale = gradient_scale(net) * net.n_train / count
    combine(gradient, scale, gradient, 2 * net.weight_decay, net.weights, net.n_weights)
