"""The speed baseline: a tanh network with linear outputs, trained in plain vectorised NumPy.

Weights are one vector: layer by layer, neuron by neuron, each neuron's bias last. Targets are
(rows,) or (rows, outputs).
"""

from itertools import pairwise

import numpy as np


def n_weights(sizes):
    return sum((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))


def forward(weights, sizes, x):
    """Every layer's values, the inputs first, and every layer's (neurons, inputs + 1) matrix."""
    values, matrices, start = [x], [], 0
    for inputs, neurons in pairwise(sizes):
        matrix = weights[start : start + neurons * (inputs + 1)].reshape(neurons, -1)
        start += matrix.size
        net_input = values[-1] @ matrix[:, :-1].T + matrix[:, -1]
        values.append(net_input if start == len(weights) else np.tanh(net_input))
        matrices.append(matrix)
    return values, matrices


def backward(values, matrices, delta):
    """Each layer's deltas and its inputs with a column of ones, the first layer first."""
    ones, layers = np.ones((len(delta), 1)), []
    for layer in reversed(range(len(matrices))):
        layers.append((delta, np.hstack([values[layer], ones])))
        if layer:
            delta = (delta @ matrices[layer][:, :-1]) * (1 - values[layer] ** 2)
    return layers[::-1]


def jacobian(values, matrices):
    """A row per error, output by output."""
    rows, parts = len(values[0]), []
    for unit in np.eye(values[-1].shape[1]):
        layers = backward(values, matrices, np.broadcast_to(unit, values[-1].shape))
        parts.append(np.hstack([(d[:, :, None] * a[:, None]).reshape(rows, -1) for d, a in layers]))
    return parts[0] if len(parts) == 1 else np.vstack(parts)


def levenberg_marquardt(weights, sizes, x, y, epochs, mu=1e-3):
    """Yields the weights and the training MSE after each epoch."""
    y, identity = y.reshape(len(y), -1), np.eye(len(weights))
    values, matrices = forward(weights, sizes, x)
    error = (y - values[-1]).T.ravel()
    for _ in range(epochs):
        j = jacobian(values, matrices)
        curvature, slope = j.T @ j, j.T @ error
        while mu <= 1e10:
            trial = weights + np.linalg.solve(curvature + mu * identity, slope)
            values, matrices = forward(trial, sizes, x)
            trial_error = (y - values[-1]).T.ravel()
            if trial_error @ trial_error < error @ error:
                weights, error, mu = trial, trial_error, max(mu * 0.1, 1e-20)
                break
            mu *= 10
        else:
            return
        yield weights, error @ error / y.size


def gradient_descent(weights, sizes, x, y, epochs, learning_rate=0.01):
    """Yields the weights and the training MSE before each step."""
    y = y.reshape(len(y), -1)
    for _ in range(epochs):
        values, matrices = forward(weights, sizes, x)
        error = y - values[-1]
        yield weights, float(np.mean(error**2))
        slope = np.concatenate([(d.T @ a).ravel() for d, a in backward(values, matrices, error)])
        weights = weights + 2 * learning_rate / y.size * slope
