"""The network in plain NumPy, differentiated by complex steps: no back-propagation is shared."""

import numpy as np

from workbench.engine.problem import Layer

ACTIVATIONS = {
    "purelin": lambda s: s,
    "tansig": np.tanh,
    "logsig": lambda s: 1 / (1 + np.exp(-s)),
    "bipolar": lambda s: (1 - np.exp(-s)) / (1 + np.exp(-s)),
    "relu": lambda s: s * (s.real > 0),
    "radbas": lambda s: np.exp(-(s**2)),
    "satlin": lambda s: np.where(s.real < 0, 0, np.where(s.real > 1, 1, s)),
    "satlins": lambda s: np.where(abs(s.real) > 1, np.sign(s.real), s),
    "elliotsig": lambda s: s / (1 + s * np.sign(s.real)),
    "softmax": lambda s: np.exp(s) / np.exp(s).sum(axis=1, keepdims=True),
}


def flatten(layers):
    return np.concatenate([np.column_stack(layer).ravel() for layer in layers])


def forward(layers, activations, x):
    for (weights, biases), name in zip(layers, activations, strict=True):
        x = ACTIVATIONS[name](x @ weights.T + biases)
    return x


def derivative(function, w):
    """The last axis runs over the weights."""
    return np.stack([function(w + 1e-30j * unit).imag / 1e-30 for unit in np.eye(len(w))], axis=-1)


class Plain:
    """The objective on a problem's training rows, as a function of one weight vector."""

    def __init__(self, task, activations, layers, weight_decay=0.0):
        self.x, self.t = task.inputs[: task.n_train], task.targets[: task.n_train]
        self.activations, self.weight_decay = activations, weight_decay
        self.shapes = [layer.weights.shape for layer in layers]
        self.start = flatten(layers)

    def layers(self, w):
        ends = np.cumsum([neurons * (inputs + 1) for neurons, inputs in self.shapes])
        parts = zip(np.split(w, ends[:-1]), self.shapes, strict=True)
        matrices = [part.reshape(shape[0], -1) for part, shape in parts]
        return [Layer(matrix[:, :-1], matrix[:, -1]) for matrix in matrices]

    def outputs(self, w, rows=slice(None)):
        return forward(self.layers(w), self.activations, self.x[rows])

    def value(self, w, rows=slice(None)):
        y, t = self.outputs(w, rows), self.t[rows]
        is_softmax = self.activations[-1] == "softmax"
        loss = -(t * np.log(y)).sum(axis=1).mean() if is_softmax else ((y - t) ** 2).mean()
        return loss + self.weight_decay * (w @ w)

    def gradient(self, w, rows=slice(None)):
        return derivative(lambda v: self.value(v, rows), w)

    def normal_equations(self, w):
        """JᵀJ and Jᵀe; under softmax, the Fisher matrix and the gradient of the summed loss."""
        y = self.outputs(w).ravel()
        j = derivative(lambda v: self.outputs(v).ravel(), w)
        weight = 1 / y if self.activations[-1] == "softmax" else np.ones_like(y)
        return (j.T * weight) @ j, (j.T * weight) @ (y - self.t.ravel())
