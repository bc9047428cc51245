"""The errors that the history records, in the user's units."""

from workbench.arrays import FloatArray
from workbench.engine.algebra.elementary import exp
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.simd import STRIP, Vector, keep_first, load, splat, store, total, where
from workbench.engine.native.structs import Struct, zeros
from workbench.engine.network import Network
from workbench.engine.problem import Problem

_TRANSFORMS = ("none", "log", "sqrt", "cbrt")
_LOG, _SQRT, _CBRT = 1, 2, 3


class EpochScorer(Struct):
    classification: bool
    transform: int
    units: FloatArray  # for each output: scale, offset, weight in the mean
    # The last scored part's watched error, summed over rows that are a strip apart.
    watched: FloatArray


def make_scorer(problem: Problem) -> EpochScorer:
    given, outputs = problem.units, problem.targets.shape[1]
    units = zeros(3 * outputs)
    units[0::3], units[1::3], units[2::3] = given.scale, given.offset, given.error_weight / outputs
    return EpochScorer(
        classification=problem.classification,
        transform=_TRANSFORMS.index(given.transform),
        units=units,
        watched=zeros(STRIP),
    )


def score_names(scorer: EpochScorer, net: Network) -> list[str]:
    """What `score` writes, in order."""
    return ["mse"] + ["accuracy"] * scorer.classification + ["cross_entropy"] * net.is_softmax


@inlined
def _undo(transform: int, value: Vector) -> Vector:
    if transform == _LOG:
        return exp(value)
    if transform == _SQRT:
        return value * value
    return value * value * value


@inlined
def _hits(outputs: FloatArray, targets: FloatArray, classes: int, stride: int) -> Vector:
    """1 where the first largest output is the true class's. A class with no output never is."""
    largest = load(outputs, 0)
    chosen = least = load(targets, 0)
    for at in range(stride, classes * stride, stride):
        output, target = load(outputs, at), load(targets, at)
        chosen = where(output > largest, target, chosen)
        largest = where(output > largest, output, largest)
        least = where(target < least, target, least)
    return where(chosen > least, 1.0, 0.0)


@inlined
def _share(scorer: EpochScorer, output: Vector, shift: Vector) -> Vector:
    share = output * scorer.units[0] + shift
    return where(share < 0.0, 0.0, share)


@inlined
def _class_squares(scorer: EpochScorer, net: Network, row: int) -> Vector:
    """The squared error of class scores, made probabilities as `standalone.decode` makes them."""
    scale, offset, weight = scorer.units[0], scorer.units[1], scorer.units[2]
    end = row + net.n_outputs * net.stride
    raw = shares = squares = splat(0.0)
    for at in range(row, end, net.stride):
        raw += load(net.outputs, at)
    shift = (1.0 - raw * scale) / float(net.n_outputs)
    for at in range(row, end, net.stride):
        shares += _share(scorer, load(net.outputs, at), shift)
    for at in range(row, end, net.stride):
        probability = _share(scorer, load(net.outputs, at), shift) / shares
        error = probability - (load(net.targets, at) * scale + offset)
        squares += weight * error * error
    return squares


@kernel
def score(scorer: EpochScorer, net: Network, first: int, rows: int, out: FloatArray) -> int:
    """Scores a span of `net.outputs`, and returns how many numbers it wrote."""
    stride, targets = net.stride, net.targets
    squares = hits = entropy = splat(0.0)
    has_scores = scorer.classification and not net.is_softmax
    for row in range(first, first + rows, STRIP):
        left = first + rows - row
        if has_scores:
            squares += keep_first(_class_squares(scorer, net, row), left)
        for k in range(0 if has_scores else net.n_outputs):
            output, target = load(net.outputs, k * stride + row), load(targets, k * stride + row)
            scale, offset = scorer.units[3 * k], scorer.units[3 * k + 1]
            if scorer.transform:
                actual = _undo(scorer.transform, target * scale + offset)
                error = _undo(scorer.transform, output * scale + offset) - actual
            else:
                error = (output - target) * scale
            squares += keep_first(scorer.units[3 * k + 2] * error * error, left)
        if scorer.classification:
            hits += keep_first(_hits(net.outputs[row:], targets[row:], net.n_outputs, stride), left)
        if net.is_softmax:
            entropy += keep_first(load(net.outputs, net.n_outputs * stride + row), left)
    store(scorer.watched, 0, entropy if net.is_softmax else squares)
    out[0] = total(squares) / rows
    if scorer.classification:
        out[1] = total(hits) / rows
    if net.is_softmax:
        out[1 + scorer.classification] = total(entropy) / rows
    return 1 + scorer.classification + net.is_softmax
