"""The training error over one neuron's weight and bias, and gradient descent on that surface."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.analysis.diagnostics.chosen import Chosen, evenly
from workbench.analysis.diagnostics.first_layer import first_sums, neuron_count, squared_errors
from workbench.arrays import FloatArray

_SIDE = 41  # odd, so that the trained values are a grid point
_STEPS = 60
_FEWEST_ROWS, _MOST_ROWS = 30, 500
_MOST_ACTIVATIONS = 5_000_000

Errors = Callable[[FloatArray], FloatArray]  # from (points, 2) weights and biases to (points,)


@dataclass(frozen=True, eq=False)
class Surface:
    neuron: int
    feature: int
    rows: int  # how many training rows the error covers
    weights: FloatArray  # the grid's sides, each with the trained value in the middle
    biases: FloatArray
    errors: FloatArray  # (biases, weights)
    path: FloatArray  # (steps + 1, 2)


def error_surface(chosen: Chosen) -> Surface:
    """For the first-layer neuron that matters most, and its strongest input."""
    network = chosen.model.members[0]
    most = _MOST_ACTIVATIONS // (_SIDE**2 * neuron_count(network))
    columns = chosen.columns(
        evenly(chosen.split.train, int(np.clip(most, _FEWEST_ROWS, _MOST_ROWS)))
    )
    features, actual = network.encoder.encode(columns), network.encoder.actual(columns)
    sums = first_sums(network, features)

    def mse(neuron: int, own_sums: FloatArray) -> FloatArray:
        variants = np.repeat(sums[None], len(own_sums), axis=0)
        variants[:, :, neuron] = own_sums
        errors = squared_errors(network, variants, actual)
        return errors @ network.encoder.error_weight / actual.shape[1]

    frozen = [mse(k, mean[None, None])[0] for k, mean in enumerate(sums.mean(axis=0))]
    neuron = int(np.argmax(frozen))
    weights, biases = network.layers[0]
    feature = int(np.argmax(np.abs(weights[neuron]) * features.std(axis=0)))
    trained = np.array([weights[neuron, feature], biases[neuron]])
    signals = np.array([features[:, feature], np.ones(len(features))])

    def errors(points: FloatArray) -> FloatArray:
        return mse(neuron, sums[:, neuron] + (points - trained) @ signals)

    # Far enough to saturate the neuron and to change the weight's sign.
    reach = np.maximum(1.5 * np.abs(trained), 2 / np.sqrt(np.square(signals).mean(axis=1) + 1e-30))
    across, up = (trained + np.linspace(-1, 1, _SIDE)[:, None] * reach).T
    grid = np.array([errors(np.column_stack([across, np.full(_SIDE, bias)])) for bias in up])
    corners = trained + 0.6 * reach * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    path = _descend(errors, corners[np.argmax(errors(corners))], trained, reach)
    return Surface(neuron, feature, len(features), across, up, grid, path)


def _descend(
    errors: Errors, start: FloatArray, centre: FloatArray, reach: FloatArray
) -> FloatArray:
    """Steepest descent within the picture, taking the best of a few short steps each time."""
    lengths = 0.15 * 0.5 ** np.arange(12)[:, None]
    nudges = np.diag(1e-6 * reach)
    path = [start]
    for _ in range(_STEPS):
        here = path[-1]
        level, *nearby = errors(np.vstack([here, here + nudges, here - nudges]))
        gradient = np.subtract(nearby[:2], nearby[2:]) / reach
        size = np.linalg.norm(gradient / reach)
        if not 0 < size < np.inf:
            break
        trials = np.clip(here - lengths * gradient / size, centre - reach, centre + reach)
        levels = errors(trials)
        if not levels.min() < level:
            break
        path.append(trials[levels.argmin()])
    return np.array(path)
